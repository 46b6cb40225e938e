"""The ReAct loop. It knows no interface and no database, and never prints."""

import threading
from collections.abc import Generator, Iterator
from dataclasses import dataclass

from assistant.llm.client import ChatClient, Clearance
from assistant.llm.failures import ContextOverflow, ToolsUnsupported
from assistant.llm.messages import Reply
from assistant.react import events as ev
from assistant.react import reflection, screening, steps, transcript
from assistant.react.prompts import prompt
from assistant.react.trace import thought_of, turn_of
from assistant.react.window import Window
from assistant.texts import t
from assistant.tools.toolbox import Toolbox


@dataclass(frozen=True)
class Agent:
    """Runs one turn. `log` is the conversation so far, ending with the question.

    The caller appends each stored event to `log` before it pulls the next: see `steps.play`.
    """

    client: ChatClient
    system: str
    toolbox: Toolbox
    window: Window
    max_rounds: int
    log: transcript.Log
    stop: threading.Event

    def run(self) -> Iterator[ev.Event]:
        yield from steps.brief(self.log, self.system, self.toolbox.schemas)
        try:
            reply = yield from self._react()
        except ToolsUnsupported:
            reply = yield from self._search_then_answer()
        yield from steps.answer(reply, self.toolbox.context.sources)

    def _react(self) -> Generator[ev.Event, None, Reply]:
        for number in range(1, self.max_rounds + 1):
            reply = yield from self._think(number, "tools" if self.toolbox.tools else "answer")
            if reply.tool_calls:
                yield from steps.act(self.toolbox, reply.tool_calls, self.log, self.stop, self.client.cost)
            turn = turn_of(transcript.last_turn(self.log))
            advice = reflection.on_repeats(turn) if reply.tool_calls else reflection.on_answer(turn)
            if advice:
                yield ev.Advised(advice.text)
                if advice.final:
                    break
            elif not reply.tool_calls:
                return reply
        else:
            yield ev.Advised(prompt("last_call"))
        return (yield from self._think(number + 1, "answer"))

    def _search_then_answer(self) -> Generator[ev.Event, None, Reply]:
        """For a model that can't call tools. The round that it refused is still open."""
        number = transcript.of_kind(self.log, ev.RoundStarted)[-1].round_num
        yield ev.Noticed(t("react.no_tools", model=self.client.model.label))
        question = transcript.of_kind(self.log, ev.TurnStarted)[-1].question
        yield from steps.search_first(
            self.toolbox, question, self.log, self.stop, number, t("react.searching_for_it")
        )
        return (yield from self._think(number + 1, "plain"))

    def _think(self, number: int, mode: ev.Mode) -> Generator[ev.Event, None, Reply]:
        """One model call, with room made for it."""
        yield from self.window.make_room(self.log, self.stop)
        model, withheld = self.client.model, self.window.screen.withheld(self.log, afresh=True)
        clearance = self.window.screen.clearance(self.log, withheld, "chat")
        yield ev.RoundStarted(number, mode, model.host, model.label, tuple(sorted(withheld)), not model.local)
        try:
            reply = yield from self._stream(mode, withheld, clearance)
        except ContextOverflow as overflow:
            yield from self.window.shrink(self.log, self.stop, overflow)
            clearance.renew()
            reply = yield from self._stream(mode, withheld, clearance)
        yield ev.ModelReplied(number, thought_of(reply), reply, self.client.cost(reply))
        return reply

    def _stream(
        self, mode: ev.Mode, withheld: frozenset[str], clearance: Clearance
    ) -> Generator[ev.Event, None, Reply]:
        view = screening.screen(self.log, withheld)
        system, messages, tools = transcript.request(view, self.system, self.toolbox.schemas, mode)
        pieces = self.client.stream(
            system, messages, tools, allow_calls=mode == "tools", stop=self.stop, clearance=clearance
        )
        return (yield from steps.streamed(pieces))
