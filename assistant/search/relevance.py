"""Whether the notes have anything on a query. No single signal can tell: a cosine's scale varies by model."""

from statistics import fmean

from assistant.search.candidates import Candidate
from assistant.search.meaning_signals import Meaning
from assistant.search.query import Query

_LOOKED_AT = 5
_ENOUGH = 0.45
_ENOUGH_IN_CHARACTERS = 0.53
_ENOUGH_ACROSS_LANGUAGES = 0.3


def is_relevant(query: Query, ranked: list[Candidate], meaning: Meaning | None) -> bool:
    return any(_answers(query, candidate, meaning) for candidate in ranked[:_LOOKED_AT])


def _answers(query: Query, candidate: Candidate, meaning: Meaning | None) -> bool:
    characters = query.language in ("Chinese", "Japanese")
    enough = _ENOUGH_IN_CHARACTERS if characters else _ENOUGH
    coverage = query.coverage(candidate.matched)
    if meaning is None or candidate.cosine is None or coverage > 0.99:
        return coverage >= enough
    closeness = (candidate.cosine - meaning.floor) / max(1 - meaning.floor, 1e-6)
    wording = coverage if candidate.similar_words is None else candidate.similar_words
    if "translated" in candidate.signals:
        return fmean([coverage, closeness, closeness, wording]) >= _ENOUGH_ACROSS_LANGUAGES
    # Single characters match by chance, so their order counts too.
    order = candidate.signals["order"]
    return fmean([coverage, closeness, wording, order], [2, 2, 2, int(characters)]) >= enough
