"""The passages that an answer may cite, and the marks by which it cites them."""

import re
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from assistant.locales import LANGUAGES, catalog, t
from assistant.search.results import Hit, dated
from assistant.search.tables.results import Table
from assistant.text.code import outside_code, unquoted
from assistant.vault.formats import Sheet
from assistant.vault.places import place_of

Fault = Literal["unknown", "quote", "number", "name", "negation", "words", "meaning", "changed", "overview"]

_ID = r"[1-9][0-9]{0,4}"
# An answer indents its nested lists, and seldom its code.
_MARKER = outside_code(
    rf"(?<![\\\[])(?:\[[\[^]?|【|［)(?:source |来源 ?)?(?P<ids>{_ID}(?: ?[-–,，、;] ?{_ID})*)(?:†\w*)?"
    r"(?:\]\]?+(?!\((?:https?:|#|/))|】|］)",
    indented=False,
)
_LONGEST_RANGE = 20
# Such a number in brackets is a year, unless a source has it.
YEARS = range(1900, 2101)


@dataclass(frozen=True)
class Source:
    """Lines of a note, a total, or part of a web page or an earlier chat, exactly as the model saw them."""

    title: str
    text: str
    id: int = 0
    path: str | None = None
    url: str | None = None
    conversation: str | None = None
    heading: str = ""
    start_line: int | None = None
    end_line: int | None = None
    page: int | None = None
    date: str = ""
    digest: str = ""
    # The note through which it was read, or those that show its file.
    embedded_in: str = ""
    # Its text is a query's values, and not the line's own. `line_sign` then tells that line wherever it goes.
    is_row: bool = False
    line_sign: int = 0
    # Of a total: what was asked of the whole folder, and the rows.
    query: str = ""
    table: Table | None = field(default=None, hash=False)
    asked_as: Literal["", "sql", "text", "regex", "tasks", "health", "backlinks"] = ""
    sheet: Sheet | None = None

    @property
    def place(self) -> str | None:
        """Its page, slide, card or rows."""
        return place_of(self) or None

    @property
    def by_model(self) -> str:
        """The words that say that a model wrote its note, if one did. Its title ends with them."""
        endings = (catalog(code, "vault")["by_model"].format(title="") for code in LANGUAGES)
        return next((ending.strip() for ending in endings if self.title.endswith(ending)), "")

    @classmethod
    def of(cls, hit: Hit) -> "Source":
        names = ("title", "text", "path", "heading", "start_line", "end_line", "page", "sheet", "digest")
        return cls(
            **{name: getattr(hit, name) for name in names},
            date=dated(hit),
            embedded_in="; ".join(hit.shown_in[:3]),
        )


class SourceBook:
    """Numbers start at 1 and stay fixed for a whole conversation."""

    def __init__(self, sources: Iterable[Source] = ()) -> None:
        # Researchers share one book. Hold this from `number` to `add`.
        self.lock = threading.Lock()
        self.by_id = {source.id: source for source in sources}
        self._ids = {_identity(source): source.id for source in self.by_id.values()}

    def number(self, source: Source) -> Source:
        return replace(source, id=self._ids.get(_identity(source)) or max(self.by_id, default=0) + 1)

    def add(self, source: Source) -> None:
        self.by_id[source.id] = source
        self._ids[_identity(source)] = source.id


@dataclass(frozen=True)
class Citation:
    id: int
    # None when nothing with this number was retrieved.
    source: Source | None
    fault: Fault | None = None
    # What the fault is about, such as a number that the source lacks.
    missing: str = ""
    # The change is that its note can't be found.
    gone: bool = False

    @property
    def verified(self) -> bool:
        return self.fault is None

    @property
    def problem(self) -> str:
        """For the user; empty when verified."""
        return problem_of("gone" if self.gone else self.fault, self.missing) if self.fault else ""


@dataclass(frozen=True)
class Marker:
    """A `[1]` or `[1, 2]` in an answer."""

    start: int
    end: int
    ids: tuple[int, ...]


def problem_of(fault: Fault | Literal["gone"], missing: str) -> str:
    return t(f"claims.fault_{fault}", missing=missing)


def markers(answer: str) -> list[Marker]:
    found = []
    for match in unquoted(_MARKER, answer):
        ids: list[int] = []
        for first, last in re.findall(r"(\d+)(?: ?[-–] ?(\d+))?", match["ids"]):
            span = range(int(first), int(last or first) + 1)
            ids += span if 0 < len(span) <= _LONGEST_RANGE else [int(first), int(last)]
        found.append(Marker(match.start(), match.end(), tuple(ids)))
    return found


def without_markers(answer: str, citations: Iterable[Citation]) -> str:
    """For another conversation, where the same numbers mean other sources."""
    cited = {citation.id for citation in citations}
    kept, start = [], 0
    for marker in markers(answer):
        if cited.issuperset(marker.ids):
            kept.append(answer[start : marker.start].rstrip(" "))
            start = marker.end
    return "".join([*kept, answer[start:]])


def _identity(source: Source) -> tuple[object, ...]:
    asked = (source.query, repr(source.table)) if source.table else ()
    return source.path, source.url, source.conversation, source.start_line, source.text, *asked
