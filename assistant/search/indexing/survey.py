"""Comparing the folder with the index. Every command does it first. It writes and parses nothing."""

import hashlib
import heapq
import json
import sqlite3
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, cast

from assistant.locales import language
from assistant.search.indexing.store import get_meta
from assistant.storage.database import Database
from assistant.vault.context import App, Context, app_of
from assistant.vault.names import format_of, places_along
from assistant.vault.transcripts import Transcripts, can_transcribe
from assistant.vault.walk import Listing, walk

# Keys of the `meta` table. The last has the fingerprint of the folder, for as long as nothing is left to do.
PARTLY_READ, TO_ERASE, FOLDER = "partly read", "to erase", "folder"
# As a stamp: the file is to be read again, even if its bytes are the same.
READ_AGAIN = 0
# A larger note takes more than a moment to read.
_SMALL_BYTES = 500_000
# A note counts as just saved for so long, if it is among so many of the newest.
_SAVED_NS, _MOST_SAVED = 300 * 10**9, 20


# For these paths: the path, the digest and the date of each version that is not dated by its file time.
KeptDates = Callable[[list[str]], list[tuple[str, str, str]]]


class Survey(NamedTuple):
    listing: Listing
    # Notes with a higher id were indexed while the walk went on, so the listing may rightly lack them.
    newest_note: int
    began_ns: int
    app: App
    fingerprint: str


class Skip(NamedTuple):
    # With none, the file is only out of reach for now.
    stamp: int | None
    reason: str
    kind: str = "failed"


class Plan(NamedTuple):
    changed: list[str]
    gone: list[str]
    # What is skipped, by path. First as stored, then as it should be.
    skipped: dict[str, Skip]
    skips: dict[str, Skip]


class Reading(NamedTuple):
    """A long reading of the folder, which is going on or was killed."""

    done: int
    total: int
    began_ns: int | None


def survey(database: Database, root: Path) -> Survey:
    began = time.time_ns()
    with database.read() as db:
        newest = newest_note(db)
    listing, app = walk(root), app_of(root)
    # Numbers hash alike in every process, and text does not.
    facts = [wording(), app, repr(listing.skipped), str(hash(tuple(listing.files.values()))), *listing.files]
    return Survey(listing, newest, began, app, hashlib.sha256("\0".join(facts).encode()).hexdigest())


def newest_note(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT coalesce(max(id), 0) FROM notes").fetchone()[0])


def wording() -> str:
    """What the stored reasons and warnings depend on."""
    return language() + " ocr" * can_transcribe()


def transcripts_of(database: Database) -> Transcripts:
    return Transcripts(database.path.with_name("pictures"))


def context_of(database: Database) -> Context:
    """As the last walk found it."""
    with database.read() as db:
        app, orders = cast(App, get_meta(db, "app") or "other"), get_meta(db, "day orders")
    return Context(app, json.loads(orders or "{}"), transcripts_of(database))


def is_current(db: sqlite3.Connection, seen: Survey) -> bool:
    """Whether the index is known to need nothing, without a look at any note."""
    return get_meta(db, FOLDER) == seen.fingerprint


def holds_all(db: sqlite3.Connection, seen: Survey) -> bool:
    """Whether it has every note as the survey saw it, though tidying may remain."""
    if partly_read(db) or get_meta(db, "links") == "stale":
        return False
    work = plan(db, seen)
    return not (work.changed or work.gone)


def partly_read(db: sqlite3.Connection) -> Reading | None:
    state = get_meta(db, PARTLY_READ)
    return Reading(*json.loads(state)) if state else None


def plan(db: sqlite3.Connection, seen: Survey) -> Plan:
    listing = seen.listing
    # As one value: fetching row by row hands Python's lock to any busy thread, once for each note.
    stamps = json.loads(db.execute("SELECT json_group_object(path, stamp) FROM notes").fetchone()[0])
    skipped = {path: Skip(*rest) for path, *rest in db.execute("SELECT * FROM skipped")}
    work = Plan([], [], skipped, {problem.path: Skip(None, problem.reason) for problem in listing.skipped})
    for path, state in listing.files.items():
        if path in skipped and skipped[path].stamp == hash(state):
            work.skips[path] = skipped[path]
        elif stamps.get(path) != hash(state):
            work.changed.append(path)
    newer = {path for (path,) in db.execute("SELECT path FROM notes WHERE id > ?", (seen.newest_note,))}
    out_of_reach = set(listing.unreadable)
    work.gone.extend(
        path
        for path in sorted(stamps.keys() - listing.files.keys() - newer)
        if out_of_reach.isdisjoint(places_along(path))
    )
    return work


def is_quick(path: str, size: int) -> bool:
    """To read."""
    return size <= _SMALL_BYTES and not format_of(path)


def just_saved(seen: Survey, reading: Reading | None) -> list[str]:
    """The notes that may be read ahead of all else."""
    recent = (
        (mtime, path)
        for path, (size, mtime, _, _) in seen.listing.files.items()
        if abs(seen.began_ns - mtime) < _SAVED_NS and is_quick(path, size)
    )
    newest = heapq.nlargest(_MOST_SAVED + 1, recent)
    # In a folder that was copied a moment ago, every note is new.
    since = (reading.began_ns or seen.began_ns) if reading and len(newest) > _MOST_SAVED else 0
    return [path for mtime, path in newest[:_MOST_SAVED] if mtime > since]
