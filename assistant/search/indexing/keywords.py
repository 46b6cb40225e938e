"""Bring the keyword index in line with the folder, reading only what changed."""

import json
import sqlite3
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from assistant.errors import Unreadable
from assistant.locales import language
from assistant.search.indexing.rows import NoteRows, add_notes, file_date, remove_notes, rows_of
from assistant.search.indexing.store import IN_LIST, as_list, get_meta, revise, set_meta
from assistant.storage.database import Database
from assistant.vault.apps import OBSIDIAN
from assistant.vault.links import LinkResolver
from assistant.vault.markdown.inline import Link
from assistant.vault.notes import file_digest, read_note
from assistant.vault.walk import FileState, Listing, file_state, walk, why_left_out

# Each batch is one transaction, so a run that is killed resumes from the last.
_BATCH_FILES = 1000
_BATCH_BYTES = 500_000
# Some file systems keep times to 2 s, so a second save can leave size and time as they were.
_SETTLE_NS = 2_000_000_000
_PARTLY_READ = "partly read"
_TO_ERASE = "to erase"


class _Known(NamedTuple):
    digest: str
    embedded_title: str


@dataclass(frozen=True)
class _Batch:
    fresh: list[NoteRows] = field(default_factory=list)
    # Saved again with the same bytes: the stamp, file date and path.
    touched: list[tuple[str | None, str, str]] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)


class Survey(NamedTuple):
    listing: Listing
    # Notes with a higher id were indexed while the walk went on, so the listing may rightly lack them.
    newest_note: int


class _Plan(NamedTuple):
    changed: list[str]
    gone: list[str]
    # What is skipped, by path: the file's stamp and the reason. First as stored, then as it should be.
    skipped: dict[str, tuple[str | None, str]]
    skips: dict[str, tuple[str | None, str]]


def survey(database: Database, root: Path) -> Survey:
    """The slow part of a check. It writes nothing, so it needs no lock."""
    with database.read() as db:
        newest = db.execute("SELECT coalesce(max(id), 0) FROM notes").fetchone()[0]
    return Survey(walk(root), newest)


def partly_read(db: sqlite3.Connection) -> tuple[int, int] | None:
    """How far a long reading of the folder has come, whether it is going on or was killed."""
    counts = get_meta(db, _PARTLY_READ)
    return tuple(json.loads(counts)) if counts else None


def is_current(database: Database, seen: Survey) -> bool:
    """Whether the index holds all that the survey saw. It needs no lock."""
    with database.read() as db:
        if partly_read(db) or get_meta(db, "links") == "stale":
            return False
        plan = _plan(db, seen)
    return not (plan.changed or plan.gone)


def update_keywords(database: Database, root: Path, seen: Survey) -> Iterator[tuple[int, int]]:
    """Yields how many changed files are done, and how many there are. Closing it early loses nothing."""
    listing = seen.listing
    _reword_problems(database)
    _follow_app(database, root)
    with database.read() as db:
        changed, gone, skipped, skips = _plan(db, seen)
    known = _known(database, [*changed, *gone])
    moved_titles = {known[path].digest: known[path].embedded_title for path in gone if path in known}

    # SQLite works without Python's global lock, so one batch is written while the next is read.
    with ThreadPoolExecutor(1, "footnote-write") as writer:
        writing: Future[None] | None = None
        done = 0
        for paths in _batches(changed, listing):
            yield done, len(changed)
            batch = _Batch()
            for path in paths:
                try:
                    _add(batch, root, path, listing.files[path], known.get(path), moved_titles)
                except Unreadable as error:
                    if error.temporary:
                        skips[path] = (None, str(error))
                    else:
                        skips[path] = (listing.files[path].stamp, str(error))
                        batch.refused.append(path)
            if writing:
                writing.result()
            done += len(paths)
            progress = (done, len(changed)) if len(paths) < len(changed) else None
            writing = writer.submit(_write, database, batch, progress)
        if writing:
            writing.result()

    if gone or skips != skipped:
        with database.write() as db:
            _remove(db, gone)
            # What was only moved is still in the folder.
            kept = db.execute(f"SELECT digest FROM notes WHERE digest {IN_LIST}", (as_list(moved_titles),))
            if moved_titles.keys() - {digest for (digest,) in kept}:
                set_meta(db, _TO_ERASE, "yes")
            db.execute("DELETE FROM skipped")
            db.executemany("INSERT INTO skipped VALUES (?, ?, ?)", [(p, *s) for p, s in skips.items()])
    _resolve_links(database)
    _mark_whole(database)
    _erase_deleted(database)


def update_saved(database: Database, root: Path, paths: list[str]) -> bool:
    """Read known notes again without walking the folder. False if that may not cover what changed."""
    batch = _Batch()
    for path, old in _known(database, paths).items():
        with suppress(Unreadable, OSError):
            if why_left_out(root, path) is None:
                status = (root / path).stat()
                _add(batch, root, path, file_state(status, status.st_ino), old, {})
    if done := len(batch.fresh) + len(batch.touched):
        _write(database, batch)
        _resolve_links(database)
    return done == len(paths)


def _plan(db: sqlite3.Connection, seen: Survey) -> _Plan:
    listing = seen.listing
    # As one value: fetching row by row hands Python's lock to any busy thread, once for each note.
    rows = json.loads(
        db.execute("SELECT json_group_array(json_array(path, stamp, id)) FROM notes").fetchone()[0]
    )
    stamps = {path: stamp for path, stamp, _ in rows}
    skipped = {path: (stamp, reason) for path, stamp, reason in db.execute("SELECT * FROM skipped")}
    plan = _Plan([], [], skipped, {problem.path: (None, problem.reason) for problem in listing.skipped})
    for path, state in listing.files.items():
        if path in skipped and skipped[path][0] == state.stamp:
            plan.skips[path] = skipped[path]
        elif stamps.get(path) != state.stamp:
            plan.changed.append(path)
    unlisted = (path for path, _, note in rows if path not in listing.files and note <= seen.newest_note)
    out_of_reach = set(listing.unreadable)
    plan.gone.extend(
        path for path in unlisted if out_of_reach.isdisjoint(accumulate(path.split("/"), "{}/{}".format))
    )
    return plan


def _mark_whole(database: Database) -> None:
    with database.read() as db:
        if not partly_read(db):
            return
    with database.write() as db:
        db.execute("DELETE FROM meta WHERE key = ?", (_PARTLY_READ,))


def _erase_deleted(database: Database) -> None:
    """FTS5 keeps the words of a deleted row until its segments are merged, and the log keeps old pages."""
    with database.read() as db:
        if not get_meta(db, _TO_ERASE):
            return
    with database.write() as db:
        for table in ("chunk_terms", "note_terms"):
            db.execute(f"INSERT INTO {table} ({table}) VALUES ('optimize')")
        db.execute("DELETE FROM meta WHERE key = ?", (_TO_ERASE,))
    database.erase_log()


def _reword_problems(database: Database) -> None:
    """Reasons are stored as the user reads them, so those files are read again in a new language."""
    with database.read() as db:
        if get_meta(db, "language") == language():
            return
    with database.write() as db:
        db.execute("UPDATE notes SET stamp = NULL, digest = '' WHERE warnings != '[]'")
        db.execute("UPDATE skipped SET stamp = NULL")
        set_meta(db, "language", language())


def _follow_app(database: Database, root: Path) -> None:
    """Links lead elsewhere once the folder has been opened in Obsidian."""
    app = "obsidian" if (root / OBSIDIAN).is_dir() else "other"
    with database.read() as db:
        if get_meta(db, "app") == app:
            return
    with database.write() as db:
        set_meta(db, "app", app)
        set_meta(db, "links", "stale")


def _known(database: Database, paths: list[str]) -> dict[str, _Known]:
    with database.read() as db:
        rows = db.execute(
            f"SELECT path, digest, embedded_title FROM notes WHERE path {IN_LIST}", (as_list(paths),)
        )
        return {path: _Known(*rest) for path, *rest in rows}


def _batches(paths: list[str], listing: Listing) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for path in paths:
        batch.append(path)
        size += listing.files[path].size
        if size >= _BATCH_BYTES or len(batch) == _BATCH_FILES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _add(
    batch: _Batch, root: Path, path: str, state: FileState, old: _Known | None, moved: dict[str, str]
) -> None:
    stamp = None if abs(time.time_ns() - state.mtime_ns) < _SETTLE_NS else state.stamp
    # Copying a folder or mounting a drive can change every stamp, so only other bytes are parsed.
    if old and old.digest == file_digest(root, path):
        batch.touched.append((stamp, file_date(state.mtime_ns).isoformat(), path))
    else:
        note = read_note(root, path)
        batch.fresh.append(rows_of(note, stamp, state.mtime_ns, moved.get(note.digest, note.title)))


def _write(database: Database, batch: _Batch, progress: tuple[int, int] | None = None) -> None:
    """`progress` comes with a batch that is one of several."""
    with database.write() as db:
        db.executemany("UPDATE notes SET stamp = ?1 WHERE path = ?3", batch.touched)
        redated = db.executemany(
            "UPDATE notes SET modified = ?2, date = iif(date_from_file, ?2, date)"
            " WHERE path = ?3 AND modified != ?2",
            batch.touched,
        )
        if redated.rowcount > 0:
            revise(db)
        _remove(db, batch.refused)
        if batch.fresh:
            add_notes(db, batch.fresh)
            set_meta(db, "links", "stale")
            if progress:
                set_meta(db, _PARTLY_READ, json.dumps(progress))


def _remove(db: sqlite3.Connection, paths: list[str]) -> None:
    if paths:
        remove_notes(db, paths)
        set_meta(db, "links", "stale")


def link_resolver(db: sqlite3.Connection) -> LinkResolver:
    rows = db.execute("SELECT path, title, aliases FROM notes ORDER BY path")
    notes = ((path, title, json.loads(names) if names != "[]" else ()) for path, title, names in rows)
    return LinkResolver(notes, obsidian=get_meta(db, "app") == "obsidian")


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
