"""Bringing a backup into this notes folder's data folder, without losing what is there."""

import sqlite3
import tempfile
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from assistant.config import Settings
from assistant.database import is_damage
from assistant.errors import FootnoteError, SettingsError
from assistant.memory.backup import STATE, free_name, personas_dir, write_backup
from assistant.memory.state import open_state
from assistant.memory.unpacking import Unpacked, unpack
from assistant.texts import t

_BUSY_SECONDS = 20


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
        with tempfile.TemporaryDirectory() as scratch:
            unpacked = unpack(source, Path(scratch))
            with closing(sqlite3.connect(unpacked.state)) as db:
                conversations, facts = (_count(db, table) for table in ("conversations", "facts"))
            clashes = tuple(name for name, text in unpacked.personas.items() if _differs(name, text))
            previous = _restore_state(settings, unpacked, replace, keep_personas=replace and bool(clashes))
        skipped = () if replace else clashes
        personas = tuple(name for name in unpacked.personas if name not in skipped)
        for name in personas:
            personas_dir().mkdir(parents=True, exist_ok=True)
            (personas_dir() / name).write_bytes(unpacked.personas[name])
    except (OSError, sqlite3.Error) as error:
        raise FootnoteError(t("backup.restore_failed", path=settings.data_dir, reason=error)) from error
    return Restored(conversations, facts, personas, skipped, previous)


def _restore_state(settings: Settings, unpacked: Unpacked, replace: bool, keep_personas: bool) -> Path | None:
    state, kept = settings.data_dir / STATE, settings.data_dir / "backups"
    settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    _check_idle(settings.data_dir)
    previous = None
    if _is_damaged(state):
        if not replace:
            raise SettingsError(t("backup.not_empty", notes=settings.notes_dir))
        previous = free_name(kept, "damaged")
        previous.mkdir(mode=0o700, parents=True)
        for file in list(settings.data_dir.glob(f"{STATE}*")):
            file.rename(previous / file.name)
    if not state.exists():
        open_state(state).close()

    def keep_what_is_there() -> None:
        nonlocal previous
        if keep_personas or _has_data(state):
            if not replace:
                raise SettingsError(t("backup.not_empty", notes=settings.notes_dir))
            kept.mkdir(mode=0o700, exist_ok=True)
            # Beside a damaged database that was set aside, so that one place has it all.
            written = write_backup(settings, previous or kept)
            previous = previous or written

    _overwrite(state, unpacked.state, keep_what_is_there)
    return previous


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


def _check_idle(data_dir: Path) -> None:
    """A running turn would go on writing to a conversation that is no longer the same."""
    for path in (data_dir / "locks").glob("*.lock"):
        try:
            with FileLock(path, timeout=0):
                pass
        except Timeout:
            raise FootnoteError(t("backup.busy")) from None


def _is_damaged(state: Path) -> bool:
    if not state.exists():
        return False
    try:
        with closing(sqlite3.connect(state, _BUSY_SECONDS)) as db:
            return bool(db.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok")
    except sqlite3.DatabaseError as error:
        if is_damage(error):
            return True
        raise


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
