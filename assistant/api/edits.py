"""Routes for deciding on proposed edits."""

from fastapi import APIRouter, Depends, Request
from fastapi.responses import JSONResponse
from pydantic import Field

from assistant.api.failures import Failure, Refusal
from assistant.api.guard import Asked
from assistant.locales import t
from assistant.workspace import Workspace, documents


class Approval(Asked):
    only: list[str] | None = Field(default=None, min_length=1)
    shown: list[str] | None = None


class Rejection(Asked):
    reason: str = ""
    shown: list[str] | None = None


class Undo(Asked):
    change_set: int | None = Field(default=None, strict=True)
    partial: bool = Field(default=False, strict=True)


class Conflicts(Failure):
    change_set: documents.ChangeSet | None = None


def routes(workspace: Workspace) -> APIRouter:
    router = APIRouter(tags=["approvals"], dependencies=[Depends(_refuse_query)])

    @router.get("/changes", summary=t("api.list_changes"))
    def list_changes(conversation: str | None = None) -> documents.Changes:
        applied = workspace.edits.history()
        if conversation is not None:
            workspace.conversations.get(conversation)
            applied = [change_set for change_set in applied if change_set.conversation == conversation]
        return documents.Changes.of(
            pending=workspace.edits.with_warnings(workspace.edits.pending(conversation)), applied=applied
        )

    @router.post(
        "/conversations/{conversation}/approve",
        summary=t("api.approve"),
        response_model=documents.ChangeSet,
        responses={409: {"model": Conflicts}},
    )
    def approve(conversation: str, body: Approval | None = None) -> documents.ChangeSet | JSONResponse:
        body = body or Approval()
        decision = workspace.edits.approve(conversation, body.only, body.shown)
        if problems := [edit.problem for edit in decision.edits if edit.status == "conflict"]:
            error = t("api.conflicts", problems=" ".join(problems))
            return JSONResponse(Conflicts.of(error=error, change_set=decision).as_dict(), 409)
        return documents.ChangeSet.of(decision)

    @router.post("/conversations/{conversation}/reject", summary=t("api.reject"))
    def reject(conversation: str, body: Rejection | None = None) -> documents.ChangeSet:
        body = body or Rejection()
        return documents.ChangeSet.of(workspace.edits.reject(conversation, body.reason, body.shown))

    @router.post("/undo", summary=t("api.undo"))
    def undo(body: Undo | None = None) -> documents.ChangeSet:
        body = body or Undo()
        return documents.ChangeSet.of(workspace.edits.undo(body.change_set, partial=body.partial))

    @router.post("/redo", summary=t("help.redo"))
    def redo(body: Undo | None = None) -> documents.ChangeSet:
        body = body or Undo()
        return documents.ChangeSet.of(workspace.edits.redo(body.change_set, partial=body.partial))

    return router


async def _refuse_query(request: Request) -> None:
    """Ignoring `?only=…` would approve everything."""
    if request.method == "POST" and request.query_params:
        raise Refusal(422, t("api.fields_in_query"))
