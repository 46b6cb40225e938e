"""Chunks that might answer a query, with what ranking needs to know about each."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from assistant.search.filters import Filters
from assistant.search.store import IN_LIST, as_list


@dataclass(eq=False)
class Candidate:
    row: sqlite3.Row
    # Evidence by name: see `rank.WEIGHTS`.
    signals: dict[str, float] = field(default_factory=dict)
    # The query's terms that it holds, in its text or its note's names.
    matched: set[str] = field(default_factory=set)
    # To the query: the mean of the whole chunk's and its best sentence's. None until it is embedded.
    cosine: float | None = None
    bm25: float = 0
    # The share of the query that it holds in any wording, if the model can tell.
    similar_words: float | None = None
    score: float = 0

    @property
    def note(self) -> int:
        return int(self.row["note"])


def load(
    db: sqlite3.Connection, filters: Filters, by: Literal["id", "key"], values: Iterable[int]
) -> list[Candidate]:
    condition, parameters = filters.sql()
    rows = db.execute(
        f"""SELECT chunks.*, path, title, date, date_from_file, digest, language, names, words, pairs
            FROM chunks CROSS JOIN notes ON notes.id = note
                        CROSS JOIN chunk_terms ON chunk_terms.rowid = chunks.id
            WHERE chunks.{by} {IN_LIST} AND {condition} LIMIT 5000""",
        (as_list(values), *parameters),
    )
    return [Candidate(row) for row in rows]


def first_chunks(db: sqlite3.Connection, notes: Iterable[int], each: int) -> list[int]:
    return [
        row[0]
        for note in notes
        for row in db.execute("SELECT id FROM chunks WHERE note = ? ORDER BY id LIMIT ?", (note, each))
    ]
