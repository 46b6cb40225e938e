"""Bring the keyword index in line with the folder, reading only what changed."""

import json
import sqlite3
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from assistant.database import Database
from assistant.search.rows import add_note, file_date, remove_note
from assistant.search.store import get_meta, set_meta
from assistant.vault.links import LinkResolver
from assistant.vault.read import Unreadable, read_note
from assistant.vault.records import Link, Note
from assistant.vault.walk import Listing, walk

# Each batch is one transaction, so a run that is killed resumes from the last.
_BATCH = 500
# Some file systems keep times to 2 s, so a second save can leave size and time as they were.
_SETTLE_NS = 2_000_000_000
_READ_AGAIN = -1


@dataclass(frozen=True, slots=True)
class _Known:
    size: int
    mtime_ns: int
    digest: str
    embedded_title: str


def update_keywords(database: Database, root: Path) -> Iterator[tuple[int, int]]:
    """Yields how many changed files are done, and how many there are. Closing it early loses nothing."""
    listing = walk(root)
    with database.read() as db:
        known = {
            p: _Known(*r)
            for p, *r in db.execute("SELECT path, size, mtime_ns, digest, embedded_title FROM notes")
        }
        skipped = {path: tuple(rest) for path, *rest in db.execute("SELECT * FROM skipped")}

    skips: dict[str, tuple[int | None, int | None, str]] = {
        problem.path: (None, None, problem.reason) for problem in listing.skipped
    }
    changed = []
    for path, stat in listing.files.items():
        if path in skipped and skipped[path][:2] == stat:
            skips[path] = skipped[path]
        elif (old := known.get(path)) is None or (old.size, old.mtime_ns) != stat:
            changed.append(path)
    gone = [path for path in known if path not in listing.files and not _out_of_reach(path, listing)]
    moved_titles = {known[path].digest: known[path].embedded_title for path in gone}

    for start in range(0, len(changed), _BATCH):
        yield start, len(changed)
        notes, refused = [], []
        for path in changed[start : start + _BATCH]:
            try:
                notes.append(read_note(root, path))
            except Unreadable as error:
                if error.temporary:
                    skips[path] = (None, None, str(error))
                else:
                    skips[path] = (*listing.files[path], str(error))
                    refused.append(path)
        with database.write() as db:
            for note in notes:
                _store(db, note, listing.files[note.path], known.get(note.path), moved_titles)
            _remove(db, [path for path in refused if path in known])

    if gone or skips != skipped:
        with database.write() as db:
            _remove(db, gone)
            db.execute("DELETE FROM skipped")
            db.executemany("INSERT INTO skipped VALUES (?, ?, ?, ?)", [(p, *s) for p, s in skips.items()])
    _resolve_links(database)


def _out_of_reach(path: str, listing: Listing) -> bool:
    return any(path == place or path.startswith(f"{place}/") for place in listing.unreadable)


def _store(
    db: sqlite3.Connection, note: Note, stat: tuple[int, int], old: _Known | None, moved: dict[str, str]
) -> None:
    size, mtime_ns = stat
    if abs(time.time_ns() - mtime_ns) < _SETTLE_NS:
        size = _READ_AGAIN
    if old and old.digest == note.digest:
        db.execute(
            "UPDATE notes SET size = ?, mtime_ns = ?, date = iif(date_from_file, ?, date) WHERE path = ?",
            (size, mtime_ns, file_date(mtime_ns).isoformat(), note.path),
        )
        return
    add_note(db, note, size, mtime_ns, moved.get(note.digest, note.title))
    set_meta(db, "links", "stale")


def _remove(db: sqlite3.Connection, paths: list[str]) -> None:
    for path in paths:
        remove_note(db, path)
        set_meta(db, "links", "stale")


def link_resolver(db: sqlite3.Connection) -> LinkResolver:
    rows = db.execute("SELECT path, title, aliases FROM notes ORDER BY path")
    return LinkResolver(
        (path, title, json.loads(names) if names != "[]" else ()) for path, title, names in rows
    )


def _resolve_links(database: Database) -> None:
    """Any new, renamed or deleted note can change where other notes' links lead."""
    with database.read() as db:
        if get_meta(db, "links") != "stale":
            return
        links = db.execute(
            "SELECT links.rowid, path, target, wiki, resolved FROM links JOIN notes ON notes.id = note"
        ).fetchall()
        ids = dict(db.execute("SELECT path, id FROM notes").fetchall())
        resolver = link_resolver(db) if links else LinkResolver(())
    changes = [
        (target_id, row_id)
        for row_id, path, target, wiki, resolved in links
        if (target_id := ids.get(resolver.resolve(path, Link(target, bool(wiki))))) != resolved
    ]
    with database.write() as db:
        db.executemany("UPDATE links SET resolved = ? WHERE rowid = ?", changes)
        set_meta(db, "links", "resolved")
