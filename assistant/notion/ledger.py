"""Knowing which files the mirror wrote, through any kill: by `state.db`, and by lines in their headers."""

import re
import sqlite3
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, astuple, dataclass, replace
from functools import cached_property
from pathlib import Path

from assistant.edits import writer
from assistant.edits.rebase import rebased
from assistant.edits.splices import Refused
from assistant.notion.pages import Page
from assistant.storage.database import Database
from assistant.text.terms import folded
from assistant.vault.files import digest_of

# An app that edits the header may rewrite a list with one item on each line.
_MARK = rb"notion_(?:checksum|gone|private|within):.*\n(?: *- .*\n)*"
_MARKS = re.compile(
    rb"^notion_id: .?(?P<id>[0-9a-f]{32}).*?(?P<end>\r?\n)(?P<marks>(?:%b)*)" % _MARK, re.MULTILINE
)


@dataclass(frozen=True)
class Entry:
    """The fields are the columns of `notion_pages`."""

    id: str
    title: str = ""
    source: str | None = None
    path: str | None = None
    digest: str | None = None
    version: str | None = None
    next_path: str | None = None
    next_digest: str | None = None
    failures: int = 0
    old_data: bytes | None = None
    next_data: bytes | None = None
    # Notion's version, while the page is in conflict.
    theirs: bytes | None = None


class Ledger:
    """Only the holder of the sync lock writes to it."""

    def __init__(self, database: Database, folder: str) -> None:
        self._database = database
        self._folder = folder
        columns = ", ".join(asdict(Entry("")))
        with database.read() as db:
            rows = db.execute(f"SELECT {columns} FROM notion_pages WHERE folder = ?", (folder,)).fetchall()
        self.entries = {row["id"]: Entry(*row) for row in rows}
        self._paths = Counter(folded(entry.path or "") for entry in self.entries.values())

    def get(self, page: str) -> Entry:
        return self.entries.get(page) or Entry(page)

    def has_path(self, path: str) -> bool:
        """Also true of a file that the user deleted."""
        return self._paths[folded(path)] > 0

    def folder_of(self, source: str) -> str | None:
        paths = (entry.path for entry in self.entries.values() if entry.source == source)
        return next((path.rpartition("/")[0] for path in paths if path), None)

    def sent_as(self, page: Page, parent: str | None) -> str | None:
        """The digest of the record, if this is a page that Footnote made, even with no answer."""
        with self._database.read() as db:
            row = db.execute(
                "SELECT digest FROM notion_journals WHERE page = :id"
                " OR (page IS NULL AND parent = :parent AND title = :title AND NOT instr(namesakes, :id))",
                {"id": page.id, "parent": parent, "title": page.title},
            ).fetchone()
        return row["digest"] if row else None

    def is_only_mended(self, page: str, data: bytes) -> bool:
        """Whether it differs from what was synced only by links that a move, or its undo, has changed."""
        pairs = [{digest(mend["before"]), digest(mend["after"])} for mend in self._mends.get(page, ())]
        reached = {self.get(page).digest}
        for _ in pairs:
            reached.update(*[pair for pair in pairs if pair & reached])
        return digest(data) in reached

    def mended(self, page: str, data: bytes) -> bytes:
        """Notion's version with the links that were mended here, unless it has changed their lines."""
        for mend in self._mends.get(page, ()):
            if mend["status"] == "applied":
                with suppress(writer.Conflict):
                    data = sealed(rebased(mend["path"], mend["before"], mend["after"], data) or data)
        return data

    @cached_property
    def _mends(self) -> dict[str | None, list[sqlite3.Row]]:
        """By page, oldest first."""
        mends: dict[str | None, list[sqlite3.Row]] = {}
        with self._database.read() as db:
            for row in db.execute(
                "SELECT path, status, before, after FROM edits WHERE kind = 'links' AND instr(before, ?)"
                " AND status IN ('applied', 'undone') ORDER BY change_set",
                (b"notion_id: ",),
            ):
                mends.setdefault(page_of(row["before"]), []).append(row)
        return mends

    def save(self, entry: Entry) -> None:
        if entry == self.entries.get(entry.id):
            return
        row = (self._folder, *astuple(entry))
        with self._database.write() as db:
            db.execute(f"INSERT OR REPLACE INTO notion_pages VALUES ({', '.join('?' * len(row))})", row)
        self._paths[folded(self.get(entry.id).path or "")] -= 1
        self._paths[folded(entry.path or "")] += 1
        self.entries[entry.id] = entry

    def forget(self, page: str) -> None:
        """For a page that never got a file."""
        with self._database.write() as db:
            db.execute("DELETE FROM notion_pages WHERE folder = ? AND id = ?", (self._folder, page))
        self.entries.pop(page, None)


def conflicted(database: Database, folder: str) -> dict[str, str]:
    """Paths by id. A page polls this, so it reads no more than it must."""
    with database.read() as db:
        query = "SELECT id, path FROM notion_pages WHERE folder = ? AND theirs IS NOT NULL ORDER BY path"
        return {row["id"]: row["path"] for row in db.execute(query, (folder,))}


def page_of(data: bytes) -> str | None:
    return found["id"].decode() if (found := _MARKS.search(data)) else None


def digest(data: bytes) -> str:
    """Of the file without its marks."""
    found = _MARKS.search(data)
    return digest_of(data[: found.start("marks")] + data[found.end() :] if found else data)


def sealed(data: bytes) -> bytes:
    return changed(data, {"checksum": f"x{digest(data)[:16]}"})


def is_untouched(data: bytes) -> bool:
    """Whether the text is still as a sync wrote it."""
    return page_of(data) is not None and sealed(data) == data


def changed(data: bytes, marks: Mapping[str, str | None]) -> bytes:
    """None removes a mark. A file that has lost its `notion_id` has no place for any."""
    if not (found := _MARKS.search(data)):
        return data
    lines = {mark.partition(b":")[0]: mark for mark in re.findall(_MARK, found["marks"])}
    for name, value in marks.items():
        key = f"notion_{name}".encode()
        lines[key] = key + b": " + value.encode() + found["end"] if value else b""
    return data[: found.start("marks")] + b"".join(lines.values()) + data[found.end() :]


def put(root: Path, ledger: Ledger, entry: Entry, path: str, expected: bytes | None, new: bytes) -> None:
    """Changing the marks alone does not make an edited file the mirror's."""
    if expected is not None and digest(expected) == digest(new):
        entry = replace(entry, next_path=path, next_digest=entry.digest)
    else:
        entry = replace(entry, version=None, next_path=path, next_digest=digest(new))
    ledger.save(replace(entry, old_data=expected, next_data=new))
    try:
        writer.write(root, path, expected, new)
    finally:
        _settle(root, ledger, entry)


def recover(root: Path, ledger: Ledger) -> None:
    for entry in list(ledger.entries.values()):
        if entry.next_path:
            with suppress(writer.Conflict, Refused):
                writer.mend(root, entry.next_path, entry.old_data, entry.next_data)
            _settle(root, ledger, entry)


def _settle(root: Path, ledger: Ledger, entry: Entry) -> None:
    if entry.next_path and _holding(root, entry.next_path, entry.next_digest):
        if entry.path and entry.path != entry.next_path and (old := _holding(root, entry.path, entry.digest)):
            # Edited in this very moment, or read-only: then it stays, as the user's.
            with suppress(writer.Conflict, Refused):
                writer.write(root, entry.path, old, None)
        entry = replace(entry, path=entry.next_path, digest=entry.next_digest)
    ledger.save(replace(entry, next_path=None, next_digest=None, old_data=None, next_data=None))


def _holding(root: Path, path: str, expected: str | None) -> bytes | None:
    with suppress(Refused):
        data = writer.current(root, path)
        return data if data and digest(data) == expected else None
    return None
