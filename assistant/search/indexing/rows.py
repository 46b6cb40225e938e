"""Notes into, and out of, the tables of `index.db`."""

import hashlib
import json
import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, takewhile
from typing import Any, NamedTuple

from assistant.search.filters import label_value
from assistant.search.indexing.store import IN_LIST, as_list, revise
from assistant.text.languages import language_of
from assistant.text.terms import Terms, fold, folder_key, inner_terms, name_terms_of, terms_of
from assistant.vault.files import file_date
from assistant.vault.markdown.inline import without_bookkeeping
from assistant.vault.names import without_notion_id
from assistant.vault.notes import Note
from assistant.vault.structure import structure_of, words_in

_LONGEST_NAME = 16
# How many characters of a note's names and tags each of its chunks repeats. The rest still count for the
# whole note, and in the chunk where they are written.
_SHARED_NAMES = 500
# In chunks. A longer note is scored as a whole by these alone, since its length drowns any rare word.
_LONG = 500
_ROWS_AT_ONCE = 1024
_QUALIFIER = re.compile(r"(?<=\S) ?[(（][^()（）]*[)）]$")

_compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode

_Row = tuple[object, ...]


class NoteRows(NamedTuple):
    """A note's rows by table, without their ids. Making them needs no database."""

    path: str
    digest: str
    note: _Row
    note_terms: _Row
    chunks: list[_Row]
    chunk_terms: list[_Row]
    labels: list[_Row]
    names: list[_Row]
    links: list[_Row]
    structure: _Row


def rows_of(note: Note, stamp: int | None, mtime_ns: int, embedded_title: str) -> NoteRows:
    *_, folder, file = f"/{note.path}".split("/")
    stem = without_notion_id(file.rpartition(".")[0])
    spellings = dict.fromkeys(map(name_terms_of, (note.title, stem, folder, *note.aliases, *note.tags)))
    name_terms = " ".join([terms.all for terms in spellings])
    shared = f"{name_terms} "[:_SHARED_NAMES].rpartition(" ")[0]
    middle = note.chunks[len(note.chunks) // 2].text
    terms = [_terms(chunk.text, "" if at else stem) for at, chunk in enumerate(note.chunks)]
    modified, structure = file_date(mtime_ns), structure_of(note)
    return NoteRows(
        path=note.path,
        digest=note.digest,
        note=(
            *(note.path, None if (key := folder_key(note.path)) == note.path else key, stamp, note.digest),
            *(note.title, embedded_title, name_terms, _json(note.aliases), _json(note.tags)),
            *(
                (note.date or modified).isoformat(),
                note.date is None,
                note.last_date and note.last_date.isoformat(),
            ),
            *(modified.isoformat(), note.private),
            *(language_of(f"{note.title} {middle}"), _json(note.warnings), note.waiting),
        ),
        note_terms=(name_terms, *_joined(terms[:_LONG])),
        chunks=[
            (
                *(
                    passage_key(embedded_title, c.heading, c.text),
                    c.heading,
                    c.start_line,
                    c.end_line,
                    c.page,
                ),
                *(c.sheet or (None, None)),
                *(c.day and c.day.isoformat(), c.text),
            )
            for c in note.chunks
        ],
        chunk_terms=[
            (
                f"{shared} {name_terms_of(c.heading).all}" if c.heading else shared,
                own.words,
                own.pairs,
            )
            for c, own in zip(note.chunks, terms, strict=True)
        ],
        labels=list(_labels(note, structure.get("properties", []))),
        names=list(_names({note.title, stem, *note.aliases})),
        links=list(dict.fromkeys((link.target, link.wiki, None) for link in note.links)),
        structure=(words_in(note), _compact(structure)),
    )


def add_notes(db: sqlite3.Connection, notes: Sequence[NoteRows]) -> None:
    """Replaces any that are already there."""
    grown = [found for rows in notes if len(rows.chunks) > _LONG and (found := _cut_back(db, rows))]
    paths = {rows.path for _, rows in grown}
    others = [rows for rows in notes if rows.path not in paths]
    remove_notes(db, [rows.path for rows in others])
    revise(db)
    last = dict(db.execute("SELECT name, seq FROM sqlite_sequence").fetchall())
    new = list(enumerate(others, last.get("notes", 0) + 1))
    numbered, first_chunk = [*grown, *new], last.get("chunks", 0) + 1
    chunks = ((note, *row) for note, rows in numbered for row in rows.chunks)
    chunk_terms = (row for _, rows in numbered for row in rows.chunk_terms)

    _insert(db, "notes", [(note, *rows.note) for note, rows in new])
    _insert(db, "chunks", [(chunk, *row) for chunk, row in enumerate(chunks, first_chunk)])
    _insert(db, "labels", [(note, *row) for note, rows in numbered for row in rows.labels])
    _insert(db, "names", [(note, *row) for note, rows in numbered for row in rows.names])
    _insert(db, "links", [(note, *row) for note, rows in numbered for row in rows.links])
    _insert(db, "structure", [(note, *rows.structure) for note, rows in numbered])
    columns = "(rowid, names, words, pairs)"
    _insert(db, f"chunk_terms {columns}", [(n, *row) for n, row in enumerate(chunk_terms, first_chunk)])
    _insert(db, f"note_terms {columns}", [(note, *rows.note_terms) for note, rows in numbered])


def remove_notes(db: sqlite3.Connection, paths: Sequence[str]) -> None:
    found = db.execute(
        f"SELECT id, name_terms FROM notes WHERE path {IN_LIST} ORDER BY id", (as_list(paths),)
    ).fetchall()
    for note, name_terms in found:
        _forget_terms(db, note, name_terms)
    if found:
        revise(db)
        ids = (as_list(note for note, _ in found),)
        db.execute(
            f"DELETE FROM chunk_terms WHERE rowid IN (SELECT id FROM chunks WHERE note {IN_LIST})", ids
        )
        db.execute(f"DELETE FROM notes WHERE id {IN_LIST}", ids)


def _cut_back(db: sqlite3.Connection, rows: NoteRows) -> tuple[int, NoteRows] | None:
    """Keeps the chunks that a long note still begins with. Returns its id, and the rows that it then lacks.

    A log that grows by a line would otherwise keep all other writers waiting for seconds.
    """
    found = db.execute("SELECT id, name_terms FROM notes WHERE path = ?", (rows.path,)).fetchone()
    if not found or found["name_terms"] != rows.note_terms[0]:
        return None
    note = found["id"]
    stored = db.execute(
        "SELECT id, key, heading, start_line, end_line, page, sheet, above, day FROM chunks"
        " WHERE note = ? ORDER BY id",
        (note,),
    )
    same = [
        old[0]
        for old, _ in takewhile(
            lambda pair: pair[0][1:] == pair[1][:-1], zip(stored, rows.chunks, strict=False)
        )
    ]
    _forget_terms(db, note, found["name_terms"])
    rest = ("FROM chunks WHERE note = ? AND id > ?", (note, max(same, default=0)))
    db.execute(f"DELETE FROM chunk_terms WHERE rowid IN (SELECT id {rest[0]})", rest[1])
    db.execute(f"DELETE {rest[0]}", rest[1])
    for table in ("labels", "names", "links", "structure"):
        db.execute(f"DELETE FROM {table} WHERE note = ?", (note,))
    columns = [f"{name} = ?" for (name,) in db.execute("SELECT name FROM pragma_table_info('notes')")][1:]
    db.execute(f"UPDATE notes SET {', '.join(columns)} WHERE id = ?", (*rows.note, note))
    return note, rows._replace(chunks=rows.chunks[len(same) :], chunk_terms=rows.chunk_terms[len(same) :])


def _forget_terms(db: sqlite3.Connection, note: int, name_terms: str) -> None:
    """`note_terms` keeps no copy of the text, so it has to be told what to forget."""
    stored = db.execute(
        "SELECT words, pairs FROM chunks CROSS JOIN chunk_terms ON chunk_terms.rowid = id"
        " WHERE note = ? ORDER BY id LIMIT ?",
        (note, _LONG),
    )
    db.execute(
        "INSERT INTO note_terms (note_terms, rowid, names, words, pairs) VALUES ('delete', ?, ?, ?, ?)",
        (note, name_terms, *_joined([Terms(*row) for row in stored])),
    )


def _insert(db: sqlite3.Connection, table: str, rows: Sequence[_Row]) -> None:
    """Many rows to a statement. `executemany` would wait for Python's global lock after every row."""
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        part = rows[start : start + _ROWS_AT_ONCE]
        marks = ",".join([f"({','.join('?' * len(part[0]))})"] * len(part))
        db.execute(f"INSERT INTO {table} VALUES {marks}", list(chain.from_iterable(part)))


def _terms(text: str, name: str) -> Terms:
    """A note's first chunk also has the words inside its `name`."""
    words, pairs = terms_of(text := without_bookkeeping(text))
    return Terms(words, " ".join([pairs, *inner]) if (inner := inner_terms(f"{name} {text}")) else pairs)


def _labels(note: Note, properties: Sequence[Any]) -> set[tuple[str, str]]:
    """`properties` are the rows of its structure, which have those in its text too."""
    labels = {("#", label_value(tag)) for tag in note.tags}
    labels.update(
        _label(name, value) for name, values in note.properties.items() for value in values or ("",)
    )
    labels.update(
        _label(name, value or "")
        for line, name, value in properties
        if name not in note.properties or line > note.scan.header.end
    )
    return labels


@lru_cache(maxsize=4096)
def _label(name: str, value: str) -> tuple[str, str]:
    return fold(name), label_value(value)


def _names(names: Iterable[str]) -> Iterator[tuple[str, str]]:
    # People mention "Mercury (planet)" as "Mercury".
    spoken = {name_terms_of(_QUALIFIER.sub("", name)).words for name in names}
    for words in spoken:
        parts = words.split()
        if 0 < len(parts) <= _LONGEST_NAME and len(words) > 1:
            yield " ".join(parts[:2]), words


def _joined(chunks: Sequence[Terms]) -> tuple[str, str]:
    return " ".join([terms.words for terms in chunks]), " ".join([terms.pairs for terms in chunks])


def _json(values: Sequence[str]) -> str:
    return json.dumps(values) if values else "[]"


def passage_key(title: str, heading: str, text: str) -> int:
    digest = hashlib.blake2b(f"{title}\0{heading}\0{text}".encode(errors="replace"), digest_size=8)
    return int.from_bytes(digest.digest(), signed=True)
