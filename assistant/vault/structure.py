"""The structure that people keep in a note, as rows: properties, tags, links, tasks, headings and tables.

Each row begins with its line, counted from 1. What depends on other files, such as where a link leads, is
left to `search/tables`.
"""

import json
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile

from assistant.text.terms import UNSPACED
from assistant.vault.markdown.header import TAG_KEYS
from assistant.vault.markdown.inline import BOOKKEEPING_KEY, obsidian_tags_in, places, plain_name
from assistant.vault.markdown.scan import LIST_ITEM, Scan
from assistant.vault.markdown.tasks import details_of
from assistant.vault.notes import Note
from assistant.vault.properties import ALIAS_KEYS, listed_tags

Row = tuple[object, ...]

# How far after its name, or after the item before it, a value is looked for.
_REACH = 2000
_NOTION_LINES = 200
_KEY = r"[*_`]*+(?P<name>[^\W_][^\[\]():\n`]{0,100}?)[*_]*+ ?::"
_ENCLOSED_FIELD = re.compile(
    rf"\[{_KEY}(?P<value>(?:\\.|[^\[\]\n]|\[\[[^\[\]\n]*+\]\]|\[[^\[\]\n]*+\])*+)\](?!\()"
    rf"|\({_KEY.replace('<name>', '<hidden>')}(?P<hidden_value>(?:\\.|[^()\n]|\([^()\n]*+\))*+)\)"
)
# With no space after the colons, as in `std::vector is quick`, it must not look like a sentence about code.
_LINE_FIELD = re.compile(
    rf"(?:[ \t>]|(?:[-*+]|\d+[.)]) (?:\[.\] )?)*+{_KEY}[*_]*+(?![A-Za-z_:])(?P<value>.*)"
)
_BOOKKEEPING = re.compile(BOOKKEEPING_KEY)
_NAMED = r"(?:#?\[\[[^\[\]]+\]\]|#[^\s,，#]+)"
_NAMES = re.compile(rf"{_NAMED}(?:[,， ]++{_NAMED})+")
_DEFINED = re.compile(r"\[([^\[\]#|]+)[^\[\]]*\]: ")
_TEMPLATE = re.compile(r"[ \t-]*+template:: \S")
_UNSPACED = re.compile(f"[{UNSPACED}]+")
_NO_WORD = re.compile(r"[^\w\s](?<!\S.)[^\w\s]*+(?!\S)")


def structure_of(note: Note) -> dict[str, list[Row]]:
    """By the name of its table. One with no rows is left out. `templates` has the lines of Logseq's."""
    scan = note.scan
    starts = list(scan.headings)

    def heading_over(line: int) -> str | None:
        if note.chunks[0].sheet and (sheet := note.chunk_at(line + 1).sheet):
            return sheet.name
        return scan.headings[starts[at - 1]].text if (at := bisect_right(starts, line)) else None

    layout: dict[str, list[Row]] = {
        "headings": [(line + 1, heading.level, heading.text) for line, heading in scan.headings.items()],
        "table_rows": list(_table_rows(scan, heading_over)),
    }
    if note.is_document:
        return {name: rows for name, rows in layout.items() if rows}
    header = list(_header_properties(note))
    in_text = obsidian_tags_in(scan.parsed) if scan.app == "obsidian" else scan.tags
    tables: dict[str, list[Row]] = {
        "properties": [*header, *_inline_fields(scan)],
        "tags": [*_header_tags(header), *((tag.line + 1, tag.name) for tag in in_text)],
        "links": list(_links(scan)),
        "tasks": list(_tasks(scan, heading_over)),
        "templates": [(line + 1,) for line in _template_lines(scan)],
        **layout,
    }
    return {name: rows for name, rows in tables.items() if rows}


def words_in(note: Note) -> int:
    """Below its header. In a script with no spaces, each character is one."""
    text, characters = "\n".join(note.lines[note.scan.header.end :]), 0
    if not text.isascii():
        spaced, runs = _UNSPACED.subn(" ", text)
        text, characters = spaced, len(text) - len(spaced) + runs
    return characters + len(text.split()) - len(_NO_WORD.findall(text))


def _header_properties(note: Note) -> Iterator[tuple[int, str, str | None]]:
    if not note.properties:
        return
    scan = note.scan
    text = "\n".join(scan.lines[: scan.header.end or _NOTION_LINES])
    place, starts = places(text), [0, *(found.end() for found in re.finditer("\n", text))]
    keys = {key.name: starts[key.line] + key.end for key in scan.keys}
    at = 0 if scan.header.end else text.find("\n")
    for name, values in note.properties.items():
        at = keys.get(name, max(at, keys.get(name.partition(".")[0], 0)))
        if scan.header.style == "logseq":
            values = tuple(item for value in values for item in _items(name, value))
        for value in values or (None,):
            if value and (found := text.find(value, at, at + _REACH + len(value))) >= 0:
                line, at = place(found)[0], found + len(value)
            else:
                line = place(at)[0]
            yield line + 1, name, value


def _header_tags(header: list[tuple[int, str, str | None]]) -> Iterator[Row]:
    for line, name, value in header:
        if value and name in TAG_KEYS:
            yield from ((line, tag) for tag in listed_tags([value]))


def _links(scan: Scan) -> Iterator[Row]:
    """Foam repeats each wikilink as a definition at the end of the note, which is no second link."""
    wikilinks = {link.target for link in scan.links if link.wiki}
    for link in scan.links:
        defined = None if link.wiki else _DEFINED.match(scan.lines[link.line])
        is_seen = link.line < scan.header.end or scan.is_parsed(link.line, link.column)
        if is_seen and not (defined and defined[1] in wikilinks):
            yield link.line + 1, link.target, link.wiki


def _inline_fields(scan: Scan) -> Iterator[Row]:
    """Dataview's, and the properties of Logseq's blocks."""
    for line, text in enumerate(scan.parsed.split("\n") if "::" in scan.parsed else ()):
        if "::" not in text:
            continue
        fields = list(_ENCLOSED_FIELD.finditer(text)) or filter(None, [_LINE_FIELD.fullmatch(text)])
        for field in fields:
            key, value = ("name", "value") if field["name"] else ("hidden", "hidden_value")
            if not _BOOKKEEPING.fullmatch(name := field[key].strip().casefold()):
                written = scan.lines[line][field.start(value) : field.end(value)].strip()
                yield from ((line + 1, name, item or None) for item in _items(name, written))


def _items(name: str, value: str) -> list[str]:
    """A line lists several values as links or tags. Other commas belong to the value."""
    if name in (*TAG_KEYS, *ALIAS_KEYS) and not _NAMES.fullmatch(value):
        return [item.strip() for item in re.split(r"[,，](?![^\[\]]{0,200}\]\])", value)]
    return re.findall(_NAMED, value) if _NAMES.fullmatch(value) else [value]


def _template_lines(scan: Scan) -> Iterable[int]:
    if "template" in scan.header.properties and scan.header.style == "logseq":
        return range(len(scan.lines))
    lines = scan.prose.split("\n") if "template:: " in scan.prose else ()
    return sorted(scan.within_items({line for line, text in enumerate(lines) if _TEMPLATE.match(text)}))


def _tasks(scan: Scan, heading_over: Callable[[int], str | None]) -> Iterator[Row]:
    def carries_on(line: int) -> bool:
        text = scan.lines[line].lstrip(">")
        is_item = LIST_ITEM.match(text.lstrip(" \t>"))
        return bool(text[:1].isspace() and text.strip(" \t>") and not is_item and line not in scan.code)

    for task in scan.tasks:
        line, written = task.line, scan.lines[task.line][task.column :]
        is_hidden = task.state not in scan.uncommented.get(line, task.state)
        # To Obsidian, a box is one only with a space after it.
        if is_hidden or written == task.state:
            continue
        if scan.is_parsed(line, task.column):
            rest = takewhile(carries_on, range(line + 1, len(scan.lines)))
            details = details_of("\n".join([task.text, *(scan.lines[later] for later in rest)]))
            yield line + 1, task.state, heading_over(line), *details


def _table_rows(scan: Scan, heading_over: Callable[[int], str | None]) -> Iterator[Row]:
    for table in scan.tables:
        if not scan.is_parsed(table.lines.start, table.names[0].column):
            continue
        names: dict[str, None] = {}
        for number, cell in enumerate(table.names, 1):
            name = plain_name(cell.text) or "column"
            names[f"{name} {number}" if name in names or not cell.text else name] = None
        # A sheet's row of totals is written without bars.
        for row in (scan.cells(line) for line in table.rows if "|" in scan.lines[line]):
            if any(cell.text for cell in row):
                texts = [cell.text or None for cell in row] + [None] * (len(names) - len(row))
                cells = json.dumps(dict(zip(names, texts, strict=False)), ensure_ascii=False)
                yield row[0].line + 1, heading_over(row[0].line), cells
