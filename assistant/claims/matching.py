"""Checking one sentence against its sources, by code. It can tell only whether the words match.

The sentence is pinned to the lines that share most with it. Its quotes and enough of its words must be in the
sources, its numbers, dates and names must stand on those lines, and the two must agree on "not".
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from assistant.claims.arithmetic import derivation
from assistant.claims.citations import Fault, Source
from assistant.claims.figures import Figure, Value, figures_in
from assistant.claims.lines import Line, lines_of
from assistant.claims.quotes import has_quote, quotes, rewrite_quotes
from assistant.claims.wording import clauses_in, is_named, is_unspaced_text, names_in, words_in
from assistant.text.languages import language_of

MOST_LINES = 3
# The share of a sentence's words that its sources must have. A paraphrase keeps about half. A sentence in
# which the model speaks of itself is no paraphrase of a source that says nothing of an "I".
_ENOUGH, _ENOUGH_OF_ITSELF = 0.5, 0.8
_CLAUSES = re.compile(r"(?<!\d),|,(?!\d)|[;、。]|\b(?:and|but|while|whereas)\b|而|但")
# As in "February, not March": the source need not have what is ruled out.
_RULED_OUT = re.compile(
    r"(?:,| and| but|—) ?(?:not|rather than|instead of) (?:[,.](?=\d)|[^,.;])*|,?而不是[^,。;]*"
)
_NEGATIVE = re.compile(r"minus|below|negative|los[st]|spen[td]|paid|cost|fell|drop|down|零下|[负亏降花]")
_RELATIVE = re.compile(
    r"(?i)yesterday|tomorrow|\bago\b|\b(?:last|next|this) \w|[昨明前后][天年晚]|[上下本]个?[周月]"
)
_MEASURE = re.compile(r"(?:minute|hour|day|week|month|year|dollar|euro|pound)s$|[天周元岁]")
_FIRST_PERSON = re.compile(r"(?i)\b(?:i(?! found| see| count| read)|my|me|we|our)\b")
_PRONOUN = re.compile(r"(?i)\b(?:i|we|you|he|she|they|it|my|our|your|his|her|their|him|them)\b")
# Somebody who is spoken to without their name.
_UNNAMED = re.compile(r"\b[Yy]our?\b|^\W*[A-Z]\w+: (?=[A-Z].*[.!?])", re.MULTILINE)


class Match(NamedTuple):
    # The best first.
    lines: list[Line]
    fault: Fault | None = None
    # The quote, number or name that the fault is about.
    missing: str = ""
    # The lines say something else, and don't just lack it.
    contradicts: bool = False
    # Of the sentence's words and figures, on these lines and in what they stand under.
    share: float = 0
    # Its words don't match, as they need not: a source is in another language, or is a query's result.
    by_numbers: bool = False


_Faults = Iterator[tuple[Fault, str, bool]]


def match(sentence: str, sources: Sequence[Source], by_author: bool = False) -> Match:
    """`by_author` says that an "I" in the sentence may be the one who wrote the sources."""
    return _Matching(sentence, sources, by_author).result()


class _Matching:
    def __init__(self, sentence: str, sources: Sequence[Source], by_author: bool) -> None:
        self._sources, self._whole, self._by_author = sources, sentence, by_author
        self._sentence = _RULED_OUT.sub("", unicodedata.normalize("NFKC", sentence))
        self._lines = [line for source in sources for line in lines_of(source)]
        self._words, self._figures = words_in(self._sentence), figures_in(self._sentence)
        self._stated = {value for figure in self._figures for value in figure.values}
        self._spread = Counter(word for line in self._lines for word in line.words_around & self._words)
        self._foreign = any(_is_foreign(sentence, source) for source in sources)
        self._pinned = self._pin(self._words)
        # Those that a figure was found on.
        self._used: list[Line] = []

    def result(self) -> Match:
        in_words = next(chain(self._other_subject(), self._wrong_names(), self._other_sign()), None)
        is_excused = self._foreign or any(source.table or source.is_row for source in self._sources)
        by_numbers = is_excused and in_words is not None
        found = next(chain(self._wrong_quotes(), self._wrong_figures()), None if by_numbers else in_words)
        fault, missing, contradicts = found or (None, "", False)
        best = list(dict.fromkeys([*self._pinned[:1], *self._used, *self._pinned]))[:MOST_LINES]
        agreeing = len(self._stated & {v for line in best for figure in line.figures for v in figure.values})
        share = (len(_words_of(best) & self._words) + agreeing) / (len(self._words) + agreeing or 1)
        # With only numbers to go by, a sentence may be backed though it is pinned to no line.
        lines = best or ([] if fault else self._lines[:MOST_LINES])
        return Match(lines, fault, missing, contradicts, share, by_numbers)

    # Pinning.

    def _pin(self, words: Set[str]) -> list[Line]:
        """Each further line must bring a word that the others lack. Figures only settle a tie."""
        pinned: list[Line] = []
        while len(pinned) < MOST_LINES:
            best = self._best_for(words)
            if not words & best.words and (pinned or not self._agreeing(best)):
                break
            pinned.append(best)
            words = words - best.words_around
        return pinned

    def _best_for(self, words: Set[str]) -> Line:
        """A line gains nothing by repeating what it stands under, such as the note's title."""

        def fit(line: Line) -> tuple[float, float, int]:
            return (
                self._weight(words & line.words_around),
                self._weight(words & line.words),
                self._agreeing(line),
            )

        return max(self._lines, key=fit)

    def _weight(self, words: Set[str]) -> float:
        """A word that is on every line tells little about which one is meant."""
        return round(sum(self._spread[word] ** -0.5 for word in sorted(words)), 6) if words else 0

    def _agreeing(self, line: Line) -> int:
        return sum(not self._stated.isdisjoint(figure.values) for figure in line.figures)

    @cached_property
    def _clauses(self) -> list[tuple[str, list[Line]]]:
        """Each with its own lines, since one sentence may go through several rows."""
        clauses = []
        for clause in _CLAUSES.split(self._sentence):
            words, home = words_in(clause) & self._words, self._pinned
            if len(home) > 1 and any(words & line.words for line in home):
                first = max([*home, self._best_for(words)], key=lambda line: self._weight(words & line.words))
                rest = words - first.words_around
                home = [first, *(line for line in self._pin(rest) if rest & line.words)]
            clauses.append((clause, home))
        return clauses

    # Each rule yields a fault, what it is about, and whether the lines say something else.

    def _wrong_quotes(self) -> _Faults:
        for quote in quotes(self._whole):
            texts = (f"{lines_of(source)[0].setting}\n{source.text}" for source in self._sources)
            is_translated = self._foreign and all(_is_foreign(quote, source) for source in self._sources)
            if not (is_translated or has_quote("\n".join([*texts, self._rows]), quote)):
                yield "quote", quote.strip(), True

    def _wrong_figures(self) -> _Faults:
        for clause, home in self._clauses:
            figures = figures_in(clause)
            stated = (
                self._stated if home is self._pinned else {v for figure in figures for v in figure.values}
            )
            for figure in figures:
                alike = [own for line in home for own in line.figures if own.kind == figure.kind]
                same_unit = [own for own in alike if own.after == figure.after]
                # What its lines give in its place.
                rivals = [own for own in same_unit or alike if stated.isdisjoint(own.values)]
                if not _has(alike, figure, figure.values):
                    rivals += (own for own in alike if own.values & figure.values)
                # "Two dogs" may be counted from a line that names both, and "one" is seldom a number.
                is_measure = (same_unit and rivals and figure.after) or _MEASURE.match(figure.after)
                if figure.in_words and (1 in figure.values or not is_measure):
                    continue
                if not (
                    self._stands(figure, home, alike, rivals) or self._follows(figure, clause, home, rivals)
                ):
                    yield "number", figure.text, bool(rivals)

    def _stands(self, figure: Figure, home: list[Line], alike: list[Figure], rivals: list[Figure]) -> bool:
        """On its own lines. Or on another, if they give nothing in its place and that one is no other row."""
        values = set(figure.values)
        if figure.amount and _NEGATIVE.search(self._sentence.lower()):
            values.add(-figure.amount)
        for line in (*home, *self._lines):
            if _has(line.figures, figure, values):
                is_anywhere = self._foreign or line.source.table or line.source.is_row
                is_other_row = not alike and len(line.words) > 1 and any(map(line.is_beside, home))
                if line in home or is_anywhere or not (rivals or is_other_row):
                    self._used.append(line)
                    return True
        # A note's own date backs a date, and no amount.
        around = [own for line in home or self._lines for own in line.figures_around]
        around = [own for own in around if own.kind in ("amount", "year") or figure.kind != "amount"]
        if _has(around, figure, values):
            return not rivals or figure.kind in ("amount", "year") or any(map(self._agreeing, self._pinned))
        return _has(self._figures_in_rows, figure, values)

    def _follows(self, figure: Figure, clause: str, home: list[Line], rivals: list[Figure]) -> bool:
        """A sum, a difference, a count or a rounding of what the lines give, or the day of a "yesterday"."""
        if figure.kind not in ("amount", "time") and not rivals:
            is_dated = any(line.source.date and _RELATIVE.search(line.text) for line in home)
            if is_dated or (figure.kind == "weekday" and any(own.kind == "day" for own in self._figures)):
                return True
        if (wanted := figure.amount) is None:
            return False
        own = list(dict.fromkeys([*self._pinned, *self._used, *home]))
        if lines := derivation(wanted, clause[: figure.start], self._sentence, own, self._lines):
            self._used += lines
            return True
        rows = Counter((line.source.id, line.series) for line in self._lines if line.series)
        is_count = wanted > 1 and wanted in (len(self._sources), *rows.values())
        return is_count and not any(rival.after == figure.after for rival in rivals)

    def _other_subject(self) -> _Faults:
        says_i = not self._by_author and _FIRST_PERSON.search(rewrite_quotes(self._sentence, lambda _: ""))
        is_of_itself = says_i and not any(_FIRST_PERSON.search(line.text) for line in self._lines)
        # A figure that stands on its lines is as good as a word.
        size = len(self._words) + len({figure.start for figure in self._figures if not figure.in_words})
        if len(self._words - self._known) > size * (1 - (_ENOUGH_OF_ITSELF if is_of_itself else _ENOUGH)):
            yield "words", "", False

    def _wrong_names(self) -> _Faults:
        pinned = "\n".join(line.text for line in self._pinned)
        absent = [name for word, name in names_in(self._sentence).items() if not is_named(word, self._known)]
        others = names_in(pinned).keys() - self._words
        if absent and (len(absent) > 1 or others or not _UNNAMED.search(pinned)):
            yield "name", absent[0], bool(others)
        for clause, _ in self._clauses:
            names = names_in(clause, certain=False)
            rest = (words_in(clause) & self._words) - names.keys()
            best = self._best_for(rest)
            nearest = max(_CLAUSES.split(best.text), key=lambda part: len(words_in(part) & rest))
            others = names_in(nearest, certain=False).keys() - self._words
            has_another = others and not _PRONOUN.search(nearest)
            for word in (word for word in names if not is_named(word, best.words_around)):
                homes = [line for line in self._lines if word in line.words]
                # Its own lines have less to do with the rest of the clause than that one has.
                is_elsewhere = homes and all(rest & line.words < rest & best.words for line in homes)
                is_name = all(word in names_in(line.text, certain=False) for line in homes)
                if is_elsewhere and is_name and (has_another or all(map(best.is_beside, homes))):
                    yield "name", names[word], True

    def _other_sign(self) -> _Faults:
        pinned = "\n".join(line.text for line in self._pinned)
        own, theirs = list(clauses_in(self._sentence, pinned)), list(clauses_in(pinned, self._sentence))
        denied = {word for other in theirs for word in other.denied}
        denied -= {word for other in theirs for word in other.words - other.denied}
        for clause in own if pinned else ():
            nearest = max(
                theirs, key=lambda other: (len(other.words & clause.words), other.affirms == clause.affirms)
            )
            if (clause.affirms and (nearest.denied | denied) & clause.words) or (
                nearest.affirms and clause.denied & nearest.words
            ):
                yield "negation", "", True
            elif clause.says_not and all(other.affirms for other in theirs):
                yield "negation", "", False

    @cached_property
    def _known(self) -> set[str]:
        return _words_of(self._lines)

    @cached_property
    def _rows(self) -> str:
        """Those of the totals that are cited."""
        rows = (row for source in self._sources if source.table for row in source.table.rows)
        return "\n".join(" | ".join(map(str, row)) for row in rows)

    @cached_property
    def _figures_in_rows(self) -> list[Figure]:
        return figures_in(self._rows)


def _words_of(lines: Sequence[Line]) -> set[str]:
    return {word for line in lines for word in line.words_around}


def _has(figures: Sequence[Figure], wanted: Figure, values: Set[Value]) -> bool:
    return any(not (values.isdisjoint(own.values) or wanted.is_another_thing(own)) for own in figures)


def _is_foreign(text: str, source: Source) -> bool:
    """A short text's language is a poor guess, so one that shares half of its words is no foreigner."""
    words = words_in(text)
    if 2 * len(words & _words_of(lines_of(source))) >= len(words):
        return False
    is_other_script = is_unspaced_text(text) != is_unspaced_text(source.text)
    return is_other_script or language_of(text) != language_of(source.text)
