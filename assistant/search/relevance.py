"""Whether the notes have anything on a query."""

from assistant.search.candidates import Candidate
from assistant.search.query import Query


def is_relevant(query: Query, ranked: list[Candidate]) -> bool:
    return any(query.coverage(c.matched) > 0.4 for c in ranked[:5])
