"""The folder as one reader may see it, copied out of the index. No query can reach beyond the copy."""

import json
import sqlite3
import threading
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from assistant.locales import t
from assistant.outbound.secrets import BLANK, any_of, blanked
from assistant.search.catalog import joined
from assistant.search.note_secrets import NoteSecrets
from assistant.search.tables.results import Place, Task
from assistant.search.unread import Unread, not_searched
from assistant.text.terms import folded
from assistant.text.values import number_in
from assistant.vault.apps import AppSettings
from assistant.vault.formats import Sheet
from assistant.vault.links import Targets, files_in
from assistant.vault.markdown.inline import Link
from assistant.vault.markdown.tasks import Details
from assistant.vault.names import is_markdown

COLUMNS = {
    "notes": ("path", "title", "folder", "kind", "date", "modified", "words"),
    "properties": ("path", "line", "name", "value", "number"),
    "tags": ("path", "line", "tag"),
    "links": ("path", "line", "target", "resolved"),
    "tasks": Task._fields,
    "headings": ("path", "line", "level", "text"),
    "table_rows": ("path", "line", "heading", "cells"),
}
# `number` is a real, so that dividing a sum by a count drops no fraction.
_TYPES = {"number": "REAL", **dict.fromkeys(("line", "level", "words"), "INTEGER")}
_TYPES |= dict.fromkeys(("name", "value", "tag", "folder", "title"), "TEXT COLLATE NOCASE")
# For the tables that are asked about once for each note.
_INDEXES = {"properties": ("path, name", "name"), "links": ("path", "resolved"), "tags": ("path",)}
_PLACES_NAMED = 3

Row = tuple[Any, ...]


class _Part(NamedTuple):
    line: int
    page: int | None
    sheet: Sheet | None
    day: str | None


class Entry(NamedTuple):
    path: str
    title: str
    aliases: str
    date: str | None
    modified: str
    digest: str
    words: int
    # As `vault/structure.py` gives it, in JSON.
    structure: str
    # With each line in its place.
    text: str
    # Of a file with pages or sheets, and of a log: one for each passage.
    parts: tuple[_Part, ...]

    def part_at(self, line: int) -> _Part:
        at = bisect_right(self.parts, line, key=itemgetter(0))
        return self.parts[at - 1] if at else _Part(1, None, None, None)


class Files(NamedTuple):
    """What the folder holds besides the notes in the index."""

    root: Path
    attachments: tuple[str, ...]
    # Files and folders.
    ignored: tuple[str, ...]
    # The notes and sheets that could not be read, as far as the reader may know of them.
    unread: tuple[Unread, ...] = ()


class Snapshot:
    """Every note of the index, at one moment. Copies for different readers share it."""

    def __init__(self, db: sqlite3.Connection, secrets: NoteSecrets) -> None:
        chunks = db.execute(
            "SELECT note, start_line, page, sheet, above, day, text FROM chunks ORDER BY note, id"
        )
        texts = {note: _text_and_parts(list(rows)) for note, rows in groupby(chunks, itemgetter(0))}
        rows = db.execute(
            "SELECT id, path, title, aliases, iif(date_from_file, NULL, date), modified, digest, words, rows"
            " FROM notes JOIN structure ON note = id ORDER BY path"
        )
        self.entries = {row[0]: Entry._make((*row, *texts[note])) for note, *row in rows}
        self._secrets = secrets

    @cached_property
    def folded(self) -> dict[str, str]:
        return {path: folded(entry.text) for path, entry in self.entries.items()}

    def secrets(self, entry: Entry) -> frozenset[str]:
        return self._secrets.of(entry.path, (entry.digest, entry.words), entry.text)


@dataclass(frozen=True)
class Sight:
    """What a remote reader does not get."""

    hidden: frozenset[str]
    # Whether a file that is no note lies in a private folder.
    is_listed: Callable[[str], bool]


class Copy:
    """Each table is made when it is first asked for. Templates have text, but no rows."""

    def __init__(
        self,
        snapshot: Snapshot,
        paths: Iterable[str],
        files: Files,
        app: AppSettings,
        keys: frozenset[str],
        sight: Sight | None,
        days: tuple[str, str] | None,
    ) -> None:
        """`keys` are Footnote's own, which no reader of the tables gets. `days` are those of a filter."""
        self._days = days
        self.snapshot, self.app = snapshot, app
        hidden = sight.hidden if sight else frozenset()
        self.entries = {path: snapshot.entries[path] for path in sorted(paths) if path not in hidden}
        self.files, self._keys, self._sight = files, keys, sight
        self._rows: dict[str, list[Row]] = {}
        # For each table that has been made, the templates that would have had rows in it.
        self._left_out = defaultdict[str, set[str]](set)
        self._image, self._in_image = b"", set[str]()
        self._lock = threading.RLock()

    @cached_property
    def counted(self) -> list[Entry]:
        return [entry for path, entry in self.entries.items() if not self.app.is_template(path)]

    def secrets(self, entry: Entry) -> frozenset[str]:
        """Those that its reader may not learn. Masking the result would not do: SQL can respell a secret."""
        keys = frozenset(key for key in self._keys if key in entry.text)
        return keys | self.snapshot.secrets(entry) if self._sight else keys

    def place(self, path: object, line: object) -> Place | None:
        """None unless the two name a line, or a note, of this copy."""
        if not (isinstance(path, str) and (entry := self.entries.get(path))):
            return None
        if not (isinstance(line, int) and line > 0):
            return Place(path)
        part = entry.part_at(line)
        return Place(path, line, part.page, part.sheet)

    def resolve(self, source: str, link: Link) -> str | None:
        return self._targets.resolve(source, link)

    def has_line(self, entry: Entry, line: int) -> bool:
        """Of a log, a filter on dates leaves only the entries of those days."""
        if not (self._days and entry.parts):
            return True
        day = entry.part_at(line).day
        if not day and entry.path in self._logs:
            day = entry.date or entry.modified
        return not day or self._days[0] <= day[:10] <= self._days[1]

    @cached_property
    def _logs(self) -> set[str]:
        return {path for path, entry in self.entries.items() if any(part.day for part in entry.parts)}

    def rows(self, table: str) -> list[Row]:
        with self._lock:
            if table not in self._rows:
                self._rows[table] = list(self._made(table))
            return self._rows[table]

    def image(self, tables: Iterable[str]) -> bytes:
        """A database with every table, and the rows of at least these."""
        with self._lock:
            if (new := set(tables) - self._in_image) or not self._image:
                db = sqlite3.connect(":memory:")
                if self._image:
                    db.deserialize(self._image)
                for table, columns in COLUMNS.items():
                    typed = ", ".join(f"{name} {_TYPES.get(name, 'TEXT')}" for name in columns)
                    db.execute(f"CREATE TABLE IF NOT EXISTS {table} ({typed})")
                for table in new:
                    marks = ",".join("?" * len(COLUMNS[table]))
                    db.executemany(f"INSERT INTO {table} VALUES ({marks})", self.rows(table))
                    for number, key in enumerate(_INDEXES.get(table, ())):
                        db.execute(f"CREATE INDEX {table}_{number} ON {table} ({key})")
                db.commit()
                self._image, self._in_image = db.serialize(), self._in_image | new
                db.close()
            return self._image

    def notices(self, tables: Collection[str]) -> list[str]:
        """Why a count over these tables may differ from what the user expects."""
        notices = [problem.reason for problem in self.app.problems]
        if "tasks" in tables:
            notices += self._of_tasks
        for table in tables:
            self.rows(table)
        if templates := sorted({path for table in tables for path in self._left_out[table]}):
            notices.append(t("tables.templates", count=len(templates), places=_first_of(templates)))
        unread = (file for file in self.files.unread if "table_rows" in tables or is_markdown(file.path))
        if tables and (kinds := not_searched(unread)):
            notices.append(t("tables.unread", kinds=kinds))
        return notices

    @cached_property
    def _of_tasks(self) -> list[str]:
        notices = [t("tables.task_filter", text=self.app.task_filter)] if self.app.task_filter else []
        unread = [
            f"{entry.path}:{line}"
            for entry, (line, state, _, *details) in self._stored("tasks")
            if Details(*details).unread and self.app.status(state, details[0]) == "open"
        ]
        if unread:
            notices.append(t("tables.unread_dates", count=len(unread), places=_first_of(unread)))
        return notices

    def _made(self, table: str) -> Iterator[Row]:
        if table == "notes":
            self._left_out[table].update(filter(self.app.is_template, self.entries))
            for entry in self.counted:
                folder, _, name = entry.path.rpartition("/")
                title, kind = blanked(entry.title, self.secrets(entry)), name.rpartition(".")[2].lower()
                yield entry.path, title, folder, kind, entry.date, entry.modified, entry.words
        for entry, (line, *row) in self._stored(table):
            if table == "properties":
                row.append(number_in(row[1] or ""))
            elif table == "links":
                row[1] = self.resolve(entry.path, Link(*row))
            elif table == "tasks":
                state, heading, text, *dates, _ = row
                if not (status := self.app.status(state, text)):
                    continue
                row = [text, status, *dates, heading]
            yield entry.path, line, *row

    def _stored(self, table: str) -> Iterator[tuple[Entry, list[Any]]]:
        for entry in (entry for entry in self.entries.values() if f'"{table}"' in entry.structure):
            stored = json.loads(entry.structure)
            is_template = self.app.is_template(entry.path)
            in_blocks = {line for (line,) in stored.get("templates", ()) if self.app.has_template_blocks}
            secrets = self.secrets(entry)
            # A table's cells are JSON already, where a quote or a backslash is spelled otherwise.
            secrets |= {json.dumps(secret, ensure_ascii=False)[1:-1] for secret in secrets}
            hidden = any_of(secrets) if secrets else None
            for row in stored.get(table, ()):
                if self._days and not self.has_line(entry, row[0]):
                    continue
                if is_template or row[0] in in_blocks:
                    self._left_out[table].add(entry.path)
                elif hidden:
                    yield entry, [hidden.sub(BLANK, v) if isinstance(v, str) else v for v in row]
                else:
                    yield entry, row

    @cached_property
    def other_files(self) -> list[str]:
        """Those that are no notes, and that a link may lead to."""
        root, attachments, ignored, _ = self.files
        if sight := self._sight:
            return [path for path in attachments if not (sight.is_listed(path) or path in sight.hidden)]
        # A link to an ignored file is not broken.
        return [
            *attachments,
            *ignored,
            *(f"{name}/{path}" for name in ignored for path in files_in(root / name)),
        ]

    @cached_property
    def _targets(self) -> Targets:
        """A link may lead out of the filters, but not to a hidden note."""
        hidden = self._sight.hidden if self._sight else ()
        entries = (entry for path, entry in self.snapshot.entries.items() if path not in hidden)
        notes = [(entry.path, entry.title, json.loads(entry.aliases)) for entry in entries]
        return Targets(notes, self.other_files, self.app.obsidian)


def _first_of(places: list[str]) -> str:
    return ", ".join(places[:_PLACES_NAMED]) + " …" * (len(places) > _PLACES_NAMED)


def _text_and_parts(chunks: list[sqlite3.Row]) -> tuple[str, tuple[_Part, ...]]:
    parts = (
        _Part(c["start_line"], c["page"], Sheet(c["sheet"], c["above"]) if c["sheet"] else None, c["day"])
        for c in chunks
    )
    return joined(chunks), tuple(parts) if any(c["page"] or c["sheet"] or c["day"] for c in chunks) else ()
