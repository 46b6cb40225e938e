"""What stands within a line: links and tags, each with its place, and the words that a reader sees."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from assistant.vault.context import App
from assistant.vault.names import percent_decoded

_WIKILINK = re.compile(r"\[\[([^\[\]\n]+)\]\]")
_MARKDOWN_LINK = re.compile(
    # It takes only the bracket, since its label may hold a picture. The label may go on in the next line.
    r"\[(?=(?:[^\[\]\n]++|\n(?!\s*\n)|\[[^\[\]\n]*+\])*+\]"
    r"\((?:<([^<>\n]+)>|((?:[^()\n]|\([^()\n]*+\))++))[^()\n]*+\))"
)
_DEFINITION = re.compile(r"^ {0,3}\[(?!\^)[^\[\]\n]+\]: +(?:<([^<>\n]+)>|(\S+))(?: +[\"'(].*)?$", re.M)
_FRAME = re.compile(
    r"""<(?:img|iframe|embed|object)\b[^<>]{0,300}?\b(?:src|data)=(?:"([^"<>]+)"|'([^'<>]+)')"""
)
# In `C# notes#Types`, only the second.
HEADING_SIGN = re.compile(r"#(?=[^\s#])")
_SCHEME = re.compile(r"[a-zA-Z][\w+.-]*:|//|www\.")
_TAG = re.compile(
    r"#(?:(?<![^\s，。、；：！？|>]#)|(?<=\*\*#)|(?<===#)|(?<=~~#))(?:\[\[([^\[\]\n]+)\]\]"
    r"|((?:[\w/-]|[\u0300-\u036f\u0900-\u0963\u0e31-\u0e4e\u200d\u2600-\u27bf\ufe0f\U0001f000-\U0001faff])+))"
)
# What other apps than Obsidian let follow: `.js` after `#node`, or as in Bear, more words and a closing sign.
_REST_OF_TAG = re.compile(r"(?:\.[a-z0-9][\w/-]*+)+|(?:(?: [\w/'&-]++){1,6}(?=#(?![\w#]))(?<!\b[CF]))")
_OBSIDIAN_TAG = re.compile(
    r"#(?:(?<![^\s|>]#)|(?<=\*\*#)|(?<===#)|(?<=~~#))"
    r"([^\s\u2000-\u206f\u2e00-\u2e7f!-,.:-@\[-^`{-~]+)"
)
_COLOUR = re.compile(r"(?=.*\d)[0-9a-fA-F]{6}(?:[0-9a-fA-F]{2})?")
_LINK = re.compile(r"\[\[(?:[^\[\]|]*\|)?([^\[\]]+)\]\]|!?\[([^\[\]]*)\]\([^()]*\)")
_MARKED = re.compile(r"(\*\*|==|`)([^*`]{1,300}?)\1")
_LINK_ADDRESS = re.compile(r"\]\((?:[^()\s]|\([^()\s]{0,100}\)){1,2000}\)")
_WEB_ADDRESS = re.compile(r"<?https?://([^/\s<>]*)[^\s<>]*>?")
# The properties in which Logseq keeps its own books.
BOOKKEEPING_KEY = r"id|collapsed|heading|(?:created|updated)-at|query-[\w-]+|logseq\.[\w.-]+"
_BOOKKEEPING = re.compile(
    rf"^[ \t]*+(?:(?:{BOOKKEEPING_KEY}):: .*|:LOGBOOK:|CLOCK: \[.*|\* State \".*\]|:END:)[ \t]*$",
    re.MULTILINE,
)
# Stars that are markup, unlike those of 60*90, 2**10 and a * b.
STARS = r"(?=\*)(?!(?<=[A-Za-z0-9)米寸])\*[A-Za-z0-9(]|(?<=\d)\*\*\d|(?<=[\w)] )\* )(?<!\*)\*++"
_DECORATION = re.compile(
    rf"!?\[\[|\]\]|\{{\{{|\}}\}}|`+|{STARS}|^[ \t]*(?:#{{1,6}} |[->] |[-+]{{3,}}$)", re.MULTILINE
)
_NOT_PROSE = re.compile(
    r"\A(---|\+\+\+)\n(?s:.*?)\n\1[ \t]*$|^[ \t-]*(?:#{1,6} |[\w-]+:: ).*$|^\[[^^\]\n][^\]\n]*+\]: \S.*$"
    r"|!\[[^\]\n]{0,300}\](?:\([^)\n]{0,2000}\)(?:\{:[^}\n]{0,99}\})?|\])",
    re.MULTILINE,
)


class Link(NamedTuple):
    target: str
    wiki: bool
    line: int = 0
    # Where the link starts, with the `!` of an embed, and where its target is written, without a heading.
    column: int = 0
    target_columns: range = range(0)


class Tag(NamedTuple):
    name: str
    line: int
    column: int


def links_in(prose: str, lines: Sequence[str], app: App = "other") -> list[Link]:
    """`prose` is the `lines` with their code covered."""
    if not any(sign in prose for sign in ("[[", "](", "]: ", "src=", "data=")):
        return []
    links, place = [], places(prose)
    for start, first, last, wiki in sorted(_targets(prose, app)):
        (line, column), (own_line, own) = place(start - prose.endswith("!", 0, start)), place(first)
        written = lines[own_line][own : own + last - first]
        if name := written.strip():
            own += len(written) - len(written.lstrip())
            column = column if line == own_line else 0
            links.append(
                Link(percent_decoded(name).strip(), wiki, own_line, column, range(own, own + len(name)))
            )
    return links


def split_target(name: str) -> tuple[str, str]:
    """The note, and the heading or block in it."""
    target, *spot = HEADING_SIGN.split(name, maxsplit=1)
    return percent_decoded(target).strip(), percent_decoded("".join(spot)).strip()


def name_and_label(inside: str, app: App) -> tuple[str, str]:
    """Of what stands between a wikilink's brackets."""
    first, bar, second = inside.partition("|")
    return (second, first) if bar and app == "dendron" else (first, second)


def tags_in(prose: str, app: App = "other") -> list[Tag]:
    """A number (`#12`) or a colour (`#ff8800`) is not a tag."""
    tags = []
    for found in _TAG.finditer(prose):
        if (name := found[1] or found[2].strip("/")).strip("0123456789-_/") and not _COLOUR.fullmatch(name):
            rest = app != "obsidian" and name == found[2] and _REST_OF_TAG.match(prose, found.end())
            tags.append((name + rest[0] if rest else name, found.start()))
    if not tags:
        return []
    place = places(prose)
    return [Tag(name, *place(at)) for name, at in tags]


def obsidian_tags_in(prose: str) -> list[Tag]:
    """Obsidian takes a colour for a tag, and Chinese punctuation for letters."""
    found = [(tag[1], tag.start()) for tag in _OBSIDIAN_TAG.finditer(prose) if not tag[1].isdecimal()]
    place = places(prose if found else "")
    return [Tag(name, *place(at)) for name, at in found]


def is_tag(word: str) -> bool:
    return [tag.name for tag in tags_in(f"#{word}")] == [word]


def plain_heading(text: str) -> str:
    text = text[:1000].strip()
    return plain_name(bare if (bare := text.rstrip("#")).endswith(" ") else text)


def plain_name(text: str) -> str:
    """A heading's or a column's, without links and emphasis."""
    if "[" in (text := text[:1000]):
        text = _LINK.sub(lambda link: link[1] or link[2] or "", text)
    return _MARKED.sub(lambda marked: marked[2], text).strip()[:200]


def without_bookkeeping(text: str) -> str:
    """The lines that Logseq writes for itself are left empty, so that the others keep their numbers."""
    return (
        _BOOKKEEPING.sub("", text)
        if ":: " in text or "CLOCK: " in text or ":END:" in text or ":LOGBOOK:" in text
        else text
    )


def readable(text: str) -> str:
    """Without the markup that a reader doesn't see."""
    text = _WEB_ADDRESS.sub(r"\1", _LINK_ADDRESS.sub("]", without_bookkeeping(text)))
    return re.sub(r"\s*\n\s*", "\n", _DECORATION.sub("", text)).strip()


def prose(text: str) -> str:
    """Without front matter, properties, headings, link definitions and images."""
    return _NOT_PROSE.sub("", text).strip()


def _targets(prose: str, app: App) -> Iterator[tuple[int, int, int, bool]]:
    """Where each link starts, where its target starts and ends, and whether it is a wikilink."""
    for found in _WIKILINK.finditer(prose):
        # In a table the bar is escaped.
        name, _ = name_and_label(found[1], "other" if prose.endswith("!", 0, found.start()) else app)
        if "://" not in (target := name.removesuffix("\\")):
            first = found.start(1) if found[1].startswith(f"{name}|") else found.end(1) - len(name)
            yield found.start(), first, first + len(HEADING_SIGN.split(target)[0]), True
    for pattern in (_MARKDOWN_LINK, _DEFINITION, _FRAME):
        for found in pattern.finditer(prose):
            target, first = found[1] or re.split(r" [\"']", found[2])[0], found.start(1 if found[1] else 2)
            if not _SCHEME.match(target.strip()) and not target.strip().startswith(("[[", "((")):
                yield found.start(), first, first + len(target.partition("#")[0]), False


def places(text: str) -> Callable[[int], tuple[int, int]]:
    """From an index into the text to its line and column."""
    starts = list(accumulate((len(line) + 1 for line in text.split("\n")), initial=0))
    return lambda at: ((line := bisect_right(starts, at) - 1), at - starts[line])
