"""Gather candidates by keywords, meaning and links, then score them all the same way."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass, field

from assistant.search import keywords
from assistant.search.encoders.encoder import Floats
from assistant.search.filters import Filters
from assistant.search.query import Query
from assistant.search.store import IN_LIST, as_list
from assistant.search.vectors import Vectors


@dataclass(frozen=True)
class Meaning:
    """The query's vector, and the keys of the chunks nearest to it."""

    vector: Floats
    nearest: list[int]
    vectors: Vectors


@dataclass
class Candidate:
    row: sqlite3.Row
    coverage: float = 0
    cosine: float | None = None
    # What each signal adds to the score.
    parts: dict[str, float] = field(default_factory=dict)
    score: float = 0


def rank(
    db: sqlite3.Connection, query: Query, filters: Filters, meaning: Meaning | None, depth: int
) -> list[Candidate]:
    ids = keywords.best_chunks(db, query, filters, depth)
    found = _load(db, filters, "chunks.id", ids)
    if meaning:
        found += [c for c in _load(db, filters, "key", meaning.nearest) if c.row["id"] not in ids]
    for at, c in enumerate(found):
        c.score = 1 / (1 + at)
        c.coverage = query.coverage(set(f"{c.row['names']} {c.row['words']} {c.row['pairs']}".split()))
    return found


def is_relevant(query: Query, ranked: list[Candidate]) -> bool:
    return any(c.coverage > 0.4 for c in ranked[:5])


def _load(db: sqlite3.Connection, filters: Filters, column: str, values: Iterable[int]) -> list[Candidate]:
    condition, parameters = filters.sql()
    rows = db.execute(
        f"""SELECT chunks.*, path, title, date, digest, language, names, words, pairs
            FROM chunks CROSS JOIN notes ON notes.id = note CROSS JOIN chunk_terms ON chunk_terms.rowid = chunks.id
            WHERE {column} {IN_LIST} AND {condition}""",
        (as_list(values), *parameters),
    )
    return [Candidate(row) for row in rows]
