"""The evidence that a passage answers a query: from its words, from its meaning, and all together."""

from collections import Counter
from datetime import date
from heapq import nlargest
from itertools import pairwise
from typing import NamedTuple

from assistant.search.ranking.candidates import NAME_WEIGHT, Candidate
from assistant.search.ranking.query import Guess, Query
from assistant.text.dictionary import simplified
from assistant.text.terms import FILLER, is_unspaced, terms_of

# BM25's usual constants. FTS5 has its own BM25, but can't weigh terms, and gives common ones no weight.
_SATURATION, _LENGTH_EFFECT = 1.2, 0.6
_NEARBY_WORDS = 24
_LONGEST_WORD = 8

# A search is relevant if one of this many of its best passages answers.
_LOOKED_AT = 5
# The cosine at this rank stands for what any passage in the folder would get.
_ALSO_RAN = 20
# With no meaning to go by, the share of the query that a passage must hold.
_ENOUGH_WORDS, _ENOUGH_CHARACTERS = 0.45, 0.53


def read_words(query: Query, candidate: Candidate, usual_length: float) -> None:
    row, weights = candidate.row, query.weights
    words = row["words"].split()
    words = list(map(query.forms.get, words, words)) if query.forms else words
    places = [(at, word) for at, word in enumerate(words) if word in weights]
    counts = Counter([word for _, word in places])
    counts.update([pair for pair in row["pairs"].split() if pair in weights])
    names = weights.keys() & row["names"].split()
    counts.update(dict.fromkeys(names, NAME_WEIGHT))
    if query.guesses:
        held = sorted(query.guesses.keys() & {*words, *row["pairs"].split(), *row["names"].split()})
        guesses = sorted(map(query.guesses.__getitem__, held), key=lambda guess: guess.is_sure)
        candidate.guessed = {guess.term: guess for guess in guesses if guess.term not in counts}
        counts.update(candidate.guessed.keys())
    if other := _in_other_script(query.subject.strip(), row["text"]):
        candidate.guessed = {term: Guess(term, query.subject.strip(), other, True) for term in counts}

    damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * len(words) / usual_length)
    text = f" {row['words']} "
    neighbours = [pair for pair in pairwise(query.words.split()) if not FILLER.issuperset(pair)]
    candidate.matched = set(counts)
    if query.when and not row["date_from_file"]:
        candidate.signals["date"] = query.when.fit(day := date.fromisoformat(row["date"]))
        if query.when.holds(day):
            candidate.matched |= weights.keys() & terms_of(query.when.text).all.split()
    candidate.bm25 = sum(weights[term] * count / (count + damping) for term, count in counts.items())
    candidate.signals |= {
        "nearby": _best_window(query, places, names),
        "order": sum(f" {a} {b} " in text for a, b in neighbours) / max(len(neighbours), 1),
        "phrase": float(bool(query.phrases) and all(f" {phrase} " in text for phrase in query.phrases)),
    }


def _in_other_script(typed: str, text: str) -> str:
    """A Chinese word as the text has it, if that is only in the other of the two scripts."""
    if len(typed) > _LONGEST_WORD or not is_unspaced(typed) or typed in text:
        return ""
    at = simplified(text).find(simplified(typed))
    return text[at : at + len(typed)] if at >= 0 else ""


def _best_window(query: Query, places: list[tuple[int, str]], names: set[str]) -> float:
    """The most of the query that any sentence-long stretch holds."""
    last_seen: dict[str, int] = {}
    best = base = sum(query.weights[term] for term in names)
    for at, word in places:
        if word not in names:
            last_seen[word] = at
            near = [query.weights[term] for term, seen in last_seen.items() if at - seen < _NEARBY_WORDS]
            best = max(best, base + sum(near))
    return best / query.total if query.total else 0


class _Evidence(NamedTuple):
    # The share of the query that a passage holds: as written, in any wording, and in the same order.
    coverage: float
    wording: float
    order: float
    # How far its cosine is above that of unrelated text, and above that of the also-rans in this folder.
    closeness: float
    lead: float


# A passage answers when its weighted evidence reaches 1. The weights are logistic fits, which count a
# missed note as worse than a false hope. Single characters match by chance, so their order counts.
_IN_WORDS = _Evidence(coverage=0.48, wording=0.67, order=0.15, closeness=0.87, lead=0.34)
_IN_CHARACTERS = _Evidence(coverage=0, wording=0.93, order=0.6, closeness=0, lead=1.1)
_ACROSS_LANGUAGES = _Evidence(coverage=0.95, wording=0.28, order=0.15, closeness=1.5, lead=0.9)


def is_relevant(query: Query, ranked: list[Candidate], floor: float | None) -> bool:
    """`floor` is the query's cosine to unrelated text, if there is a model."""
    cosines = nlargest(_ALSO_RAN, (c.cosine for c in ranked if c.cosine is not None))
    also_ran = cosines[-1] if len(cosines) == _ALSO_RAN else None
    return any(_answers(query, candidate, floor, also_ran) for candidate in ranked[:_LOOKED_AT])


def has_words(query: Query, candidate: Candidate) -> bool:
    return _is_enough(query, query.coverage(candidate.matched))


def _is_enough(query: Query, coverage: float) -> bool:
    return coverage >= (_ENOUGH_CHARACTERS if query.language in ("Chinese", "Japanese") else _ENOUGH_WORDS)


def _answers(query: Query, candidate: Candidate, floor: float | None, also_ran: float | None) -> bool:
    characters = query.language in ("Chinese", "Japanese")
    unsure = {term for term, guess in candidate.guessed.items() if not guess.is_sure}
    coverage = query.coverage(candidate.matched - unsure)
    if floor is None or candidate.cosine is None or coverage > 0.99:
        return _is_enough(query, coverage)
    span = max(1 - floor, 1e-6)
    evidence = _Evidence(
        coverage=coverage,
        # A service has no word table. Where there is one, about half of the missing words find a likeness.
        wording=(1 + coverage) / 2 if candidate.similar_words is None else candidate.similar_words,
        order=candidate.signals["order"],
        closeness=(candidate.cosine - floor) / span,
        lead=(candidate.cosine - (floor if also_ran is None else also_ran)) / span,
    )
    same_script = _IN_CHARACTERS if characters else _IN_WORDS
    weights = _ACROSS_LANGUAGES if "translated" in candidate.signals else same_script
    return sum(weight * value for weight, value in zip(weights, evidence, strict=True)) >= 1
