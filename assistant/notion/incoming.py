"""From Notion's dialect, where each line is a block and tabs nest, to ordinary Markdown."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from assistant.notion.inline import Links, attributes, inline

_ITEM = re.compile(r"(?:[-*+]|\d{1,9}\.)(?: |$)")
_FENCE = re.compile(r"`{3,}(?=[^`]*$)|\$\$$")
_HEADING = re.compile(r"#{1,6} ")
_STRUCTURE = re.compile(r"^(?=#{1,6} |[-=]+$|~~~)")


@dataclass(frozen=True)
class _Parent:
    """A list item or quote holds the lines that are deeper. A callout holds all up to its closing tag."""

    depth: int
    prefix: str
    is_callout: bool = False


def to_markdown(source: str, links: Links) -> str:
    lines = iter(source.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "").split("\n"))
    out: list[str] = []
    parents: list[_Parent] = []
    before: list[_Parent] = []
    after_item, icon = False, ""
    for line in lines:
        if not (text := line.strip()):
            continue
        depth = len(line) - len(line.lstrip("\t"))
        floor = -math.inf if text == "</callout>" else depth
        while parents and not parents[-1].is_callout and parents[-1].depth >= floor:
            parents.pop()
        if text == "</callout>":
            del parents[-1:]
            icon = ""
            continue
        if opening := re.match(r"<callout\b[^>]*>", text):
            icon = attributes(opening[0]).get("icon", "")
            icon = "" if icon.isascii() else f"{icon} "
            parents.append(_Parent(depth, "> ", not text.endswith("</callout>")))
            text = text[opening.end() :]
        item = _ITEM.match(text)
        if not (block := _block(text, depth, lines, links)):
            continue
        if icon and not item and block[0][0] not in "#`$|>":
            block[0] = icon + block[0]
        shared = [parent for parent in parents if any(parent is earlier for earlier in before)]
        if out and not (item and after_item and len(shared) == len(parents)):
            out.append(_prefix(shared).rstrip())
        out += [_prefix(parents) + row if row else _prefix(parents).rstrip() for row in block]
        if item:
            parents.append(_Parent(depth, " " * len(item[0].rstrip() + " ")))
        elif text.startswith(">"):
            parents.append(_Parent(depth, "> "))
        before, after_item, icon = list(parents), bool(item), ""
    return "\n".join(out)


def _prefix(parents: list[_Parent]) -> str:
    return "".join(parent.prefix for parent in parents)


def _block(text: str, depth: int, lines: Iterator[str], links: Links) -> list[str]:
    if fence := _FENCE.match(text):
        code = list(takewhile(lambda line: line.strip() != fence[0], lines))
        if all(line.startswith("\t" * depth) for line in code if line):
            code = [line[depth:] for line in code]
        return [text.replace("plain text", "text"), *code, fence[0]]
    if re.match(r"<table[\s>]", text):
        rest = [] if "</table>" in text else takewhile(lambda line: line.strip() != "</table>", lines)
        return _table("".join([text, *rest]), links)
    if summary := re.search(r"<summary>(.*)</summary>(.*)", text):
        title = inline(summary[1], links).replace("\n", " ")
        text = title if not title or "**" in title or _HEADING.match(title) else f"**{title}**"
        return list(filter(None, [text, *inline(summary[2], links).split("\n")]))
    first, *others = (row.strip() for row in inline(text, links).split("\n"))
    if _HEADING.match(first):
        return [" ".join([first, *others])]
    item = _ITEM.match(first)
    indent = " " * len(item[0]) if item else "> " if first.startswith(">") else ""
    return [first, *(indent + _STRUCTURE.sub(r"\\", row) for row in others)] if first else []


def _table(source: str, links: Links) -> list[str]:
    rows = [
        [
            inline(cell, links).replace("|", "\\|").replace("\n", "<br>")
            for cell in re.findall(r"<t[dh](?:\s[^>]*)?>(.*?)</t[dh]>", row)
        ]
        for row in source.split("</tr>")
    ]
    if not (rows := list(filter(None, rows))):
        return []
    width = max(map(len, rows))
    rows.insert(1, ["---"] * width)
    return ["| " + " | ".join(row + [""] * (width - len(row))) + " |" for row in rows]
