"""One model's embeddings: kept in `index.db`, mirrored to Chroma, and searched in one or the other."""

import hashlib
import json
import logging
import secrets
import sqlite3
from array import array
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from assistant.search import catalog
from assistant.search.filters import Filters
from assistant.search.indexing.store import IN_LIST, IndexFile, as_list, get_meta, set_meta
from assistant.search.vectors.chroma import Chroma, ChromaBusy, Collection, VectorsLost
from assistant.search.vectors.encoder import Floats, unit

_MIRROR_BATCH = 1000
# Vectors of deleted text are kept, for a note that is restored or a drive that is mounted again.
_SPARE_VECTORS = 50_000
# Chroma doesn't know which passages are hidden, so with any hidden it is asked for this many times as many.
_MARGIN_FOR_HIDDEN = 3
# The scan widens this many vectors to floats at a time, which fits the processor's cache.
_SCAN_ROWS = 512
_UNUSED = "NOT EXISTS (SELECT 1 FROM chunks WHERE chunks.key = vectors.key)"

_Keys = NDArray[np.int64]
_log = logging.getLogger(__name__)


class Vectors:
    def __init__(self, file: IndexFile, model: str, chroma_url: str | None) -> None:
        self.model = hashlib.sha256(model.encode()).hexdigest()[:10]
        self._file = file
        self._home = f"chroma {self.model}"
        self._place = "server" if chroma_url else "local"
        self._chroma = Chroma(file.path.parent / "chroma" / f"{self.model}-{self._place}", chroma_url)
        self._counted: object = None
        # A command searches once, and a scan takes less time than starting the embedded Chroma.
        self._cold = chroma_url is None
        self._table = _Table.empty(0)

    def nearest(self, vector: Floats, count: int, filters: Filters) -> list[int]:
        """The keys of the nearest chunks that `filters` allows, the nearest first.

        Chroma answers a search of the whole folder when it can do so at once and in full, and an exact scan
        answers every other. Raises `ChromaUnreachable` if a server is asked and fails.
        """
        self._expect_width(len(vector))
        try:
            return self._ask_chroma(vector, count, filters)
        except (_NotForChroma, ChromaBusy, VectorsLost) as reason:
            _log.debug("Scanning in place of Chroma: %r", reason)
        return self._scan(vector, count, filters)

    def save(self, keys: Sequence[int], matrices: Sequence[Floats]) -> None:
        self._expect_width(matrices[0].shape[1])
        with self._file.write_vectors() as db:
            for key, matrix in zip(keys, matrices, strict=True):
                whole = (self.model, key, matrix.shape[1], _pack(matrix[:1]))
                db.execute("INSERT OR IGNORE INTO vectors VALUES (?, ?, 0, ?, ?)", whole)
                if len(matrix) > 1:
                    parts = (self.model, key, _pack(matrix[1:]))
                    db.execute("INSERT OR IGNORE INTO details VALUES (?, ?, NULL, ?)", parts)

    def save_details(self, tokens: Mapping[int, Sequence[int]], sentences: Mapping[int, Floats]) -> None:
        """By key. Sentences that are stored already stay, and a chunk may have gone meanwhile."""
        rows = [
            (
                array("I", set(ids)).tobytes(),
                _pack(sentences[key]) if key in sentences else b"",
                self.model,
                key,
            )
            for key, ids in tokens.items()
        ]
        with self._file.write_vectors() as db:
            db.executemany(
                "INSERT INTO details SELECT model, key, ?, ? FROM vectors"
                f" WHERE model = ? AND key = ? AND NOT {_UNUSED}"
                " ON CONFLICT (key, model) DO UPDATE SET tokens = excluded.tokens",
                rows,
            )

    def tokens(self, db: sqlite3.Connection, keys: Sequence[int]) -> dict[int, list[int]]:
        rows = db.execute(
            f"SELECT key, tokens FROM details WHERE model = ? AND key {IN_LIST} AND tokens IS NOT NULL",
            (self.model, as_list(keys)),
        )
        return {key: array("I", data).tolist() for key, data in rows}

    def remembered(self, name: str, width: int, embed: Callable[[], Floats]) -> Floats:
        """Vectors of fixed texts, which are made once for each folder."""
        key = f"{name} {self.model}"
        with self._file.database().read() as db:
            stored_width, _, data = (get_meta(db, key) or "").partition(" ")
        if stored_width != str(width):
            data = _pack(embed()).hex()
            with self._file.write_vectors() as db:
                set_meta(db, key, f"{width} {data}")
        return _unpack(bytes.fromhex(data), width)

    def load(self, db: sqlite3.Connection, keys: Sequence[int]) -> dict[int, Floats]:
        """For each key that is embedded, the whole chunk's vector and then its sentences'."""
        rows = db.execute(
            "SELECT key, width, data, ifnull(sentences, x'')"
            f" FROM vectors LEFT JOIN details USING (model, key) WHERE model = ? AND key {IN_LIST}",
            (self.model, as_list(keys)),
        ).fetchall()
        if not rows:
            return {}
        together = _unpack(b"".join([whole + parts for _, _, whole, parts in rows]), rows[0]["width"])
        spans = pairwise(accumulate((1 + len(parts) // width for _, width, _, parts in rows), initial=0))
        return {row["key"]: together[start:end] for row, (start, end) in zip(rows, spans, strict=True)}

    def mirror(self) -> bool:
        """Carry one batch of changes to Chroma. False when there were none. Raises ChromaBusy."""
        if self._chroma.is_intact(self._name()) and not self._is_behind():
            with self._file.database().read() as db:
                if not self._unused(db):
                    return False
        try:
            with self._collection() as collection:
                return self._add_batch(collection) or self._delete_batch(collection)
        except VectorsLost as error:
            if not self._forget_mirror():  # It failed while empty, so another try would fail too.
                raise OSError(f"Chroma: {error.__cause__}") from error
            return True

    def close(self) -> None:
        self._chroma.close()

    def _ask_chroma(self, vector: Floats, count: int, filters: Filters) -> list[int]:
        cold, self._cold = self._cold, False
        if cold:
            raise _NotForChroma("the first search")
        if filters.narrows:
            raise _NotForChroma("a filter")
        if self._is_behind():
            raise _NotForChroma("it lacks vectors")
        asked = count * _MARGIN_FOR_HIDDEN if filters.hidden else count
        try:
            with self._collection() as collection:
                found = collection.nearest(vector, asked)
                lost_some = self._is_behind()  # A loss shows only once the collection is open.
        except VectorsLost:
            self._forget_mirror()
            raise
        if lost_some:
            raise _NotForChroma("it has lost vectors")
        with self._file.database().read() as db:
            allowed = _allowed_among(db, filters, found)
        if len(found) == asked and len(allowed) < count:
            raise _NotForChroma("too many of the nearest are hidden or deleted")
        return [key for key in found if key in allowed][:count]

    def _scan(self, vector: Floats, count: int, filters: Filters) -> list[int]:
        table = self._table
        with self._file.database().read() as db:
            # Filters are too many to remember the keys of each.
            keys = _allowed(db, filters) if filters.narrows else self._file.memo(db, _allowed, filters)
            mostly_deleted = len(table.keys) > 2 * self._file.memo(db, catalog.totals)[1]
            if mostly_deleted or table.width != len(vector):
                table = _Table.empty(len(vector))
            self._table = table = table.with_keys(db, self.model, keys)
        return table.nearest(vector, count, keys)

    def _expect_width(self, width: int) -> None:
        """A service or a folder can put another model behind the same name, which voids its vectors."""
        with self._file.database().read() as db:
            stored = db.execute("SELECT width FROM vectors WHERE model = ? LIMIT 1", (self.model,)).fetchone()
        if stored and stored[0] != width:
            _log.warning("The model's vectors have %d numbers, not %d: embedding again", width, stored[0])
            with self._file.write_vectors() as db:
                db.execute("DELETE FROM vectors WHERE model = ? AND width != ?", (self.model, width))
                set_meta(db, self._home, "")
            self._table = _Table.empty(width)

    def _is_behind(self) -> bool:
        with self._file.database().read() as db:
            return self._file.vector_memo(db, _any_waiting, self.model)

    @contextmanager
    def _collection(self) -> Iterator[Collection]:
        with self._chroma.use(self._name()) as collection:
            self._cold = False
            # A collection that was wiped, here or on its server, shows when it is opened.
            if self._counted is not collection.identity:
                with self._file.database().read() as db:
                    expected = db.execute(
                        "SELECT count(*) FROM vectors WHERE model = ? AND in_chroma = 1", (self.model,)
                    ).fetchone()[0]
                if (held := collection.count()) < expected:
                    _log.warning(
                        "Chroma holds %d of %d vectors: filling it again from index.db", held, expected
                    )
                    self._forget_mirror()
                self._counted = collection.identity
            yield collection

    def _name(self) -> str:
        prefix = f"footnote-{self._place}-"
        with self._file.database().read() as db:
            name = get_meta(db, self._home) or ""
        if not name.startswith(prefix):
            with self._file.write_vectors() as db:
                if not (name := get_meta(db, self._home) or "").startswith(prefix):
                    set_meta(db, self._home, name := prefix + secrets.token_hex(8))
        return name

    def _forget_mirror(self) -> int:
        with self._file.write_vectors() as db:
            return db.execute(
                "UPDATE vectors SET in_chroma = 0 WHERE model = ? AND in_chroma = 1", (self.model,)
            ).rowcount

    def _add_batch(self, collection: Collection) -> bool:
        with self._file.database().read() as db:
            rows = db.execute(
                "SELECT key, width, data FROM vectors"
                f" WHERE model = ? AND in_chroma = 0 AND NOT {_UNUSED} LIMIT ?",
                (self.model, _MIRROR_BATCH),
            ).fetchall()
        if rows:
            keys = [row[0] for row in rows]
            collection.put(keys, np.vstack([_unpack(data, width) for _, width, data in rows]))
            self._mark(keys, in_chroma=True)
            _log.info("Added %d vectors to Chroma", len(keys))
        return bool(rows)

    def _unused(self, db: sqlite3.Connection) -> list[int]:
        rows = db.execute(
            f"SELECT key FROM vectors WHERE model = ? AND in_chroma = 1 AND {_UNUSED} LIMIT ?",
            (self.model, _MIRROR_BATCH),
        )
        return [row[0] for row in rows]

    def _delete_batch(self, collection: Collection) -> bool:
        with self._file.database().read() as db:
            keys = self._unused(db)
        if keys:
            self._mark(keys, in_chroma=False)
            collection.delete(keys)
            with self._file.write_vectors() as db:
                db.execute(
                    "DELETE FROM vectors WHERE rowid IN (SELECT rowid FROM vectors"
                    f" WHERE model = ? AND in_chroma = 0 AND {_UNUSED}"
                    " ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
                    (self.model, _SPARE_VECTORS),
                )
        return bool(keys)

    def _mark(self, keys: Sequence[int], in_chroma: bool) -> None:
        with self._file.write_vectors() as db:
            db.execute(
                f"UPDATE vectors SET in_chroma = ? WHERE model = ? AND key {IN_LIST}",
                (in_chroma, self.model, as_list(keys)),
            )


class _NotForChroma(Exception):
    """With the reason, for the log."""


@dataclass(frozen=True)
class _Table:
    """The vectors that scans have read so far, at a byte for each number. A key's vector never changes."""

    keys: _Keys
    rows: NDArray[np.int8]
    lengths: Floats

    @classmethod
    def empty(cls, width: int) -> Self:
        return cls(np.empty(0, np.int64), np.empty((0, width), np.int8), np.empty(0, np.float32))

    @property
    def width(self) -> int:
        return int(self.rows.shape[1])

    def with_keys(self, db: sqlite3.Connection, model: str, keys: _Keys) -> "_Table":
        sql = "SELECT key, data FROM vectors {} WHERE width = ? AND model = ?"
        if len(self.keys):
            missing = as_list(np.setdiff1d(keys, self.keys, assume_unique=True).tolist())
            read = db.execute(f"{sql.format('')} AND key {IN_LIST}", (self.width, model, missing)).fetchall()
        else:  # Reading the file through is several times faster than looking up each row.
            wanted, every = set(keys.tolist()), db.execute(sql.format("NOT INDEXED"), (self.width, model))
            read = [row for row in every if row[0] in wanted]
        if not read:
            return self
        rows = np.frombuffer(b"".join([data for _, data in read]), np.int8).reshape(-1, self.width)
        lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows, dtype=np.float32))
        return _Table(
            np.concatenate([self.keys, [key for key, _ in read]]),
            np.concatenate([self.rows, rows]),
            np.concatenate([self.lengths, np.maximum(lengths, 1)]),
        )

    def nearest(self, vector: Floats, count: int, among: _Keys) -> list[int]:
        places = np.flatnonzero(np.isin(self.keys, among, assume_unique=True))
        blocks = np.split(places, range(_SCAN_ROWS, len(places), _SCAN_ROWS))
        products = np.concatenate([self.rows[block].astype(np.float32) @ vector for block in blocks])
        best: list[int] = self.keys[places[np.argsort(-products / self.lengths[places])[:count]]].tolist()
        return best


def _allowed(db: sqlite3.Connection, filters: Filters) -> _Keys:
    condition, values = filters.sql(of_chunks=True)
    # As one value, since Python is slow to take many rows.
    sql = "SELECT json_group_array(key) FROM chunks"
    if filters.narrows or filters.hidden:
        sql += f" JOIN notes ON notes.id = note WHERE {condition}"
    return np.fromiter(set(json.loads(db.execute(sql, values).fetchone()[0])), np.int64)


def _allowed_among(db: sqlite3.Connection, filters: Filters, keys: Sequence[int]) -> set[int]:
    condition, values = filters.sql(of_chunks=True)
    sql = f"SELECT key FROM chunks CROSS JOIN notes ON notes.id = note WHERE key {IN_LIST} AND {condition}"
    return {row[0] for row in db.execute(sql, (as_list(keys), *values))}


def _any_waiting(db: sqlite3.Connection, model: str) -> bool:
    sql = f"SELECT 1 FROM vectors WHERE model = ? AND in_chroma = 0 AND NOT {_UNUSED} LIMIT 1"
    return db.execute(sql, (model,)).fetchone() is not None


def _pack(matrix: Floats) -> bytes:
    """A byte for each number: a quarter of the size, and cosines move by less than 0.002."""
    peaks = np.abs(matrix).max(axis=-1, keepdims=True, initial=1e-12)
    return bytes(np.rint(matrix / peaks * 127).astype(np.int8).tobytes())


def _unpack(data: bytes, width: int) -> Floats:
    return unit(np.frombuffer(data, np.int8).reshape(-1, width).astype(np.float32))
