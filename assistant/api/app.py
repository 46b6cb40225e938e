"""The routes, put together behind the guard."""

from importlib import metadata
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, FastAPI, Query
from fastapi.responses import RedirectResponse
from fastapi.security import HTTPBearer
from pydantic import Field

from assistant.api import approvals, conversations, research
from assistant.api.failures import Failure, answer_failures
from assistant.api.guard import Asked, Guard
from assistant.api.turns import Turns
from assistant.locales import t
from assistant.workspace import MAX_HITS, Workspace, documents, make_filters


class Health(documents.Document):
    status: Literal["ok"]


def create_app(workspace: Workspace, turns: Turns, loopback_only: bool) -> FastAPI:
    token = workspace.settings.token
    app = FastAPI(
        title="Footnote",
        description=t("api.about"),
        version=metadata.version("footnote-notes"),
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.add_middleware(Guard, token=token, loopback_only=loopback_only)
    answer_failures(app, workspace.settings)

    @app.get("/health", summary=t("api.health"))
    async def health() -> Health:
        return Health(status="ok")

    # FastAPI's own pages would run scripts from a CDN next to the notes.
    @app.get("/", include_in_schema=False)
    @app.get("/docs", include_in_schema=False)
    async def docs() -> RedirectResponse:
        return RedirectResponse("openapi.json")

    routers = (
        _search_routes(workspace),
        conversations.routes(workspace, turns),
        approvals.routes(workspace),
        research.routes(workspace.research),
    )
    for router in routers:
        app.include_router(
            router,
            # The guard checks the token. This only tells the OpenAPI document about it.
            dependencies=[Depends(HTTPBearer(auto_error=False))] if token else [],
            responses={"4XX": _failure_response(), "5XX": _failure_response()},
        )
    return app


def _failure_response() -> dict[str, object]:
    """Spelt out, or the route that streams would claim to fail in its own media type."""
    schema = {"$ref": f"#/components/schemas/{Failure.__name__}"}
    return {"description": t("api.failure"), "content": {"application/json": {"schema": schema}}}


class Search(Asked):
    q: str
    k: int = Field(default=10, ge=1, le=MAX_HITS)
    keyword_only: bool = False
    tag: list[str] = Field(default_factory=list)
    folder: str | None = None
    property: list[str] = Field(default_factory=list)
    since: str | None = None
    until: str | None = None


def _search_routes(workspace: Workspace) -> APIRouter:
    router = APIRouter(tags=["search"])

    @router.get(
        "/search",
        summary=t("api.search"),
        responses={400: {"model": Failure}},
    )
    def search(asked: Annotated[Search, Query()]) -> documents.SearchResult:
        filters = make_filters(
            tuple(asked.tag), asked.folder, tuple(asked.property), asked.since, asked.until
        )
        workspace.index.catch_up()
        result = workspace.index.search(asked.q, asked.k, filters, keyword_only=asked.keyword_only)
        return documents.SearchResult.of(result)

    @router.get("/private", summary=t("privacy.help_list"))
    def private() -> documents.Private:
        return documents.private(workspace.private.entries(), workspace.private_notes())

    return router
