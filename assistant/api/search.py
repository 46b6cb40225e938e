"""Routes for searching the notes, and for listing the private ones."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from assistant.api.failures import Failure
from assistant.api.guard import Asked
from assistant.locales import t
from assistant.workspace import MAX_HITS, Workspace, documents, make_filters


class Search(Asked):
    q: str
    k: int = Field(default=10, ge=1, le=MAX_HITS)
    keyword_only: bool = False
    tag: list[str] = Field(default_factory=list)
    folder: str | None = None
    property: list[str] = Field(default_factory=list)
    since: str | None = None
    until: str | None = None


def routes(workspace: Workspace) -> APIRouter:
    router = APIRouter(tags=["search"])

    @router.get("/search", summary=t("api.search"), responses={400: {"model": Failure}})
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
