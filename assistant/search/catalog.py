"""Notes as a whole: listing, counting, and the neighbours of one."""

import json
import re
import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from assistant.errors import Problem
from assistant.search.filters import Filters
from assistant.search.indexing.store import IN_LIST, as_list, get_meta
from assistant.search.ranking import candidates
from assistant.search.results import Hit, NotePage, NoteSummary, Problems, Related, Tie
from assistant.search.unread import LeftOut
from assistant.text.terms import fold, folded
from assistant.vault.markdown.inline import prose, readable, without_bookkeeping
from assistant.vault.names import is_picture, places_along

if TYPE_CHECKING:
    from assistant.vault.apps import AppSettings
    from assistant.vault.links import LinkResolver

_COLUMNS = "path, title, date, date_from_file, tags"
# How far a passage is widened: in lines that are not blank, and in characters on each side.
_LINES_BEFORE, _LINES_AFTER, _AROUND = 1, 4, 400
_LOGSEQ_ID = re.compile(r"^[ \t]*id:: ([0-9a-f-]{36})", re.MULTILINE)


class _Lines(NamedTuple):
    first: int
    last: int
    text: str


def totals(db: sqlite3.Connection) -> tuple[int, int, int]:
    """Notes, chunks and skipped files."""
    notes, chunks = (
        db.execute(f"SELECT count(*) FROM {table}").fetchone()[0] for table in ("notes", "chunks")
    )
    return notes, chunks, len(_skipped(db))


def languages(db: sqlite3.Connection) -> dict[str, int]:
    """Notes by language, the commonest first."""
    return dict(db.execute("SELECT language, count(*) FROM notes GROUP BY 1 ORDER BY 2 DESC").fetchall())


def link_resolver(db: sqlite3.Connection) -> "LinkResolver":
    from assistant.vault.links import LinkResolver

    rows = db.execute("SELECT path, title, aliases FROM notes ORDER BY path")
    notes = ((path, title, json.loads(names) if names != "[]" else ()) for path, title, names in rows)
    return LinkResolver(notes, obsidian=get_meta(db, "app") == "obsidian")


def list_notes(db: sqlite3.Connection, filters: Filters, limit: int, offset: int) -> NotePage:
    """The newest first."""
    condition, values = filters.sql()
    total = db.execute(f"SELECT count(*) FROM notes WHERE {condition}", values).fetchone()[0]
    rows = db.execute(
        f"SELECT {_COLUMNS} FROM notes WHERE {condition} ORDER BY date DESC, path LIMIT ? OFFSET ?",
        (*values, limit, offset),
    )
    return NotePage(tuple(map(_summary, rows)), total)


def tag_counts(db: sqlite3.Connection, filters: Filters) -> dict[str, int]:
    """The commonest first, each in its commonest spelling."""
    condition, values = filters.sql()
    rows = db.execute(f"SELECT tags FROM notes WHERE tags != '[]' AND {condition}", values)
    spellings: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for tag, count in Counter(tag for row in rows for tag in json.loads(row[0])).most_common():
        counts[spellings.setdefault(fold(tag), tag)] += count
    return dict(counts.most_common())


def tag_spellings(db: sqlite3.Connection, filters: Filters) -> dict[str, str]:
    """The usual letter case of each tag."""
    return {folded(tag): tag for tag in tag_counts(db, filters)}


def property_names(db: sqlite3.Connection, filters: Filters) -> list[str]:
    """The commonest first."""
    condition, values = filters.sql()
    rows = db.execute(
        f"SELECT name FROM labels JOIN notes ON notes.id = note WHERE name != '#' AND {condition}"
        " GROUP BY name ORDER BY count(*) DESC",
        values,
    )
    return [row[0] for row in rows]


def folder_counts(db: sqlite3.Connection, filters: Filters) -> dict[str, int]:
    """Notes in each folder, subfolders included. The fullest first."""
    condition, values = filters.sql()
    counts: Counter[str] = Counter()
    for (path,) in db.execute(f"SELECT path FROM notes WHERE {condition} ORDER BY path", values):
        counts.update(places_along(path)[:-1])
    return dict(counts.most_common())


def property_values(db: sqlite3.Connection, paths: Sequence[str], names: Sequence[str]) -> dict[str, str]:
    """As they are written, since a secret in another letter case would not be masked."""
    wanted, found = set(map(fold, names)), dict[str, list[str]]()
    rows = db.execute(
        "SELECT notes.path, value FROM notes JOIN structure ON note = notes.id,"
        f" json_each(rows, '$.properties') WHERE notes.path {IN_LIST}",
        (as_list(paths if wanted else ()),),
    )
    for path, row in rows:
        _, name, value = json.loads(row)
        if value and fold(name) in wanted:
            found.setdefault(path, []).append(f"{name}: {value}")
    return {path: "; ".join(values) for path, values in found.items()}


def carriers(db: sqlite3.Connection, filters: Filters) -> dict[tuple[str, str], str]:
    """One note for each folder, tag and property, by its kind and its folded name."""
    condition, values = filters.sql()
    found: dict[tuple[str, str], str] = {}
    for (path,) in db.execute(f"SELECT path FROM notes WHERE {condition}", values):
        found |= {("folders", fold(name)): path for name in places_along(path)[:-1]}
    labelled = f"SELECT name, value, min(path) FROM labels JOIN notes ON notes.id = note WHERE {condition}"
    for name, value, path in db.execute(f"{labelled} GROUP BY name, iif(name = '#', value, '')", values):
        found[("tags", value) if name == "#" else ("properties", name)] = path
    return found


def digests(db: sqlite3.Connection) -> dict[str, str]:
    return dict(json.loads(db.execute("SELECT json_group_object(path, digest) FROM notes").fetchone()[0]))


def paths_by_digest(db: sqlite3.Connection) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for path, digest in digests(db).items():
        found.setdefault(digest, []).append(path)
    return found


def main_languages(db: sqlite3.Connection) -> list[str]:
    """Those of a fair share of the notes, the commonest first."""
    counts = languages(db)
    return [name for name, count in counts.items() if count * 50 >= sum(counts.values())]


def texts(db: sqlite3.Connection, paths: Iterable[str]) -> dict[str, tuple[str, str]]:
    """Each note's digest and text."""
    rows = db.execute(
        "SELECT path, digest, start_line, text FROM notes CROSS JOIN chunks ON note = notes.id"
        f" WHERE path {IN_LIST} ORDER BY path, chunks.id",
        (as_list(paths),),
    )
    return {path: (digest, joined(own)) for (path, digest), own in groupby(rows, lambda row: row[:2])}


def joined(chunks: Iterable[sqlite3.Row]) -> str:
    """A note's text, with each line in its place."""
    parts, line = list[str](), 1
    for chunk in chunks:
        parts += "\n" * (chunk["start_line"] - line), chunk["text"]
        line = chunk["start_line"] + chunk["text"].count("\n")
    return "".join(parts)


def paths(db: sqlite3.Connection) -> frozenset[str]:
    return frozenset(row[0] for row in db.execute("SELECT path FROM notes"))


def templates(db: sqlite3.Connection, app: "AppSettings") -> frozenset[str]:
    return frozenset(filter(app.is_template, paths(db)))


def openings(db: sqlite3.Connection, paths: Sequence[str]) -> dict[str, str]:
    """How each note begins, as a reader sees it."""
    return {path: readable(prose(text)) for path, text in beginnings(db, paths).items()}


def revision(db: sqlite3.Connection) -> int:
    notes = db.execute("SELECT group_concat(path || digest || date || waiting) FROM notes").fetchone()[0]
    return hash((notes, db.execute("SELECT group_concat(path || reason) FROM skipped").fetchone()[0]))


def block_homes(db: sqlite3.Connection) -> dict[str, str]:
    rows = db.execute(
        "SELECT path, text FROM chunks JOIN notes ON notes.id = note WHERE instr(text, 'id:: ')"
    )
    return {name: path for path, text in rows for name in _LOGSEQ_ID.findall(text)}


def beginnings(db: sqlite3.Connection, paths: Sequence[str]) -> dict[str, str]:
    """How each note begins, as it is written."""
    rows = db.execute(
        f"""SELECT path, (SELECT group_concat(text, char(10))
                          FROM (SELECT text FROM chunks WHERE note = notes.id ORDER BY id LIMIT 2))
            FROM notes WHERE path {IN_LIST}""",
        (as_list(paths),),
    )
    return dict(rows.fetchall())


def problems(db: sqlite3.Connection, left_out: tuple[LeftOut, ...]) -> Problems:
    warned = db.execute("SELECT path, warnings FROM notes WHERE warnings != '[]' ORDER BY path")
    return Problems(
        tuple(_skipped(db)),
        tuple(Problem(path, reason) for path, reasons in warned for reason in json.loads(reasons)),
        left_out,
    )


def _skipped(db: sqlite3.Connection) -> list[Problem]:
    """A picture that waits, or has no words, is nothing to look into."""
    rows = db.execute("SELECT path, reason, kind FROM skipped ORDER BY path")
    return [Problem(path, reason) for path, reason, kind in rows if kind == "failed" or not is_picture(path)]


def note_id(db: sqlite3.Connection, path: str) -> int | None:
    row = db.execute("SELECT id FROM notes WHERE path = ?", (path,)).fetchone()
    return row[0] if row else None


def related(
    db: sqlite3.Connection, note: int, similar_keys: list[int], filters: Filters, every: bool
) -> list[Related]:
    """With `every`, each kind of link and mention is complete. Without, a note is listed once, under its
    strongest tie, and a name that is shared or is a common word counts as no mention."""
    chunks = db.execute(
        "SELECT words FROM chunk_terms WHERE rowid IN (SELECT id FROM chunks WHERE note = ?)", (note,)
    )
    names = candidates.named_in(db, " | ".join(row[0] for row in chunks))
    # A date, as in `created: 2031-04-09`, does not mean the daily note.
    named = [notes for name, notes in names.items() if not name.replace(" ", "").isdecimal()]
    owners = dict(
        db.execute(f"SELECT key, note FROM chunks WHERE key {IN_LIST}", (as_list(similar_keys),)).fetchall()
    )
    links, backlinks = candidates.links_from(db, note), candidates.links_to(db, note)
    telling = (notes for notes in named if every or (len(notes) == 1 and candidates.mentioning(db, notes[0])))
    # Each kind, with the notes that have the stronger tie in the same direction.
    ties: list[tuple[Tie, list[int], list[int]]] = [
        ("link", links, []),
        ("backlink", backlinks, []),
        ("mention", [other for notes in telling for other in notes], links),
        ("mentioned_by", candidates.mentioning(db, note, every), backlinks),
        ("similar", [owners[key] for key in similar_keys if key in owners], []),
    ]
    found, listed = list[tuple[int, Tie]](), {note}
    for how, others, stronger in ties:
        left_out = {note, *stronger} if every and how != "similar" else listed
        found += [(other, how) for other in dict.fromkeys(others) if other not in left_out]
        listed.update(others)
    condition, values = filters.sql()
    rows = db.execute(
        f"SELECT id, {_COLUMNS} FROM notes WHERE id {IN_LIST} AND {condition}", (as_list(listed), *values)
    )
    summaries = {row["id"]: _summary(row) for row in rows}
    return [Related(summaries[other], how) for other, how in found if other in summaries]


def widened(db: sqlite3.Connection, hit: Hit, others: Sequence[Hit]) -> Hit:
    """With the lines just before and after it, since an answer so often stands on the next line."""
    own_chunks = "FROM chunks JOIN notes ON notes.id = note WHERE path = ?1 AND digest = ?2"
    rows = db.execute(
        f"SELECT start_line, end_line, text {own_chunks} AND (page, sheet, day) IS"
        f" (SELECT page, sheet, day {own_chunks} AND start_line = ?3) ORDER BY chunks.id",
        (hit.path, hit.digest, hit.start_line),
    )
    chunks = [_Lines(first, last, without_bookkeeping(text)) for first, last, text in rows]
    if (own := _Lines(hit.start_line, hit.end_line, hit.text)) not in chunks:
        return hit
    at, shown = chunks.index(own), {other.text for other in others if other.path == hit.path}
    before = "".join(
        c.text + "\n" * (own.first - c.last) for c in chunks[max(at - 1, 0) : at] if c.text not in shown
    )
    after = "".join(
        "\n" * (c.first - own.last) + c.text for c in chunks[at + 1 : at + 2] if c.text not in shown
    )
    before, after = _opening(before[::-1], _LINES_BEFORE)[::-1], _opening(after, _LINES_AFTER)
    first, last = own.first - before.count("\n"), own.last + after.count("\n")
    return replace(hit, start_line=first, end_line=last, text=before + hit.text + after)


def _opening(text: str, lines: int) -> str:
    """Whole lines, unless even the first is too long. It is then cut after a word."""
    whole = re.match(rf"(?:\n*+[^\n]++){{0,{lines}}}", text)
    opening = whole[0] if whole else ""
    if len(opening) <= _AROUND:
        return opening
    ends = (opening.rfind(sign, 0, _AROUND) for sign in "\n ")
    return opening[: next((end for end in ends if opening[: max(end, 0)].strip()), _AROUND)].rstrip()


def backlinks(db: sqlite3.Connection, path: str) -> list[NoteSummary]:
    """By title, with those that `related` lists as links because they are linked both ways."""
    rows = db.execute(
        f"SELECT {_COLUMNS} FROM notes WHERE id {IN_LIST} ORDER BY title COLLATE NOCASE",
        (as_list(candidates.links_to(db, note) if (note := note_id(db, path)) is not None else []),),
    )
    return list(map(_summary, rows))


def _summary(row: sqlite3.Row) -> NoteSummary:
    tags = tuple(json.loads(row["tags"]))
    day, from_file = date.fromisoformat(row["date"]), bool(row["date_from_file"])
    return NoteSummary(row["path"], row["title"], day, from_file, tags)
