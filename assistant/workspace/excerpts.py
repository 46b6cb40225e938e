"""The part of a passage to show for a query, and the query's words in it, matched as the index does."""

import re
from collections.abc import Iterator, Set

from assistant.search.results import Hit
from assistant.text.terms import UNSPACED, is_unspaced, terms_of
from assistant.vault.markdown.inline import prose, readable

_LETTERS = rf"(?:[^\W_{UNSPACED}]|[\u0300-\u036f\u0900-\u0963])+"
_WORD = re.compile(rf"[{UNSPACED}]|{_LETTERS}(?:(?:['’]|,(?=\d{{3}})){_LETTERS})*(?:\+\+|#)?")
_EXCERPT = 200
_LEAD = 40


def excerpt_of(hit: Hit, terms: Set[str]) -> str:
    """From its prose, unless the match is only in a property or a heading."""
    text = excerpt(readable(prose(hit.text)), terms)
    return (
        text
        if any(matches(hit.title, terms)) or any(matches(text, terms))
        else excerpt(readable(hit.text), terms)
    )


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
    for word in _WORD.finditer(text):
        start, end = word.span()
        if is_unspaced(word[0]) and word[0] in paired:
            if text[max(start - 1, 0) : end] in terms - paired or text[start : end + 1] in terms - paired:
                yield start, end
        elif terms_of(word[0]).words in terms:
            yield start, end
