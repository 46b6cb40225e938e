"""HTML as Markdown, for the formats that are HTML or become it."""

import re
import warnings

from bs4 import BeautifulSoup, Tag
from bs4.element import NavigableString
from markdownify import MarkdownConverter

_WIDEST_SPAN = 50
# The converter takes these for parts of a line.
_BLOCKS = ["details", "summary", "address", "fieldset", "legend", "center", "figure", "form"]
# Tags that are never closed, as in a browser's bookmarks, nest deeper than the converter can follow.
_DEEPEST = 100
_WEB = re.compile("https?://|mailto:")
# Escapes would keep a search for snake_case, and the mask of a password, from matching.
_converter = MarkdownConverter(
    heading_style="atx",
    bullets="-",
    escape_asterisks=False,
    escape_underscores=False,
    table_infer_header=True,
)


def parsed(html: str) -> BeautifulSoup:
    with warnings.catch_warnings(action="ignore"):  # Of XHTML, and of text that looks like an address.
        page = BeautifulSoup(html, "lxml")
    for unseen in page.select("script, style, noscript, template, svg, iframe, select, rt"):
        unseen.decompose()
    for block in page(_BLOCKS):
        block.name = "div"
    level: list[Tag] = [page]
    for _ in range(_DEEPEST):
        level = [child for tag in level for child in tag.children if isinstance(child, Tag)]
    for tag in level:
        _flatten(tag)
    return page


def markdown_of(root: Tag) -> str:
    """Pictures, and links within a site or a book, lead nowhere from here, so only their words stay."""
    for image in root("img"):
        image.replace_with(f" {image.get('alt') or ''} ")
    for link in root("a"):
        if not _WEB.match(str(link.get("href"))):
            link.name = "span"
    for box in root("input", type="checkbox"):
        box.replace_with("☑ " if box.has_attr("checked") else "☐ ")
    for block in root(["aside", "header", "footer", "main"]):
        block.name = "div"
    for unseen in root("head"):
        unseen.decompose()
    for table in root("table"):
        _make_regular(table)
    return re.sub(r"\n\s*\n", "\n\n", _converter.convert_soup(root)).strip()


def _flatten(tag: Tag) -> None:
    lines = []
    for text in tag.strings:
        address = str(text.parent.get("href")) if isinstance(text, NavigableString) and text.parent else ""
        lines.append(f"[{text.strip()}]({address})" if _WEB.match(address) else text.strip())
    tag.name, tag.string = "div", "\n".join(filter(None, lines))


def _make_regular(table: Tag) -> None:
    """A Markdown table has a cell in each place, so a merged cell is repeated down and padded across."""
    rows = [row for row in table("tr") if row.find_parent("table") is table]
    cells = [row(["td", "th"], recursive=False) for row in rows]
    if table.find(["table", "h1", "h2", "pre"]) or len(rows) < 2:  # It lays out a page, and holds no data.
        for part in (table, *rows, *(cell for own in cells for cell in own)):
            part.name = "div"
        return
    for text in table.find_all(string=re.compile(r"\|")):
        text.replace_with(str(text).replace("|", r"\|"))
    hanging: dict[int, tuple[int, str]] = {}
    placed: list[list[Tag]] = []
    for number, own in enumerate(cells):
        placed.append(line := list[Tag]())
        for cell in (*own, None):
            while hanging.get(len(line), (0, ""))[0] > number:
                line.append(_cell(hanging[len(line)][1]))
            if cell is not None:
                down, across = (_span(cell.attrs.pop(name, "")) for name in ("rowspan", "colspan"))
                hanging |= {
                    len(line) + n: (number + down, "" if n else cell.get_text(" ")) for n in range(across)
                }
                line += [cell, *(_cell("") for _ in range(across - 1))]
    # Cells beyond the header's would be dropped.
    placed[0] += (_cell("") for _ in range(max(map(len, placed)) - len(placed[0])))
    for row, line in zip(rows, placed, strict=True):
        row.clear()
        row.extend(line)


def _span(value: object) -> int:
    return min(int(text), _WIDEST_SPAN) if re.fullmatch("[1-9][0-9]{0,5}", text := str(value)) else 1


def _cell(text: str) -> Tag:
    cell = Tag(name="td")
    cell.string = text
    return cell
