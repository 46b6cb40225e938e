"""Routes for deep research."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from fastapi import APIRouter, Response

from assistant.api.failures import Refusal
from assistant.api.guard import Asked
from assistant.locales import t
from assistant.workspace import Research, documents

MAX_RUNS = 4


class Markdown(Response):
    media_type = "text/markdown"


class Question(Asked):
    question: str


class StartedResearch(documents.Document):
    run_id: str


def routes(research: Research) -> APIRouter:
    router = APIRouter(prefix="/research", tags=["research"])
    starting = threading.Lock()

    @contextmanager
    def room() -> Iterator[None]:
        with starting:
            if research.active >= MAX_RUNS:
                raise Refusal(429, t("api.too_many_runs", limit=MAX_RUNS))
            yield

    @router.post("", summary=t("api.start_research"), status_code=202)
    def start_research(body: Question) -> StartedResearch:
        with room():
            return StartedResearch(run_id=research.start(body.question))

    @router.get("", summary=t("api.list_research"))
    def list_research() -> documents.ResearchRuns:
        return documents.ResearchRuns.of(runs=research.recent())

    @router.get("/{run_id}", summary=t("api.read_research"))
    def read_research(run_id: str) -> documents.ResearchRun:
        return documents.ResearchRun.of(research.get(run_id))

    @router.get("/{run_id}/report", summary=t("api.read_report"), response_class=Markdown)
    def read_report(run_id: str) -> str:
        return research.report(run_id)

    @router.get("/{run_id}/evidence", summary=t("api.read_evidence"), response_model=documents.Evidence)
    def read_evidence(run_id: str) -> dict[str, object]:
        return research.evidence(run_id)

    @router.post("/{run_id}/cancel", summary=t("api.cancel_research"))
    def cancel_research(run_id: str) -> documents.ResearchRun:
        research.cancel(run_id)
        return read_research(run_id)

    @router.post("/{run_id}/resume", summary=t("api.resume_research"), status_code=202)
    def resume_research(run_id: str) -> documents.ResearchRun:
        research.get(run_id)  # An unknown run is a 404, even when there is no room or no model.
        with room():
            research.resume(run_id)
        return read_research(run_id)

    return router
