"""The part of a passage to show for a query, and the query's words in it, matched as the index does."""

import html
import re
from collections.abc import Iterator, Set

from assistant.search.results import Hit
from assistant.text.dictionary import simplified
from assistant.text.lines import one_line
from assistant.text.terms import UNSPACED, is_unspaced, terms_of
from assistant.vault.markdown.inline import STARS, prose
from assistant.vault.names import is_plain

_LETTERS = rf"(?:[^\W_{UNSPACED}]|[\u0300-\u036f\u0900-\u0963])+"
_WORD = re.compile(rf"[{UNSPACED}]|{_LETTERS}(?:(?:['’]|,(?=\d{{3}})){_LETTERS})*(?:\+\+|#)?")
_EXCERPT = 200
_LEAD = 40
_LONGEST_LINE = 5000
_LONGEST_TASK = 400
# Each pattern, and what is shown for it. A passage may begin or end in the middle of any of them.
_MARKUP = [
    (re.compile(pattern, re.MULTILINE), shown)
    for pattern, shown in (
        (r"(?s:%%.*?%%|<!--.*?(?:-->|\Z))|%%|-->$", ""),
        # Lines that hold nothing to read: fences, rules, a table's dashes and Logseq's bookkeeping.
        (r"^[ \t>-]*+(?:(?:```|~~~|#\+(?i:BEGIN|END)_|:LOGBOOK:|CLOCK: |:END:).*|[|:=*_+ -]*+)$", ""),
        (r"^[ \t]*+(?:id|collapsed|heading|logseq\.[\w.-]+):: .*|^\[(?!\^)[^\[\]\n]+\]: \S+.*", ""),
        # On one line, the items of a list would run together.
        (r"(?<=[^\s.:!?。：！？-])(?=[ \t]*+\n\s*+(?:[-*+]|\d+[.)]) +\S)", " ·"),
        (r"^(?:[ \t>]|(?:[-*+]|\d+[.)]) (?:\[[^\[\]]\] )?|#{1,6} |\[![\w-]+\][+-]?)++", ""),
        (
            r"!\[\[[^\[\]\n]*\]\]|!\[[^\[\]\n]*\]\((?:[^()\n]|\([^()\n]*\))*+\)|\{:(?:height|width) [^{}]*\}",
            "",
        ),
        (r"\{\{(?:embed|query|video|youtube|tweet|renderer)\b[^{}]*\}\}|\(\([0-9a-f-]{36}\)\)", ""),
        (r"\[\^[^\[\]\s]+\]:?|(?<!\S)\^[A-Za-z0-9-]+$", ""),
        (r"\[\[(?:[^\[\]|\n]*\|)?#?([^\[\]\n]+?)(?:#\^[\w-]+)?\]\]", r"\1"),
        (r"(?:\[([^\[\]\n]*))?\]\((?:[^()\n]|\([^()\n]*\))*+\)?", r"\1"),
        (r"<?https?://([^/\s<>]*)[^\s<>，。；）]*>?", r"\1"),
        (r"</?(?:br|hr|p|div|li|t[dhr])\b[^<>]*>|(?<!\\)\|", " "),
        (
            r"</[a-zA-Z]\w*>|<(?:[a-z]+\d? [^<>=]*=[^<>]*|[biu]|su[bp]|kbd|span|mark|em|strong)>",
            "",
        ),
        (r"</?(?:details|summary|center|table|tbody|thead|[ou]l|h[1-6]|del|ins|code|pre|small)>", ""),
        (r"(?<![\w\\`])(_{1,3})(?=[^\s_])([^_\n]+)\1(?!\.?\w)", r"\2"),
        (rf"(?<!\\)(?:!?\[\[|\]\]|`+|~~|\^\^|\$\$|(?<=\S){STARS}|{STARS}(?=\S))", ""),
        (r"(?<!\\)(?!(?<=[A-Za-z0-9])==[A-Za-z0-9])(?:(?<=\S)==|==(?=\S))", ""),
        (r"(?<=\w):(:)(?= )|\\([!-/:-@\[-`{-~])", r"\1\2"),
    )
]


def excerpt_of(hit: Hit, terms: Set[str]) -> str:
    """From its prose, unless the match is only in a property or a heading."""
    if is_plain(hit.path):
        return excerpt(hit.text, terms)
    text, whole = excerpt(_plain(prose(hit.text)), terms), excerpt(_plain(hit.text), terms)
    found_elsewhere = any(matches(whole, terms)) and not any(matches(f"{hit.title}\n{text}", terms))
    return whole if found_elsewhere else text


def opening_of(beginning: str) -> str:
    """A note's first words."""
    return excerpt(_plain(prose(beginning)), set())


def task_words(text: str) -> str:
    """Without its markup."""
    return one_line(_plain(text[:_LONGEST_LINE]), _LONGEST_TASK)


def _plain(text: str) -> str:
    for pattern, shown in _MARKUP:
        text = pattern.sub(shown, text)
    text = re.sub(r"(?<!\S)·(?:\s+·)+", "·", text).strip("· \t\n")  # Some items held only markup.
    return html.unescape(text) if ";" in text else text


def excerpt(text: str, terms: Set[str]) -> str:
    """The stretch with the most different matches, on one line."""
    text = " ".join(text.split())
    # Chinese characters are twice as wide.
    length = _EXCERPT * len(text) // max(len(text) + sum(map(is_unspaced, text)), 1)
    spans = list(matches(text, terms))

    def variety(first: int) -> int:
        return len({text[a:b].lower() for a, b in spans if first <= a < first + length - _LEAD})

    best = max((start for start, _ in spans), key=variety, default=0)
    start = max(min(best - _LEAD, len(text) - length), 0)
    if start:
        start = text.find(" ", start, best) + 1 or start
    end = start + length
    if end < len(text):
        end = max(text.rfind(" ", end - 20, end), 0) or end
    return "…" * bool(start) + text[start:end] + "…" * (end < len(text))


def matches(text: str, terms: Set[str]) -> Iterator[tuple[int, int]]:
    """Where each starts and ends."""
    # Where the query has pairs of characters, one of their characters alone is no match.
    paired = {mark for term in terms if len(term) == 2 and is_unspaced(term) for mark in term}
    for word in _WORD.finditer(text := simplified(text)):
        start, end = word.span()
        if is_unspaced(word[0]) and word[0] in paired:
            if text[max(start - 1, 0) : end] in terms - paired or text[start : end + 1] in terms - paired:
                yield start, end
        elif terms_of(word[0]).words in terms:
            yield start, end
