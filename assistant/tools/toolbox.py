"""Every call takes the same four steps: validate, permit, execute, format."""

import logging
import re
import threading
import time
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from assistant.claims.citations import Source, SourceBook
from assistant.config.settings import Settings
from assistant.errors import FootnoteError
from assistant.llm.client import ChatClient, Clearance
from assistant.llm.failures import ModelError, Stopped
from assistant.llm.messages import Reply, ToolCall, UserMessage
from assistant.llm.tokens import clip, estimate_tokens
from assistant.outbound.door import Door, Purpose, each_string, host_of
from assistant.outbound.secrets import PLACEHOLDER
from assistant.privacy.view import Reader, TurnedPrivate, View
from assistant.search.filters import Filters
from assistant.text.dates import with_weekday
from assistant.text.lines import one_line, storable
from assistant.tools.tool import (
    PASSAGE_OVERHEAD,
    Budget,
    Denied,
    PageSize,
    Result,
    Sources,
    Summarizer,
    Tool,
    ToolError,
    TryAgain,
    Web,
    validate,
)
from assistant.vault.places import place_of

_AT_ONCE = 8
_RETRY_SECONDS = 0.5
_SMALLEST_RESULT = 150
# The words before and after a list of rows.
_ROWS_OVERHEAD = 80
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SummaryModel:
    client: ChatClient
    system: str
    # The most that one request may hold.
    tokens: int


@dataclass(frozen=True)
class Outcome:
    call: ToolCall
    result: Result
    text: str
    sources: tuple[Source, ...]
    # The marks of the notes that it drew on, and the facts.
    notes: tuple[str, ...]
    memories: tuple[str, ...]
    # The services that it asked, and the model's replies to requests of its own.
    hosts: tuple[str, ...]
    replies: tuple[Reply, ...]
    seconds: float


@dataclass(frozen=True)
class Toolbox:
    """The tools of one turn."""

    tools: Sequence[Tool]
    reader: Reader
    settings: Settings
    door: Door
    sources: SourceBook
    # The most that one result may cost.
    result_tokens: int
    # The notes that the user limited the question to.
    scope: Filters = field(default_factory=Filters)
    summary_model: SummaryModel | None = None
    # Left out of the request only to save tokens, so they can still be called.
    unlisted: Sequence[Tool] = ()

    @property
    def schemas(self) -> list[dict[str, object]]:
        return [tool.schema for tool in self.tools]

    def named(self, name: str) -> Tool | None:
        return next((tool for tool in (*self.tools, *self.unlisted) if tool.name == name), None)

    def run(
        self, calls: Sequence[ToolCall], shown: set[int], stop: threading.Event
    ) -> Iterator[Outcome | str]:
        """Reads run side by side, and are reported in order, so passage numbers don't depend on timing.

        `shown` holds the passages that the model already has in view. A string is a text that a call has sent
        to be summarized.
        """
        cap = self.result_tokens
        budget = max(min(cap, 2 * cap // len(calls)), _SMALLEST_RESULT)
        tools = [tool for call in calls if (tool := self.named(call.name))]
        at_once = 1 if any(tool.writes for tool in tools) else _AT_ONCE
        view = self.reader.view(afresh=self.reader.remote or any(tool.writes or tool.sends for tool in tools))
        for start in range(0, len(calls), at_once):
            if stop.is_set():
                raise Stopped
            for job in [_Job(self, call, view, stop, budget) for call in calls[start : start + at_once]]:
                result = self._cleaned((yield from job.wait()))
                with self.sources.lock:
                    text, sources = _formatted(result, self.sources, shown, budget)
                served = job.view.served
                result = replace(result, notices=(*result.notices, *served.notices))
                drew_on = job.view.recorded(), tuple(served.memories)
                asked = tuple(sorted(job.hosts)), tuple(job.replies)
                yield Outcome(job.call, result, text, sources, *drew_on, *asked, job.seconds)

    def _cleaned(self, result: Result) -> Result:
        """With no key in it, and no half of a character, which could be neither stored nor sent."""

        def clean(text: str) -> str:
            return self.settings.without_keys(storable(text))

        def cleaned(source: Source) -> Source:
            texts = {name: getattr(source, name) for name in ("text", "title", "heading", "url", "query")}
            table = source.table and replace(source.table, rows=each_string(source.table.rows, clean))
            return replace(source, table=table, **each_string(texts, clean))

        passages, rows = (tuple(map(cleaned, sources)) for sources in (result.passages, result.rows))
        return replace(result, text=clean(result.text), passages=passages, rows=rows)


class _Job:
    """One call, on a daemon thread, since one that hangs in a pool would keep the program from exiting."""

    def __init__(
        self, toolbox: Toolbox, call: ToolCall, view: View, stop: threading.Event, budget: int
    ) -> None:
        self.call, self.view = call, view
        self.hosts: set[str] = set()
        self.replies: list[Reply] = []
        self._toolbox, self._stop, self._budget = toolbox, stop, budget
        self._tool = toolbox.named(call.name)
        self.seconds = self._timeout = self._tool.timeout if self._tool else 1.0
        # The texts that it has sent to be summarized, and that are not yet in the log.
        self._requests: deque[str] = deque()
        # Taken once, by whoever comes first: the call, to store something, or the waiter, to give it up.
        self._fate = threading.Lock()
        self._result: Result | None = None
        self._started = time.monotonic()
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def wait(self) -> Generator[str, None, Result]:
        while self._thread.is_alive() or self._requests:
            if self._requests:
                yield self._requests.popleft()
                continue
            is_over = self._stop.is_set() or time.monotonic() > self._started + self._timeout
            if is_over and self._fate.acquire(blocking=False):
                if self._stop.is_set():
                    raise Stopped
                return Result(
                    f"Error: {self.call.name} gave no result in {self._timeout:g} s.", status="error"
                )
            self._thread.join(0.05)
        if self._result is None:
            raise Stopped
        return self._result

    def _work(self) -> None:
        """Whatever goes wrong, but for a stop, is a result that the model can act on."""
        try:
            self._result = self._execute()
        except Stopped:
            pass
        except Denied as error:
            self._result = Result(f"Not allowed: {error}", status="denied")
        except ToolError as error:
            self._result = Result(f"Error: {error}", status="error", notices=error.notices)
        except FootnoteError as error:
            self._result = Result(f"Error: {error}", status="error")
        except Exception as error:
            _log.exception("%s failed", self.call.name)
            self._result = Result(
                f"Error: {self.call.name} failed ({one_line(repr(error))}).", status="error"
            )
        self.seconds = time.monotonic() - self._started

    def _execute(self) -> Result:
        if (tool := self._tool) is None:
            names = ", ".join(tool.name for tool in self._toolbox.tools)
            raise ToolError(f"There is no tool {one_line(self.call.name)!r}. Use: {names}.")
        arguments = validate(tool, self.call.arguments)
        _permit(tool, written := tool.free_text(arguments), self.view)

        def attempt() -> Result:
            self.view = self.view.again(written, self._commit)
            return tool.function(*map(self._handed().__getitem__, tool.needs), **arguments)

        try:
            return attempt()
        except (TryAgain, TurnedPrivate):
            time.sleep(_RETRY_SECONDS)
            return attempt()

    def _handed(self) -> dict[object, object]:
        """All that a tool can ask for."""
        box, model = self._toolbox, self._toolbox.summary_model
        return {
            View: self.view,
            Settings: box.settings,
            Filters: box.scope,
            Budget: self._budget,
            PageSize: box.result_tokens,
            Sources: box.sources.by_id.copy(),
            Web: Web(self._send),
            Summarizer | None: model and Summarizer(partial(self._summarize, model), model.tokens),
        }

    def _commit(self) -> None:
        """Called just before anything is stored. From here on, the call is waited for and reported."""
        if not self._fate.acquire(blocking=False):
            raise Stopped

    def _send(self, url: str, purpose: Purpose, payload: dict[str, Any]) -> dict[str, Any]:
        self.hosts.add(host_of(url))
        return dict(self._toolbox.door.send(url, purpose, payload))

    def _summarize(self, model: SummaryModel, text: str) -> str:
        self.view.confirm()
        self._requests.append(text := self._toolbox.settings.without_keys(text))
        clearance = Clearance("summary", self.view.secrets(), self.view.confirm)
        try:
            reply = model.client.complete(model.system, [UserMessage(text)], self._stop, (), clearance)
        except ModelError as error:
            self.replies.append(model.client.unfinished(error))
            raise
        self.replies.append(reply)
        return reply.content.strip()


def _permit(tool: Tool, written: str, view: View) -> None:
    if tool.sends and (objection := view.exposure.objection(written, view.secrets())):
        raise Denied(objection)
    # The real value has taken the place of each one that is known.
    if tool.writes and (unknown := PLACEHOLDER.search(written)):
        raise Denied(
            f"{unknown[0]} stands for a secret that can't be put here. Copy its line as the note has it."
        )


def _formatted(
    result: Result, book: SourceBook, shown: set[int], budget: int
) -> tuple[str, tuple[Source, ...]]:
    """As the model reads it: numbered, capped, and with no passage said twice.

    The passages that fit are entered in `book` and in `shown`, and returned with the text.
    """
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
    lines, left = list[str](), left - _ROWS_OVERHEAD
    for row in map(book.number, result.rows):
        if (left := left - estimate_tokens(line := _row_line(row)) - 1) < 0 and lines:
            break
        lines.append(line)
        sources.append(row)
        book.add(row)
    if lines:
        parts.append("\n".join([_inert(result.rows_lead), "<passage>", *lines, "</passage>"]).lstrip())
    return "\n\n".join(part for part in (*parts, result.cut(len(lines)), footer) if part), tuple(sources)


def _row_line(row: Source) -> str:
    place = (
        f"{row.path} {named}" if (named := place_of(row, in_english=True)) else f"{row.path}:{row.start_line}"
    )
    facts = filter(None, [place, with_weekday(row.date), row.text])
    return f"[{row.id}] {_inert(' '.join(' | '.join(facts).split()))}"


def _label(source: Source, same_note: bool = False) -> str:
    title = f"{source.title} > {source.heading}" if source.heading else source.title
    lines = source.start_line and f"lines {source.start_line}-{source.end_line}"
    place = source.path or source.url or ("the total" if source.table else "earlier chat, not a note")
    where = place_of(source, in_english=True) or lines
    date, within = with_weekday(source.date), source.embedded_in and f"embedded in {source.embedded_in}"
    facts = ("same note", source.heading, where) if same_note else (title, place, where, date, within)
    return f"[{source.id}] " + " | ".join(_inert(one_line(str(fact), 1000)) for fact in facts if fact)


def _inert(text: str) -> str:
    """Quoted text can't close its own frame and go on as if it were the tool speaking."""
    return re.sub(r"<(?=\s*/?\s*passage)", "‹", text, flags=re.IGNORECASE)
