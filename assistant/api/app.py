"""The routes, put together behind the guard."""

from importlib import metadata
from typing import Annotated

from fastapi import APIRouter, Depends, FastAPI, Query
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.security import HTTPBearer

from assistant.api import approvals, conversations, research, shapes
from assistant.api.failures import answer_failures
from assistant.api.guard import Guard
from assistant.api.reference import reference_page
from assistant.api.turns import Turns
from assistant.locales import t
from assistant.search.filters import make_filters
from assistant.workspace.documents import Json, private_json, search_json
from assistant.workspace.workspace import Workspace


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

    @app.get("/health", summary=t("api.health"), response_model=shapes.Health)
    async def health() -> Json:
        return {"status": "ok"}

    @app.get("/", include_in_schema=False)
    async def home() -> RedirectResponse:
        return RedirectResponse("docs")

    @app.get("/docs", include_in_schema=False)
    def docs() -> HTMLResponse:
        return HTMLResponse(reference_page(app.openapi()))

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


def _failure_response() -> Json:
    """Spelt out, or the route that streams would claim to fail in its own media type."""
    schema = {"$ref": f"#/components/schemas/{shapes.Failure.__name__}"}
    return {"description": t("api.failure"), "content": {"application/json": {"schema": schema}}}


def _search_routes(workspace: Workspace) -> APIRouter:
    router = APIRouter(tags=["search"])

    @router.get(
        "/search",
        summary=t("api.search"),
        response_model=shapes.SearchResult,
        responses={400: {"model": shapes.Failure}},
    )
    def search(asked: Annotated[shapes.Search, Query()]) -> Json:
        filters = make_filters(
            tuple(asked.tag), asked.folder, tuple(asked.property), asked.since, asked.until
        )
        workspace.index.catch_up()
        return search_json(workspace.index.search(asked.q, asked.k, filters, keyword_only=asked.keyword_only))

    @router.get("/private", summary=t("privacy.help_list"), response_model=shapes.Private)
    def private() -> Json:
        return private_json(workspace.private.entries(), workspace.private_notes())

    return router
