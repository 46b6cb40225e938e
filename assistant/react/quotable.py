"""Passages as lines that can be quoted alone: sentences, properties and table rows, with no markup."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from assistant.claims.citations import Source
from assistant.text.sentences import sentences
from assistant.vault.chunks import columns_in
from assistant.vault.markdown.header import Header, parse_header
from assistant.vault.markdown.inline import readable
from assistant.vault.markdown.scan import Block, Scan
from assistant.vault.names import format_of, is_markdown, is_plain

_SHORTEST = 25
_LONGEST_LIST = 240
_MOST_ITEMS = 12
_LEADS_ON = (":", "：", "?", "？")
# A passage may begin or end within the front matter.
_CUT_HEADER = re.compile(r"(?:---\n)?((?:(?:\w[\w -]{0,40}:(?: .*)?| +\S.*)\n)+)(?:---\n|\Z)")
# A fence that closes a block which began before the passage.
_CUT_CODE = re.compile(r"(?:(?!.*```).*\n)*(?!.*```).*[^\s:：]\n[ \t]*```\n(?:\n|\Z)")
# Code with no fence in sight: the middle of a long block, a query of Logseq's, or a formula.
_LIKE_CODE = re.compile(r"(?:[^{}]\{|\);|^\s*[})\]]+[,;]?)\s*$|^[\s-]*(?:\$\$|[\[{]+[:?][a-z]|#!/)")
_ROW = re.compile(r"[ \t>-]*\|.*\|[ \t]*")
_FIELD = re.compile(r"[ \t-]*([\w.-]+):: (.*)")
_BOOKKEEPING = re.compile(r"id|title|collapsed|heading|cssclass.*|(?:logseq\.|card-|query-).*|\w+-at")
_MARGIN = re.compile(r"(?:[ \t>]|(?:[-*+]|\d+[.)])(?: |$)(?:\[[^\[\]]\] )?|\[![\w-]+\][+-]?)*+")
_LITERAL = re.compile(r"(?<!`)(`++)(.{1,2000}?)(?<!`)\1(?!`)|\\([!-/:-@\[-`{-~])")
# What `readable` leaves, and what is shown for it.
_MARKUP = [
    (re.compile(pattern), shown)
    for pattern, shown in (
        (r"^(?:#\+(?i:BEGIN|END)_|:LOGBOOK:|CLOCK: |:END:|\[(?!\^)[^\[\]]+\]: \S).*", ""),
        (r"!\[\[[^\[\]]*\]\]|!\[[^\[\]]*\]\((?:[^()]|\([^()]*\))*+\)|\{:[^{}]*\}", ""),
        (r"\{\{[^{}]*\}\}|\{%[^{}]*%\}|<%[^<>]*%>|\(\([0-9a-f-]{36}\)\)", ""),
        (r"\[\^[^\[\]\s]+\]:?|(?<!\S)\^[A-Za-z0-9-]+$", ""),
        (r"\[\[(?:[^\[\]|]*\|)?([^\[\]]+?)(?:#\^[\w-]+)?\]\]", r"\1"),
        (r"\[([^\[\]]*)\]\((?:[^()]|\([^()]*\))*+\)", r"\1"),
        (r"^(?:#[^\s#]+\s*)+$", ""),
        (r"^\[([^\[\]]{4,})\]$", r"\1"),
        (r"<(?:br|hr|p|div|li|t[dhr]|details|summary) ?/?>", " "),
        (r"</\w+>|<(?:\w+ [^<>=]*=[^<>]*|[biu]|su[bp]|kbd|span|mark|em|strong|code|center)>", ""),
        (r"(?<!\w)(_{1,3}|==|~~|\^\^)(?=[^\s_])(.{1,300}?)\1(?!\w)", r"\2"),
        (r"(==|~~)(?=\S)(.{1,300}?)\1", r"\2"),
    )
]


@dataclass(frozen=True)
class Line:
    form: Literal["sentence", "property", "row", "heading", "code"]
    # Each value with the name of its property or column. A sentence is one value with no name.
    cells: tuple[tuple[str, str], ...]
    source: Source
    heading: str = ""
    # What it goes on from: the sentence before it, or the item that it is nested in.
    before: str = ""

    @property
    def text(self) -> str:
        return " · ".join(f"{name}: {value}" if name else value for name, value in self.cells)

    @property
    def lacks_names(self) -> bool:
        return self.form == "row" and not any(name for name, _ in self.cells)


def lines_of(passages: Sequence[Source]) -> list[Line]:
    """In each note's own order, so that the rows of a table that was cut find the names of their columns."""
    columns: dict[tuple[str | None, int], list[str]] = {}
    in_order = sorted(filter(_is_written, passages), key=lambda source: source.start_line or 0)
    return [line for source in in_order for line in _lines(source, columns) if _has_words(line.text)]


def _is_written(source: Source) -> bool:
    """An embedded Base comes as its definition, in place of the one line that the note has."""
    return (
        not is_markdown(source.path or ".md")
        or not (source.start_line and source.start_line == source.end_line)
        or "\n" not in source.text.strip()
    )


def _lines(source: Source, columns: dict[tuple[str | None, int], list[str]]) -> Iterator[Line]:
    if is_plain(source.path or ""):
        yield from _sentences(source.text.split("\n"), source, source.heading, "")
        return
    scan = _scanned(source)
    # The header has its names in lower case, which hides the words in `datePublished`.
    spelled = {key.name: scan.lines[key.line][key.column : key.end].strip("\"':= ") for key in scan.keys}
    for name, values in scan.header.properties.items():
        yield from _property(spelled.get(name, name), values, source)
    tables = {table.lines.start: table for table in scan.tables}
    (heading, names), last = columns_in(source.heading), ""
    columns[source.path, len(names)] = names
    parents: list[tuple[int, str]] = []
    blocks = [
        (block, [scan.uncommented.get(at, scan.lines[at]) for at in block.lines]) for block in scan.blocks
    ]
    for at, (block, written) in enumerate(blocks):
        if block.kind == "heading":
            own = _plain(scan.headings[block.lines.start].text)
            heading, last, parents = f"{source.heading} {own}", "", []
            if any(map(str.isdigit, own)):  # It may state a fact, as "Lisbon, 4 to 9 June" does.
                yield Line("heading", (("", own),), source, heading)
        elif block.kind == "code":
            code = (text.strip() for text in written[1:] if not text.strip().startswith(("```", "~~~", "#")))
            yield from (Line("code", (("", text),), source, heading, last) for text in code)
        elif block.kind == "table" or all(map(_ROW.fullmatch, written)):
            if table := tables.get(block.lines.start):
                names = [_plain(cell.text) for cell in table.names]
                columns[source.path, len(names)] = [name * _has_words(name) for name in names]
            # A sheet's header has no dashes under it.
            elif is_headed := not names and (kind := format_of(source.path or "")) and kind.unit == "row":
                columns[source.path, len(_cells(written[0]))] = _cells(written[0])
            for cells in map(_cells, written[2 if table else bool(is_headed) :]):
                named = zip(columns.get((source.path, len(cells)), [""] * len(cells)), cells, strict=True)
                yield Line("row", tuple(cell for cell in named if cell[1].strip("-: ")), source, heading)
        elif not any(map(_LIKE_CODE.search, written)):
            for field in filter(None, map(_FIELD.fullmatch, written)):
                yield from _property(field[1], [field[2]], source, heading)
            if block.kind == "item":
                parents = [parent for parent in parents if parent[0] < block.column]
                last = parents[-1][1] if parents else ""
            lines = list(_sentences(_words(written), source, heading, last))
            if lines and lines[-1].text.endswith(_LEADS_ON):
                lines[-1] = _introducing(lines[-1], _following(block, blocks[at + 1 : at + 1 + _MOST_ITEMS]))
            yield from lines
            last = lines[-1].text if lines else last
            if block.kind == "item":
                parents.append((block.column, last))


def _scanned(source: Source) -> Scan:
    """With the front matter or the block of code that the passage cuts made whole."""
    text = source.text.strip("\n") + "\n"
    is_top = (source.start_line or 1) == 1
    header = parse_header(text.split("\n")) if is_top else Header()
    cut = None if header.style or source.heading else _CUT_HEADER.match(text)
    if cut and (not is_top or text.startswith("---")) and (key := re.search(r"(?m)^\w", cut[1])):
        return Scan(f"---\n{cut[1][key.start() :]}---\n{text[cut.end() :]}".split("\n"))
    return Scan(("```\n" * bool(not is_top and _CUT_CODE.match(text)) + text).split("\n"), header)


def _property(name: str, values: Sequence[str], source: Source, heading: str = "") -> Iterator[Line]:
    # An address that is a property's whole value is what was asked for, so it is not shortened.
    shown = (value if re.fullmatch(r"https?://\S+", value) else _plain(value) for value in values)
    if (value := ", ".join(filter(_has_words, shown))) and not _BOOKKEEPING.fullmatch(name):
        yield Line("property", ((name, value),), source, heading)


def _cells(row: str) -> list[str]:
    cells = re.split(r"(?<!\\)\|(?![^\[\]|]*\]\])", row.lstrip(" \t>-").rstrip())
    return [_plain(cell.replace("\\|", "|")) for cell in cells[not cells[0] : len(cells) - (not cells[-1])]]


def _words(written: Sequence[str]) -> list[str]:
    return [_plain(_MARGIN.sub("", text, 1)) for text in written if not _FIELD.fullmatch(text)]


def _sentences(lines: Sequence[str], source: Source, heading: str, before: str) -> Iterator[Line]:
    """Lines wrapped by hand are joined, and so is a fragment to what follows it."""
    found: list[str] = []
    for sentence in sentences(re.sub(r"(?<=[a-z,;]) *\n(?=[A-Za-z(])", " ", "\n".join(lines))):
        if found and (len(found[-1].encode()) < _SHORTEST or found[-1].endswith(_LEADS_ON)):
            found[-1] += f" {sentence}"
        elif _has_words(sentence):
            found.append(sentence)
    for previous, sentence in zip([before, *found], found, strict=False):
        yield Line("sentence", (("", sentence),), source, heading, previous)


def _following(lead: Block, later: Sequence[tuple[Block, list[str]]]) -> Iterator[str]:
    """The items under a line, or else the paragraph or the one line of code after it."""
    for at, (block, written) in enumerate(later):
        if block.kind != "code" and any(map(_LIKE_CODE.search, written)):
            return
        if block.kind == "item" and (lead.kind != "item" or block.column > lead.column):
            yield " ".join(_words(written))
            continue
        if at == 0 and block.kind in ("paragraph", "quote"):
            yield "".join(sentences(" ".join(_words(written)))[:1])
        elif at == 0 and block.kind == "code" and len(written) == 3:
            yield written[1].strip()
        return


def _introducing(lead: Line, items: Iterator[str]) -> Line:
    """A question, or a line that ends in a colon, says little without what follows it."""
    text = lead.text
    for item in filter(None, items):
        if len(text) > _LONGEST_LIST:
            text += " …"
            break
        text += f" {item}" if text[-1] in ":：?？.。" else f"; {item}"
    return replace(lead, cells=(("", text),))


def _plain(text: str) -> str:
    """The signs in a code span, and escaped ones, are text. They hide as entities while the markup goes."""
    text = _LITERAL.sub(
        lambda found: re.sub(r"[^\w\s]|_", lambda sign: f"&#{ord(sign[0])};", found[2] or found[3]), text
    )
    for pattern, shown in _MARKUP:
        text = pattern.sub(shown, text)
    return " ".join(re.sub(r"&#?\w{1,8};", lambda entity: html.unescape(entity[0]), readable(text)).split())


def _has_words(text: str) -> bool:
    return any(map(str.isalnum, text))
