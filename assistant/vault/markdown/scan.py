"""The structure of a note, with the place of each part. Search, links, editing and the reader all use it.

A CommonMark parser would take Logseq's tab-indented outlines for code, and is too slow for a large folder.
Here a line is an index into `Scan.lines`, and a column is an index into that line.
"""

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence, Set
from functools import cached_property
from itertools import takewhile
from typing import Literal, NamedTuple

from assistant.text.code import fences_in, without_spans
from assistant.vault.context import App
from assistant.vault.formats import Grid
from assistant.vault.markdown.header import Header, Key, keys_in, parse_header
from assistant.vault.markdown.inline import HEADING_SIGN, Link, Tag, links_in, places, plain_heading, tags_in

Kind = Literal["heading", "code", "table", "item", "quote", "rule", "paragraph"]

_HEADING = re.compile(r"(?: {0,3}|[ \t]*- +)(#{1,6})[ \t]+(\S.*)")
_UNDERLINE = re.compile(r"(?:={3,}|-{3,})[ \t]*")
_RULE = re.compile(r"([-*_])(?: *+\1){2,} *")
_MARKER = r"(?:[-*+]|\d+[.)])"
LIST_ITEM = re.compile(rf"(?P<indent>[ \t]*+)(?P<marker>{_MARKER})(?P<space> |$)")
_KEYWORDS = "TODO|DOING|DONE|LATER|NOW|WAIT(?:ING)?|STARTED|IN-PROGRESS|CANCELL?ED"
_TASK = re.compile(
    rf"[ \t>]*+(?:{_MARKER}[ \t]++(?:> ?)*+)++(?:#{{1,6}} (?=[A-Z]))?"
    # Logseq's blocks are never numbered.
    rf"(?P<state>\[[^\[\]]\]|(?<![.)] )(?:{_KEYWORDS}))"
    r"(?:[ \t]+(?P<text>.*)|$)"
)
_MAY_HAVE_TASKS = re.compile(rf"[-*+.)>#][ \t]++(?:\[.\]|{_KEYWORDS})")
# An HTML comment or tag, and a formula. One that is never closed is text.
_NOT_MARKDOWN = re.compile(
    r"<!--(?:(?!-->|<!--)(?s:.))*+-->|</?[a-zA-Z][\w-]*+\s[^<>\n]*+>|\$\$(?:(?!\$\$|\n\n)(?s:.))*+\$\$"
)
# What stands before a table in a quote, a list or an outline.
_MARGIN = re.compile(r"(?:[ \t>]|- (?=\|))*+")
_DELIMITER = re.compile(r":?-+:?")
_BAR = re.compile(r"(?<!\\)\|")
_COMMENTS = {"%%": "%%", "<!--": "-->"}
_COMMENT_START = re.compile(r"(?<!\\)(?:%%|<!--)")
_BLOCK_ID = re.compile(r"(?:(?<!\S)|(?<=\]\]))\^([A-Za-z0-9-]+) *$|^[ \t]*+id:: ([0-9a-f-]{36})")
_FOOTNOTE = re.compile(r"(^(?:[ \t]*+- )?)?\[\^([^\[\]\s]+)\](:)?", re.MULTILINE)


class Heading(NamedTuple):
    level: int
    text: str
    # How many lines it takes: 2 when it is underlined.
    height: int = 1


class Block(NamedTuple):
    kind: Kind
    lines: range
    column: int


class Task(NamedTuple):
    # As written: a box such as `[x]`, or a keyword of Logseq's such as `TODO`. The column is its own.
    state: str
    text: str
    line: int
    column: int


class Cell(NamedTuple):
    text: str
    line: int
    column: int


class Table(NamedTuple):
    lines: range
    names: list[Cell]
    # They are split into cells only as they are gone through, since a sheet may have millions.
    rows: range


class Scan:
    """Header, code and headings are found at once, and the other parts when they are first asked for."""

    def __init__(
        self,
        lines: Sequence[str],
        header: Header | None = None,
        is_markdown: bool = True,
        app: App = "other",
        grids: Sequence[Grid] = (),
    ) -> None:
        """Pass an empty `header` for a piece of text that can have none. `grids` are a sheet's tables."""
        self.lines, self.app, self._grids = tuple(lines), app, grids
        self.header = header or parse_header(lines)
        body = self.header.end if is_markdown else len(lines)
        # The lines of each block of code, with its fences.
        self.fences = [range(f.start + body, f.stop + body) for f in fences_in("\n".join(lines[body:]))]
        # The lines with the header and the blocks of code left empty.
        self._text = [*[""] * body, *lines[body:]]
        for fence in self.fences:
            self._text[fence.start : fence.stop] = [""] * len(fence)
        # By their first lines.
        self.headings = dict(self._headings())

    @cached_property
    def code(self) -> set[int]:
        """The lines that follow an opening fence, up to the closing one."""
        return {line for fence in self.fences for line in fence[1:]}

    @cached_property
    def prose(self) -> str:
        """The text without its header and its code. What remains keeps its line and column."""
        return without_spans("\n".join(self._text))

    @cached_property
    def parsed(self) -> str:
        """The `prose` with backticks over what else an app doesn't read as Markdown, like indented code."""
        text = self.prose
        if "<" in text or "$$" in text:
            text = _NOT_MARKDOWN.sub(lambda found: re.sub(".", "`", found[0]), text)
        if self.indented_code:
            lines = text.split("\n")
            for line in self.indented_code:
                lines[line] = "`" * len(lines[line])
            text = "\n".join(lines)
        return text

    @cached_property
    def indented_code(self) -> set[int]:
        return set(self._indented_code() if "\n\n    " in self.prose or "\n\n\t" in self.prose else ())

    def is_parsed(self, line: int, column: int) -> bool:
        return self._parsed_lines[line][column : column + 1] == self._prose_lines[line][column : column + 1]

    @cached_property
    def title_line(self) -> int | None:
        """Where the H1 is, if the text opens with one. In an outline, `- # Name` heads one block only."""
        lines = self.lines
        first = next((index for index in range(self.header.end, len(lines)) if lines[index].strip()), -1)
        heading = self.headings.get(first)
        return first if heading and heading.level == 1 and not lines[first].lstrip().startswith("-") else None

    @cached_property
    def keys(self) -> list[Key]:
        return list(keys_in(self.lines, self.header))

    @cached_property
    def links(self) -> list[Link]:
        """Links and embeds that lead to a note or a file, those in the header too."""
        return [*self._header_links(), *links_in(self.prose, self.lines, self.app)]

    @cached_property
    def tags(self) -> list[Tag]:
        """Those in the text. The header has its own."""
        return tags_in(self.parsed, self.app)

    @cached_property
    def tasks(self) -> list[Task]:
        if not _MAY_HAVE_TASKS.search(self.prose):
            return []
        found = ((line, _TASK.match(text)) for line, text in enumerate(self._text))
        return [
            Task(m["state"], (m["text"] or "").rstrip(), line, m.start("state")) for line, m in found if m
        ]

    @cached_property
    def tables(self) -> list[Table]:
        tables: list[Table] = []
        for lines, has_header in self._grids:
            names = [cell if has_header else cell._replace(text="") for cell in self.cells(lines.start)]
            tables.append(Table(lines, names, lines[has_header:]))
        for line, text in enumerate(self._text[1:] if "|" in self.prose else (), 1):
            if "|" not in text or (tables and line <= tables[-1].lines.stop):
                continue
            dashes = self.cells(line)
            is_delimiter = dashes and all(_DELIMITER.fullmatch(cell.text) for cell in dashes)
            if is_delimiter and self._is_row(line - 1) and len(names := self.cells(line - 1)) == len(dashes):
                stop = max(takewhile(self._goes_on, range(line + 1, len(self._text))), default=line) + 1
                tables.append(Table(range(line - 1, stop), names, range(line + 1, stop)))
        return tables

    @cached_property
    def blocks(self) -> list[Block]:
        """In order, and none inside another: a nested item follows its parent, in a later column."""
        whole: dict[int, tuple[Kind, int]] = {
            **{line: ("heading", line + heading.height) for line, heading in self.headings.items()},
            **{table.lines.start: ("table", table.lines.stop) for table in self.tables},
            **{fence.start: ("code", fence.stop) for fence in self.fences},
        }
        blocks: list[Block] = []
        for line in range(self.header.end, len(self.lines)):
            text, last = self.lines[line], blocks[-1] if blocks else None
            if not text.strip() or (last and line < last.lines.stop):
                continue
            kind, stop = whole.get(line) or (_kind_of(text), line + 1)
            is_open = last and last.lines.stop == line and last.kind in ("item", "quote", "paragraph")
            if last and is_open and (kind == "paragraph" or kind == last.kind == "quote"):
                blocks[-1] = last._replace(lines=range(last.lines.start, stop))
            else:
                blocks.append(Block(kind, range(line, stop), len(text) - len(text.lstrip())))
        return blocks

    @cached_property
    def uncommented(self) -> dict[int, str]:
        """What is left of each line that a comment touches. One that is never closed is text."""
        prose, at, cuts = self.prose, 0, defaultdict[int, list[int]](list)
        last = {opening: prose.rfind(closing) for opening, closing in _COMMENTS.items()}
        place = places(prose)
        while found := _COMMENT_START.search(prose, at):
            if last[found[0]] >= (at := found.end()):
                at = prose.index(closing := _COMMENTS[found[0]], at) + len(closing)
                (first, start), (final, stop) = place(found.start()), place(at)
                for line in range(first, final + 1):
                    cuts[line] += start * (line == first), stop if line == final else len(self.lines[line])
        return {
            line: "".join(
                self.lines[line][start:stop]
                for start, stop in zip([0, *at[1::2]], [*at[::2], None], strict=True)
            )
            for line, at in cuts.items()
        }

    @cached_property
    def named_blocks(self) -> dict[str, range]:
        """The lines of each block that has Obsidian's `^name` or Logseq's `id::`, by that name."""
        named: dict[str, range] = {}
        for at, block in enumerate(self.blocks):
            for line in block.lines:
                if found := _BLOCK_ID.search(self._text[line]):
                    # On a line of its own, it names what came before.
                    alone = line == block.lines.start and not self._text[line][: found.start()].strip()
                    own = max(at - alone, 0)
                    lines = range(self.blocks[own].lines.start, self._ends[own])
                    named.setdefault((found[1] or found[2]).lower(), lines)
        return named

    @cached_property
    def footnotes(self) -> dict[str, range]:
        """The lines of each `[^name]: text` that the note refers to, by its name in lower case."""
        found: dict[str, range] = {}
        used: set[str] = set()
        for line, text in enumerate(self.prose.split("\n") if "[^" in self.prose else ()):
            for mark in _FOOTNOTE.finditer(text):
                if mark[1] is None or not mark[3]:
                    used.add(mark[2].lower())
                    continue
                stop = line + 1
                for after in range(line + 1, len(self.lines)):
                    if (following := self.lines[after]).strip():
                        if mark[1] or not following.startswith(("  ", "\t")):
                            break
                        stop = after + 1
                found.setdefault(mark[2].lower(), range(line, stop))
        return {name: lines for name, lines in found.items() if name in used}

    def cells(self, line: int) -> list[Cell]:
        text = self.lines[line].rstrip()
        margin = _MARGIN.match(text)
        column, cells = margin.end() if margin else 0, []
        parts = _BAR.split(text[column:])
        for part in parts:
            start = column + len(part) - len(part.lstrip())
            cells.append(Cell(part.strip().replace("\\|", "|"), line, start))
            column += len(part) + 1
        # The bars at both ends may be left out.
        return cells[not parts[0] : len(cells) - (not parts[-1])]

    def section(self, heading: str) -> range | None:
        """The lines of a heading and all under it. It may be spelled out, be a slug, or be `Upper#Lower`."""
        within = range(len(self.lines))
        for name in HEADING_SIGN.split(heading):
            start = next((at for at in self._heading_lines.get(_letters(name), ()) if at in within), None)
            if start is None:
                return None
            level = self.headings[start].level
            later = (at for at, other in self.headings.items() if at > start and other.level <= level)
            within = range(start, next(later, len(self.lines)))
        return within

    def lines_at(self, spot: str) -> range | None:
        """Those that a link means by what follows its `#`: a `^block` or a heading."""
        return self.named_blocks.get(spot[1:].lower()) if spot[0] == "^" else self.section(spot)

    def within_items(self, lines: Set[int]) -> set[int]:
        """Every line of the list items that hold these, and of what is nested in them."""
        blocks = zip(self.blocks, self._ends, strict=True) if lines else ()
        own = (range(block.lines.start, end) for block, end in blocks if not lines.isdisjoint(block.lines))
        return {line for item in own for line in item}

    @cached_property
    def _prose_lines(self) -> list[str]:
        return self.prose.split("\n")

    @cached_property
    def _parsed_lines(self) -> list[str]:
        return self.parsed.split("\n")

    def _indented_code(self) -> Iterator[int]:
        """It follows a blank line, and no list or footnote. In an outline, indentation is never code."""
        in_list, may_begin = False, False
        for line, text in enumerate(self._text):
            if not text.strip():
                may_begin = True
            elif not text.startswith(("    ", "\t")):
                goes_on = in_list and (text[0] == " " or not may_begin)
                in_list = bool(goes_on or LIST_ITEM.match(text) or text.startswith("[^"))
                may_begin = False
            elif may_begin and not in_list:
                yield line

    @cached_property
    def _heading_lines(self) -> dict[str, list[int]]:
        lines = defaultdict(list)
        for at, heading in self.headings.items():
            lines[_letters(heading.text)].append(at)
        return lines

    @cached_property
    def _ends(self) -> list[int]:
        """Where each block ends. An item takes in the blocks that are nested in it."""
        ends = [block.lines.stop for block in self.blocks]
        open_items: list[int] = []
        for at, block in enumerate([*self.blocks, Block("rule", range(0), -1)]):
            while open_items and self.blocks[open_items[-1]].column >= block.column:
                ends[open_items.pop()] = self.blocks[at - 1].lines.stop
            if block.lines and LIST_ITEM.match(self.lines[block.lines.start]):
                open_items.append(at)
        return ends

    def _headings(self) -> Iterator[tuple[int, Heading]]:
        for line, text in enumerate(self._text):
            if "#" in text and (found := _HEADING.match(text)):
                yield line, Heading(len(found[1]), plain_heading(found[2]))
            elif (
                text.startswith(("===", "---"))
                and _UNDERLINE.fullmatch(text)
                and self._stands_alone(line - 1)
            ):
                yield line - 1, Heading(1 if text[0] == "=" else 2, plain_heading(self.lines[line - 1]), 2)

    def _stands_alone(self, line: int) -> bool:
        """People also put `---` straight under a paragraph, and mean a rule."""
        if line < self.header.end or not self.lines[line][:1].isalnum() or len(self.lines[line]) > 100:
            return False
        return line == self.header.end or not self.lines[line - 1].strip()

    def _header_links(self) -> Iterator[Link]:
        """As the values read. One that YAML spells with an escape, or on two lines, has no columns."""
        values = "\n".join(value for values in self.header.properties.values() for value in values)
        if not (meant := links_in(without_spans(values), values.split("\n"), self.app)):
            return
        written = defaultdict[tuple[str, bool], deque[Link]](deque)
        for link in links_in("\n".join(self.lines[: self.header.end]), self.lines, self.app):
            written[link.target, link.wiki].append(link)
        for link in meant:
            places = written[link.target, link.wiki]
            yield places.popleft() if places else Link(link.target, link.wiki, self.header.start)

    def _is_row(self, line: int) -> bool:
        return bool(_BAR.search(self._text[line])) and line not in self.headings

    def _goes_on(self, line: int) -> bool:
        return self._is_row(line) and not LIST_ITEM.match(self._text[line])


def _letters(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading).casefold() or heading.strip()


def _kind_of(line: str) -> Kind:
    if _RULE.fullmatch(line):
        return "rule"
    return "item" if LIST_ITEM.match(line) else "quote" if line.lstrip().startswith(">") else "paragraph"
