"""Reading a backup or an old data folder into a checked, migrated copy."""

import json
import re
import shutil
import sqlite3
import zipfile
import zlib
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from assistant.database import needs_room
from assistant.errors import SettingsError
from assistant.memory.backup import FORMAT, MANIFEST, STATE, VERSION, copy_state
from assistant.memory.state import MIGRATIONS, open_state
from assistant.search.private_list import FILES, saved_in
from assistant.texts import t

_PERSONA = re.compile(r"personas/([^/\\\x00]+\.[mM][dD])")
_SQLITE = b"SQLite format 3\0"
_ZIP = b"PK\3\4"
# What `zipfile` raises for a broken, encrypted or oddly compressed archive, and `json` for a broken manifest.
_BROKEN = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, KeyError, TypeError)


@dataclass(frozen=True)
class Unpacked:
    state: Path
    # By file name.
    personas: dict[str, bytes]
    # The list of private folders, and the records of what was once hidden.
    privacy: dict[str, list[str]]


def unpack(source: Path, scratch: Path) -> Unpacked:
    """`source` is only read. It is refused if it is foreign, damaged or from a newer Footnote."""
    state, personas = scratch / STATE, dict[str, bytes]()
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
                raise SettingsError(t("backup.foreign", path=source))
            _migrate(state, source)
    except OSError as error:
        raise SettingsError(t("backup.unreadable", path=source, reason=error.strerror)) from error
    except (sqlite3.Error, *_BROKEN) as error:
        raise SettingsError(t("backup.damaged", path=source, reason=error)) from error
    return Unpacked(state, personas, privacy)


def _extract(source: Path, state: Path) -> tuple[dict[str, Any], dict[str, bytes]]:
    with zipfile.ZipFile(source) as archive:
        manifest = json.loads(archive.read(MANIFEST)) if MANIFEST in archive.namelist() else None
        if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
            raise SettingsError(t("backup.foreign", path=source))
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
            raise SettingsError(t("backup.foreign", path=source))
    open_state(state).close()


def _columns(db: sqlite3.Connection) -> set[tuple[str, str]]:
    return set(
        db.execute(
            "SELECT m.name, c.name FROM sqlite_master AS m, pragma_table_info(m.name) AS c"
            " WHERE m.type = 'table'"
        )
    )
