"""`state.db`: the user's own data. It is migrated forward, and never rebuilt."""

import sqlite3
from contextlib import closing
from pathlib import Path

from assistant.errors import FootnoteError
from assistant.locales import t
from assistant.storage.database import Damaged, Database, is_sound, run_script
from assistant.storage.events import erase_recalled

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
                erase_recalled(db)  # A file of format 5 or less may still hold such text.
                db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
    except BaseException:
        database.close()
        raise
    return database


def check_state(path: Path) -> None:
    """Raises `Damaged` now for what would otherwise show only when the page that holds it is read."""
    with closing(open_state(path)) as database, database.read() as db:
        db.execute("SELECT count(json(data)) FROM events").fetchone()
        if not is_sound(path):
            raise Damaged(path, t("memory.garbled"))


def has_unfinished_change(state: Database) -> bool:
    """Whether a process is writing notes, or was killed while it did."""
    with state.read() as db:
        return db.execute("SELECT 1 FROM change_sets WHERE progress != 'finished'").fetchone() is not None


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])
