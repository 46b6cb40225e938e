"""Whether the notes have anything on a query. No single signal can tell: a cosine's scale varies by model."""

from heapq import nlargest
from typing import NamedTuple

from assistant.search.candidates import Candidate
from assistant.search.meaning_signals import Meaning
from assistant.search.query import Query


class _Evidence(NamedTuple):
    # The share of the query that a passage holds: as written, in any wording, and in the same order.
    coverage: float
    wording: float
    order: float
    # How far its cosine is above that of unrelated text, and above that of the also-rans in this folder.
    closeness: float
    lead: float


_LOOKED_AT = 5
_ALSO_RAN = 20
# A passage answers when its weighted evidence reaches 1. The weights are logistic fits, which count a
# missed note as worse than a false hope. Single characters match by chance, so their order counts.
_IN_WORDS = _Evidence(coverage=0.48, wording=0.67, order=0.15, closeness=0.87, lead=0.34)
_IN_CHARACTERS = _Evidence(coverage=0, wording=0.93, order=0.6, closeness=0, lead=1.1)
_ACROSS_LANGUAGES = _Evidence(coverage=0.95, wording=0.28, order=0.15, closeness=1.5, lead=0.9)
_ENOUGH_WORDS = 0.45
_ENOUGH_CHARACTERS = 0.53


def is_relevant(query: Query, ranked: list[Candidate], meaning: Meaning | None) -> bool:
    cosines = nlargest(_ALSO_RAN, (c.cosine for c in ranked if c.cosine is not None))
    also_ran = cosines[-1] if len(cosines) == _ALSO_RAN else None
    return any(_answers(query, candidate, meaning, also_ran) for candidate in ranked[:_LOOKED_AT])


def _answers(query: Query, candidate: Candidate, meaning: Meaning | None, also_ran: float | None) -> bool:
    characters = query.language in ("Chinese", "Japanese")
    coverage = query.coverage(candidate.matched)
    if meaning is None or candidate.cosine is None or coverage > 0.99:
        return coverage >= (_ENOUGH_CHARACTERS if characters else _ENOUGH_WORDS)
    span = max(1 - meaning.floor, 1e-6)
    evidence = _Evidence(
        coverage=coverage,
        # A service has no word table. Where there is one, about half of the missing words find a likeness.
        wording=(1 + coverage) / 2 if candidate.similar_words is None else candidate.similar_words,
        order=candidate.signals["order"],
        closeness=(candidate.cosine - meaning.floor) / span,
        lead=(candidate.cosine - (meaning.floor if also_ran is None else also_ran)) / span,
    )
    same_script = _IN_CHARACTERS if characters else _IN_WORDS
    weights = _ACROSS_LANGUAGES if "translated" in candidate.signals else same_script
    return sum(weight * value for weight, value in zip(weights, evidence, strict=True)) >= 1
