"""Where sentences end, in English and Chinese."""

import re
from collections.abc import Iterator
from itertools import pairwise

_NO_ABBREVIATION = r"(?<!\b[A-Z])(?<!\b[DMS][rst])(?<!\bMrs)(?<!\bvs)(?<!\b[ei]\.[ge])"
_END = re.compile(
    r"\n|(?:[。！？；]"
    rf"|[.!?](?<={_NO_ABBREVIATION}.)(?=[\"”*_)]++(?![A-Za-z0-9])|\s|$)(?![\"”)]*+ +[a-z]))"
    r"[\"”」*_)）]* *"
)
# The next line begins in lower case, or this one ends in a word that no sentence does.
_WRAPPED = re.compile(
    r"(?:(?<=[a-z,;]) ?\n(?=[a-z(])|(?:(?<= (?:of|in|to|on|at|by))|(?<= (?:the|and|for))) ?\n(?=\w))"
    r"(?![\w-]+:|\d+[.)] )"
)
_ANY_STOP = re.compile(r"(?<=[.!?;]\s)|(?<=[。！？；])(?![”’」』）。！？])")


def unwrapped(text: str) -> str:
    """A line that was wrapped by hand is joined to the next. All else keeps its place."""
    return _WRAPPED.sub(lambda found: " " * len(found[0]), text)


def sentence_ends(text: str) -> Iterator[int]:
    """A line's end is one too. Closing marks and spaces stay with their sentence."""
    return (found.end() for found in _END.finditer(text))


def split_sentences(text: str) -> list[str]:
    """Into parts that add up to the text."""
    return [text[start:end] for start, end in pairwise([0, *sentence_ends(text), len(text)]) if start < end]


def sentences(text: str) -> list[str]:
    return [sentence for part in split_sentences(text) if (sentence := part.strip())]


def split_at_stops(line: str) -> list[str]:
    """At every stop, that of an abbreviation too, for cutting a long line into passages.

    Embeddings are kept by the passage's text, so a change here would have every folder embedded again.
    """
    return list(filter(None, _ANY_STOP.split(line)))
