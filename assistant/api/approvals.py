"""Routes for deciding on proposed edits."""

from dataclasses import asdict

from fastapi import APIRouter, Depends, Request
from fastapi.responses import JSONResponse

from assistant.api import shapes
from assistant.api.failures import Refusal
from assistant.locales import t
from assistant.workspace.documents import Json, change_set_json
from assistant.workspace.workspace import Workspace


def routes(workspace: Workspace) -> APIRouter:
    router = APIRouter(tags=["approvals"], dependencies=[Depends(_refuse_query)])

    @router.get("/changes", summary=t("api.list_changes"), response_model=shapes.Changes)
    def list_changes(conversation: str | None = None) -> Json:
        applied = workspace.edits.history()
        if conversation is not None:
            workspace.conversations.get(conversation)
            applied = [change_set for change_set in applied if change_set.conversation == conversation]
        return {
            "pending": list(map(asdict, workspace.edits.pending(conversation))),
            "applied": list(map(change_set_json, applied)),
        }

    @router.post(
        "/conversations/{conversation}/approve",
        summary=t("api.approve"),
        response_model=shapes.ChangeSet,
        responses={409: {"model": shapes.Conflicts}},
    )
    def approve(conversation: str, body: shapes.Approval | None = None) -> Json | JSONResponse:
        body = body or shapes.Approval()
        decision = workspace.edits.approve(conversation, body.only, body.shown)
        if problems := [edit.problem for edit in decision.edits if edit.status == "conflict"]:
            error = t("api.conflicts", problems=" ".join(problems))
            return JSONResponse({"error": error, "change_set": change_set_json(decision)}, 409)
        return change_set_json(decision)

    @router.post(
        "/conversations/{conversation}/reject", summary=t("api.reject"), response_model=shapes.ChangeSet
    )
    def reject(conversation: str, body: shapes.Rejection | None = None) -> Json:
        body = body or shapes.Rejection()
        return change_set_json(workspace.edits.reject(conversation, body.reason, body.shown))

    @router.post("/undo", summary=t("api.undo"), response_model=shapes.ChangeSet)
    def undo(body: shapes.Undo | None = None) -> Json:
        return change_set_json(workspace.edits.undo(body.change_set if body else None))

    return router


async def _refuse_query(request: Request) -> None:
    """Ignoring `?only=…` would approve everything."""
    if request.method == "POST" and request.query_params:
        raise Refusal(422, t("api.fields_in_query"))
