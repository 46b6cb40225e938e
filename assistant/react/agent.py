"""The ReAct loop, then its steps, then playing it into a log.

It knows no interface and no database, and never prints.
"""

import json
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from assistant.claims.verdicts import Checked, check_answer
from assistant.errors import FootnoteError
from assistant.llm.client import ChatClient, Clearance
from assistant.llm.cost import Cost, Spent
from assistant.llm.failures import ContextOverflow, ModelError, Moderated, Stopped, ToolsUnsupported
from assistant.llm.messages import Piece, ReasoningPiece, Reply, TextPiece, ToolCall
from assistant.locales import t
from assistant.react import events as ev
from assistant.react import reflection, second_reader, transcript
from assistant.react.prompts import prompt
from assistant.react.trace import shown_arguments, thought_of, turn_of
from assistant.react.window import Window
from assistant.tools.toolbox import Toolbox

# A tool's name, and its arguments.
Call = tuple[str, dict[str, str]]


@dataclass(frozen=True)
class Agent:
    """Runs one turn. `log` is the conversation so far, ending with the question.

    The caller appends each stored event to `log` before it pulls the next: see `play`.
    """

    client: ChatClient
    system: str
    toolbox: Toolbox
    window: Window
    max_rounds: int
    log: transcript.Log
    stop: threading.Event
    # Whether the model also checks the answer's sentences, after code has.
    reads_again: bool = False

    def run(self, calls: Sequence[Call] = (), thought: str = "") -> Iterator[ev.Event]:
        """`calls` are made in a round before the model's, as to read the notes that the question names."""
        yield from _brief(self.log, self.system, self.toolbox.schemas)
        if calls:
            yield ev.RoundStarted(1, withheld=tuple(sorted(self.window.screen.withheld(self.log))))
            yield from own_round(self.toolbox, calls, self.log, self.stop, 1, thought)
        try:
            reply = yield from self._react(first=2 if calls else 1)
        except ToolsUnsupported:
            reply = yield from self._search_then_answer()
        yield from self._answer(reply)

    def _react(self, first: int) -> Generator[ev.Event, None, Reply]:
        writing = {tool.name for tool in (*self.toolbox.tools, *self.toolbox.unlisted) if tool.writes}
        for number in range(first, first + self.max_rounds):
            reply = yield from self._think(number, "tools" if self.toolbox.tools else "answer")
            if reply.tool_calls:
                yield from act(self.toolbox, reply.tool_calls, self.log, self.stop, self.client.cost)
            turn = turn_of(transcript.last_turn(self.log))
            advice = reflection.on_repeats(turn, writing) if reply.tool_calls else reflection.on_answer(turn)
            if advice:
                yield ev.Advised(advice.text)
                if advice.final:
                    break
            elif not reply.tool_calls:
                return reply
            if notice := self._out_of_tokens(requests=2):
                yield notice
                yield ev.Advised(prompt("last_call"))
                break
        else:
            yield ev.Noticed(t("react.out_of_rounds", count=self.max_rounds))
            yield ev.Advised(prompt("last_call"))
        return (yield from self._think(number + 1, "answer"))

    def _answer(self, reply: Reply) -> Iterator[ev.Event]:
        if reply.finish_reason == "length" and (notice := self._out_of_tokens()):
            yield notice
        if not (text := reply.content.strip()):
            raise ModelError(t("react.no_room" if reply.finish_reason == "length" else "react.empty_reply"))
        if reply.finish_reason == "length":
            yield ev.Noticed(t("react.cut_short"))
        checked = check_answer(text, self.toolbox.sources.by_id)
        if self.reads_again and checked.citations and not self._out_of_tokens():
            checked = yield from self._read_again(checked)
        yield ev.TurnEnded("answered", text, checked.citations, claims=checked.claims)

    def _read_again(self, checked: Checked) -> Generator[ev.Event, None, Checked]:
        """It is sent only passages that this model has been shown, and may still see."""
        model, withheld = self.client.model, transcript.last_withheld(self.log)
        shown = transcript.sources_not_withheld(self.log, withheld)
        if not (places := second_reader.chosen(checked, shown, model.context_tokens)):
            return checked
        try:
            clearance = self.window.screen.clearance(self.log, withheld, "claims")
            clearance.renew()
        except FootnoteError as error:
            yield ev.CheckFinished(Spent(), t("claims.not_read", reason=error))
            return checked
        yield ev.CheckRequested(
            model.host, model.label, not model.local, second_reader.instructions(), places
        )
        reading = second_reader.read_again(self.client, checked, places, clearance, self.stop)
        yield ev.CheckFinished(reading.spent, reading.problem)
        return reading.checked

    def _search_then_answer(self) -> Generator[ev.Event, None, Reply]:
        """For a model that can't call tools. The round that it refused is still open."""
        number = transcript.of_kind(self.log, ev.RoundStarted)[-1].round_num
        yield ev.Noticed(t("react.no_tools", model=self.client.model.label))
        question = transcript.of_kind(self.log, ev.TurnStarted)[-1].question
        yield from search_first(
            self.toolbox, question, self.log, self.stop, number, t("react.searching_for_it")
        )
        return (yield from self._think(number + 1, "plain"))

    def _think(self, number: int, mode: ev.Mode) -> Generator[ev.Event, None, Reply]:
        """One model call, with room made for it."""
        if allowance := self.client.allowance:
            allowance.require(self.window.state(self.log).used)
        yield from self.window.make_room(self.log, self.stop)
        model, withheld = self.client.model, self.window.screen.withheld(self.log, afresh=True)
        clearance = self.window.screen.clearance(self.log, withheld, "chat")
        yield ev.RoundStarted(number, mode, model.host, model.label, tuple(sorted(withheld)), not model.local)
        try:
            reply = yield from self._stream(number, mode, withheld, clearance)
        except ContextOverflow as overflow:
            yield from self.window.shrink(self.log, self.stop, overflow)
            clearance.renew()
            reply = yield from self._stream(number, mode, withheld, clearance)
        yield ev.ModelReplied(number, thought_of(reply), reply, self.client.cost(reply))
        return reply

    def _out_of_tokens(self, requests: int = 1) -> ev.Noticed | None:
        """Unless the turn can afford so many more, of the conversation's present size."""
        allowance = self.client.allowance
        if allowance is None or allowance.covers(self.window.state(self.log).used, requests):
            return None
        return ev.Noticed(t("react.out_of_tokens", limit=allowance.limit))

    def _stream(
        self, number: int, mode: ev.Mode, withheld: frozenset[str], clearance: Clearance
    ) -> Generator[ev.Event, None, Reply]:
        view = transcript.screen(self.log, withheld)
        system, messages, tools = transcript.request(view, self.system, self.toolbox.schemas, mode)
        pieces = self.client.stream(
            system, messages, tools, allow_calls=mode == "tools", stop=self.stop, clearance=clearance
        )
        try:
            return (yield from _streamed(pieces))
        except (Stopped, ModelError) as error:
            if error.usage.prompt_tokens and not isinstance(error, ContextOverflow | ToolsUnsupported):
                used = self.client.unfinished(error)
                yield ev.ModelReplied(number, "", used, self.client.cost(used))
            raise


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
    shown = transcript.sources_in_view(transcript.screen(log, transcript.last_withheld(log)))
    for done in toolbox.run(calls, shown, stop):
        if isinstance(done, str):
            summarizer = toolbox.summary_model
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
            hosts=done.hosts,
            spent=Spent.total(Spent.on(reply.usage, cost(reply)) for reply in done.replies),
            memories=done.memories,
        )
        yield from (ev.Noticed(notice) for notice in done.result.notices if notice not in said)
        said.update(done.result.notices)


def search_first(
    toolbox: Toolbox, question: str, log: transcript.Log, stop: threading.Event, number: int, thought: str
) -> Iterator[ev.Event]:
    """The question goes to `search_notes` as it is."""
    return own_round(toolbox, [("search_notes", {"query": question[:2000]})], log, stop, number, thought)


def own_round(
    toolbox: Toolbox,
    calls: Sequence[Call],
    log: transcript.Log,
    stop: threading.Event,
    number: int,
    thought: str,
) -> Iterator[ev.Event]:
    """One that no model wrote."""
    made = tuple(
        ToolCall(f"own{len(log):04}{at:02}", name, json.dumps(arguments, ensure_ascii=False))
        for at, (name, arguments) in enumerate(calls)
    )
    yield ev.ModelReplied(number, thought, Reply("", tool_calls=made))
    yield from act(toolbox, made, log, stop)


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
        ending = transcript.closing_events(log, draft.longest, error, withdrawn, datetime.now(UTC))
        return [keep(event) for event in ending]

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
        elif isinstance(event, ev.ModelReplied) and not event.reply.is_unfinished:
            # An answer stays in sight while it is checked.
            self._present, self._broken = "" if event.reply.tool_calls else event.reply.content, ""
        elif isinstance(event, ev.RoundStarted):
            self._present = self._broken = ""


def _streamed(pieces: Generator[Piece, None, Reply]) -> Generator[ev.Event, None, Reply]:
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


def _brief(log: transcript.Log, system: str, tools: list[dict[str, Any]]) -> Iterator[ev.Event]:
    last = transcript.of_kind(log, ev.Briefed)[-1:]
    if not last or (last[0].system, list(last[0].tools)) != (system, tools):
        yield ev.Briefed(system, tuple(tools))
