"""Every call takes the same four steps: validate, permit, execute, format."""

import logging
import re
import threading
import time
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from assistant.claims.citations import Source, SourceBook
from assistant.errors import FootnoteError
from assistant.llm.failures import Stopped
from assistant.llm.messages import ToolCall
from assistant.llm.tokens import clip, estimate_tokens
from assistant.outbound.secrets import PLACEHOLDER
from assistant.privacy.view import Reader, TurnedPrivate, View
from assistant.text.lines import one_line
from assistant.tools.arguments import validate
from assistant.tools.tool import (
    PASSAGE_OVERHEAD,
    Denied,
    Footprint,
    Result,
    Tool,
    ToolContext,
    ToolError,
    TryAgain,
)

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
    # The marks of the notes that it drew on, and the facts.
    notes: tuple[str, ...]
    memories: tuple[str, ...]
    footprint: Footprint
    seconds: float


class Toolbox:
    def __init__(self, tools: Iterable[Tool], reader: Reader, context: ToolContext) -> None:
        self.reader = reader
        self.tools = {tool.name: tool for tool in tools}
        self.context = context

    @property
    def schemas(self) -> list[dict[str, object]]:
        return [tool.schema for tool in self.tools.values()]

    def run(
        self, calls: Sequence[ToolCall], shown: set[int], stop: threading.Event
    ) -> Iterator[Outcome | str]:
        """Reads run side by side, and are reported in order, so passage numbers don't depend on timing.

        `shown` holds the passages that the model already has in view. A string is a text that a call has sent
        to be summarized.
        """
        cap = self.context.result_tokens
        budget = max(min(cap, 2 * cap // len(calls)), _SMALLEST_RESULT)
        tools = [self.tools[call.name] for call in calls if call.name in self.tools]
        at_once = 1 if any(tool.writes for tool in tools) else _AT_ONCE
        view = self.reader.view(afresh=self.reader.remote or any(tool.writes or tool.sends for tool in tools))
        for start in range(0, len(calls), at_once):
            if stop.is_set():
                raise Stopped
            for job in [_Job(self, call, view) for call in calls[start : start + at_once]]:
                result = self._cleaned((yield from job.wait(stop)))
                with self.context.sources.lock:
                    text, sources = format_result(result, self.context.sources, shown, budget)
                served = job.view.served
                result = replace(result, notices=(*result.notices, *served.notices))
                drew_on = job.view.recorded(), tuple(served.memories)
                yield Outcome(job.call, result, text, sources, *drew_on, job.footprint, job.seconds)

    def _cleaned(self, result: Result) -> Result:
        """With no key in it, and no half of a character, which could be neither stored nor sent."""

        def clean(text: str) -> str:
            return self.context.settings.without_keys(text.encode(errors="replace").decode())

        passages = tuple(
            replace(
                p,
                text=clean(p.text),
                title=clean(p.title),
                heading=clean(p.heading),
                url=p.url and clean(p.url),
            )
            for p in result.passages
        )
        return replace(result, text=clean(result.text), passages=passages)

    def execute(self, job: "_Job") -> Result:
        """Whatever goes wrong, but for a stop, is a result that the model can act on."""
        call = job.call
        try:
            if call.name not in self.tools:
                raise ToolError(f"There is no tool {one_line(call.name)!r}. Use: {', '.join(self.tools)}.")
            tool = self.tools[call.name]
            arguments = validate(tool, call.arguments)
            _permit(tool, written := tool.free_text(arguments), job.view)

            def attempt() -> Result:
                job.view = job.view.again(written)
                return tool(replace(self.context, view=job.view, footprint=job.footprint), arguments)

            try:
                return attempt()
            except (TryAgain, TurnedPrivate):
                time.sleep(_RETRY_SECONDS)
                return attempt()
        except Stopped:
            raise
        except Denied as error:
            return Result(f"Not allowed: {error}", status="denied")
        except (ToolError, FootnoteError) as error:
            return Result(f"Error: {error}", status="error")
        except Exception as error:
            _log.debug("%s failed", call.name, exc_info=True)
            return Result(f"Error: {call.name} failed ({one_line(repr(error))}).", status="error")


def _permit(tool: Tool, written: str, view: View) -> None:
    if tool.sends and (objection := view.exposure.objection(written, view.secrets())):
        raise Denied(objection)
    # The real value has taken the place of each one that is known.
    if tool.writes and (unknown := PLACEHOLDER.search(written)):
        raise Denied(
            f"{unknown[0]} stands for a secret that can't be put here. Copy its line as the note has it."
        )


class _Job:
    """On a daemon thread, not in a pool: a call that hangs must not keep the program from exiting."""

    def __init__(self, toolbox: Toolbox, call: ToolCall, view: View) -> None:
        self.call, self.view = call, view
        self.footprint = Footprint()
        self.seconds = self._timeout = tool.timeout if (tool := toolbox.tools.get(call.name)) else 1.0
        self._result: Result | None = None
        self._started = time.monotonic()
        self._thread = threading.Thread(target=self._work, args=(toolbox,), daemon=True)
        self._thread.start()

    def wait(self, stop: threading.Event) -> Generator[str, None, Result]:
        while self._thread.is_alive() or self.footprint.requests:
            if self.footprint.requests:
                yield self.footprint.requests.popleft()
                continue
            is_over = stop.is_set() or time.monotonic() > self._started + self._timeout
            if is_over and self.footprint.fate.acquire(blocking=False):
                if stop.is_set():
                    raise Stopped
                return Result(
                    f"Error: {self.call.name} gave no result in {self._timeout:g} s.", status="error"
                )
            self._thread.join(0.05)
        if self._result is None:
            raise Stopped
        return self._result

    def _work(self, toolbox: Toolbox) -> None:
        with suppress(Stopped):
            self._result = toolbox.execute(self)
        self.seconds = time.monotonic() - self._started


def format_result(
    result: Result, book: SourceBook, shown: set[int], budget: int
) -> tuple[str, tuple[Source, ...]]:
    """Enters the passages that fit in `book` and in `shown`, and returns them with the text."""
    parts = [clip(result.text, budget)]
    left = budget - estimate_tokens(parts[0] + result.footer)
    sources: list[Source] = []
    footer = result.footer
    for passage in result.passages:
        source = book.number(passage)
        if source.id in shown:
            block = f"{_label(source)}\n(Shown above.)"
        else:
            cost = estimate_tokens(source.text) + PASSAGE_OVERHEAD
            if cost > left and sources:
                dropped = len(result.passages) - len(sources)
                footer = (
                    f"{dropped} more passages did not fit. To see them, repeat this call alone in a round."
                )
                break
            if cost > left:
                source = book.number(replace(passage, text=clip(passage.text, max(left, budget // 2))))
            label = _label(
                source, same_note=bool(source.path and sources) and sources[-1].path == source.path
            )
            block = f"{label}\n<passage>\n{_inert(source.text)}\n</passage>"
        left -= estimate_tokens(block)
        parts.append(block)
        sources.append(source)
        book.add(source)
        shown.add(source.id)
    return "\n\n".join(part for part in (*parts, footer) if part), tuple(sources)


def _label(source: Source, same_note: bool = False) -> str:
    title = f"{source.title} > {source.heading}" if source.heading else source.title
    lines = source.start_line and f"lines {source.start_line}-{source.end_line}"
    place = source.path or source.url or "earlier chat, not a note"
    where = f"page {source.page}" if source.page else lines
    facts = ("same note", source.heading, where) if same_note else (title, place, where, source.date)
    return f"[{source.id}] " + " | ".join(_inert(one_line(str(fact), 400)) for fact in facts if fact)


def _inert(text: str) -> str:
    """Quoted text can't close its own frame and go on as if it were the tool speaking."""
    return re.sub(r"<(?=\s*/?\s*passage)", "‹", text, flags=re.IGNORECASE)
