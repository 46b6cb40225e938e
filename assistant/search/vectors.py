"""One model's embeddings: kept in `index.db`, and mirrored to Chroma to find the nearest."""

import hashlib
import secrets
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import numpy as np

from assistant.search.chroma import Chroma, Collection, VectorsLost
from assistant.search.encoders.encoder import Floats, unit
from assistant.search.store import IN_LIST, IndexFile, as_list, get_meta, set_meta

# Small enough that a search waits only a moment for the lock.
_MIRROR_BATCH = 1000
# Vectors of deleted text are kept, for a note that is restored or a drive that is mounted again.
_SPARE_VECTORS = 50_000
_UNUSED = "NOT EXISTS (SELECT 1 FROM chunks WHERE chunks.key = vectors.key)"


class Vectors:
    def __init__(self, file: IndexFile, model: str, chroma_url: str | None) -> None:
        self.model = hashlib.sha256(model.encode()).hexdigest()[:10]
        self._file = file
        self._home = f"chroma {self.model}"
        self._place = "server" if chroma_url else "local"
        self._chroma = Chroma(file.path.parent / "chroma" / f"{self.model}-{self._place}", chroma_url)
        self._counted: object = None

    def save(self, keys: Sequence[int], matrices: Sequence[Floats]) -> None:
        rows = [(self.model, key, m.shape[1], _pack(m)) for key, m in zip(keys, matrices, strict=True)]
        with self._file.database().write() as db:
            db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?, 0, ?, ?)", rows)

    def load(self, db: sqlite3.Connection, keys: Sequence[int]) -> dict[int, Floats]:
        rows = db.execute(
            f"SELECT key, width, data FROM vectors WHERE model = ? AND key {IN_LIST}",
            (self.model, as_list(keys)),
        )
        return {key: _unpack(data, width) for key, width, data in rows}

    def nearest(self, vector: Floats, count: int, among: Sequence[int] | None) -> list[int]:
        with suppress(VectorsLost), self._collection() as collection:
            if among is not None:
                with self._file.database().read() as db:
                    rows = db.execute(
                        f"SELECT key FROM vectors WHERE model = ? AND in_chroma = 1 AND key {IN_LIST}",
                        (self.model, as_list(among)),
                    )
                    among = [row[0] for row in rows]
            return collection.nearest(vector, count, among)
        self._forget_mirror()
        return []

    def mirror(self) -> bool:
        """Carry one batch of changes to Chroma. False when there were none."""
        try:
            with self._collection() as collection:
                return self._add_batch(collection) or self._delete_batch(collection)
        except VectorsLost as error:
            if not self._forget_mirror():
                raise OSError(f"Chroma: {error.__cause__}") from error
            return True

    def close(self) -> None:
        self._chroma.close()

    @contextmanager
    def _collection(self) -> Iterator[Collection]:
        with self._chroma.use(self._name()) as collection:
            # A collection that was wiped, here or on its server, shows when it is opened.
            if self._counted is not collection.identity:
                with self._file.database().read() as db:
                    expected = db.execute(
                        "SELECT count(*) FROM vectors WHERE model = ? AND in_chroma = 1", (self.model,)
                    ).fetchone()[0]
                if collection.count() < expected:
                    self._forget_mirror()
                self._counted = collection.identity
            yield collection

    def _name(self) -> str:
        prefix = f"footnote-{self._place}-"
        with self._file.database().read() as db:
            name = get_meta(db, self._home) or ""
        if not name.startswith(prefix):
            with self._file.database().write() as db:
                if not (name := get_meta(db, self._home) or "").startswith(prefix):
                    set_meta(db, self._home, name := prefix + secrets.token_hex(8))
        return name

    def _forget_mirror(self) -> int:
        with self._file.database().write() as db:
            return db.execute(
                "UPDATE vectors SET in_chroma = 0 WHERE model = ? AND in_chroma = 1", (self.model,)
            ).rowcount

    def _add_batch(self, collection: Collection) -> bool:
        with self._file.database().read() as db:
            rows = db.execute(
                "SELECT key, width, substr(data, 1, width) FROM vectors"
                f" WHERE model = ? AND in_chroma = 0 AND NOT {_UNUSED} LIMIT ?",
                (self.model, _MIRROR_BATCH),
            ).fetchall()
        if rows:
            keys = [row[0] for row in rows]
            collection.put(keys, np.vstack([_unpack(data, width) for _, width, data in rows]))
            self._mark(keys, in_chroma=True)
        return bool(rows)

    def _delete_batch(self, collection: Collection) -> bool:
        with self._file.database().read() as db:
            rows = db.execute(
                f"SELECT key FROM vectors WHERE model = ? AND in_chroma = 1 AND {_UNUSED} LIMIT ?",
                (self.model, _MIRROR_BATCH),
            )
            keys = [row[0] for row in rows]
        if keys:
            self._mark(keys, in_chroma=False)
            collection.delete(keys)
            with self._file.database().write() as db:
                db.execute(
                    "DELETE FROM vectors WHERE rowid IN (SELECT rowid FROM vectors"
                    f" WHERE model = ? AND in_chroma = 0 AND {_UNUSED}"
                    " ORDER BY rowid DESC LIMIT -1 OFFSET ?)",
                    (self.model, _SPARE_VECTORS),
                )
        return bool(keys)

    def _mark(self, keys: Sequence[int], in_chroma: bool) -> None:
        with self._file.database().write() as db:
            db.execute(
                f"UPDATE vectors SET in_chroma = ? WHERE model = ? AND key {IN_LIST}",
                (in_chroma, self.model, as_list(keys)),
            )


def _pack(matrix: Floats) -> bytes:
    """A byte for each number: a quarter of the size, and cosines move by less than 0.002."""
    peaks = np.maximum(np.abs(matrix).max(axis=1, keepdims=True), 1e-12)
    return bytes(np.rint(matrix / peaks * 127).astype(np.int8).tobytes())


def _unpack(data: bytes, width: int) -> Floats:
    return unit(np.frombuffer(data, np.int8).reshape(-1, width).astype(np.float32))
