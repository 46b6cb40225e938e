"""Routes for conversations and their turns."""

from typing import Annotated

from fastapi import APIRouter, Header, Query, Response
from fastapi.responses import StreamingResponse

from assistant.api import shapes, stream
from assistant.api.failures import Refusal
from assistant.api.turns import Turns
from assistant.locales import t
from assistant.workspace.documents import Json, conversation_json, turn_json
from assistant.workspace.workspace import Workspace

_STOP_SECONDS = 5


class EventStream(StreamingResponse):
    media_type = "text/event-stream"


def routes(workspace: Workspace, turns: Turns) -> APIRouter:
    router = APIRouter(prefix="/conversations", tags=["conversations"])

    def start(conversation: str | None, body: shapes.TurnQuestion) -> Json:
        conversation, number = turns.start(body.question, conversation, body.persona)
        events = f"/conversations/{conversation}/turns/{number}/events"
        return {"conversation": conversation, "turn": number, "events": events}

    @router.get("", summary=t("api.list_conversations"), response_model=shapes.Conversations)
    def list_conversations(limit: Annotated[int | None, Query(ge=1, le=10**9)] = None) -> Json:
        return {"conversations": list(map(conversation_json, workspace.conversations.recent(limit)))}

    @router.post("", summary=t("api.start_conversation"), status_code=202, response_model=shapes.StartedTurn)
    def start_conversation(body: shapes.TurnQuestion) -> Json:
        return start(None, body)

    @router.get(
        "/{conversation}",
        summary=t("api.read_conversation"),
        response_model=shapes.Transcript,
        response_model_exclude_unset=True,
    )
    def read_conversation(conversation: str) -> Json:
        saved = conversation_json(workspace.conversations.get(conversation))
        return saved | {"turns": _turns_json(workspace, conversation)}

    @router.patch("/{conversation}", summary=t("api.rename_conversation"), response_model=shapes.Conversation)
    def rename_conversation(conversation: str, body: shapes.Title) -> Json:
        workspace.conversations.rename(conversation, body.title)
        return conversation_json(workspace.conversations.get(conversation))

    @router.delete("/{conversation}", summary=t("api.delete_conversation"), status_code=204)
    def delete_conversation(conversation: str) -> None:
        workspace.conversations.delete(conversation)
        turns.forget(conversation)

    @router.post(
        "/{conversation}/turns",
        summary=t("api.start_turn"),
        status_code=202,
        response_model=shapes.StartedTurn,
    )
    def start_turn(conversation: str, body: shapes.TurnQuestion) -> Json:
        return start(conversation, body)

    @router.get(
        "/{conversation}/turns/{number}",
        summary=t("api.read_turn"),
        response_model=shapes.Turn,
        response_model_exclude_unset=True,
    )
    def read_turn(conversation: str, number: int) -> Json:
        documents = _turns_json(workspace, conversation)
        if not 1 <= number <= len(documents):
            raise Refusal(404, t("api.no_turn", number=number, count=len(documents)))
        return documents[number - 1]

    @router.get(
        "/{conversation}/turns/{number}/events",
        summary=t("api.watch_turn"),
        response_class=EventStream,
        responses={204: {"description": t("api.nothing_more")}},
    )
    def watch_turn(conversation: str, number: int, last_event_id: Annotated[str, Header()] = "") -> Response:
        after = stream.parse_id(last_event_id)
        stored = stream.stored_events(workspace, conversation, number)
        if stream.has_ended(stored) and after.stored >= len(stored):
            return Response(status_code=204)  # The one reply after which an EventSource stops rejoining.
        frames = stream.frames(workspace, turns, conversation, number, after)
        return EventStream(frames, headers={"X-Accel-Buffering": "no"})

    @router.post(
        "/{conversation}/stop",
        summary=t("api.stop_turn"),
        response_model=shapes.Turn,
        response_model_exclude_unset=True,
    )
    def stop_turn(conversation: str) -> Json:
        number, feed = turns.stop(conversation)
        feed.done.wait(_STOP_SECONDS)
        return read_turn(conversation, number)

    return router


def _turns_json(workspace: Workspace, conversation: str) -> list[Json]:
    turns, pending = workspace.turns(conversation), workspace.edits.pending(conversation)
    return [
        turn_json(conversation, turn, pending if turn is turns[-1] else ())
        | {"status": turn.status or "running"}
        for turn in turns
    ]
