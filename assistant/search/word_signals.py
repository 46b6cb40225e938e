"""Evidence from the words that a chunk shares with the query."""

from collections import Counter
from itertools import pairwise

from assistant.search.candidates import Candidate
from assistant.search.query import FILLER, Query
from assistant.search.terms import terms_of

# BM25's usual constants. FTS5 has its own BM25, but can't weigh terms, and gives common ones no weight.
_SATURATION, _LENGTH_EFFECT = 1.2, 0.6
_NAME_WEIGHT = 2
_NEARBY_WORDS = 24


def read_words(query: Query, candidate: Candidate, usual_length: float) -> None:
    row, weights = candidate.row, query.weights
    words = row["words"].split()
    places = [(at, word) for at, word in enumerate(words) if word in weights]
    counts = Counter([word for _, word in places])
    counts.update([pair for pair in row["pairs"].split() if pair in weights])
    names = weights.keys() & row["names"].split()
    counts.update(dict.fromkeys(names, _NAME_WEIGHT))

    damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * len(words) / usual_length)
    text = f" {row['words']} "
    neighbours = [pair for pair in pairwise(query.words.split()) if not FILLER.issuperset(pair)]
    candidate.matched = set(counts)
    if query.when and not row["date_from_file"] and (fit := query.when.fit(row["date"])):
        candidate.signals["date"] = fit
        candidate.matched |= weights.keys() & terms_of(query.when.text).all.split()
    candidate.bm25 = sum(weights[term] * count / (count + damping) for term, count in counts.items())
    candidate.signals |= {
        "nearby": _best_window(query, places, names),
        "order": sum(f" {a} {b} " in text for a, b in neighbours) / max(len(neighbours), 1),
        "phrase": float(bool(query.phrases) and all(f" {phrase} " in text for phrase in query.phrases)),
    }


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
