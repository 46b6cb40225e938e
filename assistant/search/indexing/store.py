"""`index.db`: everything derived from the notes, so a new format reads them again."""

import json
import logging
import secrets
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

from filelock import FileLock

from assistant.storage.database import Database, is_damage, run_script
from assistant.text.values import holds

# Raise it when the schema, the terms or the parsing change. Notes are then read again; embeddings stay.
VERSION = 8
# For a list bound with `as_list`, which has no limit on its length.
IN_LIST = "IN (SELECT value FROM json_each(?))"
# Each write renews one of these. Embedding writes all the time, and must not void what is known of the notes.
_ANY_BUT_VECTORS, _VECTORS = "stamp", "vector stamp"


T = TypeVar("T")
_log = logging.getLogger(__name__)


class _StampedDatabase(Database):
    @contextmanager
    def write(self, stamp: str = _ANY_BUT_VECTORS) -> Iterator[sqlite3.Connection]:
        with ExitStack() as transaction:
            # SQLite's waiters only poll, and a busy writer would starve them. The one in the gate goes next.
            with FileLock(self.path.with_suffix(".gate")):
                db = transaction.enter_context(super().write())
            yield db
            set_meta(db, stamp, secrets.token_hex(8))

    def _connect(self) -> sqlite3.Connection:
        connection = super()._connect()
        connection.create_function("holds", 3, holds, deterministic=True)
        return connection


class IndexFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.Lock()
        self._database: _StampedDatabase | None = None
        self._inode: int | None = None
        self._memos: dict[tuple[str, ...], tuple[object, dict[object, Any]]] = {}

    def memo(self, db: sqlite3.Connection, compute: Callable[..., T], *args: object) -> T:
        """`compute(db, *args)`, remembered until any process writes anything but vectors."""
        return self._memo(db, (_ANY_BUT_VECTORS,), compute, args)

    def vector_memo(self, db: sqlite3.Connection, compute: Callable[..., T], *args: object) -> T:
        """Like `memo`, for what depends on the vectors too."""
        return self._memo(db, (_ANY_BUT_VECTORS, _VECTORS), compute, args)

    def write_vectors(self) -> AbstractContextManager[sqlite3.Connection]:
        return self.database().write(_VECTORS)

    def database(self) -> _StampedDatabase:
        """Opens it again if it was deleted or replaced, by the user or by another process."""
        with self._lock:
            if self._database is None or self._inode != self._current_inode():
                self.close()
                self.path.parent.mkdir(parents=True, exist_ok=True)
                with FileLock(self.path.with_suffix(".create")):
                    self._database = self._open()
                    self._inode = self._current_inode()
            return self._database

    def discard(self) -> None:
        with self._lock, FileLock(self.path.with_suffix(".create")):
            self.close()
            if self._inode == self._current_inode():
                self._delete()

    def close(self) -> None:
        if self._database:
            self._database.close()
        self._database = None

    def _memo(
        self,
        db: sqlite3.Connection,
        names: tuple[str, ...],
        compute: Callable[..., T],
        args: tuple[object, ...],
    ) -> T:
        stamps, values = self._memos.get(names, (None, {}))
        if stamps != (current := [get_meta(db, name) for name in names]):
            values = {}
            self._memos[names] = (current, values)
        if (key := (compute, args)) not in values:
            values[key] = compute(db, *args)
        return cast(T, values[key])

    def _open(self) -> _StampedDatabase:
        if not self.path.exists():
            self._delete()  # A log left from an earlier file must not be replayed into the new one.
        try:
            return _with_schema(self.path)
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
            _log.warning("Rebuilding %s from the notes: %s", self.path, error)
            self._delete()
            return _with_schema(self.path)

    def _delete(self) -> None:
        for suffix in ("", "-wal", "-shm"):
            Path(f"{self.path}{suffix}").unlink(missing_ok=True)

    def _current_inode(self) -> int | None:
        try:
            return self.path.stat().st_ino
        except FileNotFoundError:
            return None


def _with_schema(path: Path) -> _StampedDatabase:
    database = _StampedDatabase(path, durable=False)
    try:
        with database.read() as db:
            version = db.execute("PRAGMA user_version").fetchone()[0]
        if version != VERSION:
            with database.write() as db:
                run_script(db, (Path(__file__).parent / "schema.sql").read_text(encoding="utf-8"))
                db.execute(f"PRAGMA user_version = {VERSION}")
            if version:  # Its free pages may hold the text of notes that are long deleted.
                _log.warning("Reading the notes again into %s, which had format %d", path, version)
                with closing(sqlite3.connect(path)) as old, suppress(sqlite3.OperationalError):
                    old.execute("VACUUM")
    except sqlite3.Error:
        database.close()
        raise
    return database


def as_list(values: Iterable[object]) -> str:
    return json.dumps(list(values))


def get_meta(db: sqlite3.Connection, key: str) -> str | None:
    row = db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
    return row[0] if row else None


def revise(db: sqlite3.Connection) -> None:
    """For a write that changes what the index says of the notes. Embedding does not."""
    set_meta(db, "revision", secrets.token_hex(8))


def set_meta(db: sqlite3.Connection, key: str, value: str) -> None:
    db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))


def drop_meta(db: sqlite3.Connection, key: str) -> None:
    db.execute("DELETE FROM meta WHERE key = ?", (key,))
