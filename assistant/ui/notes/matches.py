"""A passage with the query's words marked, matched as the index matches them."""

import re
from collections.abc import Iterator, Set

from assistant.text.terms import UNSPACED
from assistant.text.terms import is_unspaced
from assistant.text.terms import terms_of
from assistant.ui.literal import html_text

_LETTERS = rf"(?:[^\W_{UNSPACED}]|[\u0300-\u036f\u0900-\u0963])+"
_WORD = re.compile(rf"[{UNSPACED}]|{_LETTERS}(?:(?:['’]|,(?=\d{{3}})){_LETTERS})*(?:\+\+|#)?")
_EXCERPT = 200
_LEAD = 40


def marked(text: str, terms: Set[str]) -> str:
    html, at = "", 0
    for start, end in _spans(text, terms):
        html += f"{html_text(text[at:start])}<mark>{html_text(text[start:end])}</mark>"
        at = end
    return (html + html_text(text[at:])).replace("</mark><mark>", "")


def excerpt(text: str, terms: Set[str]) -> str:
    """The stretch with the most different matches, on one line."""
    text = " ".join(text.split())
    # Chinese characters are twice as wide.
    length = _EXCERPT * len(text) // max(len(text) + sum(map(is_unspaced, text)), 1)
    spans = list(_spans(text, terms))

    def variety(first: int) -> int:
        return len({text[a:b].lower() for a, b in spans if first <= a < first + length - _LEAD})

    best = max((start for start, _ in spans), key=variety, default=0)
    start = max(min(best - _LEAD, len(text) - length), 0)
    if start:
        start = text.find(" ", start, best) + 1 or start
    end = start + length
    if end < len(text):
        end = max(text.rfind(" ", end - 20, end), 0) or end
    return "…" * bool(start) + marked(text[start:end], terms) + "…" * (end < len(text))


def _spans(text: str, terms: Set[str]) -> Iterator[tuple[int, int]]:
    # Where the query has pairs of characters, one of their characters alone is no match.
    paired = {mark for term in terms if len(term) == 2 and is_unspaced(term) for mark in term}
    for word in _WORD.finditer(text):
        start, end = word.span()
        if is_unspaced(word[0]) and word[0] in paired:
            if text[max(start - 1, 0) : end] in terms - paired or text[start : end + 1] in terms - paired:
                yield start, end
        elif terms_of(word[0]).words in terms:
            yield start, end
