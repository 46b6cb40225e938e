"""The passages that an answer may cite, and checking its citations, by code rather than by the model."""

import re
import threading
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise
from typing import Literal

from assistant.claims.quotes import has_quote, missing_numbers, quotes, rewrite_quotes
from assistant.locales import t
from assistant.search.tables.results import Table
from assistant.text.code import outside_code, unquoted
from assistant.text.dates import MONTH_NAME
from assistant.text.sentences import sentence_ends

Fault = Literal["unknown", "quote", "number", "changed"]

_ID = r"[1-9][0-9]{0,4}"
# An answer indents its nested lists, and seldom its code.
_MARKER = outside_code(
    rf"(?<![\\\[])(?:\[[\[^]?|【|［)(?:source |来源 ?)?(?P<ids>{_ID}(?: ?[-–,，、;] ?{_ID})*)(?:†\w*)?"
    r"(?:\]\]?+(?!\((?:https?:|#|/))|】|］)",
    indented=False,
)
# In what follows, \0 stands for a marker's characters.
_GAP = re.compile(r"[\s>(（*_]*")
_ONLY_MARKERS = re.compile(
    r"(?:(?:sources?|see|来源|参见)[:： *]*)?\0[ ,\0]*(?:[)）。.*_]|\n|$)", re.IGNORECASE
)
_LIST = re.compile(r"(?:\s*^[ \t]*(?:[-*+>|]|\d+[.)、]).*)+", re.MULTILINE)
_NUMBERING = re.compile(
    r"^(?:[^\S\n]|[>#*])*+(?:\d+[.)、](?!\d)|\| *\d{1,2} *\|)|[(（]\d{1,2}[)）]|\bstep \d+|第 ?\d+ ?[步点条]"
    r"|\blines? \d+(?: ?[-–] ?\d+)?|第 ?\d+(?: ?[-–] ?\d+)? ?行",
    re.MULTILINE | re.IGNORECASE,
)
# A claim is held against a note's date only where it states a date.
_DATE = re.compile(
    r"\d{4}[-/.]\d\d?(?:[-/.]\d\d?)?|(?<!\d)\d++ ?[年月日号]|\b(?:19|20)\d\d\b"
    rf"|(?:\d\d?(?:st|nd|rd|th)? )?(?:{MONTH_NAME.title()})\b\.?(?: \d\d?\b)?"
)
_LONGEST_RANGE = 20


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
    # The note through which it was read.
    embedded_in: str = ""
    # Of a total: what was asked of the whole folder, and the rows.
    query: str = ""
    table: Table | None = field(default=None, hash=False)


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
    # The quote or number that the source lacks.
    missing: str = ""
    # The change is that its note can't be found.
    gone: bool = False

    @property
    def verified(self) -> bool:
        return self.fault is None

    @property
    def problem(self) -> str:
        """For the user; empty when verified."""
        fault = "gone" if self.gone else self.fault
        return t(f"react.citation_{fault}", missing=self.missing) if fault else ""


@dataclass(frozen=True)
class Marker:
    """A `[1]` or `[1, 2]` in an answer."""

    start: int
    end: int
    ids: tuple[int, ...]


def markers(answer: str) -> list[Marker]:
    found = []
    for match in unquoted(_MARKER, answer):
        ids: list[int] = []
        for first, last in re.findall(r"(\d+)(?: ?[-–] ?(\d+))?", match["ids"]):
            span = range(int(first), int(last or first) + 1)
            ids += span if 0 < len(span) <= _LONGEST_RANGE else [int(first), int(last)]
        found.append(Marker(match.start(), match.end(), tuple(ids)))
    return found


def check_citations(answer: str, sources: Mapping[int, Source]) -> tuple[Citation, ...]:
    """One for each number cited. A fault in any sentence marks the numbers which that sentence cites."""
    citations: dict[int, Citation] = {}
    for sentence, ids in _cited_sentences(answer):
        fault, missing = _fault(sentence, [sources[number] for number in ids if number in sources])
        for number in ids:
            if number not in sources:
                if not 1900 <= number <= 2100:  # A year in brackets.
                    citations[number] = Citation(number, None, "unknown")
            elif number not in citations or citations[number].verified:
                citations[number] = Citation(number, sources[number], fault, missing)
    return tuple(citation for _, citation in sorted(citations.items()))


def without_markers(answer: str, citations: Iterable[Citation]) -> str:
    """For another conversation, where the same numbers mean other sources."""
    cited = {citation.id for citation in citations}
    kept, start = [], 0
    for marker in markers(answer):
        if cited.issuperset(marker.ids):
            kept.append(answer[start : marker.start].rstrip(" "))
            start = marker.end
    return "".join([*kept, answer[start:]])


def mark_changed(
    citations: tuple[Citation, ...], digest: Callable[[str], str | None]
) -> tuple[Citation, ...]:
    """`digest` gives a note's present state."""
    return tuple(
        replace(c, fault="changed", gone=digest(c.source.path) is None)
        if c.verified and c.source and c.source.path and digest(c.source.path) != c.source.digest
        else c
        for c in citations
    )


def _identity(source: Source) -> tuple[object, ...]:
    asked = (source.query, repr(source.table)) if source.table else ()
    return source.path, source.url, source.conversation, source.start_line, source.text, *asked


def _cited_sentences(answer: str) -> Iterator[tuple[str, list[int]]]:
    found = markers(answer)
    starts, characters = [marker.start for marker in found], list(answer)
    for marker in found:
        characters[marker.start : marker.end] = "\0" * (marker.end - marker.start)
    text = "".join(characters)
    cited = [
        (start, end, inside)
        for start, end in pairwise([0, *_sentence_ends(text), len(text)])
        if (inside := found[bisect_left(starts, start) : bisect_left(starts, end)])
    ]
    # "Your note says [1]:" vouches for the items below it that cite nothing, up to the next such opening.
    openings = [span[:2] for span in cited if text[span[0] : span[1]].rstrip("\0 *\n").endswith((":", "："))]
    reach = {start: limit for (start, _), (_, limit) in pairwise([*openings, (len(text), len(text))])}
    for start, end, inside in cited:
        sentence = text[start:end]
        if start in reach and (items := _LIST.match(text, end, reach[start])):
            sentence += "\n".join(line for line in items[0].split("\n") if "\0" not in line)
        ids = dict.fromkeys(number for marker in inside for number in marker.ids)
        yield _NUMBERING.sub(" ", _quoted_blocks(sentence).replace("\0", " ")), list(ids)


def _sentence_ends(text: str) -> Iterator[int]:
    """Markers after a full stop belong to the sentence before them. A quote or a `；` splits nothing."""
    outline = rewrite_quotes(text, lambda quote: re.sub(r"[.!?。！？](?=.)", "_", quote))
    # A run of markers closes a sentence as a mark of emphasis does.
    closed = re.sub(r"(?<! )(?: *+\0++)++", lambda run: "_" * (len(run[0]) - 1) + " ", outline)
    gap_end, markers_follow = -1, False
    for end in sentence_ends(closed.replace("；", "，")):
        # Every break in a run of blank lines has the same text after it, so that is looked at once.
        if end > gap_end and (gap := _GAP.match(outline, end)):
            gap_end = gap.end()
            markers_follow = _ONLY_MARKERS.match(outline, gap_end) is not None
        if not markers_follow:
            yield end


def _quoted_blocks(sentence: str) -> str:
    """A block quote claims to be the source's own words, as quotation marks do."""
    return sentence if quotes(sentence) else re.sub(r"(?m)^ *> *(.+)", r"“\1”", sentence)


def _fault(sentence: str, sources: list[Source]) -> tuple[Fault | None, str]:
    shown: Iterator[object] = (
        fact for s in sources for fact in (s.title, s.heading, s.text, s.path, s.url, s.page, s.query)
    )
    rows = (row for s in sources if s.table for row in s.table.rows)
    shown = chain(shown, (str(value) for row in rows for value in row))
    evidence = "\n".join(str(fact) for fact in shown if fact)
    for quote in quotes(sentence):
        if not has_quote(evidence, quote):
            return "quote", quote.strip()
    numbers = missing_numbers(_DATE.sub(" ", sentence), evidence)
    numbers += missing_numbers(
        " ".join(_DATE.findall(sentence)), " ".join([evidence, *(s.date for s in sources)])
    )
    return ("number", numbers[0]) if numbers else (None, "")
