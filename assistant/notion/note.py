"""A page as a note: from Notion's dialect to ordinary Markdown, with a header and a name for its file."""

import html
import math
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

import yaml

from assistant.edits.naming import new_path
from assistant.edits.splices import Exists, Refused
from assistant.edits.writer import current
from assistant.notion import ledger
from assistant.notion.pages import Page, id_in
from assistant.text.dates import date_in_name
from assistant.text.lines import plain_ends

_ITEM = re.compile(r"(?:[-*+]|\d{1,9}\.)(?: |$)")
_FENCE = re.compile(r"`{3,}(?=[^`]*$)|\$\$$")
_HEADING = re.compile(r"#{1,6} ")
_STRUCTURE = re.compile(r"^(?=#{1,6} |[-=]+$|~~~)")

_LINKS = "page|database|file|pdf|video|audio|embed|bookmark|unknown|mention-[a-z-]+"
_ATTRIBUTES = r'(?:\s+[\w-]+="[^"]*+")*+\s*'
_PIECE = re.compile(
    r"\\(?P<escaped>[^\w\s])|\$`(?P<formula>[^`]+)`\$|(?P<code>`[^`]+`)"
    r"|(?P<image>!)?\[(?P<label>(?:\\.|[^\[\]\\])*+)\]\((?P<target>(?:[^()\s]|\([^()\s]*+\))++)\)"
    rf"|<(?P<link>{_LINKS})(?P<attributes>{_ATTRIBUTES})(?:/>|>(?P<inside>.{{0,2000}}?)</(?P=link)>)"
    rf"|</?(?P<tag>[a-z][\w-]*+){_ATTRIBUTES}/?>"
)
_STYLE = re.compile(r'(?<!\\)\{(?: ?[\w-]+="[^"]*+")++\}\s*$')
_SIGNED = re.compile(r"^file:|[?&](?:X-Amz-Signature|X-Amz-Algorithm|signature)=", re.IGNORECASE)

_NAME_LENGTH = 60
_NAME_BYTES = 180
_OWN_KEYS = (
    *("title", "url", "database", "created", "updated"),
    *("notion_id", "notion_checksum", "notion_gone", "notion_private", "notion_within"),
)


@dataclass(frozen=True)
class _Parent:
    """A list item or quote holds the lines that are deeper. A callout holds all up to its closing tag."""

    depth: int
    prefix: str
    is_callout: bool = False


@dataclass(frozen=True)
class Links:
    """The page's own address, and the titles of the others by id: a mention comes without its title."""

    page: str
    titles: Mapping[str, str]


def to_markdown(source: str, links: Links) -> str:
    lines = iter(plain_ends(source).replace("\0", "").split("\n"))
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
            icon = _attributes(opening[0]).get("icon", "")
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


def literal(text: str) -> str:
    return re.sub(r"[\\`*\[\]<]", r"\\\g<0>", text)


def inline(text: str, links: Links) -> str:
    """A line break in the block becomes a new line."""
    text = _STYLE.sub("", text).strip()
    # Needless backslashes would get into every quote of the note.
    needed = "\\*`_#-+.!"
    needed += "$" if text.count("$") > 1 else ""
    needed += "~" if "~\\~" in text else ""
    needed += "[]" if re.search(r"\\\][(:]|\[\\\[|^\\\[.\\\]", text) else ""

    def convert(piece: re.Match[str]) -> str:
        if sign := piece["escaped"]:
            opens_tag = sign == "<" and re.match(r"[A-Za-z/!?]", text[piece.end() : piece.end() + 1])
            if sign == "*" and text[piece.start() - 1 : piece.end() + 1] == " \\* ":
                return sign
            return piece[0] if sign in needed or opens_tag or (sign == ">" and not piece.start()) else sign
        if piece["formula"]:
            return f"${piece['formula']}$"
        if piece["target"]:
            label = _label(piece["label"], links)
            if _SIGNED.search(piece["target"]):
                return _link(label or "image", piece["target"], links)
            return f"{piece['image'] or ''}[{label}]({piece['target']})"
        if piece["link"]:
            return _mention(piece["link"], _attributes(piece["attributes"]), piece["inside"] or "", links)
        return piece["code"] or ("\n" if piece["tag"] == "br" else "")

    return _PIECE.sub(convert, text).strip()


def note_bytes(page: Page, database: str | None, body: str) -> bytes:
    header: dict[str, object] = {"title": page.title, "url": page.url, "notion_id": page.id}
    if database:
        header["database"] = database
    header["created"] = page.created.astimezone().isoformat()
    header["updated"] = page.edited.astimezone().isoformat()
    # Without this the note would be dated by `created`.
    day = page.date or date_in_name(page.title)
    if day and not any(name.casefold() in ("date", "日期") for name in page.properties):
        header["date"] = str(day)
    for name, values in page.properties.items():
        key = f"{name} (Notion)" if name.casefold() in (*_OWN_KEYS, "") else name
        header[key] = values[0] if len(values) == 1 and name.casefold() != "tags" else values
    front = yaml.safe_dump(header, allow_unicode=True, sort_keys=False, width=math.inf)
    text = f"---\n{front}---\n\n# {literal(page.title)}\n\n{body}"
    return ledger.sealed((text.rstrip("\n") + "\n").encode(errors="replace"))


def safe_name(title: str) -> str:
    """Legal on every system, not hidden, and usable in a wikilink."""
    name = " ".join(re.sub(r'[\\/:*?"<>|#^\[\]%]', " ", unicodedata.normalize("NFC", title)).split())
    return name.lstrip(". ")[:_NAME_LENGTH].encode()[:_NAME_BYTES].decode(errors="ignore").rstrip(". ")


def database_folder(root: Path, folder: str, title: str, source: str) -> str:
    with suppress(Refused):
        return new_path(root, f"{folder}/{safe_name(title) or source}/{source}").rpartition("/")[0]
    return f"{folder}/{source}"


def free_path(root: Path, folder: str, page: Page, is_taken: Callable[[str], bool]) -> str:
    """A path with no file, or with this very page's note, from a sync whose records are lost."""
    for name in _names(page):
        try:
            path = new_path(root, f"{folder}/{name}.md")
        except Exists as twin:
            path = twin.path
            if not _mirrors(root, path, page):
                continue
        except Refused:
            continue
        if not is_taken(path):
            return path
    return new_path(root, f"{folder}/{page.id}.md")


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


def _attributes(text: str) -> dict[str, str]:
    return {name: html.unescape(value) for name, value in re.findall(r'\s([\w-]+)="([^"]*)"', text)}


def _label(text: str, links: Links) -> str:
    return re.sub(r"(?<!\\)[\[\]]", r"\\\g<0>", inline(text, links)).replace("\n", " ")


def _mention(kind: str, given: dict[str, str], inside: str, links: Links) -> str:
    if kind == "mention-date":
        moments = (f"{given.get(end, '')} {given.get(f'{end}Time', '')}".strip() for end in ("start", "end"))
        return " → ".join(filter(None, moments))
    label = _label(inside, links)
    if kind == "mention-user":
        return f"@{label.lstrip('@') or 'user'}"
    url = (given.get("url") or given.get("src") or "").strip("{}")
    title = "" if kind == "unknown" else links.titles.get(id_in(url) or "", "")
    return _link(label or literal(title or given.get("alt") or kind.removeprefix("mention-")), url, links)


def _link(label: str, url: str, links: Links) -> str:
    """An uploaded file's address expires within the hour, so the link goes to the page that holds it."""
    url = links.page if _SIGNED.search(url) else url
    if not url.startswith(("http://", "https://")):
        return label
    return f"[{label}]({re.sub(r'[ ()<>]', lambda sign: f'%{ord(sign[0]):02X}', url)})"


def _names(page: Page) -> Iterator[str]:
    name = safe_name(page.title) or "Untitled"
    # Pages made at about the same time share the start of their ids.
    yield from (name, f"{name} ({page.id[-8:]})", f"Page ({page.id[-8:]})")


def _mirrors(root: Path, path: str, page: Page) -> bool:
    with suppress(Refused):
        return ledger.page_of(current(root, path) or b"") == page.id
    return False
