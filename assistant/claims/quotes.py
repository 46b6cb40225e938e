"""The quotes in a piece of text, and whether a source has them."""

import re
import unicodedata
from collections.abc import Callable

from assistant.text.terms import UNSPACED, fold

_QUOTE = re.compile(
    r'"([^"\n]+)"|“([^“”\n]+)”|「([^「」\n]+)」|『([^『』\n]+)』|«([^«»\n]+)»|‘([^‘’\n]+)’(?!\w)'
    r"|(?<!\S)'([A-Za-z][^'\n]*\S)'(?!\w)"
)


def quotes(text: str) -> list[str]:
    return [next(filter(None, match.groups())) for match in _QUOTE.finditer(text)]


def rewrite_quotes(text: str, rewrite: Callable[[str], str]) -> str:
    """The quotation marks stay."""
    return _QUOTE.sub(lambda match: match[0][0] + rewrite(match[0][1:-1]) + match[0][-1], text)


def has_quote(source: str, quote: str, gaps: bool = True) -> bool:
    """Letter case, spacing, punctuation and Markdown may differ, and with `gaps`, … may skip words."""
    links = r"\]\([^()\s]*\)"
    pieces = [
        _words(piece) for piece in (re.split(r"…+|\.{3}", quote) if gaps else [re.sub(links, "", quote)])
    ]
    source = re.sub(links, "", source)
    # A wikilink may be quoted as it is written, or as it reads.
    return any(_in_order(_words(text), pieces) for text in (source, re.sub(r"\[\[[^\]|]*\|", "", source)))


def _words(text: str) -> str:
    """A space around each word, and each character of a script that has none, so "safe" isn't in "unsafe"."""
    text = re.sub(r"(?<=\d)\.(?=\d)", "dot", re.sub(r"[*_`']|(?<=\d),(?=\d)", "", fold(text)))
    kept = "".join(char if unicodedata.category(char)[0] in "LNM" else " " for char in text)
    return " ".join(["", *re.sub(f"[{UNSPACED}]", r" \g<0> ", kept).split(), ""])


def _in_order(text: str, pieces: list[str]) -> bool:
    position = 0
    for piece in pieces:
        if (position := text.find(piece, position)) < 0:
            return False
        position += len(piece) - 1
    return True
