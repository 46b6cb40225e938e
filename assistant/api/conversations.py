"""Routes for conversations and their turns."""

from typing import Annotated

from fastapi import APIRouter, Header, Query, Response
from fastapi.responses import StreamingResponse

from assistant.api.failures import Refusal
from assistant.api.guard import Asked
from assistant.api.turns import Turns, frames, has_ended, parse_id, stored_events
from assistant.locales import t
from assistant.workspace import Workspace, documents

_STOP_SECONDS = 5


class EventStream(StreamingResponse):
    media_type = "text/event-stream"


class TurnQuestion(Asked):
    question: str
    persona: str | None = None


class Title(Asked):
    title: str


class StartedTurn(documents.Document):
    conversation: str
    turn: int
    events: str


def routes(workspace: Workspace, turns: Turns) -> APIRouter:
    router = APIRouter(prefix="/conversations", tags=["conversations"])

    def start(conversation: str | None, body: TurnQuestion) -> StartedTurn:
        conversation, number = turns.start(body.question, conversation, body.persona)
        events = f"/conversations/{conversation}/turns/{number}/events"
        return StartedTurn(conversation=conversation, turn=number, events=events)

    @router.get("", summary=t("api.list_conversations"))
    def list_conversations(
        limit: Annotated[int | None, Query(ge=1, le=10**9)] = None,
    ) -> documents.Conversations:
        return documents.Conversations.of(conversations=workspace.conversations.recent(limit))

    @router.post("", summary=t("api.start_conversation"), status_code=202)
    def start_conversation(body: TurnQuestion) -> StartedTurn:
        return start(None, body)

    @router.get("/{conversation}", summary=t("api.read_conversation"))
    def read_conversation(conversation: str) -> documents.Transcript:
        saved = workspace.conversations.get(conversation)
        return documents.Transcript.of(saved, turns=_turns(workspace, conversation))

    @router.patch("/{conversation}", summary=t("api.rename_conversation"))
    def rename_conversation(conversation: str, body: Title) -> documents.Conversation:
        workspace.conversations.rename(conversation, body.title)
        return documents.Conversation.of(workspace.conversations.get(conversation))

    @router.delete("/{conversation}", summary=t("api.delete_conversation"), status_code=204)
    def delete_conversation(conversation: str) -> None:
        workspace.conversations.delete(conversation)
        turns.forget(conversation)

    @router.post("/{conversation}/turns", summary=t("api.start_turn"), status_code=202)
    def start_turn(conversation: str, body: TurnQuestion) -> StartedTurn:
        return start(conversation, body)

    @router.get("/{conversation}/turns/{number}", summary=t("api.read_turn"))
    def read_turn(conversation: str, number: int) -> documents.Turn:
        found = _turns(workspace, conversation)
        if not 1 <= number <= len(found):
            raise Refusal(404, t("api.no_turn", number=number, count=len(found)))
        return found[number - 1]

    @router.get(
        "/{conversation}/turns/{number}/events",
        summary=t("api.watch_turn"),
        response_class=EventStream,
        responses={204: {"description": t("api.nothing_more")}},
    )
    def watch_turn(conversation: str, number: int, last_event_id: Annotated[str, Header()] = "") -> Response:
        after = parse_id(last_event_id)
        stored = stored_events(workspace, conversation, number)
        if has_ended(stored) and after.stored >= len(stored):
            return Response(status_code=204)  # The one reply after which an EventSource stops rejoining.
        events = frames(workspace, turns, conversation, number, after)
        return EventStream(events, headers={"X-Accel-Buffering": "no"})

    @router.post("/{conversation}/stop", summary=t("api.stop_turn"))
    def stop_turn(conversation: str) -> documents.Turn:
        number, feed = turns.stop(conversation)
        feed.done.wait(_STOP_SECONDS)
        return read_turn(conversation, number)

    return router


def _turns(workspace: Workspace, conversation: str) -> list[documents.Turn]:
    turns = workspace.turns(conversation)
    pending = workspace.edits.with_warnings(workspace.edits.pending(conversation))
    return documents.Turn.each_of(turns, conversation, pending)
