"""Evidence from the embedding model."""

import sqlite3
from dataclasses import dataclass

import numpy as np

from assistant.search.candidates import Candidate
from assistant.search.encoders.encoder import Encoder, Floats
from assistant.search.passages import passage_text
from assistant.search.query import Query
from assistant.search.vectors import Vectors

# Tokens closer than this count as the same word, so a translation is worth as much as a copy.
_SAME_WORD = 0.5


@dataclass(frozen=True)
class Meaning:
    """The query's vector, and the keys of the chunks nearest to it."""

    vector: Floats
    nearest: list[int]
    vectors: Vectors
    encoder: Encoder
    # The query's cosine to text that has nothing to do with it.
    floor: float


def read_cosines(db: sqlite3.Connection, meaning: Meaning, candidates: list[Candidate]) -> None:
    matrices = meaning.vectors.load(db, [candidate.row["key"] for candidate in candidates])
    for candidate in candidates:
        matrix = matrices.get(candidate.row["key"])
        if matrix is not None and matrix.shape[1] == len(meaning.vector):
            whole, *parts = (matrix @ meaning.vector).tolist()
            candidate.cosine = (whole + max(parts, default=whole)) / 2


def similar_words(query: Query, meaning: Meaning, candidates: list[Candidate]) -> list[float]:
    """How much of the query each chunk holds in other words or another language, from 0 to 1, if known."""
    texts = [passage_text(c.row["title"], c.row["heading"], c.row["text"]) for c in candidates]
    if (cosines := meaning.encoder.word_matches(query.subject, texts)) is None:
        return []
    matches = np.clip(cosines / _SAME_WORD, 0, 1)
    # A token that every candidate has tells them apart no more than a common word does.
    weights = 1.01 - matches.mean(axis=0)
    shares: list[float] = (matches @ weights / weights.sum()).tolist()
    return shares
