"""A backup: one zip with everything that can't be rebuilt from the notes, and no keys."""

import json
import os
import shlex
import shutil
import sqlite3
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from filelock import FileLock

from assistant.config.settings import Settings, default_data_root
from assistant.config.sources import config_file
from assistant.errors import FootnoteError, SettingsError
from assistant.locales import t
from assistant.storage.database import Damaged, NoRoom, is_damage, needs_room
from assistant.storage.private_list import saved_in

FORMAT = "footnote-backup"
VERSION = 1
MANIFEST = "manifest.json"
STATE = "state.db"

_PREFIX = "footnote-scratch-"
_LOCK = "lock"
# Written once the lock is held, so that a folder that is just being made is not taken for an abandoned one.
_BEGUN = "begun"
# Names the folder that holds the draft.
_DRAFT_IN = "draft-in"


def personas_dir() -> Path:
    return config_file().parent / "personas"


def write_backup(settings: Settings, file: Path) -> Path:
    """`file` may be a folder, in which the backup gets a dated name. The notes folder need not exist."""
    state = settings.data_dir / STATE
    if not state.is_file():
        raise SettingsError(t("backup.nothing", notes=settings.notes_dir, root=settings.data_root))
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "created_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "notes_dir": str(settings.notes_dir),
        **saved_in(settings.data_dir),
    }
    try:
        folder = file if file.is_dir() else file.parent
        with scratch_folder() as scratch:
            with needs_room(scratch.parent, state.parent):
                copy_state(state, scratch / STATE)
            with needs_room(folder):
                _write_zip(draft := _draft_in(folder, scratch), manifest, scratch / STATE)
                file = free_name(file, "footnote-backup", ".zip") if file.is_dir() else file
                _give_name(draft, file)
    except FileExistsError:
        raise SettingsError(t("backup.exists", path=file)) from None
    except OSError as error:
        raise FootnoteError(t("backup.unwritable", path=file, reason=error)) from error
    except sqlite3.Error as error:
        if isinstance(error, sqlite3.OperationalError) and not is_damage(error):
            raise FootnoteError(t("memory.state_unreadable", path=state, reason=error)) from error
        raise Damaged(state, error) from error
    return file


def restore_command(settings: Settings) -> str:
    """It means this notes folder and its data folder, in whatever terminal it is pasted."""
    windows = os.name == "nt"

    def quoted(path: Path) -> str:
        return "'" + str(path).replace("'", "''") + "'" if windows else shlex.quote(str(path))

    command = f"footnote restore FILE --replace --notes {quoted(settings.notes_dir)}"
    if settings.data_root == default_data_root():
        return command
    root = f"FOOTNOTE_DATA_DIR={quoted(settings.data_root)}"
    return f"$env:{root}; {command}" if windows else f"{root} {command}"


def copy_state(source: Path, copy: Path) -> None:
    """One moment of a database that others may be writing to, checked page by page."""
    source = source.resolve()
    # Reading in WAL mode needs files beside the database, which a read-only disk can't take.
    frozen = not os.access(source.parent, os.W_OK) and not Path(f"{source}-wal").exists()
    address = f"{source.as_uri()}?{'immutable=1' if frozen else 'mode=ro'}"
    with closing(sqlite3.connect(address, uri=True)) as original, closing(sqlite3.connect(copy)) as db:
        original.backup(db)
        if (verdict := db.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(" ".join(verdict.split()))


def free_name(folder: Path, stem: str, suffix: str = "") -> Path:
    dated = f"{stem}-{datetime.now().astimezone():%Y%m%d-%H%M%S}"
    paths = (folder / f"{dated}{f'-{number}' if number > 1 else ''}{suffix}" for number in count(1))
    return next(path for path in paths if not path.exists())


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """For its owner only. What a killed process has left of one is removed first."""
    try:
        parent = Path(tempfile.gettempdir())
    except FileNotFoundError as error:  # It could write to none of the usual folders, nor to the current one.
        raise NoRoom(Path.cwd()) from error
    for other in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):  # In use, as `Timeout` says, or just removed.
            if _is_ours(other) and (other / _BEGUN).exists():
                FileLock(other / _LOCK).acquire(timeout=0).lock.release()
                _remove(other)
    with needs_room(parent):
        folder = Path(tempfile.mkdtemp(prefix=_PREFIX))
        try:
            with FileLock(folder / _LOCK):
                (folder / _BEGUN).touch()
                yield folder
        finally:
            _remove(folder)


def _write_zip(file: Path, manifest: dict[str, object], state: Path) -> None:
    with open(file, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            archive.writestr(MANIFEST, json.dumps(manifest, indent=2))
            state.chmod(0o600)
            archive.write(state, STATE)
            for persona in sorted(filter(Path.is_file, personas_dir().glob("*.[mM][dD]"))):
                archive.write(persona, f"personas/{persona.name}")
        stream.flush()
        os.fsync(stream.fileno())


def _give_name(draft: Path, file: Path) -> None:
    """A link never replaces a file, as a rename would. But FAT and some shares have no links."""
    try:
        os.link(draft, file)
    except OSError:
        if os.path.lexists(file):
            raise FileExistsError from None
        draft.rename(file)


def _draft_in(folder: Path, scratch: Path) -> Path:
    """A hidden name in `folder`, for a file that gets its real one when whole. It goes with `scratch`."""
    for draft in folder.glob(f".{_PREFIX}*"):
        if not (scratch.parent / draft.name[1:]).exists():  # A restart has emptied the temporary folder.
            with suppress(OSError):
                draft.unlink()
    (scratch / _DRAFT_IN).write_bytes(os.fsencode(folder.absolute()))
    return folder / f".{scratch.name}"


def _is_ours(folder: Path) -> bool:
    return not folder.is_symlink() and (os.name == "nt" or folder.stat().st_uid == os.getuid())


def _remove(scratch: Path) -> None:
    with suppress(OSError):
        Path(os.fsdecode((scratch / _DRAFT_IN).read_bytes()), f".{scratch.name}").unlink()
    shutil.rmtree(scratch, ignore_errors=True)
