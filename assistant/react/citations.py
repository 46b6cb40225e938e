"""Checking an answer's citations, by code rather than by the model."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Literal

from assistant.react.facts import has_quote, missing_numbers, quotes
from assistant.texts import t
from assistant.tools.sources import Source

Fault = Literal["unknown", "quote", "number", "changed"]

_CODE = re.compile(r"^[ \t]*(`{3,}|~{3,})[^`\n]*$.*?(?:^[ \t]*\1|\Z)|(`+)[^`\n]+\2", re.MULTILINE | re.DOTALL)
_ID = r"[1-9][0-9]{0,4}"
_MARKER = re.compile(
    rf"(?<![\\\[])(?:\[\^?|【|［)({_ID}(?: ?[-–,，、;] ?{_ID})*)(?:\](?!\((?:https?:|#|/))|】|］)"
)
_BREAK = re.compile(
    r"\n|(?:[。！？]|(?<!\b[A-Z])(?<!\b[DM][rs])(?<!\b[ei]\.[ge])[.!?](?=[\s\"”\0]|$))[\"”」 \0]*"
)
_ONLY_MARKERS = re.compile(r"[\s>]*\0[ \0]*(\n|$)")
_LIST_NUMBER = re.compile(r"^[\s>#*|]*\d+[.)、](?!\d)", re.MULTILINE)
_LONGEST_RANGE = 20


@dataclass(frozen=True)
class Citation:
    id: int
    # None when nothing with this number was retrieved.
    source: Source | None
    fault: Fault | None = None
    # The quote or number that the source lacks.
    missing: str = ""

    @property
    def verified(self) -> bool:
        return self.fault is None

    @property
    def problem(self) -> str:
        """For the user; empty when verified."""
        return t(f"react.citation_{self.fault}", missing=self.missing) if self.fault else ""


@dataclass(frozen=True)
class Marker:
    """A `[1]` or `[1, 2]` in an answer."""

    start: int
    end: int
    ids: tuple[int, ...]


def markers(answer: str) -> list[Marker]:
    found = []
    for match in _MARKER.finditer(_CODE.sub(lambda code: " " * len(code[0]), answer)):
        ids: list[int] = []
        for first, last in re.findall(r"(\d+)(?: ?[-–] ?(\d+))?", match[1]):
            span = range(int(first), int(last or first) + 1)
            ids += span if 0 < len(span) <= _LONGEST_RANGE else [int(first), int(last)]
        found.append(Marker(match.start(), match.end(), tuple(ids)))
    return found


def check_citations(answer: str, sources: Mapping[int, Source]) -> tuple[Citation, ...]:
    """One for each number cited. A fault in any sentence marks the numbers which that sentence cites."""
    citations: dict[int, Citation] = {}
    for sentence, ids in _cited_sentences(answer):
        evidence = "\n".join(_evidence(sources[number]) for number in ids if number in sources)
        fault, missing = _fault(sentence, evidence)
        for number in ids:
            if number not in sources:
                if not 1900 <= number <= 2100:  # A year in brackets.
                    citations[number] = Citation(number, None, "unknown")
            elif number not in citations or citations[number].verified:
                citations[number] = Citation(number, sources[number], fault, missing)
    return tuple(citation for _, citation in sorted(citations.items()))


def mark_changed(
    citations: tuple[Citation, ...], digest: Callable[[str], str | None]
) -> tuple[Citation, ...]:
    """`digest` gives a note's present state."""
    return tuple(
        replace(c, fault="changed")
        if c.verified and c.source and c.source.path and digest(c.source.path) != c.source.digest
        else c
        for c in citations
    )


def _cited_sentences(answer: str) -> Iterator[tuple[str, list[int]]]:
    """Markers after a full stop belong to the sentence before them, and a quote is never split."""
    found = markers(answer)
    text = answer
    for marker in found:
        text = text[: marker.start] + "\0" * (marker.end - marker.start) + text[marker.end :]
    outline = text
    for quote in quotes(text):
        outline = outline.replace(quote, re.sub(r"[.!?。！？](?=.)", "_", quote))
    start = 0
    for end in [*(match.end() for match in _BREAK.finditer(outline)), len(text)]:
        if _ONLY_MARKERS.match(outline, end):
            continue
        if ids := [number for marker in found if start <= marker.start < end for number in marker.ids]:
            yield _LIST_NUMBER.sub("", text[start:end].replace("\0", " ")), ids
        start = end


def _evidence(source: Source) -> str:
    """Everything that the model was shown of it."""
    place = (source.path, source.url, source.date, source.page)
    return "\n".join(str(fact) for fact in (source.title, source.heading, source.text, *place) if fact)


def _fault(sentence: str, evidence: str) -> tuple[Fault | None, str]:
    for quote in quotes(sentence):
        if not has_quote(evidence, quote):
            return "quote", quote
    if numbers := missing_numbers(sentence, evidence):
        return "number", numbers[0]
    return None, ""
