"""The text of one Notion block as ordinary Markdown."""

import html
import re
from collections.abc import Mapping
from dataclasses import dataclass

from assistant.notion.pages import id_in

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


@dataclass(frozen=True)
class Links:
    """The page's own address, and the titles of the others by id: a mention comes without its title."""

    page: str
    titles: Mapping[str, str]


def attributes(text: str) -> dict[str, str]:
    return {name: html.unescape(value) for name, value in re.findall(r'\s([\w-]+)="([^"]*)"', text)}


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
            return piece[0] if sign in needed or opens_tag or (sign == ">" and not piece.start()) else sign
        if piece["formula"]:
            return f"${piece['formula']}$"
        if piece["target"]:
            label = _label(piece["label"], links)
            if _SIGNED.search(piece["target"]):
                return _link(label or "image", piece["target"], links)
            return f"{piece['image'] or ''}[{label}]({piece['target']})"
        if piece["link"]:
            return _mention(piece["link"], attributes(piece["attributes"]), piece["inside"] or "", links)
        return piece["code"] or ("\n" if piece["tag"] == "br" else "")

    return _PIECE.sub(convert, text).strip()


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
