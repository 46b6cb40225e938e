"""How notes refer to each other: by links, and by plain mentions of a title."""

import sqlite3
from itertools import pairwise
from urllib.parse import quote

from assistant.search.indexing.store import IN_LIST, as_list
from assistant.search.ranking.candidates import notes_with_phrase
from assistant.text.terms import FILLER

# A name that more notes than this share, or mention, points at nothing in particular.
_MOST_NAMESAKES = 40
_MOST_MENTIONS = 30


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


def links_from(db: sqlite3.Connection, note: int) -> list[int]:
    rows = db.execute("SELECT DISTINCT resolved FROM links WHERE note = ? AND resolved != note", (note,))
    return [row[0] for row in rows]


def links_to(db: sqlite3.Connection, note: int) -> list[int]:
    rows = db.execute("SELECT DISTINCT note FROM links WHERE resolved = ? AND resolved != note", (note,))
    return [row[0] for row in rows]


def mentioning(db: sqlite3.Connection, note: int) -> list[int]:
    """Notes that use this one's name, unless so many do that it is just a word."""
    names = [row[0] for row in db.execute("SELECT words FROM names WHERE note = ?", (note,))]
    found = notes_with_phrase(db, names, _MOST_MENTIONS + 1)
    return [other for other in found if other != note] if len(found) <= _MOST_MENTIONS else []
