"""From Markdown to Notion's dialect. Nothing in the text can become a tag, a mention or an image."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

_SPECIAL = re.compile(r"[\\*~`$\[\]<>{}|^]")
_MARKS = {"strong": "**", "em": "*", "s": "~~"}


def to_notion(markdown: str) -> str:
    parser = MarkdownIt("js-default")
    return "\n".join(_blocks(SyntaxTreeNode(parser.parse(markdown)).children))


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
    if node.type in ("text", "code_inline"):
        return _escaped(node.content)
    inside = "".join(map(_inline, node.children))
    if node.type == "link" and node.markup != "autolink":
        # The address is in plain sight, so a label can't disguise it.
        return f"{inside} ({_escaped(str(node.attrs['href']))})"
    mark = _MARKS.get(node.type, "")
    return f"{mark}{inside}{mark}"


def _escaped(text: str) -> str:
    return re.sub(r"[\n\r\x85\u2028\u2029]", " ", _SPECIAL.sub(r"\\\g<0>", text))
