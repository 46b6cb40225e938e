"""One model's embeddings: kept in `index.db`, and mirrored to Chroma to find the nearest."""

import hashlib
import secrets
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate, pairwise

import numpy as np

from assistant.search.indexing.store import IN_LIST, IndexFile, as_list, get_meta, set_meta
from assistant.search.vectors.chroma import Chroma, ChromaBusy, Collection, VectorsLost
from assistant.search.vectors.encoder import Floats, unit

_MIRROR_BATCH = 1000
# Vectors of deleted text are kept, for a note that is restored or a drive that is mounted again.
_SPARE_VECTORS = 50_000
_SCAN_ROWS = 512
# Under a narrow filter Chroma can miss a vector, and comparing them all is exact and as quick.
_FEW_ALLOWED = 2000
_UNUSED = "NOT EXISTS (SELECT 1 FROM chunks WHERE chunks.key = vectors.key)"


class Vectors:
    def __init__(self, file: IndexFile, model: str, chroma_url: str | None) -> None:
        self.model = hashlib.sha256(model.encode()).hexdigest()[:10]
        self._file = file
        self._home = f"chroma {self.model}"
        self._place = "server" if chroma_url else "local"
        self._chroma = Chroma(file.path.parent / "chroma" / f"{self.model}-{self._place}", chroma_url)
        self._counted: object = None
        self._searched = False
        # Vectors read for direct comparison, kept until Chroma has them all.
        self._scanned: dict[int, bytes] = {}

    def save(self, keys: Sequence[int], matrices: Sequence[Floats]) -> None:
        self._expect_width(matrices[0].shape[1])
        rows = [(self.model, key, m.shape[1], _pack(m)) for key, m in zip(keys, matrices, strict=True)]
        with self._file.database().write() as db:
            db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?, 0, ?, ?)", rows)

    def load(self, db: sqlite3.Connection, keys: Sequence[int]) -> dict[int, Floats]:
        rows = db.execute(
            f"SELECT key, width, data FROM vectors WHERE model = ? AND key {IN_LIST}",
            (self.model, as_list(keys)),
        ).fetchall()
        if not rows:
            return {}
        together = _unpack(b"".join([data for _, _, data in rows]), rows[0]["width"])
        spans = pairwise(accumulate((len(data) // width for _, width, data in rows), initial=0))
        return {row["key"]: together[start:end] for row, (start, end) in zip(rows, spans, strict=True)}

    def nearest(self, vector: Floats, count: int, among: Sequence[int] | None) -> list[int]:
        """What Chroma lacks, or can't answer for without a wait, is compared directly."""
        self._expect_width(len(vector))
        if among is not None and len(among) <= _FEW_ALLOWED:
            return self._scan(vector, count, among)
        first, self._searched = not self._searched, True
        # A command searches once, and comparing every vector takes less time than importing Chroma.
        if first and self._place == "local" and self._counted is None:
            return self._scan(vector, count, among)
        try:
            with self._collection() as collection, self._file.database().read() as db:
                waiting = self._file.memo(db, _waiting, self.model)
                found = collection.nearest(vector, count, among and self._mirrored(db, among))
                if not waiting:
                    self._scanned = {}
                    return found
                among = [*found, *(waiting if among is None else waiting.intersection(among))]
        except VectorsLost:
            self._forget_mirror()
        except ChromaBusy:
            pass
        return self._scan(vector, count, among)

    def mirror(self) -> bool:
        """Carry one batch of changes to Chroma. False when there were none. Raises ChromaBusy."""
        if self._chroma.is_intact(self._name()):
            with self._file.database().read() as db:
                if not (self._file.memo(db, _waiting, self.model) or self._unused(db)):
                    return False
        try:
            with self._collection() as collection:
                return self._add_batch(collection) or self._delete_batch(collection)
        except VectorsLost as error:
            if not self._forget_mirror():
                raise OSError(f"Chroma: {error.__cause__}") from error
            return True

    def close(self) -> None:
        self._chroma.close()

    def _expect_width(self, width: int) -> None:
        """A service or a folder can put another model behind the same name, which voids its vectors."""
        with self._file.database().read() as db:
            stored = db.execute("SELECT width FROM vectors WHERE model = ? LIMIT 1", (self.model,)).fetchone()
        if stored and stored[0] != width:
            with self._file.database().write() as db:
                db.execute("DELETE FROM vectors WHERE model = ? AND width != ?", (self.model, width))
                set_meta(db, self._home, "")
            self._scanned = {}

    def _mirrored(self, db: sqlite3.Connection, keys: Sequence[int]) -> list[int]:
        rows = db.execute(
            f"SELECT key FROM vectors WHERE model = ? AND in_chroma = 1 AND key {IN_LIST}",
            (self.model, as_list(keys)),
        )
        return [row[0] for row in rows]

    def _scan(self, vector: Floats, count: int, among: Sequence[int] | None) -> list[int]:
        read = self._scanned
        with self._file.database().read() as db:
            wanted = self._file.memo(db, _keys, self.model) if among is None else set(among)
            # In the order of the file, which is several times faster than the order of the keys.
            rows = db.execute(
                "SELECT key, substr(data, 1, width) FROM vectors"
                f" WHERE rowid IN (SELECT rowid FROM vectors WHERE model = ? AND key {IN_LIST})",
                (self.model, as_list(key for key in wanted if key not in read)),
            )
            read.update(rows.fetchall())
        keys = [key for key in wanted if key in read]
        cosines: list[float] = []
        for start in range(0, len(keys), _SCAN_ROWS):
            data = b"".join([read[key] for key in keys[start : start + _SCAN_ROWS]])
            cosines += (_unpack(data, len(vector)) @ vector).tolist()
        return [keys[at] for at in np.argsort(cosines)[::-1][:count]]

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


def _keys(db: sqlite3.Connection, model: str) -> frozenset[int]:
    rows = db.execute(f"SELECT key FROM vectors WHERE model = ? AND NOT {_UNUSED}", (model,))
    return frozenset(row[0] for row in rows)


def _waiting(db: sqlite3.Connection, model: str) -> frozenset[int]:
    rows = db.execute(
        f"SELECT key FROM vectors WHERE model = ? AND in_chroma = 0 AND NOT {_UNUSED}", (model,)
    )
    return frozenset(row[0] for row in rows)


def _pack(matrix: Floats) -> bytes:
    """A byte for each number: a quarter of the size, and cosines move by less than 0.002."""
    peaks = np.maximum(np.abs(matrix).max(axis=1, keepdims=True), 1e-12)
    return bytes(np.rint(matrix / peaks * 127).astype(np.int8).tobytes())


def _unpack(data: bytes, width: int) -> Floats:
    return unit(np.frombuffer(data, np.int8).reshape(-1, width).astype(np.float32))
