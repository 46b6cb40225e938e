"""One note into, or out of, the tables of `index.db`."""

import json
import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from pathlib import PurePosixPath

from assistant.search.languages import language_of
from assistant.search.passages import passage_key
from assistant.search.terms import Terms, fold, terms_of
from assistant.vault.records import Note

_LONGEST_NAME = 16
_LONGEST_LABEL = 300


def add_note(db: sqlite3.Connection, note: Note, size: int, mtime_ns: int, embedded_title: str) -> None:
    remove_note(db, note.path)

    path = PurePosixPath(note.path)
    names = dict.fromkeys([note.title, *note.aliases, re.sub(r" [0-9a-f]{32}$", "", path.stem)])
    spellings = dict.fromkeys(terms_of(name) for name in (*names, *note.tags, path.parent.name))
    name_terms = " ".join(terms.all for terms in spellings)
    middle = note.chunks[len(note.chunks) // 2].text
    note_id = db.execute(
        "INSERT INTO notes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (
            *(note.path, fold(note.path), size, mtime_ns, note.digest),
            *(note.title, embedded_title, name_terms, _json(note.aliases), _json(note.tags)),
            *((note.date or file_date(mtime_ns)).isoformat(), note.date is None, note.private),
            *(language_of(f"{note.title} {middle}"), _json(note.warnings)),
        ),
    ).lastrowid

    chunk_terms = [terms_of(chunk.text) for chunk in note.chunks]
    for chunk, terms in zip(note.chunks, chunk_terms, strict=True):
        key = passage_key(embedded_title, chunk.heading, chunk.text)
        chunk_id = db.execute(
            "INSERT INTO chunks VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
            (note_id, key, chunk.heading, chunk.start_line, chunk.end_line, chunk.page, chunk.text),
        ).lastrowid
        place = f"{name_terms} {terms_of(chunk.heading).all}" if chunk.heading else name_terms
        db.execute(
            "INSERT INTO chunk_terms (rowid, names, words, pairs) VALUES (?, ?, ?, ?)",
            (chunk_id, place, terms.words, terms.pairs),
        )
    db.execute(
        "INSERT INTO note_terms (rowid, names, words, pairs) VALUES (?, ?, ?, ?)",
        (note_id, name_terms, *_joined(chunk_terms)),
    )
    db.executemany("INSERT INTO labels VALUES (?, ?, ?)", [(note_id, *label) for label in _labels(note)])
    db.executemany("INSERT INTO names VALUES (?, ?, ?)", [(note_id, *name) for name in _names(names)])
    db.executemany(
        "INSERT INTO links VALUES (?, ?, ?, NULL)", [(note_id, link.target, link.wiki) for link in note.links]
    )


def remove_note(db: sqlite3.Connection, path: str) -> None:
    row = db.execute("SELECT id, name_terms FROM notes WHERE path = ?", (path,)).fetchone()
    if row is None:
        return
    chunk_ids = [found[0] for found in db.execute("SELECT id FROM chunks WHERE note = ?", (row["id"],))]
    chunk_terms = []
    for chunk_id in sorted(chunk_ids):
        stored = db.execute("SELECT words, pairs FROM chunk_terms WHERE rowid = ?", (chunk_id,)).fetchone()
        chunk_terms.append(Terms(*stored))
        db.execute("DELETE FROM chunk_terms WHERE rowid = ?", (chunk_id,))
    # `note_terms` keeps no copy of the text, so it has to be told what to forget.
    db.execute(
        "INSERT INTO note_terms (note_terms, rowid, names, words, pairs) VALUES ('delete', ?, ?, ?, ?)",
        (row["id"], row["name_terms"], *_joined(chunk_terms)),
    )
    db.execute("DELETE FROM notes WHERE id = ?", (row["id"],))


def file_date(mtime_ns: int) -> date:
    try:
        return datetime.fromtimestamp(mtime_ns / 1e9).astimezone().date()
    except (OSError, OverflowError, ValueError):
        return date(1970, 1, 1)


def label_value(value: str) -> str:
    return fold(value).strip().removeprefix("#").removeprefix("[[").removesuffix("]]")[:_LONGEST_LABEL]


def _labels(note: Note) -> set[tuple[str, str]]:
    labels = {("#", label_value(tag)) for tag in note.tags}
    for name, values in note.properties.items():
        labels |= {(fold(name), label_value(value)) for value in values or ("",)}
    return labels


def _names(names: Iterable[str]) -> Iterator[tuple[str, str]]:
    # People mention "Mercury (planet)" as "Mercury".
    spoken = {terms_of(re.sub(r"(?<=\S) ?[(（][^()（）]*[)）]$", "", name)).words for name in names}
    for words in spoken:
        parts = words.split()
        if 0 < len(parts) <= _LONGEST_NAME and len(words) > 1:
            yield " ".join(parts[:2]), words


def _joined(chunks: Sequence[Terms]) -> tuple[str, str]:
    return " ".join([terms.words for terms in chunks]), " ".join([terms.pairs for terms in chunks])


def _json(values: Sequence[str]) -> str:
    return json.dumps(values) if values else "[]"
