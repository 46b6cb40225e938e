"""What reading a notes folder yields."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from assistant.vault.names import percent_decoded

_FENCE = re.compile(r"[ \t>]*+(?:[-*+] +|\d+[.)] +)?(`{3,}+(?=[^`]*$)|~{3,}+)")
_HEADING = re.compile(r"(?: {0,3}|[ \t]*- +)(#{1,6})[ \t]+(\S.*)")
_UNDERLINE = re.compile(r"(?:={3,}|-{3,})[ \t]*")
_LINK = re.compile(r"\[\[(?:[^\[\]|]*\|)?([^\[\]]+)\]\]|!?\[([^\[\]]*)\]\([^()]*\)")
_MARKED = re.compile(r"(\*\*|==|`)([^*`]{1,300}?)\1")

_CODE = re.compile(r"``[^\n]{1,500}?``|`[^`\n]+`")
_WIKILINK = re.compile(r"\[\[([^\[\]\n]+)\]\]")
_MARKDOWN_LINK = re.compile(
    r"\[(?:[^\[\]\n]|\[[^\[\]\n]*+\])*+\]\((?:<([^<>\n]+)>|((?:[^()\n]|\([^()\n]*+\))++))[^()\n]*+\)"
)
_DEFINITION = re.compile(r"^ {0,3}\[(?!\^)[^\[\]\n]+\]: +(?:<([^<>\n]+)>|(\S+))(?: +[\"'(].*)?$", re.M)
_FRAME = re.compile(r"""<(?:iframe|embed|object)\b[^<>]{0,300}?\b(?:src|data)=(?:"([^"<>]+)"|'([^'<>]+)')""")
_SCHEME = re.compile(r"[a-zA-Z][\w+.-]*:|//|www\.")
_ATTACHMENT = re.compile(
    r"\.(?:png|jpe?g|gif|svg|webp|avif|bmp|heic|tiff?|mp[34]|m4a|wav|ogg|flac|mov|webm|mkv"
    r"|canvas|base|csv|zip|docx?|xlsx?|pptx?)$",
    re.IGNORECASE,
)
_TAG = re.compile(
    r"#(?<![^\s，。、；：！？]#)(?:\[\[([^\[\]\n]+)\]\]"
    r"|((?:[\w/-]|[\u0300-\u036f\u0900-\u0963\u0e31-\u0e4e\u200d\u2600-\u27bf\ufe0f\U0001f000-\U0001faff])+))"
)
_COLOUR = re.compile(r"(?=.*\d)[0-9a-fA-F]{6}(?:[0-9a-fA-F]{2})?")


@dataclass(frozen=True, slots=True)
class Link:
    target: str
    wiki: bool


@dataclass(frozen=True, slots=True)
class Heading:
    level: int
    text: str
    # How many lines it takes: 2 when it is underlined.
    height: int = 1


@dataclass(frozen=True, slots=True)
class Outline:
    """Keyed by index into the note's lines."""

    headings: dict[int, Heading]
    # The lines of fenced code after the opening fence.
    code: set[int]
    prose: str


def outline_of(lines: Sequence[str], start: int) -> Outline:
    headings: dict[int, Heading] = {}
    code: set[int] = set()
    prose = []
    fence = ""
    for index in range(start, len(lines)):
        line = lines[index]
        if fence:
            code.add(index)
            mark = line.lstrip(" \t>").rstrip()
            if mark.startswith(fence) and not mark.strip(fence[0]):
                fence = ""
        elif not line:
            continue
        elif ("```" in line or "~~~" in line) and (found := _FENCE.match(line)):
            fence = found[1]
        else:
            prose.append(line)
            if "#" in line and (found := _HEADING.match(line)):
                headings[index] = Heading(len(found[1]), _plain(found[2]))
            elif line[0] in "=-" and _UNDERLINE.fullmatch(line) and _stands_alone(lines, index - 1, start):
                headings[index - 1] = Heading(1 if line[0] == "=" else 2, _plain(lines[index - 1]), 2)
    return Outline(headings, code, "\n".join(prose))


def _stands_alone(lines: Sequence[str], index: int, start: int) -> bool:
    """People also put `---` straight under a paragraph, and mean a rule."""
    if index < start or not lines[index][:1].isalnum() or len(lines[index]) > 100:
        return False
    return index == start or not lines[index - 1].strip()


def _plain(text: str) -> str:
    text = text[:1000].strip()
    if (bare := text.rstrip("#")).endswith(" "):
        text = bare
    if "[" in text:
        text = _LINK.sub(lambda link: link[1] or link[2] or "", text)
    return _MARKED.sub(lambda marked: marked[2], text).strip()[:200]


def links_in(prose: str) -> tuple[Link, ...]:
    if not any(sign in prose for sign in ("[[", "](", "]: ", "src=", "data=")):
        return ()
    links = (link for link in _links(without_code(prose)) if link.target)
    return tuple(dict.fromkeys(link for link in links if not _ATTACHMENT.search(link.target)))


def tags_in(prose: str) -> list[str]:
    """A number (`#12`) or a colour (`#ff8800`) is not a tag."""
    if not _TAG.search(prose):
        return []
    tags = (phrase or word.strip("/") for phrase, word in _TAG.findall(without_code(prose)))
    return [tag for tag in tags if tag.strip("0123456789-_/") and not _COLOUR.fullmatch(tag)]


def without_code(prose: str) -> str:
    return _CODE.sub("`", prose)


def _links(prose: str) -> Iterator[Link]:
    for inside in _WIKILINK.findall(prose):
        # In a table the bar is escaped.
        target = inside.partition("|")[0].removesuffix("\\")
        if "://" not in target:
            yield Link(percent_decoded(re.split(r"#(?=[^\s#])", target)[0]).strip(), wiki=True)
    for bracketed, bare in _MARKDOWN_LINK.findall(prose) + _DEFINITION.findall(prose) + _FRAME.findall(prose):
        target = (bracketed or re.split(r" [\"']", bare)[0]).strip()
        if not _SCHEME.match(target) and not target.startswith(("[[", "((")):
            yield Link(percent_decoded(target.partition("#")[0]), wiki=False)
