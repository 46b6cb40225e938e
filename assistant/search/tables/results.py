"""What going through the folder returns."""

import csv
import io
import re
from dataclasses import dataclass, field
from datetime import date
from typing import Literal, NamedTuple, get_args

from assistant.locales import t
from assistant.text.dates import end_of_week
from assistant.vault.formats import Sheet

Value = int | float | str | None
When = Literal["overdue", "today", "week", "later", "undated"]
# In the order in which tasks are listed.
WHEN: tuple[When, ...] = get_args(When)

# A number with a sign is none.
_FORMULA = re.compile(r"[\t\r\n]|\s*+(?![+-][\d.,]+\Z)[=+\-@＝＋－＠]")


class Place(NamedTuple):
    path: str
    # None for a row that stands for the whole note.
    line: int | None = None
    page: int | None = None
    sheet: Sheet | None = None

    @property
    def start_line(self) -> int | None:
        return self.line

    @property
    def end_line(self) -> int | None:
        return self.line


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: list[list[Value]]
    # More than there are `rows`, when only the first were kept.
    total: int
    # For each row, where it is written. None for a count or a sum, and for what can't be traced.
    places: list[Place | None]
    # The rows that were counted or summed.
    behind: "Table | None" = None
    notices: list[str] = field(default_factory=list)

    def csv(self) -> str:
        """A text that a spreadsheet would run as a formula gets a `'` before it."""
        writer = csv.writer(text := io.StringIO())
        for row in (list[Value](self.columns), *self.rows):
            writer.writerow(f"'{v}" if isinstance(v, str) and _FORMULA.match(v) else v for v in row)
        return text.getvalue()


class Match(NamedTuple):
    path: str
    line: int
    text: str
    # Of the first match in the text.
    start: int
    end: int


@dataclass(frozen=True)
class Matches:
    matches: list[Match]
    notes: int

    @property
    def total(self) -> int:
        return len(self.matches)


class Task(NamedTuple):
    path: str
    line: int
    text: str
    status: str
    due: str | None
    scheduled: str | None
    done: str | None
    priority: str | None
    heading: str | None

    @property
    def day(self) -> str | None:
        return self.due or self.scheduled

    def when(self, today: date) -> When:
        if not (day := self.day):
            return "undated"
        if day <= today.isoformat():
            return "overdue" if self.due and day < today.isoformat() else "today"
        return "week" if day <= end_of_week(today).isoformat() else "later"


@dataclass(frozen=True)
class Tasks:
    tasks: list[Task]
    notices: list[str]


class BrokenLink(NamedTuple):
    path: str
    line: int
    target: str


class StaleSource(NamedTuple):
    path: str
    change: Literal["changed", "gone", "new"]


class StaleSentence(NamedTuple):
    line: int
    text: str
    # Of its footnote, which has the `quote` from the note at `path`.
    number: int
    path: str
    change: Literal["changed", "gone"]
    quote: str
    # What that note says instead, if a sentence there is much like the quote.
    now: str

    @property
    def reason(self) -> str:
        return t(
            f"overviews.{'reads_now' if self.now else self.change}",
            path=self.path,
            quote=self.quote,
            now=self.now,
        )


@dataclass(frozen=True)
class Stale:
    """An overview that the notes have moved on from."""

    path: str
    sources: list[StaleSource]
    sentences: list[StaleSentence]
    # By path, the sentences on the topic that a note has gained since the overview knew it.
    added: dict[str, list[str]]


@dataclass(frozen=True)
class Health:
    broken_links: list[BrokenLink]
    # No other note links to them.
    orphans: list[str]
    duplicates: list[list[str]]
    empty: list[str]
    stale: list[Stale] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
