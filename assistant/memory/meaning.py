"""How near stored texts are to a query in meaning. Their vectors are made when first needed."""

import json
import logging
import sqlite3
import time
from collections.abc import Callable, Sequence
from functools import cache
from typing import Literal

import numpy as np

from assistant.database import Database
from assistant.errors import FootnoteError
from assistant.search.encoders.encoder import ActiveEncoder
from assistant.search.languages import language_of, script_of

Embedder = Callable[[], ActiveEncoder | None]
# Asked about the notes that a record drew on.
NotesTest = Callable[[Sequence[str]], bool]

_SECONDS = 3
_BATCH = 8
_REMOTE_BATCH = 32

_log = logging.getLogger(__name__)


def nothing(notes: Sequence[str]) -> bool:
    return False


def notes_of(row: sqlite3.Row) -> tuple[str, ...]:
    return tuple(json.loads(row["notes"]))


class Meanings:
    def __init__(
        self, database: Database, table: Literal["facts", "recall"], embedder: Embedder, private: NotesTest
    ) -> None:
        self._database = database
        self._table = table
        self._embedder = embedder
        self._private = private

    def nearness(self, query: str, rows: Sequence[sqlite3.Row]) -> dict[int, float]:
        """By id: 0 for unrelated text and 1 for the same. Rows that have no vector yet are left out.

        Missing vectors are made in the order of `rows`, for as long as the time allows.
        """
        try:
            if not rows or (active := self._embedder()) is None:
                return {}
            # To an English model, any two Chinese texts look alike.
            if not active.encoder.multilingual and script_of(language_of(query)) != "Latin":
                return {}
            vector = active.encoder.query(query)
            floor = active.floor(vector)
        except FootnoteError as error:
            _log.info("Searching memory by words alone: %s", error)
            return {}
        self._fill(active, rows, len(vector))
        wanted, found = {row["id"] for row in rows}, {}
        with self._database.read() as db:
            for record, blob in db.execute(
                f"SELECT record, vectors FROM {self._table}_vectors WHERE model = ?",
                (_model(active, len(vector)),),
            ):
                if record in wanted:
                    whole, *parts = (np.frombuffer(blob, "<f2").reshape(-1, len(vector)) @ vector).tolist()
                    cosine = (whole + max(parts, default=whole)) / 2
                    found[record] = (cosine - floor) / max(1 - floor, 0.01)
        return found

    def _fill(self, active: ActiveEncoder, rows: Sequence[sqlite3.Row], width: int) -> None:
        model, deadline = _model(active, width), time.monotonic() + _SECONDS
        with self._database.read() as db:
            stored = db.execute(f"SELECT record FROM {self._table}_vectors WHERE model = ?", (model,))
            done = {record for (record,) in stored}
        private = cache(self._private)
        missing = [r for r in rows if r["id"] not in done and not (active.remote and private(notes_of(r)))]
        size = _REMOTE_BATCH if active.remote else _BATCH
        for start in range(0, len(missing), size):
            batch = missing[start : start + size]
            try:
                matrices = active.encoder.passages([row["text"] for row in batch])
            except FootnoteError as error:
                _log.info("Some memories can be found by words alone: %s", error)
                return
            with self._database.write() as db:
                # The text may have been changed or deleted in the meantime.
                db.executemany(
                    f"INSERT OR IGNORE INTO {self._table}_vectors"
                    f" SELECT id, ?, ? FROM {self._table} WHERE id = ? AND text = ?",
                    [
                        (model, matrix.astype("<f2").tobytes(), row["id"], row["text"])
                        for row, matrix in zip(batch, matrices, strict=True)
                    ],
                )
            if time.monotonic() >= deadline:
                return


def _model(active: ActiveEncoder, width: int) -> str:
    """A server may put another model behind the same name."""
    return f"{active.key} {width}"
