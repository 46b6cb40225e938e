"""The log as the model sees it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, TypeVar

from assistant.claims.citations import SourceBook, check_citations
from assistant.llm.messages import Message, Reply, ToolMessage, UserMessage
from assistant.locales import t
from assistant.react.events import (
    Advised,
    Compressed,
    Event,
    Mode,
    ModelReplied,
    Reminded,
    ToolFinished,
    TurnEnded,
    TurnStarted,
)
from assistant.react.prompts import prompt

E = TypeVar("E", bound=Event)
Log = Sequence[Event]


def of_kind(log: Log, kind: type[E]) -> list[E]:
    return [event for event in log if isinstance(event, kind)]


def turn_starts(log: Log) -> list[int]:
    return [at for at, event in enumerate(log) if isinstance(event, TurnStarted)]


def split_turns(log: Log) -> list[Log]:
    starts = turn_starts(log)
    return [log[start:end] for start, end in zip(starts, [*starts[1:], len(log)], strict=False)]


def last_turn(log: Log) -> Log:
    return log[max(turn_starts(log), default=0) :]


def is_withdrawn(turn: Log) -> bool:
    return any(event.withdrawn for event in of_kind(turn, TurnEnded))


def last_compression(log: Log) -> Compressed:
    return next((event for event in reversed(log) if isinstance(event, Compressed)), Compressed("", 0))


def source_book(log: Log) -> SourceBook:
    return SourceBook(source for event in of_kind(log, ToolFinished) for source in event.sources)


def sources_in_view(log: Log) -> set[int]:
    """The passages that this turn has shown, and that have not been dropped since."""
    start = max(turn_starts(log)[-1], last_compression(log).cleared)
    return {source.id for event in of_kind(log[start:], ToolFinished) for source in event.sources}


def request(
    log: Log, system: str, tools: list[dict[str, Any]], mode: Mode
) -> tuple[str, list[Message], list[dict[str, Any]]]:
    """A round's system prompt, messages and tools."""
    if mode == "plain":
        return prompt("system_without_tools"), _merged(_without_calls(messages(log))), []
    return system, messages(log), tools


def messages(log: Log) -> list[Message]:
    """Each request extends the one before it, until a compression."""
    compression = last_compression(log)
    starts = turn_starts(log)
    result: list[Message] = []
    if compression.summary:
        result.append(UserMessage(_aside(prompt("summary_intro", summary=compression.summary))))
    for start, end in list(pairwise([*starts, len(log)]))[compression.turns :]:
        if not is_withdrawn(log[start:end]):
            for at in range(start, end):
                result += _messages_of(log[at], cleared=at < compression.cleared, after=result[-1:])
    return _merged(result)


def closing_events(
    log: Log, answer: str = "", error: str | None = None, withdrawn: bool = False
) -> list[Event]:
    """What an open turn lacks to be whole: a result for each call, and an end."""
    turn = last_turn(log)
    if not turn or of_kind(turn, TurnEnded):
        return []
    open_calls: dict[str, str] = {}
    for event in turn:
        if isinstance(event, ModelReplied):
            open_calls = {call.id: call.name for call in event.reply.tool_calls}
        elif isinstance(event, ToolFinished):
            open_calls.pop(event.call_id, None)
    results = [ToolFinished(id, name, "stopped", prompt("interrupted")) for id, name in open_calls.items()]
    citations = check_citations(answer, source_book(log).by_id)
    if answer and error:
        error = t("react.cut_off", reason=error)
    return [*results, TurnEnded("failed" if error else "stopped", answer, citations, error, withdrawn)]


def _messages_of(event: Event, cleared: bool, after: list[Message]) -> Iterator[Message]:
    match event:
        case TurnStarted():
            yield UserMessage(
                f"{event.question}\n\n{_aside(event.preface)}" if event.preface else event.question
            )
        case ModelReplied() if event.reply.content or event.reply.tool_calls:
            yield event.reply
        case ToolFinished():
            yield ToolMessage(event.call_id, event.name, prompt("cleared") if cleared else event.result)
        case Advised() | Reminded():
            yield UserMessage(_aside(event.text))
        case TurnEnded() if not (after and isinstance(after[0], Reply)):
            yield Reply(f"{event.answer}\n{prompt('no_answer')}".strip())


def _without_calls(conversation: list[Message]) -> Iterator[Message]:
    for message in conversation:
        if isinstance(message, ToolMessage):
            yield UserMessage(prompt("passages", result=message.content))
        elif not (isinstance(message, Reply) and message.tool_calls):
            yield message


def _merged(conversation: Iterable[Message]) -> list[Message]:
    """Some chat templates refuse two user messages in a row."""
    result: list[Message] = []
    for message in conversation:
        if isinstance(message, UserMessage) and result and isinstance(result[-1], UserMessage):
            message = UserMessage(f"{result.pop().content}\n\n{message.content}")
        result.append(message)
    return result


def _aside(text: str) -> str:
    return prompt("aside", text=text)
