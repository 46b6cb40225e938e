"""Routes that read the notes: searching, counting, checking a text, and listing the private ones."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import Field

from assistant.api.failures import Failure
from assistant.api.guard import Asked
from assistant.locales import t
from assistant.workspace import MAX_HITS, Filters, Workspace, documents, make_filters


class Filtered(Asked):
    tag: list[str] = Field(default_factory=list)
    folder: str | None = None
    property: list[str] = Field(default_factory=list)
    since: str | None = None
    until: str | None = None

    def filters(self) -> Filters:
        return make_filters(self.tag, self.folder, self.property, self.since, self.until)


class Search(Filtered):
    q: str
    k: int = Field(default=10, ge=1, le=MAX_HITS)
    keyword_only: bool = False


class Remote(Asked):
    remote: bool = False


class Grep(Filtered, Remote):
    pattern: str
    regex: bool = False
    case: bool = False


class Draft(Remote):
    text: str


class Select(Remote):
    sql: str


class TaskList(Filtered, Remote):
    status: str = "open"
    due_until: str | None = None


def routes(workspace: Workspace) -> APIRouter:
    router = APIRouter(tags=["search"])

    @router.get("/search", summary=t("api.search"), responses={400: {"model": Failure}})
    def search(asked: Annotated[Search, Query()]) -> documents.SearchResult:
        filters = asked.filters()
        result = workspace.index.search_now(asked.q, asked.k, filters, keyword_only=asked.keyword_only)
        return documents.SearchResult.of(result)

    @router.get("/grep", summary=t("help.grep"), responses={400: {"model": Failure}})
    def grep(asked: Annotated[Grep, Query()]) -> documents.Matches:
        return documents.Matches.of(
            workspace.grep(
                asked.pattern, asked.filters(), regex=asked.regex, case=asked.case, remote=asked.remote
            )
        )

    @router.get("/query", summary=t("help.query"), responses={400: {"model": Failure}})
    def query(asked: Annotated[Select, Query()]) -> documents.Table:
        return documents.Table.of(workspace.query(asked.sql, remote=asked.remote))

    @router.get("/tasks", summary=t("help.tasks"), responses={400: {"model": Failure}})
    def tasks(asked: Annotated[TaskList, Query()]) -> documents.Tasks:
        return documents.Tasks.of(
            workspace.tasks(asked.status, asked.due_until, asked.filters(), remote=asked.remote)
        )

    @router.get("/notes/health", summary=t("help.health"))
    def notes_health(asked: Annotated[Remote, Query()]) -> documents.FolderHealth:
        return documents.FolderHealth.of(workspace.health(remote=asked.remote))

    @router.post("/check", summary=t("help.check"), responses={400: {"model": Failure}})
    def check(draft: Draft) -> documents.TextCheck:
        return documents.TextCheck.of(workspace.check(draft.text, remote=draft.remote))

    @router.get("/routines", summary=t("help.routines"))
    def routines() -> documents.Routines:
        return documents.Routines.of(routines=workspace.routines.all())

    @router.get("/private", summary=t("privacy.help_list"))
    def private() -> documents.Private:
        return documents.private(workspace.private.entries(), workspace.private_notes())

    return router
