"""`state.db`: the user's own data. It is migrated forward, and never rebuilt."""

import sqlite3
from pathlib import Path

from assistant.database import Database, run_script
from assistant.errors import FootnoteError
from assistant.texts import t

# A released migration never changes: add the next number instead.
MIGRATIONS = sorted((Path(__file__).parent / "migrations").glob("*.sql"))


def open_state(path: Path) -> Database:
    database = Database(path, durable=True)
    try:
        with database.read() as db:
            version = _version(db)
        if version > len(MIGRATIONS):
            raise FootnoteError(t("memory.state_newer", path=path))
        if version < len(MIGRATIONS):
            with database.write() as db:
                for script in MIGRATIONS[_version(db) :]:
                    run_script(db, script.read_text(encoding="utf-8"))
                db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
    except sqlite3.Error as error:
        raise FootnoteError(t("memory.state_unreadable", path=path, reason=error)) from error
    return database


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])
