"""What Obsidian and Logseq add to Markdown, and a note cut into parts that a browser lays out quickly."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from assistant.ui.html.markdown import enclosing
from assistant.ui.html.markdown import parser as answer_parser
from assistant.ui.pages.notes import tags
from assistant.workspace import Note, without_bookkeeping

_PART_LENGTH = 30_000
_INLINE = re.compile(
    r"!\[\[(?P<embed>[^\[\]\n]+)\]\]"
    r"|#?\[\[(?P<wikilink>[^\[\]\n]+)\]\](?!\()"
    r"|\[(?P<labelled>[^\[\]\n]+\]\(\[\[[^\[\]\n]+)\]\]\)"
    r"|\{\{embed +(?:\[\[(?P<embed_page>[^\[\]\n]+)\]\]|(?P<embed_block>\(\([0-9a-f-]{36}\)\))) *\}\}"
    r"|\[\^(?P<footnote>[^\[\]\s]+)\]"
    r"|\^\[(?!\[)(?P<aside>(?:[^\[\]]|\[\[[^\[\]]*+\]\]|\[[^\[\]]*+\])++)\]"
)
_CALLOUT = re.compile(r"\[!([\w-]+)(?:\|[^\]\n]*)?\]([+-]?) *(.*)\n?")
_ALARMING = ("warning", "caution", "danger", "error", "bug", "failure", "important")
_HIGHLIGHT = re.compile(r"(==|\^\^)(?=[^\s=])(?P<inner>[^\n]{1,1000}?)(?<=\S)\1")
_HIDDEN = re.compile(r"(?<=\))\{:(?:height|width) [^}]{0,60}\}|(?:^|\s|(?<=\]\]))\^[A-Za-z0-9-]+ *$")
_INDENT = re.compile(r"^(?: {1,4}|\t)")
_ORG_BLOCK = re.compile(r"(\s*(?:- )?)#\+(BEGIN|END)_(\w+) ?(.*)", re.IGNORECASE)
_ORG_CODE = ("src", "query", "example", "export")


class Line(NamedTuple):
    # In the file, from 1.
    number: int
    text: str


# In an outline, indentation is never code, and a lone `-` is an empty block.
NOT_IN_AN_OUTLINE = ("code", "lheading")
# A property's value may be a path or a file's name.
NOT_IN_A_VALUE = ("escape", "emphasis", "chinese_bold", "strikethrough", "highlight", "maths")


@cache
def parser(without: tuple[str, ...] = ()) -> MarkdownIt:
    markdown = answer_parser().enable("reference")
    markdown.inline.ruler.before("link", "note_syntax", _note_syntax)
    markdown.inline.ruler.before("emphasis", "highlight", enclosing(_HIGHLIGHT, "mark"))
    markdown.inline.ruler.after("autolink", "tags", tags.rule)
    markdown.core.ruler.after("block", "callouts", _callouts)
    return markdown.disable(list(without))


def parts_of(note: Note, lines: range | None = None) -> Iterator[list[Line]]:
    """By default, the text under the title. A part ends between blocks, if one ends in time."""
    scan, start = note.scan, note.scan.header.end
    first = scan.blocks[0].lines.start if scan.blocks else start
    if (title := scan.headings.get(first)) and title.text == note.title and note.lines[first][0] != "-":
        start = first + title.height
    # A nested item, taken by itself, would be read as code.
    margin = re.split(r"\S", note.lines[lines.start], maxsplit=1)[0] if lines else ""
    tops = {block.lines.start for block in scan.blocks if block.column == 0}
    footnotes = {line for own in scan.footnotes.values() for line in own}
    part: list[Line] = []
    size = 0
    for number, text in _as_markdown(note, lines or range(start, len(note.lines))):
        if number - 1 in footnotes:
            continue
        in_code, between, text = number - 1 in scan.code, number - 1 in tops, text.removeprefix(margin)
        for at in range(0, len(text) or 1, _PART_LENGTH):
            if size > _PART_LENGTH * (1 if between else 2):
                yield part
                part, size = [Line(number, "```")] if in_code else [], 0
            part.append(Line(number, text[at : at + _PART_LENGTH]))
            size += len(part[-1].text) + 1
    yield part


def footnote(note: Note, lines: range) -> list[Line]:
    """Its text, without its name and its indentation."""
    return [
        Line(number, text.partition("]:")[2].lstrip() if number - 1 == lines.start else _INDENT.sub("", text))
        for number, text in _as_markdown(note, lines)
    ]


def _as_markdown(note: Note, lines: range) -> Iterator[Line]:
    """Logseq's `#+BEGIN_TIP` blocks become callouts, quotes or code. Its bookkeeping goes, as do comments."""
    block, margin, code, uncommented = "", 0, note.scan.code, note.scan.uncommented
    in_formula = False
    for index in lines:
        text = uncommented.get(index, note.lines[index])
        if index not in code:
            is_fence = text.count("$$") % 2 == 1 or text.strip() in (r"\[", r"\]")
            in_formula = bool(text.strip()) and in_formula != is_fence
        if index in uncommented and not text.strip():
            continue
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
            if text and not without_bookkeeping(text):
                continue
            text = text if in_formula else _HIDDEN.sub("", text)
            # A footnote's text would be taken for a link's address.
            text = "\\" * bool(re.match(r"\[\^[^\[\]]+\]:", text)) + text
        yield Line(index + 1, text)


def _note_syntax(state: StateInline, silent: bool) -> bool:
    if not (match := _INLINE.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        kind = match.lastgroup or ""
        content = match[kind]
        if kind == "labelled":  # Logseq's [label]([[page]]).
            kind, content = "wikilink", "|".join(reversed(content.split("]([[")))
        state.push(kind.partition("_")[0], "", 0).content = content
    state.pos = match.end()
    return True


def _callouts(state: StateCore) -> None:
    """The first line of a quote that opens with `[!kind]` is its title. With `-` or `+`, the quote folds."""
    tokens: list[Token] = []
    quotes: list[Token] = []
    for token in state.tokens:
        if token.type == "blockquote_open":
            quotes.append(token)
        elif token.type == "blockquote_close":
            token.tag = quotes.pop().tag
        elif token.type == "inline" and quotes and tokens[-2] is quotes[-1]:
            quote = quotes[-1]
            if found := _CALLOUT.match(token.content):
                kind, fold, words = found.groups()
                quote.tag, name = ("details", "summary") if fold else ("blockquote", "div")
                quote.attrs["class"] = "fn-callout-box" + " fn-alarming" * (kind.lower() in _ALARMING)
                if fold == "+":
                    quote.attrs["open"] = ""
                tokens[-1:-1] = (
                    Token("title_open", name, 1, attrs={"class": "fn-callout"}),
                    Token("inline", "", 0, content=words or kind.capitalize(), children=[]),
                    Token("title_close", name, -1),
                )
                token.content = token.content[found.end() :]
        tokens.append(token)
    state.tokens[:] = tokens
