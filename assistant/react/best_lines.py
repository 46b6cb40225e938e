"""Which lines answer a question: those that have its words, and the kind of value that it asks for."""

import re
from collections.abc import Sequence, Set
from dataclasses import replace
from typing import NamedTuple

from assistant.claims.citations import Source
from assistant.react.asked_values import asks_for_code, kind_asked, properties_asked
from assistant.react.quotable import Line, lines_of
from assistant.text.terms import FILLER, term_set

_LINES = 3
# A score adds up shares of the question's weight. A word of the note's title counts for all of its lines,
# and so tells little about which one is meant.
_OWN, _TITLE, _TITLE_REPEATED, _AROUND = 1.2, 0.6, 0.4, 0.7
# For a value of the kind that was asked for, for a property that was, and for a topic's first sentence.
_KIND, _ASKED_FOR, _OPENING = 0.35, 0.3, 0.6
# The lean towards the better notes and passages.
_NOTE, _PASSAGE = 0.5, 0.25
# How far behind the best line another may be: when that one answers, and when it may not.
_CLOSE, _FAR = 0.25, 0.8
# How much of the question a line holds, with its title, its heading and the line before it.
_SOME, _HALF, _MOST = 0.22, 0.5, 0.9

_PRONOUN = re.compile(r"(?:He|She|They|His|Her|Their|Its?|This|These)\b|[他她它]")
_GIVEN = re.compile(r"[A-Z][a-z]+|\d+(?:[-.,:]\d+)*")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_DESCRIPTIONS = {"description", "desc", "summary", "简介", "摘要"}
# These date the file, and not what the note is about.
_FILE_DATES = term_set("created modified updated clipped")


class Quote(NamedTuple):
    line: Line
    score: float
    # Both need the kind of value that was asked for. They differ in how much of the question the line has.
    may_answer: bool = False
    answers: bool = False


def best_lines(weights: dict[str, float], passages: Sequence[Source], question: str = "") -> list[Quote]:
    """`weights` has the rarity of the question's terms. `passages` come best first."""
    asked, lines = _Question(question, weights), lines_of(passages)
    notes = list(dict.fromkeys(source.path for source in passages))
    ranks = {source: rank for rank, source in reversed(list(enumerate(passages)))}
    is_snippet = {line.form for line in lines if line.source.path == notes[0]} == {"code"}
    if not (is_snippet or asks_for_code(question)):
        lines = [line for line in lines if line.form != "code"]
    openings = {
        line.source.path: line for line in reversed(lines) if not _is_field(line) and line.form != "heading"
    }
    quotes = []
    for line in lines:
        if quote := asked.weigh(line, openings.get(line.source.path)):
            lean = _NOTE / (1 + notes.index(line.source.path)) + _PASSAGE / (1 + ranks[line.source])
            quotes.append(quote._replace(score=quote.score + lean))
    return _worth_quoting(sorted(quotes, key=lambda quote: -quote.score))


def _worth_quoting(ranked: Sequence[Quote]) -> list[Quote]:
    kept: list[Quote] = []
    for quote in ranked:
        line, behind = quote.line, ranked[0].score - quote.score
        if len(kept) == _LINES or behind > _FAR:
            break
        refers_back = line.form == "sentence" and line.before and _PRONOUN.match(line.text)
        goes_on = refers_back and quote.may_answer and line.before == ranked[0].line.text
        is_needless = ranked[0].answers and behind > _CLOSE and not goes_on
        if is_needless or any(line.text in other.line.text for other in kept):
            continue
        if refers_back:  # "He built it" needs the sentence that says who.
            line = replace(line, cells=(("", f"{line.before} {line.text}"),))
        within = next((at for at, other in enumerate(kept) if other.line.text in line.text), None)
        if within is None:
            kept.append(quote._replace(line=line))
        else:
            kept[within] = kept[within]._replace(line=line)
    return kept


class _Question:
    def __init__(self, text: str, weights: dict[str, float]) -> None:
        self._weights = weights
        self._kind, self._asking = kind_asked(text)
        self._usual = term_set(self._kind.names if self._kind else "")
        # What it is about: "dentist", in "my dentist's phone number".
        self._subject = {term: weights[term] for term in weights if term not in self._asking} or weights
        self._properties = properties_asked(text)
        self._given = set(_GIVEN.findall(text))

    def _has_new(self, value: str, line: Line) -> bool:
        """A name or a number that the question gives is not the one that it asks for."""
        texts = (
            _GIVEN.sub(lambda word: "" if word[0] in self._given else word[0], text) for _, text in line.cells
        )
        return any(re.search(value, text) for text in texts)

    def weigh(self, line: Line, opening: Line | None) -> Quote | None:
        """None for a line that is not worth quoting. A note of properties alone has no `opening`."""
        title, own, kind = term_set(line.source.title), term_set(line.text), self._kind
        if line.form != "heading" and own <= title | FILLER:
            return None
        names = term_set(" ".join(_HUMP.sub(" ", name) for name, _ in line.cells))
        # The question's words that name this property, or a column of this row.
        naming = {term for term in self._weights.keys() - title if any(_akin(term, name) for name in names)}
        naming.update(*(terms for terms, known in self._properties if names & known))
        is_usual = not names.isdisjoint(self._usual)
        has_kind = bool(kind and (is_usual or self._has_new(kind.value, line)))
        is_asked_for = False
        if _is_field(line):
            if names & _FILE_DATES and not naming:
                has_kind = is_usual = False
            if opening and not (naming or has_kind or (own - title) & self._subject.keys()):
                return None
            is_asked_for = bool(naming or is_usual)
        own |= naming | (self._asking if has_kind else set())
        around = own | title | term_set(f"{line.heading} {line.before}")
        holds = _share(self._subject, around)
        if line.form == "heading" and not has_kind:
            return None
        if kind and kind.strict and not (has_kind and holds >= _HALF):
            return None
        # No one line settles a question that only names a topic.
        is_topic = not kind and self._weights.keys() <= title | term_set(line.heading)
        score = (
            _OWN * _share(self._weights, own - title)
            + _TITLE * _share(self._weights, title)
            + _TITLE_REPEATED * _share(self._weights, own & title)
            + _AROUND * _share(self._weights, around)
            + _KIND * has_kind
            + _ASKED_FOR * is_asked_for
            + _OPENING * (is_topic and line is opening)
        )
        if kind and not (has_kind or naming):
            return Quote(line, score)
        # One word in common is often chance, and several seldom are.
        shared = sum(len(term) > 1 for term in around & self._subject.keys())
        enough = _MOST if line.form == "sentence" else _HALF
        return Quote(line, score, holds >= (_SOME if shared > 1 else _HALF), holds >= enough and not is_topic)


def _is_field(line: Line) -> bool:
    """A description is text, though it stands among the properties."""
    return line.form == "property" and line.cells[0][0].casefold() not in _DESCRIPTIONS


def _share(weights: dict[str, float], terms: Set[str]) -> float:
    return sum(weight for term, weight in weights.items() if term in terms) / (sum(weights.values()) or 1)


def _akin(term: str, name: str) -> bool:
    """The stemmer keeps "attended" apart from "attendees", and "owns" from "owner"."""
    short, long = sorted((term, name), key=len)
    is_longer_form = len(short) >= 5 and long.startswith(short) and len(long) - len(short) <= 3
    return is_longer_form or name in (term, f"{term}r", f"{term}er", f"{term}or")
