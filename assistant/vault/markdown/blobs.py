"""Puts a mark in the place of data that is not for reading, and keeps every line in its place."""

import re
import string
from collections.abc import Iterable
from typing import NamedTuple

_MARK = "⟦…⟧"
_BASE64_TO_X = bytes.maketrans(f"{string.ascii_letters}{string.digits}+/".encode(), b"x" * 64)
_DATA_URI = re.compile(r"data:[\w.+/-]{0,80}(?:;[\w=.-]{1,40}){0,3};(base64,[A-Za-z0-9+/=%]+)")
_BASE64 = re.compile(r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{200,}={0,2}")
_WRAPPED_BASE64 = re.compile(
    r"^[A-Za-z0-9+/]{60,}(?:\n[A-Za-z0-9+/]{60,}$){3,}(?:\n[A-Za-z0-9+/]*={1,2}(?=$|[)\"]))?", re.M
)
_DRAWING = re.compile(
    r"^(?:%%\n)?(?:#{1,2} Drawing\n+```(?:compressed-)?json|```compressed-json)\n(?:(?!```).*\n)*+"
    r"(?:```(?:\n+%%)?|.*)",
    re.M,
)


class Hidden(NamedTuple):
    """A stretch of a text, and the mark that is shown for it."""

    start: int
    end: int
    mark: str


def blobs_in(text: str) -> list[Hidden]:
    found: list[Hidden] = []
    if "```compressed-json" in text or ("# Drawing\n" in text and "excalidraw" in text):
        found += (Hidden(*drawing.span(), _MARK) for drawing in _DRAWING.finditer(text))
    if ";base64," in text:
        found += (Hidden(*uri.span(1), "base64,") for uri in _DATA_URI.finditer(text))
    # Few notes have such a run, and this finds it ten times faster than a regular expression.
    if b"x" * 60 in text.encode("utf-8", "replace").translate(_BASE64_TO_X):
        runs = (*_WRAPPED_BASE64.finditer(text), *_BASE64.finditer(text))
        # A long number, a list of hashes or a gene sequence is text. Base64 mixes both cases.
        found += (
            Hidden(*run.span(), _MARK) for run in runs if run[0] not in (run[0].lower(), run[0].upper())
        )
    return found


def merged(hidden: Iterable[Hidden]) -> list[Hidden]:
    """In order. Stretches that overlap become one, under the mark of the first."""
    result: list[Hidden] = []
    for each in sorted(hidden):
        if result and each.start < result[-1].end:
            result[-1] = result[-1]._replace(end=max(each.end, result[-1].end))
        else:
            result.append(each)
    return result


def stand_in(text: str, hidden: Hidden) -> str:
    return hidden.mark + "\n" * text.count("\n", hidden.start, hidden.end)


def without_blobs(text: str) -> str:
    parts, at = list[str](), 0
    for blob in merged(blobs_in(text)):
        parts += text[at : blob.start], stand_in(text, blob)
        at = blob.end
    return "".join([*parts, text[at:]])
