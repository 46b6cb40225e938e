"""Bringing a backup into this notes folder's data folder, without losing what is there."""

import json
import re
import shutil
import sqlite3
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from assistant.config.settings import Settings
from assistant.errors import FootnoteError, SettingsError
from assistant.locales import t
from assistant.storage.backup import (
    FORMAT,
    MANIFEST,
    STATE,
    VERSION,
    copy_state,
    free_name,
    personas_dir,
    scratch_folder,
    write_backup,
)
from assistant.storage.database import is_damage, is_sound, needs_room, sole_writer
from assistant.storage.locks import Locks
from assistant.storage.private_list import FILES, PrivateList, saved_in
from assistant.storage.state import MIGRATIONS, open_state
from assistant.text.lines import storable

# The page holds an upload in memory. The command takes a file of any size.
UPLOAD_MB = 200
# A small zip can unpack to more than the drive, or the memory, has room for.
_UNPACKED_MB = 20 * UPLOAD_MB
_BESIDE_STATE_MB = 50
_BUSY_SECONDS = 20
# The locks, in the data folder, of those who write notes or Notion pages and keep the record in `state.db`.
_WRITERS = ("locks/changes.lock", "notion-sync.lock", "notion-journal.lock")

_PERSONA = re.compile(r"personas/([^/\\\x00]+\.[mM][dD])")
_SQLITE = b"SQLite format 3\0"
_ZIP = b"PK\3\4"
# What `zipfile` raises for a broken, encrypted or oddly compressed archive, and `json` for a broken manifest.
_BROKEN = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, KeyError, TypeError)


class Foreign(SettingsError):
    def __init__(self, source: Path) -> None:
        super().__init__(t("backup.foreign", path=source))


@dataclass(frozen=True)
class Restored:
    conversations: int
    facts: int
    personas: tuple[str, ...]
    # Not restored, because a different file has the name.
    skipped_personas: tuple[str, ...]
    # Where the data that was replaced is now.
    previous: Path | None


@dataclass(frozen=True)
class Holdings:
    conversations: int
    facts: int
    research: int


@dataclass(frozen=True)
class Contents:
    holdings: Holdings
    personas: tuple[str, ...]
    # Those of them that would take the place of a different file.
    clashes: tuple[str, ...]
    # A bare `state.db` says neither when it was copied nor of which folder.
    created_at: datetime | None
    notes_dir: str


@dataclass(frozen=True)
class Unpacked:
    state: Path
    # By file name.
    personas: dict[str, bytes]
    # The list of private folders, and the records of what was once hidden.
    privacy: dict[str, list[str]]
    manifest: dict[str, Any]

    @property
    def holdings(self) -> Holdings:
        with closing(sqlite3.connect(self.state)) as db:
            return holdings_in(db)

    @property
    def clashes(self) -> tuple[str, ...]:
        return tuple(name for name, text in self.personas.items() if _differs(name, text))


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
            unpacked = _unpack(source, scratch)
            held, clashes = unpacked.holdings, unpacked.clashes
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
    return Restored(held.conversations, held.facts, personas, skipped, previous)


def contents_of(source: Path) -> Contents:
    """It refuses whatever a restore would refuse the file for."""
    with scratch_folder() as scratch:
        unpacked, created = _unpack(source, scratch), None
        with suppress(ValueError, OverflowError):
            created = datetime.fromisoformat(str(unpacked.manifest.get("created_at"))).astimezone(UTC)
        notes_dir = storable(str(unpacked.manifest.get("notes_dir", "")))
        return Contents(unpacked.holdings, tuple(unpacked.personas), unpacked.clashes, created, notes_dir)


def holdings_in(db: sqlite3.Connection) -> Holdings:
    return Holdings(*(_count(db, table) for table in ("conversations", "facts", "research_runs")))


@contextmanager
def received(name: str, upload: bytes) -> Iterator[Path]:
    """An upload as a file. An error in the block calls it by its `name`, which is never used as a path."""
    if len(upload) > UPLOAD_MB * 2**20:
        raise SettingsError(t("backup.too_large", limit=UPLOAD_MB))
    with scratch_folder() as scratch:
        (file := scratch / "upload").write_bytes(upload)
        try:
            with (
                suppress(*_BROKEN),
                zipfile.ZipFile(file) as archive,
            ):  # Unpacking says what is wrong with it.
                if sum(member.file_size for member in archive.infolist()) > _UNPACKED_MB * 2**20:
                    raise SettingsError(t("backup.too_large", limit=UPLOAD_MB))
            yield file
        except Foreign:
            raise SettingsError(t("backup.foreign_upload", name=name)) from None
        except SettingsError as error:
            raise SettingsError(str(error).replace(str(file), name)) from None


def _unpack(source: Path, scratch: Path) -> Unpacked:
    """`source` is only read. It is refused if it is foreign, damaged or from a newer Footnote."""
    state, personas, manifest = scratch / STATE, dict[str, bytes](), dict[str, Any]()
    try:
        with source.open("rb") as stream:
            start = stream.read(len(_SQLITE))
        with needs_room(scratch.parent, source.parent):
            if start == _SQLITE:
                copy_state(source, state)
                privacy = saved_in(source.parent)
            elif start.startswith(_ZIP):
                manifest, personas = _extract(source, scratch / "extracted.db")
                privacy = {name: list(map(str, manifest.get(name, ()))) for name in FILES}
                copy_state(scratch / "extracted.db", state)
            else:
                raise Foreign(source)
            _migrate(state, source)
    except OSError as error:
        raise SettingsError(t("backup.unreadable", path=source, reason=error.strerror)) from error
    except (sqlite3.Error, *_BROKEN) as error:
        raise SettingsError(t("backup.damaged", path=source, reason=error)) from error
    return Unpacked(state, personas, privacy, manifest)


def _extract(source: Path, state: Path) -> tuple[dict[str, Any], dict[str, bytes]]:
    with zipfile.ZipFile(source) as archive:
        if sum(m.file_size for m in archive.infolist() if m.filename != STATE) > _BESIDE_STATE_MB * 2**20:
            raise Foreign(source)
        manifest = json.loads(archive.read(MANIFEST)) if MANIFEST in archive.namelist() else None
        if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
            raise Foreign(source)
        if manifest.get("version") != VERSION:
            raise SettingsError(t("backup.newer", path=source))
        with archive.open(STATE) as packed, state.open("wb") as file:
            shutil.copyfileobj(packed, file)
        names = filter(None, map(_PERSONA.fullmatch, archive.namelist()))
        # On Windows, a name such as "C:x.md" would leave the folder.
        return manifest, {name[1]: archive.read(name[0]) for name in names if Path(name[1]).name == name[1]}


def _migrate(state: Path, source: Path) -> None:
    with closing(sqlite3.connect(state)) as db, closing(sqlite3.connect(":memory:")) as expected:
        version = db.execute("PRAGMA user_version").fetchone()[0]
        if version > len(MIGRATIONS) and ("events", "conversation") in _columns(db):
            raise SettingsError(t("backup.newer", path=source))
        for script in MIGRATIONS[:version]:
            expected.executescript(script.read_text(encoding="utf-8"))
        if version < 1 or not _columns(expected) <= _columns(db):
            raise Foreign(source)
    open_state(state).close()


def _columns(db: sqlite3.Connection) -> set[tuple[str, str]]:
    return set(
        db.execute(
            "SELECT m.name, c.name FROM sqlite_master AS m, pragma_table_info(m.name) AS c"
            " WHERE m.type = 'table'"
        )
    )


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

    try:
        with (
            sole_writer(state, _BUSY_SECONDS),
            closing(sqlite3.connect(source)) as new,
            closing(sqlite3.connect(state, _BUSY_SECONDS)) as old,
        ):
            new.backup(old, pages=1, progress=on_step)
    except Timeout:
        raise FootnoteError(t("backup.busy")) from None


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
