"""Finding the passages that might answer a query: by keywords, and by how notes refer to each other."""

import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal
from urllib.parse import quote

from assistant.search.filters import Filters
from assistant.search.indexing.store import IN_LIST, as_list
from assistant.search.ranking.query import Guess, Query
from assistant.text.terms import FILLER
from assistant.vault.names import BY_MODEL

# FTS5 scores every row that has any term, so the commonest terms are left to `signals.read_words`.
_MOST_POSTINGS = 12_000
# A term in a note's names counts as this many in its text.
NAME_WEIGHT = 2

# A name that more notes than this share, or mention, points at nothing in particular.
_MOST_NAMESAKES = 40
_MOST_MENTIONS = 30


@dataclass(eq=False)
class Candidate:
    row: sqlite3.Row
    # Evidence by name: see `rank.WEIGHTS`.
    signals: dict[str, float] = field(default_factory=dict)
    # The query's terms that it holds, in its text or its note's names.
    matched: set[str] = field(default_factory=set)
    # Those of them for which it has only another word.
    guessed: dict[str, Guess] = field(default_factory=dict)
    # To the query: the mean of the whole chunk's and its best sentence's. None until it is embedded.
    cosine: float | None = None
    bm25: float = 0
    # The share of the query that it holds in any wording, if the model can tell.
    similar_words: float | None = None
    score: float = 0
    # Of a picture or another file: the notes that show it.
    shown_in: tuple[str, ...] = ()

    @property
    def note(self) -> int:
        return int(self.row["note"])


def load(
    db: sqlite3.Connection, filters: Filters, by: Literal["id", "key"], values: Iterable[int]
) -> list[Candidate]:
    condition, parameters = filters.sql(of_chunks=True)
    rows = db.execute(
        f"""SELECT chunks.*, path, title, digest, language, names, words, pairs,
                   ifnull(day, date) AS date, date_from_file AND day IS NULL AS date_from_file,
                   EXISTS (SELECT 1 FROM labels WHERE labels.note = notes.id AND +name = ?) AS by_model
            FROM chunks CROSS JOIN notes ON notes.id = note
                        CROSS JOIN chunk_terms ON chunk_terms.rowid = chunks.id
            WHERE chunks.{by} {IN_LIST} AND {condition} LIMIT 5000""",
        (BY_MODEL, as_list(values), *parameters),
    )
    return [Candidate(row) for row in rows]


def first_chunks(db: sqlite3.Connection, notes: Iterable[int], each: int) -> list[int]:
    return [
        row[0]
        for note in notes
        for row in db.execute("SELECT id FROM chunks WHERE note = ? ORDER BY id LIMIT ?", (note, each))
    ]


def best_chunks(db: sqlite3.Connection, query: Query, filters: Filters, count: int) -> list[int]:
    condition, values = _within(filters, "SELECT chunks.id FROM chunks JOIN notes ON notes.id = note", True)
    found: list[int] = []
    for expression in (" AND ".join(map(_quoted, query.phrases)), _any_of(query, filters)):
        if expression:
            rows = db.execute(
                f"SELECT rowid FROM chunk_terms WHERE chunk_terms MATCH ? AND {condition}"
                f" ORDER BY bm25(chunk_terms, {NAME_WEIGHT}) LIMIT ?",
                (expression, *values, count),
            )
            found += [row[0] for row in rows]
    return found


def chunks_of_the_time(db: sqlite3.Connection, query: Query, filters: Filters, count: int) -> list[int]:
    """The best that pass a date filter, or with no word in common, the first."""
    condition, values = filters.sql(of_chunks=True)
    rows = db.execute(
        f"SELECT chunks.id FROM notes JOIN chunks ON notes.id = note WHERE {condition} LIMIT ?",
        (*values, count + 1),
    )
    found = [row[0] for row in rows]
    return found if len(found) <= count else best_chunks(db, query, filters, count) or found


def best_notes(db: sqlite3.Connection, query: Query, filters: Filters, count: int) -> dict[int, float]:
    """Scores for whole notes, which gather terms that are spread over several chunks."""
    if not (expression := _any_of(query, filters)):
        return {}
    condition, values = _within(filters, "SELECT id FROM notes")
    rows = db.execute(
        f"SELECT rowid, -bm25(note_terms, {NAME_WEIGHT}) FROM note_terms"
        f" WHERE note_terms MATCH ? AND {condition} ORDER BY 2 DESC LIMIT ?",
        (expression, *values, count),
    )
    return dict(rows.fetchall())


def having(db: sqlite3.Connection, query: Query, filters: Filters) -> list[str]:
    """The notes that have all of the query's terms."""
    if not query.weights:
        return []
    condition, values = filters.sql()
    rows = db.execute(
        "SELECT path FROM note_terms CROSS JOIN notes ON notes.id = note_terms.rowid"
        f" WHERE note_terms MATCH ? AND {condition} ORDER BY path",
        (" AND ".join(map(_quoted, query.weights)), *values),
    )
    return [path for (path,) in rows]


def notes_with_phrase(db: sqlite3.Connection, phrases: Iterable[str], count: int) -> list[int]:
    if not (expression := " OR ".join(map(_quoted, phrases))):
        return []
    rows = db.execute(
        "SELECT DISTINCT note FROM chunk_terms CROSS JOIN chunks ON id = chunk_terms.rowid"
        " WHERE chunk_terms MATCH ? LIMIT ?",
        (f"words: ({expression})", count),
    )
    return [row[0] for row in rows]


def _any_of(query: Query, filters: Filters) -> str:
    terms: list[str] = []
    postings = 0
    for term in sorted(query.frequency, key=query.frequency.__getitem__):
        postings += query.frequency[term]
        # Inside a filter, a term that is common elsewhere may be the only one that matches.
        if terms and postings > _MOST_POSTINGS and not filters.narrows:
            break
        terms.append(term)
    terms += [form for form, term in query.forms.items() if term in terms]
    return " OR ".join(map(_quoted, [*terms, *query.guesses]))


def _quoted(terms: str) -> str:
    """Terms hold no quotes, so this makes them plain text to FTS5."""
    return f'"{terms}"'


def _within(filters: Filters, rows: str, of_chunks: bool = False) -> tuple[str, list[str]]:
    # The plus keeps SQLite from running the match again for each allowed row.
    if filters.narrows:
        condition, values = filters.sql(of_chunks)
        return f"+rowid IN ({rows} WHERE {condition})", values
    if filters.hidden:
        return f"+rowid NOT IN ({rows} WHERE path {IN_LIST})", [as_list(filters.hidden)]
    return "1", []


def named_in(db: sqlite3.Connection, words: str) -> dict[str, list[int]]:
    """The names that occur in a run of terms, with their notes. "York" inside "New York" doesn't count."""
    parts = words.split()
    heads = {*parts, *map(" ".join, pairwise(parts))} - FILLER
    padded = f" {words} "
    notes: dict[str, list[int]] = {}
    for name, note in db.execute(f"SELECT words, note FROM names WHERE head {IN_LIST}", (as_list(heads),)):
        if f" {name} " in padded and not FILLER.issuperset(name.split()):
            notes.setdefault(name, []).append(note)
    found = {}
    for name in sorted(notes, key=len, reverse=True):
        if f" {name} " in padded:
            padded = padded.replace(f" {name} ", " | ")
            if len(notes[name]) <= _MOST_NAMESAKES:
                found[name] = notes[name]
    return found


def pointed_to(db: sqlite3.Connection, note: int, words: str, text: str) -> list[int]:
    """The notes that one chunk of `note` links to or names."""
    links = db.execute("SELECT target, resolved FROM links WHERE note = ? AND resolved != note", (note,))
    linked = [other for target, other in links if target in text or quote(target) in text]
    named = [notes[0] for notes in named_in(db, words).values() if len(notes) == 1]
    return [other for other in dict.fromkeys([*linked, *named]) if other != note]


def referring_to(db: sqlite3.Connection, note: int) -> list[int]:
    backlinks = links_to(db, note)
    return list(dict.fromkeys((backlinks if len(backlinks) <= _MOST_MENTIONS else []) + mentioning(db, note)))


def showing(db: sqlite3.Connection, file: int, filters: Filters) -> dict[str, int]:
    """The notes that embed this file or link to it, each with its first chunk that names it."""
    rows = db.execute(
        f"""SELECT path, (SELECT ifnull(min(id) FILTER (WHERE instr(text, target)), min(id))
                          FROM chunks WHERE note = notes.id)
            FROM links JOIN notes ON notes.id = links.note
            WHERE resolved = ? AND path NOT {IN_LIST} ORDER BY path LIMIT ?""",
        (file, as_list(filters.hidden), _MOST_MENTIONS),
    )
    return dict(rows.fetchall())


def links_from(db: sqlite3.Connection, note: int) -> list[int]:
    rows = db.execute("SELECT DISTINCT resolved FROM links WHERE note = ? AND resolved != note", (note,))
    return [row[0] for row in rows]


def links_to(db: sqlite3.Connection, note: int) -> list[int]:
    rows = db.execute("SELECT DISTINCT note FROM links WHERE resolved = ? AND resolved != note", (note,))
    return [row[0] for row in rows]


def mentioning(db: sqlite3.Connection, note: int, every: bool = False) -> list[int]:
    """Notes that use this one's name. Without `every`, none if so many do that it is just a word."""
    names = [row[0] for row in db.execute("SELECT words FROM names WHERE note = ?", (note,))]
    found = notes_with_phrase(db, names, -1 if every else _MOST_MENTIONS + 1)
    return [other for other in found if other != note] if every or len(found) <= _MOST_MENTIONS else []
