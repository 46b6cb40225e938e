"""A note with no date of its own is dated by its file. Footnote's writing must not make it look new."""

import json
import sqlite3
from collections.abc import Iterable

from assistant.storage.database import Database


def kept_dates(state: Database, paths: Iterable[str]) -> list[tuple[str, str, str]]:
    """Each with its path, and the digest of the bytes for which it holds."""
    with state.read() as db:
        query = "SELECT path, digest, date FROM kept_dates WHERE path IN (SELECT value FROM json_each(?))"
        return list(map(tuple, db.execute(query, (json.dumps(list(paths)),))))


def keep_date(db: sqlite3.Connection, path: str, digests: list[str], file_date: str) -> None:
    """`digests` are of the note as it is, and of what it is about to be."""
    kept = db.execute(
        "SELECT date FROM kept_dates WHERE path = ? AND digest = ?", (path, digests[0])
    ).fetchone()
    db.execute("DELETE FROM kept_dates WHERE path = ?", (path,))
    rows = [(path, digest, kept[0] if kept else file_date) for digest in digests]
    db.executemany("INSERT OR REPLACE INTO kept_dates VALUES (?, ?, ?)", rows)


def carry_dates(db: sqlite3.Connection, source: str, target: str) -> None:
    """For a file or a folder that is about to move."""
    db.execute(
        "INSERT OR REPLACE INTO kept_dates SELECT ?2 || substr(path, length(?1) + 1), digest, date"
        " FROM kept_dates WHERE path = ?1 OR path > ?1 || '/' AND path < ?1 || '0'",
        (source, target),
    )
