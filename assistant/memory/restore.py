"""Bringing a backup into this notes folder's data folder, without losing what is there."""

import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from assistant.config import Settings
from assistant.database import is_damage, is_sound, needs_room
from assistant.errors import FootnoteError, SettingsError
from assistant.memory.backup import STATE, free_name, personas_dir, write_backup
from assistant.memory.locks import Locks
from assistant.memory.scratch import scratch_folder
from assistant.memory.state import open_state
from assistant.memory.unpacking import Unpacked, unpack
from assistant.search.private_list import PrivateList
from assistant.texts import t

_BUSY_SECONDS = 20
# The locks, in the data folder, of those who write notes or Notion pages and keep the record in `state.db`.
_WRITERS = ("locks/changes.lock", "notion-sync.lock", "notion-journal.lock")


@dataclass(frozen=True)
class Restored:
    conversations: int
    facts: int
    personas: tuple[str, ...]
    # Not restored, because a different file has the name.
    skipped_personas: tuple[str, ...]
    # Where the data that was replaced is now.
    previous: Path | None


def restore_backup(settings: Settings, source: Path, replace: bool = False) -> Restored:
    """`source` is a backup, a data folder or its `state.db`."""
    if not settings.notes_dir.is_dir():
        raise SettingsError(t("backup.no_notes", notes=settings.notes_dir))
    state = settings.data_dir / STATE
    try:
        source = source / STATE if source.is_dir() else source
        if source.resolve() == state.resolve():
            raise SettingsError(t("backup.itself", path=source))
        with scratch_folder() as scratch:
            unpacked = unpack(source, scratch)
            with closing(sqlite3.connect(unpacked.state)) as db:
                conversations, facts = (_count(db, table) for table in ("conversations", "facts"))
            clashes = tuple(name for name, text in unpacked.personas.items() if _differs(name, text))
            skipped = () if replace else clashes
            personas = tuple(name for name in unpacked.personas if name not in skipped)
            with needs_room(state.parent, personas_dir()), _alone(settings):
                previous = _restore_state(settings, unpacked, replace, replace and bool(clashes))
                PrivateList(settings).take_in(unpacked.privacy)
                for name in personas:
                    personas_dir().mkdir(parents=True, exist_ok=True)
                    (personas_dir() / name).write_bytes(unpacked.personas[name])
    except (OSError, sqlite3.Error) as error:
        raise FootnoteError(t("backup.restore_failed", path=state.parent, reason=error)) from error
    return Restored(conversations, facts, personas, skipped, previous)


@contextmanager
def _alone(settings: Settings) -> Iterator[None]:
    """A turn, a research run, an approval or a sync would go on writing to data that has changed."""
    data_dir = settings.data_dir
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    with Locks(data_dir).all_idle(), ExitStack() as held:
        try:
            for name in _WRITERS:
                held.enter_context(FileLock(data_dir / name, timeout=0))
        except Timeout:
            raise FootnoteError(t("backup.busy")) from None
        yield


def _restore_state(settings: Settings, unpacked: Unpacked, replace: bool, keep_personas: bool) -> Path | None:
    state, kept = settings.data_dir / STATE, settings.data_dir / "backups"
    previous = None

    def keep_what_is_there() -> None:
        nonlocal previous
        if keep_personas or _has_data(state):
            if not replace:
                raise SettingsError(t("backup.not_empty", notes=settings.notes_dir))
            kept.mkdir(mode=0o700, exist_ok=True)
            previous = write_backup(settings, kept)

    if state.exists() and not is_sound(state):
        if not replace:
            raise SettingsError(t("backup.not_empty", notes=settings.notes_dir))
        return _replace_damaged(state, unpacked.state, free_name(kept, "damaged"))
    if not state.exists():
        open_state(state).close()
    _overwrite(state, unpacked.state, keep_what_is_there)
    return previous


def _replace_damaged(state: Path, source: Path, aside: Path) -> Path:
    """In place if SQLite still knows the file, so that a Footnote that has it open sees the restored data."""
    files = list(state.parent.glob(f"{STATE}*"))
    aside.mkdir(mode=0o700, parents=True)
    try:
        for file in files:
            shutil.copy(file, aside)
        if personas_dir().is_dir():
            shutil.copytree(personas_dir(), aside / "personas")
    except OSError:
        shutil.rmtree(aside)
        raise
    try:
        _overwrite(state, source, lambda: None)
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            raise
        for file in files:
            file.unlink(missing_ok=True)
        open_state(state).close()
        _overwrite(state, source, lambda: None)
    return aside


def _overwrite(state: Path, source: Path, when_locked: Callable[[], None]) -> None:
    """In one transaction, which other processes see like any other.

    The first step takes the write lock while readers still see the old data. `when_locked` runs then,
    so no write can fall between it and the overwriting, and if it raises nothing is changed.
    """
    waiting = [when_locked]

    def on_step(status: int, remaining: int, total: int) -> None:
        if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            raise FootnoteError(t("backup.busy"))
        if waiting:
            waiting.pop()()

    with closing(sqlite3.connect(source)) as new, closing(sqlite3.connect(state, _BUSY_SECONDS)) as old:
        new.backup(old, pages=1, progress=on_step)


def _has_data(state: Path) -> bool:
    with closing(sqlite3.connect(state)) as db:
        tables = db.execute(
            "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*'"
        )
        return any(_count(db, name) for (name,) in tables.fetchall())


def _count(db: sqlite3.Connection, table: str) -> int:
    quoted = table.replace('"', '""')
    return int(db.execute(f'SELECT count(*) FROM "{quoted}"').fetchone()[0])


def _differs(persona: str, text: bytes) -> bool:
    path = personas_dir() / persona
    return path.exists() and path.read_bytes() != text
