"""The steps that a turn is made of, each as a run of events."""

import json
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from typing import Any

from assistant.errors import FootnoteError
from assistant.llm.cost import Cost
from assistant.llm.failures import ContextOverflow, ModelError, Moderated, Stopped
from assistant.llm.messages import Piece, ReasoningPiece, Reply, TextPiece, ToolCall
from assistant.react import events as ev
from assistant.react import screening, transcript
from assistant.react.citations import check_citations
from assistant.react.spending import Spent
from assistant.react.trace import shown_arguments
from assistant.texts import t
from assistant.tools.sources import SourceBook
from assistant.tools.toolbox import Toolbox


def streamed(pieces: Generator[Piece, None, Reply]) -> Generator[ev.Event, None, Reply]:
    with closing(pieces):
        while True:
            try:
                piece = next(pieces)
            except StopIteration as end:
                reply: Reply = end.value
                return reply
            if isinstance(piece, TextPiece):
                yield ev.TextStreamed(piece.text)
            elif isinstance(piece, ReasoningPiece):
                yield ev.ReasoningStreamed(piece.text)
            else:
                yield ev.Retrying(piece.attempt, piece.wait, piece.reason)


def brief(log: transcript.Log, system: str, tools: list[dict[str, Any]]) -> Iterator[ev.Event]:
    last = transcript.of_kind(log, ev.Briefed)[-1:]
    if not last or (last[0].system, list(last[0].tools)) != (system, tools):
        yield ev.Briefed(system, tuple(tools))


def act(
    toolbox: Toolbox,
    calls: Sequence[ToolCall],
    log: transcript.Log,
    stop: threading.Event,
    cost: Callable[[Reply], Cost | None] = lambda _: None,
) -> Iterator[ev.Event]:
    for call in calls:
        yield ev.ToolStarted(call.id, call.name, shown_arguments(call))
    said = {event.text for event in transcript.of_kind(transcript.last_turn(log), ev.Noticed)}
    shown = transcript.sources_in_view(screening.screen(log, screening.last_withheld(log)))
    for done in toolbox.run(calls, shown, stop):
        if isinstance(done, str):
            summarizer = toolbox.context.summarizer
            assert summarizer
            model = summarizer.client.model
            yield ev.SummaryRequested(model.host, model.label, not model.local, summarizer.system, done)
            continue
        yield ev.ToolFinished(
            call_id=done.call.id,
            name=done.call.name,
            status=done.result.status,
            result=done.text,
            sources=done.sources,
            notes=done.notes,
            seconds=done.seconds,
            hosts=tuple(sorted(done.footprint.hosts)),
            spent=Spent.total(Spent.on(reply.usage, cost(reply)) for reply in done.footprint.replies),
            memories=done.memories,
        )
        yield from (ev.Noticed(notice) for notice in done.result.notices if notice not in said)
        said.update(done.result.notices)


def search_first(
    toolbox: Toolbox, question: str, log: transcript.Log, stop: threading.Event, number: int, thought: str
) -> Iterator[ev.Event]:
    """A round that no model wrote: the question goes to `search_notes` as it is."""
    arguments = json.dumps({"query": question[:2000]}, ensure_ascii=False)
    reply = Reply("", tool_calls=(ToolCall(f"search{len(log):03}", "search_notes", arguments),))
    yield ev.ModelReplied(number, thought, reply)
    yield from act(toolbox, reply.tool_calls, log, stop)


def answer(reply: Reply, sources: SourceBook) -> Iterator[ev.Event]:
    if not (text := reply.content.strip()):
        raise ModelError(t("react.no_room" if reply.finish_reason == "length" else "react.empty_reply"))
    if reply.finish_reason == "length":
        yield ev.Noticed(t("react.cut_short"))
    yield ev.TurnEnded("answered", text, check_citations(text, sources.by_id))


def play(
    turn: Iterator[ev.Event], log: list[ev.Event], save: Callable[[ev.Event], None]
) -> Generator[ev.Event, None, None]:
    """Save and log each event before the next is pulled. However the turn ends, the log is left whole."""
    draft = Streamed()

    def keep(event: ev.Event) -> ev.Event:
        if event.stored:
            save(event)
            log.append(event)
        return event

    def close(error: str | None = None, withdrawn: bool = False) -> list[ev.Event]:
        return [keep(event) for event in transcript.closing_events(log, draft.longest, error, withdrawn)]

    try:
        for event in turn:
            draft.add(event)
            yield keep(event)
    except Stopped:
        yield from close()
    except FootnoteError as error:
        yield from close(str(error), withdrawn=isinstance(error, Moderated | ContextOverflow))
    except Exception as error:
        close(t("react.crashed", reason=repr(error)))
        raise
    finally:  # Ctrl-C, or the caller stopped reading.
        close()


class Streamed:
    """The text of the present round. An attempt that broke off is kept, since the next may bring nothing."""

    def __init__(self) -> None:
        self._present = self._broken = ""

    @property
    def latest(self) -> str:
        return self._present or self._broken

    @property
    def longest(self) -> str:
        return max(self._present, self._broken, key=len).strip()

    def add(self, event: ev.Event) -> None:
        if isinstance(event, ev.TextStreamed):
            self._present += event.text
        elif isinstance(event, ev.Retrying):
            # With no failure, the text was taken back because it proved to be reasoning.
            self._broken, self._present = self.longest if event.attempt else self._broken, ""
        elif isinstance(event, ev.ModelReplied | ev.RoundStarted):
            self._present = self._broken = ""
