"""A query as weighted terms."""

import math
import re
import sqlite3
from collections.abc import Set
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from assistant.errors import SettingsError
from assistant.search.languages import language_of, script_of
from assistant.search.store import IN_LIST, as_list
from assistant.search.terms import is_unspaced, terms_of
from assistant.search.when import When, when_in
from assistant.texts import t

MAX_QUERY_LENGTH = 10_000
_MOST_TERMS = 48
_FILLER_TEXT = (Path(__file__).parent / "filler_words.txt").read_text(encoding="utf-8").partition("\n")[2]
_FILLER_RUNS = re.compile("|".join(sorted(filter(is_unspaced, _FILLER_TEXT.split()), key=len, reverse=True)))
FILLER = frozenset(word for word in terms_of(_FILLER_TEXT).words.split() if not is_unspaced(word))
# A single character says less than a word or a pair of the same rarity.
_CHARACTER_WEIGHT = 0.5


@dataclass(frozen=True)
class Query:
    text: str
    language: str
    # All its words in order, filler included.
    words: str
    # The terms worth searching for, each weighed by its rarity.
    weights: dict[str, float]
    # The number of chunks that hold each term.
    frequency: dict[str, int]
    phrases: tuple[str, ...]
    when: When | None

    @cached_property
    def total(self) -> float:
        return sum(self.weights.values())

    def is_foreign(self, language: str) -> bool:
        return script_of(language) != script_of(self.language)

    def coverage(self, terms: Set[str]) -> float:
        """The share of the query's weight that is among `terms`."""
        return (
            sum(self.weights[term] for term in self.weights.keys() & terms) / self.total if self.total else 0
        )


def parse_query(db: sqlite3.Connection, text: str, chunks: int) -> Query:
    if not text.strip():
        raise SettingsError(t("search.empty_query"))
    if len(text) > MAX_QUERY_LENGTH:
        raise SettingsError(t("search.long_query", limit=MAX_QUERY_LENGTH, length=len(text)))
    everything = terms_of(text)
    wanted = [term for term in terms_of(_FILLER_RUNS.sub(" ", text)).all.split() if term not in FILLER]
    wanted = list(dict.fromkeys([*wanted, *everything.pairs.split()] if wanted else everything.all.split()))
    found = dict(
        db.execute(
            f"SELECT term, doc FROM chunk_vocabulary WHERE term {IN_LIST}", (as_list(wanted),)
        ).fetchall()
    )
    wanted = [term for term in wanted if term in found or not _is_accidental(term)]
    weights = {term: _rarity(found.get(term, 0), chunks) * _kind_weight(term) for term in wanted}
    best = sorted(weights, key=lambda term: (term in found, weights[term]), reverse=True)[:_MOST_TERMS]
    quoted = (terms_of(phrase).words for phrase in re.findall(r'["“「]([^"“”「」]+)["”」]', text))
    return Query(
        text=text,
        language=language_of(text),
        words=everything.words,
        weights={term: weights[term] for term in best},
        frequency={term: found[term] for term in best if term in found},
        phrases=tuple(phrase for phrase in quoted if phrase),
        when=when_in(text),
    )


def _is_accidental(term: str) -> bool:
    """A pair of characters that no note has most likely straddles two words."""
    return len(term) == 2 and is_unspaced(term)


def _rarity(holding: int, chunks: int) -> float:
    return math.log(1 + (max(chunks - holding, 0) + 0.5) / (holding + 0.5))


def _kind_weight(term: str) -> float:
    return _CHARACTER_WEIGHT if len(term) == 1 and is_unspaced(term) else 1
