"""What the embedding model says of a query, and of the passages beside it."""

import sqlite3

import numpy as np

from assistant.errors import FootnoteError
from assistant.search.filters import Filters
from assistant.search.indexing.store import IndexFile
from assistant.search.ranking.candidates import Candidate
from assistant.search.vectors.embedder import Embedder
from assistant.search.vectors.encoder import passage_text, unit

# Tokens closer than this count as the same word, so a translation is worth as much as a copy.
_SAME_WORD = 0.5
# Chunks of other notes that count as similar to a note.
_SIMILAR = 6


class Meaning:
    def __init__(self, embedder: Embedder, query: str, depth: int, filters: Filters) -> None:
        encoder = embedder.load()
        self._embedder, self._query, self._vector = embedder, query, encoder.query(query)
        self.multilingual = encoder.multilingual
        # The keys of the nearest chunks.
        self.nearest = embedder.vectors.nearest(self._vector, depth, filters)
        # The query's cosine to text that has nothing to do with it.
        self.floor = embedder.floor(self._vector)

    def read_cosines(self, db: sqlite3.Connection, candidates: list[Candidate]) -> None:
        matrices = self._embedder.vectors.load(db, [candidate.row["key"] for candidate in candidates])
        for candidate in candidates:
            matrix = matrices.get(candidate.row["key"])
            if matrix is not None and matrix.shape[1] == len(self._vector):
                whole, *parts = (matrix @ self._vector).tolist()
                candidate.cosine = (whole + max(parts, default=whole)) / 2

    def similar_words(self, db: sqlite3.Connection, candidates: list[Candidate]) -> list[float]:
        """The share of the query that each chunk holds in other words or another language, if known."""
        if (encoder := self._embedder.local) is None:
            return []
        rows = {candidate.row["key"]: candidate.row for candidate in candidates}
        tokens = self._embedder.vectors.tokens(db, list(rows))
        texts = {
            key: passage_text(r["title"], r["heading"], r["text"])
            for key, r in rows.items()
            if key not in tokens
        }
        tokens |= zip(texts, encoder.bert.tokenize(list(texts.values())), strict=True)
        cosines = encoder.word_matches(
            self._query, [tokens[candidate.row["key"]] for candidate in candidates]
        )
        if cosines is None:
            return []
        matches = np.clip(cosines / _SAME_WORD, 0, 1)
        # A token that every candidate has tells them apart no more than a common word does.
        weights = 1.01 - matches.mean(axis=0)
        shares: list[float] = (matches @ weights / weights.sum()).tolist()
        return shares


def similar_to(file: IndexFile, embedder: Embedder, path: str, filters: Filters) -> list[int]:
    """Keys of other notes' chunks that are near this note's average vector."""
    with file.database().read() as db:
        rows = db.execute(
            "SELECT key FROM chunks JOIN notes ON notes.id = note WHERE path = ? LIMIT 40", (path,)
        )
        own = embedder.vectors.load(db, [row[0] for row in rows])
    if not own:
        return []
    centre = unit(np.mean([matrix[0] for matrix in own.values()], axis=0))
    try:
        keys = embedder.vectors.nearest(centre, len(own) + _SIMILAR, filters)
    except FootnoteError:  # The Chroma server is down, as every search says. Links need none.
        return []
    return [key for key in keys if key not in own][:_SIMILAR]
