"""Writing the notes that have changed into the keyword index, in batches."""

import json
import sqlite3
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from pathlib import Path

from assistant.search.catalog import link_resolver
from assistant.search.indexing.reading import Batch, File, read_batch, read_batches
from assistant.search.indexing.rows import NoteRows, add_notes, remove_notes
from assistant.search.indexing.store import IN_LIST, as_list, drop_meta, get_meta, revise, set_meta
from assistant.search.indexing.survey import (
    FOLDER,
    PARTLY_READ,
    READ_AGAIN,
    TO_ERASE,
    KeptDates,
    Reading,
    Survey,
    context_of,
    holds_all,
    is_quick,
    newest_note,
    partly_read,
    plan,
    wording,
)
from assistant.storage.database import Database
from assistant.text.dates import order_in
from assistant.vault.context import day_orders
from assistant.vault.files import file_digest
from assistant.vault.markdown.inline import Link
from assistant.vault.names import is_markdown
from assistant.vault.walk import FileState, file_state, why_left_out

# Each batch is one transaction, so a run that is killed resumes from the last.
_BATCH_FILES = 1000
_BATCH_BYTES = 500_000


def update_keywords(
    database: Database, root: Path, seen: Survey, kept: KeptDates
) -> Generator[tuple[int, int], None, None]:
    """Yields how many changed files are done, and how many there are. Closing it early loses nothing."""
    _follow_settings(database, seen)
    context = context_of(database)
    with database.read() as db:
        changed, gone, skipped, skips = plan(db, seen)
    moved_titles = _embedded_titles(database, gone)
    batches = list(_batches(_files(database, {path: seen.listing.files[path] for path in sorted(changed)})))

    done = 0
    if batches:
        yield done, len(changed)
    with closing(read_batches(root, batches, moved_titles, context)) as read:
        for files, batch in zip(batches, read, strict=True):
            done += len(files)
            skips |= batch.unreadable
            with database.write() as db:
                batch.fresh[:] = _not_overtaken(db, root, seen, batch.fresh)
                _write(db, batch, kept)
                if batch.fresh and len(batches) > 1:
                    set_meta(db, PARTLY_READ, json.dumps(Reading(done, len(changed), seen.began_ns)))
                elif not (partly_read(db) or all(is_markdown(rows.path) for rows in batch.fresh)):
                    # Such a file may be private by the notes that show it, and must not be seen without them.
                    _resolve(db, _link_changes(db))
            if done < len(changed):
                yield done, len(changed)

    if gone or skips != skipped:
        with database.write() as db:
            _remove(db, gone)
            # What was only moved is still in the folder.
            stay = db.execute(f"SELECT digest FROM notes WHERE digest {IN_LIST}", (as_list(moved_titles),))
            if moved_titles.keys() - {digest for (digest,) in stay}:
                set_meta(db, TO_ERASE, "yes")
            db.execute("DELETE FROM skipped")
            db.executemany("INSERT INTO skipped VALUES (?, ?, ?, ?)", [(p, *s) for p, s in skips.items()])
            drop_meta(db, FOLDER)
    if (gone or changed) and seen.listing.files:
        with database.read() as db:
            digests = {
                digest for (digest,) in db.execute("SELECT digest FROM notes WHERE path NOT LIKE '%.md'")
            }
        context.transcripts.keep_only({state[0] for state in seen.listing.files.values()}, digests)
    resolve_links(database)
    _erase_deleted(database)
    _mark_whole(database, seen)


def update_saved(database: Database, root: Path, paths: list[str], kept: KeptDates) -> bool:
    """Read known notes again without walking the folder. False if that may not cover what changed."""
    states = {}
    with database.read() as db:
        known = db.execute(f"SELECT path FROM notes WHERE path {IN_LIST}", (as_list(paths),)).fetchall()
    for (path,) in known:
        with suppress(OSError):
            if why_left_out(root, path) is None and is_quick(path, (status := (root / path).stat()).st_size):
                states[path] = file_state(status, status.st_ino)
    return read_now(database, root, states, [], kept) == len(paths)


def read_now(
    database: Database, root: Path, states: dict[str, FileState], gone: list[str], kept: KeptDates
) -> int:
    """Reads a few notes, whoever else is reading, and returns how many it could. Links are left for later."""
    batch = read_batch(root, _files(database, states), _embedded_titles(database, gone), context_of(database))
    if done := len(batch.fresh) + len(batch.touched):
        with database.write() as db:
            batch.fresh[:] = [rows for rows in batch.fresh if rows.digest == file_digest(root, rows.path)]
            _write(db, Batch(batch.fresh, batch.touched), kept)
    return done


def resolve_links(database: Database) -> None:
    """Any new, renamed or deleted note can change where other notes' links lead."""
    while True:
        with database.read() as db:
            if get_meta(db, "links") != "stale":
                return
            revision = get_meta(db, "revision")
            changes = _link_changes(db)
        with database.write() as db:
            if get_meta(db, "revision") == revision:  # Else a note was saved meanwhile.
                _resolve(db, changes)


def _resolve(db: sqlite3.Connection, changes: list[tuple[int | None, int]]) -> None:
    db.executemany("UPDATE links SET resolved = ? WHERE rowid = ?", changes)
    set_meta(db, "links", "resolved")


def _link_changes(db: sqlite3.Connection) -> list[tuple[int | None, int]]:
    links = db.execute(
        "SELECT links.rowid, path, target, wiki, resolved FROM links JOIN notes ON notes.id = note"
    ).fetchall()
    if not links:
        return []
    ids, resolver = dict(db.execute("SELECT path, id FROM notes").fetchall()), link_resolver(db)
    return [
        (target_id, row_id)
        for row_id, path, target, wiki, resolved in links
        if (target_id := ids.get(resolver.resolve(path, Link(target, bool(wiki))))) != resolved
    ]


def _mark_whole(database: Database, seen: Survey) -> None:
    with database.read() as db:
        if not (partly_read(db) or holds_all(db, seen)):  # A file has to be looked at again next time.
            return
    with database.write() as db:
        drop_meta(db, PARTLY_READ)
        if holds_all(db, seen._replace(newest_note=newest_note(db))):
            set_meta(db, FOLDER, seen.fingerprint)


def _erase_deleted(database: Database) -> None:
    """FTS5 keeps the words of a deleted row until its segments are merged, and the log keeps old pages."""
    with database.read() as db:
        if not get_meta(db, TO_ERASE):
            return
    with database.write() as db:
        for table in ("chunk_terms", "note_terms"):
            db.execute(f"INSERT INTO {table} ({table}) VALUES ('optimize')")
        drop_meta(db, TO_ERASE)
    database.erase_log()


def _follow_settings(database: Database, seen: Survey) -> None:
    """Notes are read again where the same bytes now mean something else."""
    dated = [path for path in seen.listing.files if order_in(path)]
    now = {"language": wording(), "app": seen.app, "day orders": json.dumps(day_orders(dated))}
    with database.read() as db:
        changed = [key for key, value in now.items() if get_meta(db, key) != value]
    if not changed:
        return
    affected = {"language": "warnings != '[]'", "app": "1", "day orders": f"path {IN_LIST}"}
    with database.write() as db:
        drop_meta(db, FOLDER)
        for key in changed:
            values = [as_list(dated)] * ("?" in affected[key])
            db.execute(f"UPDATE notes SET stamp = ? WHERE {affected[key]}", (READ_AGAIN, *values))
            set_meta(db, key, now[key])
        if "language" in changed:
            db.execute("UPDATE skipped SET stamp = NULL")


def _embedded_titles(database: Database, paths: list[str]) -> dict[str, str]:
    """By digest."""
    with database.read() as db:
        sql = f"SELECT digest, embedded_title FROM notes WHERE path {IN_LIST}"
        return dict(db.execute(sql, (as_list(paths),)).fetchall())


def _files(database: Database, states: dict[str, FileState]) -> list[File]:
    with database.read() as db:
        sql = f"SELECT path, digest FROM notes WHERE path {IN_LIST} AND stamp IS NOT ?"
        digests = dict(db.execute(sql, (as_list(states), READ_AGAIN)).fetchall())
    return [File(path, state, digests.get(path)) for path, state in states.items()]


def _batches(files: list[File]) -> Iterator[list[File]]:
    batch: list[File] = []
    size = 0
    for file in files:
        batch.append(file)
        size += file.size
        if size >= _BATCH_BYTES or len(batch) == _BATCH_FILES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _not_overtaken(db: sqlite3.Connection, root: Path, seen: Survey, fresh: list[NoteRows]) -> list[NoteRows]:
    """A note that was saved during this reading may be in the index already, in its later version."""
    newer = db.execute(
        f"SELECT path, digest FROM notes WHERE +id > ? AND path {IN_LIST}",
        (seen.newest_note, as_list(rows.path for rows in fresh)),
    )
    current = {path for path, digest in newer if digest == file_digest(root, path)}
    return [rows for rows in fresh if rows.path not in current]


def _write(db: sqlite3.Connection, batch: Batch, kept: KeptDates) -> None:
    drop_meta(db, FOLDER)
    db.executemany("UPDATE notes SET stamp = ?1 WHERE path = ?3", batch.touched)
    redated = db.executemany(
        "UPDATE notes SET modified = ?2, date = iif(date_from_file, ?2, date)"
        " WHERE path = ?3 AND modified != ?2",
        batch.touched,
    )
    if redated.rowcount > 0:
        revise(db)
    _remove(db, [path for path, skip in batch.unreadable.items() if skip.stamp is not None])
    if batch.fresh:
        db.execute(f"DELETE FROM skipped WHERE path {IN_LIST}", (as_list(rows.path for rows in batch.fresh),))
        add_notes(db, batch.fresh)
        set_meta(db, "links", "stale")
    dates = kept([*(rows.path for rows in batch.fresh), *(path for *_, path in batch.touched)])
    db.executemany("UPDATE notes SET date = ?3 WHERE path = ?1 AND digest = ?2 AND date_from_file", dates)


def _remove(db: sqlite3.Connection, paths: list[str]) -> None:
    if paths:
        remove_notes(db, paths)
        set_meta(db, "links", "stale")
