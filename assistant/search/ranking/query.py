"""A query as weighted terms."""

import math
import re
import sqlite3
from collections import Counter
from collections.abc import Iterable, Set
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from assistant.errors import SettingsError
from assistant.locales import t
from assistant.search.indexing.store import IN_LIST, as_list
from assistant.search.ranking.when import When, when_in
from assistant.text.languages import language_of, script_of
from assistant.text.terms import FILLER, is_unspaced, terms_of, without_filler

MAX_QUERY_LENGTH = 10_000
_MOST_TERMS = 48
# Talk about the notes themselves, whose words are too ordinary to be filler everywhere.
_FRAME = re.compile(
    r"\b(?:(?:(?:in|from|search|according to) )?(?:my|our) (?:notes?|vault)"
    r"(?: (?:says?|mentions?|have|contains?))?"
    r"|(?:did|have|do) (?:i|we|you) (?:ever )?(?:write|written|note|noted|say|said|know|have)(?: down)?"
    r"(?: any(?:thing| notes))?(?= (?:about|on)\b)"
    r"|(?:find|show me|any) (?:the )?notes?(?= (?:about|on)\b)|can you)\b"
    r"|我?的?笔记[里中]面?(?:有没有|有|提到|写了|写的|记了|说了)?|我?(?:有没有)?(?:写|记)过|关于|告诉我|帮我找?一?下?|说说|介绍一下",
    re.IGNORECASE,
)
# A single character says less than a word or a pair of the same rarity.
_CHARACTER_SHARE = 0.5
_STRADDLING_SHARE = 0.25


class Guess(NamedTuple):
    """A word of the notes that one of the query's may have meant."""

    # The query's.
    term: str
    typed: str
    found: str
    is_sure: bool


@dataclass(frozen=True)
class Query:
    text: str
    # Without "what do my notes say" and the like.
    subject: str
    language: str
    # All its words in order, filler included.
    words: str
    # The terms worth searching for, each weighed by its rarity.
    weights: dict[str, float]
    # The number of chunks that hold each term.
    frequency: dict[str, int]
    # The other forms of its verbs that the notes have, each with the term that it counts as.
    forms: dict[str, str]
    phrases: tuple[str, ...]
    when: When | None
    # By their own terms.
    guesses: dict[str, Guess] = field(default_factory=dict)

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


def parse_query(db: sqlite3.Connection, text: str, chunks: int, languages: Iterable[str] = ()) -> Query:
    """It may name a time in the `languages` of the notes, since its own is hard to tell from a few words."""
    if not text.strip():
        raise SettingsError(t("search.empty_query"))
    if len(text) > MAX_QUERY_LENGTH:
        raise SettingsError(t("search.long_query", limit=MAX_QUERY_LENGTH, length=len(text)))
    subject = _FRAME.sub(" ", text) if '"' not in text and "“" not in text else text
    subject = subject if set(terms_of(without_filler(subject)).words.split()) - FILLER else text
    everything = terms_of(subject)
    wanted = [term for term in terms_of(without_filler(subject)).all.split() if term not in FILLER]
    wanted = list(dict.fromkeys(wanted or everything.all.split()))
    forms = {form: term for term in wanted for form in _verbs().get(term, ()) if form not in wanted}
    counts = dict(
        db.execute(
            f"SELECT term, doc FROM chunk_vocabulary WHERE term {IN_LIST}", (as_list([*wanted, *forms]),)
        ).fetchall()
    )
    found = Counter[str]()
    for term, count in counts.items():
        found[forms.get(term, term)] += count
    shares = _shares(wanted, found)
    weights = {term: rarity(found.get(term, 0), chunks) * share for term, share in shares.items()}
    best = sorted(weights, key=lambda term: (term in found, weights[term]), reverse=True)[:_MOST_TERMS]
    quoted = (terms_of(phrase).words for phrase in re.findall(r'["“「]([^"“”「」]+)["”」]', text))
    return Query(
        text=text,
        subject=subject,
        language=language_of(text),
        words=everything.words,
        weights={term: weights[term] for term in best},
        frequency={term: found[term] for term in best if term in found},
        forms={form: term for form, term in forms.items() if form in counts and term in best},
        phrases=tuple(phrase for phrase in quoted if phrase),
        when=when_in(text, {language_of(text), *languages}),
    )


@cache
def _verbs() -> dict[str, list[str]]:
    """All the forms of each irregular verb, by any of them."""
    listed = (Path(__file__).parent / "irregular_verbs.txt").read_text(encoding="utf-8").partition("\n")[2]
    verbs = (terms_of(verb).words.split() for verb in listed.split(","))
    return {form: forms for forms in verbs for form in forms}


def _shares(terms: list[str], found: dict[str, int]) -> dict[str, float]:
    """How much each term counts. The notes themselves show which pairs of characters are words.

    In 笔记同步, 笔记 and 同步 hold together and claim their characters. 记同 only straddles them, and its
    rarity would otherwise make it the heaviest term.
    """
    shares = {term: _CHARACTER_SHARE if is_unspaced(term) else 1 for term in terms}
    pairs = [term for term in terms if len(term) == 2 and is_unspaced(term)]
    claimed: set[str] = set()
    for pair in sorted(
        pairs, key=lambda p: -(found.get(p, 0) ** 2) / found.get(p[0], 1) / found.get(p[1], 1)
    ):
        if pair not in found:
            del shares[pair]
        elif claimed.isdisjoint(pair):
            shares[pair] = 1
            claimed.update(pair)
        else:
            shares[pair] = _STRADDLING_SHARE
    return shares


def rarity(holding: int, chunks: int) -> float:
    return math.log(1 + (max(chunks - holding, 0) + 0.5) / (holding + 0.5))
