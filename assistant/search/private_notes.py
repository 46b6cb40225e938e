"""Which notes are private, and why. Nothing else decides it."""

import os
import re
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path
from typing import Literal

from assistant.locales import t
from assistant.search.filters import Filters
from assistant.search.indexing.store import IN_LIST, IndexFile, as_list
from assistant.search.unread import Unread
from assistant.storage.private_list import EVERYTHING, PrivateList, sign_of
from assistant.text.terms import fold, folder_key
from assistant.vault.ignore import likely_originals
from assistant.vault.names import BY_MODEL, is_markdown, percent_decoded, places_along

Kind = Literal[
    "marked", "listed", "enclosed", "copy", "attached", "left", "notion", "ticked", "unreadable", "quotes"
]


@dataclass(frozen=True)
class Reason:
    kind: Kind
    # The entry of the list, or the note, that it owes its privacy to.
    cause: str = ""

    def __str__(self) -> str:
        return t(f"privacy.why_{self.kind}", cause=self.cause)


@dataclass(frozen=True, eq=False)
class PrivateNotes:
    reasons: Mapping[str, Reason]
    # Passes all the other notes.
    others: Filters
    # The entries of the private list, by their `folder_key`.
    listed: Mapping[str, str]

    def lists(self, path: str) -> bool:
        """Also for a note that does not exist yet."""
        return _entry_over(path, self.listed) is not None

    def includes(self, path: str) -> bool:
        """For any reason, and also a file that the index does not have."""
        return path in self.reasons or self.lists(path)

    def public_files(self, db: sqlite3.Connection, files: list[Unread]) -> list[Unread]:
        """Of unread files, leaves out those on the list, and those that only private notes name."""
        users: dict[str, set[bool]] = {}
        unresolved = "SELECT path, target FROM links JOIN notes ON notes.id = note WHERE resolved IS NULL"
        for path, target in db.execute(unresolved) if self.reasons and files else ():
            users.setdefault(_name_of(target), set()).add(path in self.reasons)
        for _, path in _named(db, self.reasons, (file.path for file in files if self.reasons)):
            users.setdefault(_name_of(path), set()).add(True)
        return [
            file
            for file in files
            if not self.includes(file.path) and users.get(_name_of(file.path)) != {True}
        ]


def private_notes(file: IndexFile, db: sqlite3.Connection, root: Path, listed: PrivateList) -> PrivateNotes:
    return file.memo(db, _private_notes, root, listed.entries(), listed.once_attached())


def _private_notes(
    db: sqlite3.Connection, root: Path, entries: tuple[str, ...], once_attached: frozenset[str]
) -> PrivateNotes:
    listed = {folder_key(name): name for name in entries}
    reasons = {path: Reason("marked") for (path,) in db.execute("SELECT path FROM notes WHERE private = 1")}
    # Such a file may have been marked since it was last read.
    for (path,) in db.execute("SELECT path FROM skipped JOIN notes USING (path)"):
        if os.path.lexists(root / path):
            reasons.setdefault(path, Reason("unreadable"))
    paths = [path for (path,) in db.execute("SELECT path FROM notes")] if reasons or listed else []
    for path in paths if listed else ():
        if entry := _entry_over(path, listed):
            reasons.setdefault(path, Reason("enclosed") if entry == EVERYTHING else Reason("listed", entry))
    reasons = dict(_below_in_notion(db, reasons, listed)) | reasons
    reasons = dict(_copies(paths, reasons, listed)) | reasons
    attached = dict(_attached(db, reasons, once_attached))
    reasons = dict(_copies(list(filterfalse(is_markdown, paths)), attached, {})) | attached | reasons
    reasons = dict(_quoting(db, reasons)) | reasons
    return PrivateNotes(
        dict(sorted(reasons.items())), Filters(hidden=frozenset(reasons), is_remote=True), listed
    )


def _entry_over(path: str, listed: Mapping[str, str]) -> str | None:
    places = ("", *places_along(folder_key(path)))
    return next(filter(None, map(listed.get, places)), None)


def _copies(
    paths: list[str], private: Mapping[str, Reason], listed: Mapping[str, str]
) -> Iterator[tuple[str, Reason]]:
    originals = {fold(path): path for path in private}
    for path in paths:
        parts = path.split("/")
        for at, part in enumerate(parts):
            for plain in likely_originals(part):
                original = "/".join([*parts[:at], plain, *parts[at + 1 :]])
                if cause := originals.get(fold(original)) or _entry_over(original, listed):
                    yield path, Reason("copy", cause)


def _attached(
    db: sqlite3.Connection, private: Mapping[str, Reason], once_attached: frozenset[str]
) -> Iterator[tuple[str, Reason]]:
    """Files that no public note embeds or links to, and that a private or ignored one names, or did."""
    users: dict[str, list[str]] = {}
    query = (
        "SELECT file.path, user.path FROM notes AS file LEFT JOIN links ON resolved = file.id"
        " LEFT JOIN notes AS user ON user.id = links.note WHERE file.path NOT LIKE '%.md'"
    )
    for file, user in db.execute(query) if private or once_attached else ():
        users.setdefault(file, []).extend(filter(None, [user]))
    linked = {(note, _name_of(file)) for file, notes in users.items() for note in notes}
    unlinked = [file for file, notes in users.items() if not (notes or is_markdown(file))]
    for note, file in _named(db, private, unlinked):
        if note != file and (note, _name_of(file)) not in linked:  # Else it means another of that name.
            users[file].append(note)
    for file, notes in users.items():
        if not is_markdown(file) and notes and all(note in private for note in notes):
            yield file, Reason("attached", min(notes))
        elif not notes and sign_of(file) in once_attached:
            yield file, Reason("left")


def _named(db: sqlite3.Connection, notes: Iterable[str], files: Iterable[str]) -> Iterator[tuple[str, str]]:
    query = f"SELECT path, text FROM notes CROSS JOIN chunks ON note = notes.id WHERE path {IN_LIST}"
    if files := list(files):
        yield from files_named(db.execute(query, (as_list(notes),)), files)


def files_named(texts: Iterable[tuple[str, str]], files: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each note with each file whose name its text has. Apps and plugins have too many ways to embed one."""
    by_name: dict[str, list[str]] = {}
    for file in files:
        by_name.setdefault(_name_of(file), []).append(file)
    endings = re.compile("|".join({re.escape(name[name.rfind(".") :]) + r"\b" for name in by_name}), re.I)
    lengths = set(map(len, by_name))
    for note, written in texts:
        text = fold(percent_decoded(written)) if endings.search(written) else ""
        for end in (found.end() for found in endings.finditer(text)):
            for start in (end - length for length in lengths if length <= end):
                if text[start:end] in by_name and not re.match("[a-z0-9]", text[start - 1 : start]):
                    yield from ((note, file) for file in by_name[text[start:end]])


def _name_of(path: str) -> str:
    return fold(path.rpartition("/")[2])


def _quoting(db: sqlite3.Connection, private: Mapping[str, Reason]) -> Iterator[tuple[str, Reason]]:
    """An overview has copies of its sources' lines, and a source can be made private afterwards."""
    query = (
        "SELECT own.path, source.path FROM labels CROSS JOIN links USING (note)"
        " JOIN notes AS own ON own.id = note JOIN notes AS source ON source.id = resolved WHERE name = ?"
    )
    for path, source in db.execute(query, (BY_MODEL,)) if private else ():
        if source in private:
            yield path, Reason("quotes", source)


def _below_in_notion(
    db: sqlite3.Connection, private: Mapping[str, Reason], listed: Mapping[str, str]
) -> Iterator[tuple[str, Reason]]:
    """The mirror is flat, so its files tell which pages and database folders they lie in."""

    def values(name: str) -> list[sqlite3.Row]:
        query = "SELECT path, value FROM labels CROSS JOIN notes ON notes.id = note WHERE name = ?"
        return db.execute(query, (name,)).fetchall()

    ticked = {path: Reason("ticked") for path, _ in values("notion_private")}
    yield from ticked.items()
    pages = {page: path for path, page in values("notion_id") if path in private or path in ticked}
    for path, place in values("notion_within"):
        if cause := pages.get(place) or (_entry_over(place, listed) if place.endswith("/") else None):
            yield path, Reason("notion", cause)
