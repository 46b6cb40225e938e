"""Every call takes the same four steps: validate, permit, execute, format."""

import logging
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from assistant.errors import FootnoteError
from assistant.llm.failures import Stopped
from assistant.llm.messages import ToolCall
from assistant.tools.arguments import validate
from assistant.tools.context import ToolContext
from assistant.tools.formatting import format_result, one_line
from assistant.tools.sources import Source
from assistant.tools.tool import Denied, Result, Tool, ToolError, TryAgain

_AT_ONCE = 8
_RETRY_SECONDS = 0.5
_SMALLEST_RESULT = 150
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    call: ToolCall
    result: Result
    text: str
    sources: tuple[Source, ...]
    seconds: float


class Toolbox:
    def __init__(self, tools: Iterable[Tool], context: ToolContext) -> None:
        self.tools = {tool.name: tool for tool in tools}
        self.context = context

    @property
    def schemas(self) -> list[dict[str, object]]:
        return [tool.schema for tool in self.tools.values()]

    def run(self, calls: Sequence[ToolCall], shown: set[int], stop: threading.Event) -> Iterator[Outcome]:
        """Calls run side by side, and are reported in order, so passage numbers don't depend on timing.

        `shown` holds the passages that the model already has in view.
        """
        cap = self.context.result_tokens
        budget = max(min(cap, 2 * cap // len(calls)), _SMALLEST_RESULT)
        for start in range(0, len(calls), _AT_ONCE):
            for job in [_Job(self, call) for call in calls[start : start + _AT_ONCE]]:
                result = job.wait(stop)
                text, sources = format_result(result, self.context.sources, shown, budget)
                yield Outcome(job.call, result, text, sources, job.seconds)

    def execute(self, call: ToolCall) -> Result:
        """Never raises: whatever goes wrong is a result that the model can act on."""
        try:
            if call.name not in self.tools:
                raise ToolError(f"There is no tool {one_line(call.name)!r}. Use: {', '.join(self.tools)}.")
            tool = self.tools[call.name]
            arguments = validate(tool, call.arguments)
            try:
                return tool(self.context, arguments)
            except TryAgain:
                time.sleep(_RETRY_SECONDS)
                return tool(self.context, arguments)
        except Denied as error:
            return Result(f"Not allowed: {error}", status="denied")
        except (ToolError, FootnoteError) as error:
            return Result(f"Error: {error}", status="error")
        except Exception as error:
            _log.debug("%s failed", call.name, exc_info=True)
            return Result(f"Error: {call.name} failed ({one_line(repr(error))}).", status="error")


class _Job:
    """On a daemon thread, not in a pool: a call that hangs must not keep the program from exiting."""

    def __init__(self, toolbox: Toolbox, call: ToolCall) -> None:
        self.call = call
        self.seconds = self._timeout = tool.timeout if (tool := toolbox.tools.get(call.name)) else 1.0
        self._result = Result(f"Error: {call.name} gave no result in {self._timeout:g} s.", status="error")
        self._started = time.monotonic()
        self._thread = threading.Thread(target=self._work, args=(toolbox,), daemon=True)
        self._thread.start()

    def wait(self, stop: threading.Event) -> Result:
        while self._thread.is_alive() and time.monotonic() < self._started + self._timeout:
            if stop.is_set():
                raise Stopped
            self._thread.join(0.05)
        return self._result

    def _work(self, toolbox: Toolbox) -> None:
        self._result = toolbox.execute(self.call)
        self.seconds = time.monotonic() - self._started
