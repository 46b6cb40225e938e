"""Writing a record to Notion as a subpage, at most once. No text in it can become a tag or a mention."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from assistant.errors import FootnoteError
from assistant.locales import t
from assistant.notion.api import Api
from assistant.notion.limits import NotShared, Unavailable
from assistant.notion.pages import address_of, id_in
from assistant.storage.database import Database
from assistant.vault.files import digest_of

# Notion gives up on a request after a minute.
_IN_FLIGHT_SECONDS = 120

_SPECIAL = re.compile(r"[\\*~`$\[\]<>{}|^]")
_WIKILINK = re.compile(r"\[\[([^\[\]]+)\]\]")
_MARKS = {"strong": "**", "em": "*", "s": "~~"}


@dataclass(frozen=True)
class Written:
    url: str
    # False if an earlier attempt had made the page.
    created: bool


def write_once(api: Api, state: Database, parent: str, title: str, text: str) -> Written:
    """The caller holds the journal lock."""
    key = (parent, digest_of(text.encode()))
    if page := _earlier_page(api, state, key):
        return Written(address_of(page), created=False)
    namesakes = " ".join(page for page, name in _subpages(api, parent).items() if name == title)
    with state.write() as db:
        row = (*key, title, namesakes, time.time())
        db.execute("INSERT OR REPLACE INTO notion_journals VALUES (?, ?, ?, ?, ?, NULL)", row)
    try:
        page = id_in(str(api.create(parent, title, text).get("id")))
    except Unavailable as error:
        if not error.in_flight:
            _answered(state, key, None)
        with suppress(FootnoteError):
            page = _earlier_page(api, state, key)
        if not page:
            raise FootnoteError(f"{error} {t('notion.journal_unsure')}") from None
    except FootnoteError:
        _answered(state, key, None)
        raise
    _answered(state, key, page)
    if not page:
        raise FootnoteError(t("notion.journal_unsure"))
    return Written(address_of(page), created=True)


def to_notion(markdown: str) -> str:
    parser = MarkdownIt("js-default")
    return "\n".join(_blocks(SyntaxTreeNode(parser.parse(markdown)).children))


def _earlier_page(api: Api, state: Database, key: tuple[str, str]) -> str | None:
    """Looks among the parent's blocks, which do not lag as search does."""
    with state.read() as db:
        row = db.execute("SELECT * FROM notion_journals WHERE parent = ? AND digest = ?", key).fetchone()
    if row is None:
        return None
    if row["page"]:
        # It may have been moved or renamed. One that was deleted can be written again.
        with suppress(NotShared):
            return None if api.page(row["page"]).get("in_trash") else str(row["page"])
        return None
    for page, title in _subpages(api, key[0]).items():
        if title == row["title"] and page not in row["namesakes"].split():
            _answered(state, key, page)
            return page
    if (left := row["in_flight_since"] + _IN_FLIGHT_SECONDS - time.time()) > 0:
        raise FootnoteError(t("notion.journal_in_flight", seconds=int(left) + 1))
    return None


def _subpages(api: Api, parent: str) -> dict[str, str]:
    blocks = (block for block in api.children(parent) if block.get("type") == "child_page")
    return {block["id"].replace("-", ""): block["child_page"]["title"] for block in blocks}


def _answered(state: Database, key: tuple[str, str], page: str | None) -> None:
    with state.write() as db:
        db.execute(
            "UPDATE notion_journals SET in_flight_since = 0, page = ? WHERE parent = ? AND digest = ?",
            (page, *key),
        )


def _blocks(nodes: list[SyntaxTreeNode]) -> Iterator[str]:
    for node in nodes:
        match node.type:
            case "heading":
                yield f"{'#' * min(int(node.tag[1]), 4)} {_inline(node)}"
            case "bullet_list" | "ordered_list":
                for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
                    yield from _nested("-" if node.type == "bullet_list" else f"{number}.", item)
            case "blockquote":
                yield from _nested(">", node)
            case "fence" | "code_block":
                yield from _code(node)
            case "table":
                yield '<table header-row="true">'
                for row in (row for part in node.children for row in part.children):
                    yield from ("<tr>", *(f"<td>{_inline(cell)}</td>" for cell in row.children), "</tr>")
                yield "</table>"
            case "hr":
                yield "---"
            case _:
                yield _paragraph(_inline(node))


def _nested(marker: str, node: SyntaxTreeNode) -> Iterator[str]:
    lines = list(_blocks(node.children))
    own = lines.pop(0) if lines and node.children[0].type == "paragraph" else ""
    yield f"{marker} {own}"
    yield from (f"\t{line}" for line in lines)


def _code(node: SyntaxTreeNode) -> list[str]:
    lines = node.content.removesuffix("\n").split("\n")
    # A fence inside would end the block, and what follows would be read as markup.
    if "```" in node.content:
        return [_paragraph("<br>".join(map(_escaped, lines)).strip())]
    language = re.match(r"[\w+#-]+", node.info.strip())
    return [f"```{language[0] if language else ''}", *lines, "```"]


def _paragraph(text: str) -> str:
    return re.sub(r"^(\d+(?=\. )|(?=[#+-]))", r"\1\\", text)


def _inline(node: SyntaxTreeNode) -> str:
    if node.type in ("softbreak", "hardbreak"):
        return "<br>"
    if node.type == "code_inline" and not re.search("[`<{]", node.content):
        return f"`{node.content}`"
    if node.type == "text":  # A wikilink leads nowhere in Notion, and its brackets would come back escaped.
        return _escaped(_WIKILINK.sub(r"\1", node.content))
    if node.type == "code_inline":
        return _escaped(node.content)
    inside = "".join(map(_inline, node.children))
    if node.type == "link" and node.markup != "autolink":
        # The address is in plain sight, so a label can't disguise it.
        return f"{inside} ({_escaped(str(node.attrs['href']))})"
    mark = _MARKS.get(node.type, "")
    return f"{mark}{inside}{mark}"


def _escaped(text: str) -> str:
    return re.sub(r"[\n\r\x85\u2028\u2029]", " ", _SPECIAL.sub(r"\\\g<0>", text))
