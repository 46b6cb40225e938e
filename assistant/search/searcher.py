"""One search, from its text to its hits."""

import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date

import numpy as np

from assistant.errors import FootnoteError
from assistant.search import catalog
from assistant.search.candidates import Candidate
from assistant.search.embedder import Embedder
from assistant.search.encoders.encoder import Floats, unit
from assistant.search.filters import Filters
from assistant.search.meaning_signals import Meaning
from assistant.search.query import Query, parse_query
from assistant.search.rank import rank
from assistant.search.relevance import is_relevant
from assistant.search.results import Hit, SearchResult
from assistant.search.store import IN_LIST, IndexFile, as_list
from assistant.texts import t

# Candidates taken from each source before they are scored together.
DEPTH = 60
# With no more than this many chunks hidden, asking Chroma for extra beats listing all the others.
_FEW_HIDDEN = 500
_SIMILAR = 6


@dataclass(frozen=True)
class Ranking:
    query: Query
    candidates: list[Candidate]
    meaning: Meaning | None
    notices: tuple[str, ...]
    started: float

    def result(self, count: int, notices: tuple[str, ...]) -> SearchResult:
        return SearchResult(
            query=self.query.text,
            hits=tuple(map(_hit, self.candidates[:count])),
            relevant=is_relevant(self.query, self.candidates, self.meaning),
            ms=(time.perf_counter() - self.started) * 1000,
            notices=(*self.notices, *notices),
        )


def find(file: IndexFile, embedder: Embedder | None, text: str, filters: Filters, depth: int) -> Ranking:
    started = time.perf_counter()
    with file.database().read() as db:
        query = parse_query(db, text, file.memo(db, catalog.totals)[1])
    notices = []

    def understand() -> Meaning | None:
        if embedder and embedder.encoder:
            try:
                vector = embedder.encoder.query(query.subject)
                keys = nearest(file, embedder, vector, filters, depth)
                return Meaning(vector, keys, embedder.vectors, embedder.encoder, embedder.floor(vector))
            except FootnoteError as error:
                notices.append(t("search.keyword_only", why=error))
        return None

    # The model and the keyword index both work outside Python's global lock, so they run side by side.
    with ThreadPoolExecutor(1) as pool, file.database().read() as db:
        meaning = pool.submit(understand)
        ranked = rank(db, query, filters, meaning, depth)
    return Ranking(query, ranked, meaning.result(), tuple(notices), started)


def nearest(file: IndexFile, embedder: Embedder, vector: Floats, filters: Filters, count: int) -> list[int]:
    """The filter comes first, so a match in a small folder isn't crowded out by a large one."""
    with file.database().read() as db:
        hidden = file.memo(db, _hidden_chunks, filters) if filters.hidden and not filters.narrows else 0
        among = _allowed_keys(db, filters) if filters.narrows or hidden > _FEW_HIDDEN else None
    return embedder.vectors.nearest(vector, count + (hidden if among is None else 0), among)


def similar_to(file: IndexFile, embedder: Embedder | None, path: str, filters: Filters) -> list[int]:
    """Keys of other notes' chunks that are near this note's average vector."""
    if embedder is None:
        return []
    with file.database().read() as db:
        rows = db.execute(
            "SELECT key FROM chunks JOIN notes ON notes.id = note WHERE path = ? LIMIT 40", (path,)
        )
        own = embedder.vectors.load(db, [row[0] for row in rows])
    if not own:
        return []
    centre = unit(np.mean([matrix[0] for matrix in own.values()], axis=0))
    try:
        keys = nearest(file, embedder, centre, filters, len(own) + _SIMILAR)
    except FootnoteError:  # The Chroma server is down, as every search says. Links need none.
        return []
    return [key for key in keys if key not in own][:_SIMILAR]


def _hidden_chunks(db: sqlite3.Connection, filters: Filters) -> int:
    sql = f"SELECT count(*) FROM chunks WHERE note IN (SELECT id FROM notes WHERE path {IN_LIST})"
    return int(db.execute(sql, (as_list(filters.hidden),)).fetchone()[0])


def _allowed_keys(db: sqlite3.Connection, filters: Filters) -> list[int]:
    condition, values = filters.sql()
    sql = f"SELECT DISTINCT key FROM chunks WHERE note IN (SELECT id FROM notes WHERE {condition})"
    return [row[0] for row in db.execute(sql, values)]


def _hit(candidate: Candidate) -> Hit:
    row = candidate.row
    return Hit(
        **{
            name: row[name] for name in ("path", "title", "heading", "start_line", "end_line", "text", "page")
        },
        score=round(candidate.score, 4),
        date=date.fromisoformat(row["date"]),
        date_from_file=bool(row["date_from_file"]),
        digest=row["digest"],
    )
