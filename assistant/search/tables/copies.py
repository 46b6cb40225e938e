"""Keeps each reader's copy until the notes, the app's settings or what the reader may see change."""

import sqlite3
import threading
from collections import OrderedDict
from pathlib import Path

from assistant.search.filters import Filters
from assistant.search.indexing.store import get_meta
from assistant.search.note_secrets import NoteSecrets
from assistant.search.private_notes import PrivateNotes
from assistant.search.tables.copy import Copy, Files, Sight, Snapshot
from assistant.search.unread import unread_files
from assistant.vault.apps import read_app_settings
from assistant.vault.names import MARKDOWN, SHEETS, format_of
from assistant.vault.walk import Listing

_KEPT = 4


class Copies:
    def __init__(self, root: Path, keys: frozenset[str], secrets: NoteSecrets) -> None:
        self._root, self._keys, self._secrets = root, keys, secrets
        self._lock = threading.Lock()
        self._revision: str | None = None
        self._snapshot: Snapshot | None = None
        self._kept = OrderedDict[object, Copy]()

    def get(
        self, db: sqlite3.Connection, listing: Listing, filters: Filters, private: PrivateNotes | None
    ) -> Copy:
        """`private` is for a remote reader, and must be of the same moment as `db`."""
        skipped = tuple(map(tuple, db.execute("SELECT path, kind FROM skipped")))
        # A link to a scan is not broken, though the scan has no text to read.
        others = (*listing.attachments, *(path for path, _ in skipped if format_of(path)))
        files = Files(self._root, others, (*listing.ignored, *listing.ignored_attachments))
        app = read_app_settings(self._root)
        sight = Sight(private.others.hidden, private.lists) if private else None
        key = filters, files, skipped, app, private and (private.others.hidden, tuple(private.listed))
        with self._lock:
            revision = get_meta(db, "revision")
            if self._snapshot is None or revision != self._revision:
                self._kept.clear()
                self._snapshot, self._revision = Snapshot(db, self._secrets), revision
            if key not in self._kept:
                condition, values = filters.sql()
                paths = [path for (path,) in db.execute(f"SELECT path FROM notes WHERE {condition}", values)]
                # A note that is out of reach for now is counted as it was last read.
                known = self._snapshot.entries
                unread = [f for f in unread_files(db, listing, MARKDOWN + SHEETS) if f.path not in known]
                files = files._replace(unread=tuple(private.public_files(db, unread) if private else unread))
                self._kept[key] = Copy(self._snapshot, paths, files, app, self._keys, sight, filters.days)
                if len(self._kept) > _KEPT:
                    self._kept.popitem(last=False)
            self._kept.move_to_end(key)
            return self._kept[key]
