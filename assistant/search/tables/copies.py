"""Keeps each reader's copy until the notes, the app's settings or what the reader may see change."""

import sqlite3
import threading
from collections import OrderedDict
from pathlib import Path

from assistant.search.filters import Filters
from assistant.search.indexing.store import get_meta
from assistant.search.private_notes import PrivateNotes
from assistant.search.tables.copy import Copy, Files, Sight, Snapshot
from assistant.search.unread import not_searched, unread_files
from assistant.vault.apps import read_app_settings
from assistant.vault.names import format_of
from assistant.vault.walk import Listing

_KEPT = 4
_SHEETS = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".xlsb", ".ods", ".numbers", ".et")


class Copies:
    def __init__(self, root: Path, keys: frozenset[str]) -> None:
        self._root, self._keys = root, keys
        self._lock = threading.Lock()
        self._revision: str | None = None
        self._snapshot: Snapshot | None = None
        self._kept = OrderedDict[object, Copy]()

    def get(
        self, db: sqlite3.Connection, listing: Listing, filters: Filters, private: PrivateNotes | None
    ) -> Copy:
        """`private` is for a remote reader, and must be of the same moment as `db`."""
        # A link to a scan is not broken, though the scan has no text to read.
        unread = (path for (path,) in db.execute("SELECT path FROM skipped") if format_of(path))
        ignored = (*listing.ignored, *listing.ignored_attachments)
        sheets = list(unread_files(db, listing, _SHEETS))
        sheets = private.public_files(db, sheets) if private else sheets
        files = Files(self._root, (*listing.attachments, *unread), ignored, not_searched(sheets))
        app = read_app_settings(self._root)
        sight = Sight(private.others.hidden, private.lists) if private else None
        key = filters, files, app, private and (private.others.hidden, tuple(private.listed))
        with self._lock:
            revision = get_meta(db, "revision")
            if self._snapshot is None or revision != self._revision:
                self._kept.clear()
                self._snapshot, self._revision = Snapshot(db, self._snapshot), revision
            if key not in self._kept:
                condition, values = filters.sql()
                paths = [path for (path,) in db.execute(f"SELECT path FROM notes WHERE {condition}", values)]
                self._kept[key] = Copy(self._snapshot, paths, files, app, self._keys, sight, filters.days)
                if len(self._kept) > _KEPT:
                    self._kept.popitem(last=False)
            self._kept.move_to_end(key)
            return self._kept[key]
