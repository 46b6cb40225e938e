"""The links and tags in a note's prose."""

import re
from collections.abc import Iterator

from assistant.vault.names import percent_decoded
from assistant.vault.records import Link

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
