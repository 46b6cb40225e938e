"""What Obsidian and Logseq add to Markdown, and a note cut into parts that a browser lays out quickly."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline

from assistant.ui.html.markdown import parser as answer_parser
from assistant.workspace import Note

_PART_LENGTH = 30_000
_INLINE = re.compile(
    r"!\[\[(?P<embed>[^\[\]\n]+)\]\]"
    r"|#?\[\[(?P<wikilink>[^\[\]\n]+)\]\](?!\()"
    r"|\[(?P<labelled>[^\[\]\n]+\]\(\[\[[^\[\]\n]+)\]\]\)"
    r"|(?P<hardbreak><br ?/?>)"
)
_HIGHLIGHT = re.compile(r"(==|\^\^)(?=[^\s=])([^\n]{1,1000}?)(?<=\S)\1")
_BOOKKEEPING = re.compile(
    r"\s*(?:(?:id|collapsed|heading|(?:created|updated)-at|logseq\.[\w.-]+):: |:LOGBOOK:|CLOCK: \[|:END:)"
)
_HIDDEN = re.compile(r"(?<=\))\{:(?:height|width) [^}]{0,60}\}| \^[A-Za-z0-9-]+$")
_ORG_BLOCK = re.compile(r"(\s*(?:- )?)#\+(BEGIN|END)_(\w+) ?(.*)", re.IGNORECASE)
_ORG_CODE = ("src", "query", "example", "export")


class Line(NamedTuple):
    # In the file, from 1.
    number: int
    text: str


@cache
def parser(outline: bool) -> MarkdownIt:
    markdown = answer_parser().enable("reference")
    if outline:  # There, indentation is never code, and a lone `-` is an empty block.
        markdown.disable(["code", "lheading"])
    markdown.inline.ruler.before("link", "note_syntax", _note_syntax)
    markdown.inline.ruler.before("emphasis", "highlight", _highlight)
    return markdown


def parts_of(note: Note) -> list[list[Line]]:
    """The text under the properties and the title. A part ends between blocks, if one ends in time."""
    scan, start = note.scan, note.scan.header.end
    first = scan.blocks[0].lines.start if scan.blocks else start
    if (title := scan.headings.get(first)) and title.text == note.title and note.lines[first][0] != "-":
        start = first + title.height
    tops = {block.lines.start for block in scan.blocks if block.column == 0}
    parts: list[list[Line]] = [[]]
    size = 0
    for line in _as_markdown(note, start, scan.code):
        in_code, between = line.number - 1 in scan.code, line.number - 1 in tops
        for at in range(0, len(line.text) or 1, _PART_LENGTH):
            if size > _PART_LENGTH * (1 if between else 2):
                parts.append([Line(line.number, "```")] if in_code else [])
                size = 0
            parts[-1].append(Line(line.number, line.text[at : at + _PART_LENGTH]))
            size += len(parts[-1][-1].text) + 1
    return parts


def _as_markdown(note: Note, start: int, code: set[int]) -> Iterator[Line]:
    """Logseq's `#+BEGIN_TIP` blocks become callouts, quotes or code, and its bookkeeping goes."""
    block, margin = "", 0
    for index, text in enumerate(note.lines[start:], start):
        if index not in code and (found := _ORG_BLOCK.match(text)):
            opens, kind = found[2].upper() == "BEGIN", found[3].lower()
            block, margin = kind if opens else "", len(found[1])
            if kind in _ORG_CODE:
                text = f"{found[1]}~~~{found[4]}"
            else:
                text = found[1] + ("" if not opens else ">" if kind == "quote" else f"> [!{kind}]")
        elif block and block not in _ORG_CODE and not text[:margin].strip():
            text = f"{text[:margin]}> {text[margin:]}"
        elif not block and index not in code:
            if _BOOKKEEPING.match(text):
                continue
            # A footnote's text would be taken for a link's address.
            text = "\\" * text.startswith("[^") + _HIDDEN.sub("", text)
        yield Line(index + 1, text)


def _note_syntax(state: StateInline, silent: bool) -> bool:
    if not (match := _INLINE.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        kind = match.lastgroup or ""
        content = match[kind]
        if kind == "labelled":  # Logseq's [label]([[page]]).
            kind, content = "wikilink", "|".join(reversed(content.split("]([[")))
        state.push(kind, "", 0).content = content
    state.pos = match.end()
    return True


def _highlight(state: StateInline, silent: bool) -> bool:
    if silent or not (match := _HIGHLIGHT.match(state.src, state.pos, state.posMax)):
        return False
    limit = state.posMax
    state.pos, state.posMax = match.span(2)
    state.push("mark_open", "mark", 1)
    state.md.inline.tokenize(state)
    state.push("mark_close", "mark", -1)
    state.pos, state.posMax = match.end(), limit
    return True
