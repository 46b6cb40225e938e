"""The ReAct loop. It knows no interface and no database, and never prints."""

import threading
from collections.abc import Generator, Iterator, Sequence

from assistant.llm.client import ChatClient
from assistant.llm.failures import ContextOverflow
from assistant.llm.messages import Reply
from assistant.react import events as ev
from assistant.react import transcript
from assistant.react.prompts import prompt
from assistant.react.steps import act, answer, streamed
from assistant.react.trace import thought_of
from assistant.react.window import Window
from assistant.tools.toolbox import Toolbox


class Agent:
    """Runs one turn. `log` is the conversation so far, and ends with the question.

    The caller appends each stored event to `log` before it pulls the next; see `steps.play`.
    """

    def __init__(
        self, client: ChatClient, system: str, toolbox: Toolbox, window: Window, max_rounds: int
    ) -> None:
        self.client = client
        self.system = system
        self.toolbox = toolbox
        self.window = window
        self.max_rounds = max_rounds

    def run(self, log: Sequence[ev.Event], stop: threading.Event) -> Iterator[ev.Event]:
        for number in range(1, self.max_rounds + 1):
            reply = yield from self._think(log, stop, number, allow_calls=True)
            if not reply.tool_calls:
                break
            yield from act(self.toolbox, reply.tool_calls, log, stop)
        else:
            yield ev.Advised(prompt("last_call"))
            reply = yield from self._think(log, stop, self.max_rounds + 1, allow_calls=False)
        yield from answer(reply, self.toolbox.context.sources)

    def _think(
        self, log: Sequence[ev.Event], stop: threading.Event, number: int, allow_calls: bool
    ) -> Generator[ev.Event, None, Reply]:
        yield from self.window.make_room(log, stop)
        yield ev.RoundStarted(number)
        try:
            reply = yield from self._call_model(log, stop, allow_calls)
        except ContextOverflow:
            size = len(log)
            yield from self.window.make_room(log, stop, force=True)
            if len(log) == size:
                raise
            reply = yield from self._call_model(log, stop, allow_calls)
        yield ev.ModelReplied(number, thought_of(reply), reply)
        return reply

    def _call_model(
        self, log: Sequence[ev.Event], stop: threading.Event, allow_calls: bool
    ) -> Generator[ev.Event, None, Reply]:
        messages, tools = transcript.messages(log), self.toolbox.schemas
        return (
            yield from streamed(
                self.client.stream(self.system, messages, tools, allow_calls=allow_calls, stop=stop)
            )
        )
