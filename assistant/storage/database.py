"""SQLite for many threads and several processes at once, and what the user is told when it fails."""

import errno
import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock

from assistant.errors import FootnoteError
from assistant.locales import t

_BUSY_SECONDS = 60
# The drive is full, the user's quota is, or the file has reached the largest size allowed.
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_TRIAL_BYTES = 1_000_000
# SQLite checks the structure of its pages, but not the text in them.
_GARBLED = ("Could not decode to UTF-8", "malformed JSON")
# A missing column or a broken constraint comes of a fault in the code, or in the file.
_SUSPECT = (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT)


class NoRoom(FootnoteError):
    def __init__(self, folder: Path) -> None:
        super().__init__(t("memory.no_room", path=folder))


class Damaged(FootnoteError):
    """Of the user's own data, which can't be rebuilt."""

    def __init__(self, path: Path, reason: object) -> None:
        super().__init__(t("memory.state_damaged", path=path, reason=reason))


class Database:
    """A pool of connections to one file in WAL mode, where readers never wait for the writer.

    A durable one holds the user's data, and each of its failures is a `FootnoteError`. The owner of any other
    gets SQLite's errors, a lack of room aside, so that it can rebuild the file.
    """

    def __init__(self, path: Path, *, durable: bool) -> None:
        self.path = path
        self._durable = durable
        self._idle: list[sqlite3.Connection] = []
        self._closed = False

    @contextmanager
    def read(self) -> Iterator[sqlite3.Connection]:
        """Every statement in the block sees the same moment."""
        with self._explained(), self._transaction("BEGIN") as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[sqlite3.Connection]:
        """All or nothing. The lock is taken up front, because a reader that upgrades can't wait for it."""
        with self._explained(), self._alone(), self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection

    @contextmanager
    def decoding(self) -> Iterator[None]:
        """For a block that turns stored text back into records, which fails only if the text is garbled."""
        try:
            yield
        except ValueError as error:
            raise Damaged(self.path, t("memory.garbled")) from error

    def erase_log(self) -> None:
        """Deleted text lingers in the write-ahead log. If a reader is at work, it goes later."""
        with self._explained(), self._alone(), closing(sqlite3.connect(self.path, timeout=1)) as connection:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._closed = True
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    @contextmanager
    def _alone(self) -> Iterator[None]:
        with ExitStack() as held:
            if self._durable:
                try:
                    with needs_room(self.path.parent):
                        held.enter_context(sole_writer(self.path, _BUSY_SECONDS))
                except OSError as error:
                    raise sqlite3.OperationalError(error.strerror or "database is locked") from error
            yield

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with needs_room(self.path.parent):
                yield
        except sqlite3.DatabaseError as error:
            if not self._durable:
                raise
            if str(error).startswith(_GARBLED):  # The error quotes the record, which may be long and private.
                raise Damaged(self.path, t("memory.garbled")) from error
            if is_damage(error) or (_code(error) in _SUSPECT and not is_sound(self.path)):
                raise Damaged(self.path, error) from error
            if isinstance(error, sqlite3.OperationalError):
                raise FootnoteError(t("memory.state_unreadable", path=self.path, reason=error)) from error
            raise

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = self._connect()
        try:
            connection.execute(begin)
            yield connection
            connection.commit()
        finally:
            connection.rollback()
            if self._closed:
                connection.close()
            else:
                self._idle.append(connection)

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(self.path, _BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        try:
            connection.row_factory = sqlite3.Row
            if not self._durable:
                connection.execute("PRAGMA page_size = 16384")  # A large index is written faster.
            # Entering WAL mode ignores the busy time-out, so first openers take turns.
            with FileLock(self.path.with_suffix(".open")):
                connection.execute("PRAGMA journal_mode = WAL")
            connection.execute(f"PRAGMA synchronous = {'FULL' if self._durable else 'NORMAL'}")
            connection.execute("PRAGMA secure_delete = ON")
            connection.execute("PRAGMA foreign_keys = ON")
            connection.execute("PRAGMA cache_size = -32000")
        except BaseException:
            connection.close()
            raise
        return connection


def sole_writer(path: Path, wait: float) -> AbstractContextManager[object]:
    """Up to SQLite 3.51.2, a checkpoint beside another connection's write can corrupt the file."""
    return FileLock(path.with_suffix(".write")).acquire(wait, poll_interval=0.005)


def run_script(connection: sqlite3.Connection, script: str) -> None:
    """Like `executescript`, but inside the open transaction."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            connection.execute(statement)
            statement = ""


@contextmanager
def needs_room(*folders: Path) -> Iterator[None]:
    """Raises `NoRoom` for a failure that comes of a full drive. The block writes in these folders."""
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        certain = _code(error) == sqlite3.SQLITE_FULL or getattr(error, "errno", None) in _NO_ROOM
        # SQLite reports most writes that fail, and every file that it can't make, with no cause.
        if certain or _code(error) in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN):
            full = next(filter(_is_full, folders), None)
            if certain or full:
                raise NoRoom(full or folders[0]) from error
        raise


def is_sound(path: Path) -> bool:
    """Reads every page."""
    try:
        with closing(sqlite3.connect(path, _BUSY_SECONDS)) as db:
            return bool(db.execute("PRAGMA integrity_check(1)").fetchone() == ("ok",))
    except sqlite3.DatabaseError as error:
        if is_damage(error) or str(error).startswith(_GARBLED):
            return False
        raise


def is_damage(error: sqlite3.Error) -> bool:
    return _code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def _code(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _is_full(folder: Path) -> bool:
    """By trial, since a drive's free space says nothing of quotas."""
    try:
        with tempfile.TemporaryFile(dir=folder) as trial:
            trial.write(os.urandom(_TRIAL_BYTES))
    except OSError as error:
        return error.errno in _NO_ROOM
    return False


def timestamp() -> str:
    """Now, at a fixed width, so that the text sorts as the time does."""
    return datetime.now(UTC).isoformat(timespec="microseconds")
