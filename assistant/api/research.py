"""Routes for deep research."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from fastapi import APIRouter, Response

from assistant.api import shapes
from assistant.api.failures import Refusal
from assistant.locales import t
from assistant.workspace.documents import Json, research_json
from assistant.workspace.research import Research

MAX_RUNS = 4


class Markdown(Response):
    media_type = "text/markdown"


def routes(research: Research) -> APIRouter:
    router = APIRouter(prefix="/research", tags=["research"])
    starting = threading.Lock()

    @contextmanager
    def room() -> Iterator[None]:
        with starting:
            if research.active >= MAX_RUNS:
                raise Refusal(429, t("api.too_many_studies", limit=MAX_RUNS))
            yield

    @router.post("", summary=t("api.start_research"), status_code=202, response_model=shapes.StartedResearch)
    def start_research(body: shapes.Question) -> Json:
        with room():
            return {"run_id": research.start(body.question)}

    @router.get("", summary=t("api.list_research"), response_model=shapes.ResearchRuns)
    def list_research() -> Json:
        return {"runs": list(map(research_json, research.recent()))}

    @router.get("/{run_id}", summary=t("api.read_research"), response_model=shapes.ResearchRun)
    def read_research(run_id: str) -> Json:
        return research_json(research.get(run_id))

    @router.get("/{run_id}/report", summary=t("api.read_report"), response_class=Markdown)
    def read_report(run_id: str) -> str:
        return research.report(run_id)

    @router.get("/{run_id}/evidence", summary=t("api.read_evidence"), response_model=shapes.Evidence)
    def read_evidence(run_id: str) -> Json:
        return research.evidence(run_id)

    @router.post("/{run_id}/cancel", summary=t("api.cancel_research"), response_model=shapes.ResearchRun)
    def cancel_research(run_id: str) -> Json:
        research.cancel(run_id)
        return read_research(run_id)

    @router.post(
        "/{run_id}/resume",
        summary=t("api.resume_research"),
        status_code=202,
        response_model=shapes.ResearchRun,
    )
    def resume_research(run_id: str) -> Json:
        research.get(run_id)  # An unknown run is a 404, even when there is no room or no model.
        with room():
            research.resume(run_id)
        return read_research(run_id)

    return router
