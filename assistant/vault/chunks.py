"""Cutting a note into the passages that are searched and cited."""

import datetime
import math
import re
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby, takewhile
from typing import NamedTuple

from assistant.text.sentences import split_at_stops
from assistant.vault.formats import Sheet
from assistant.vault.markdown.inline import plain_name
from assistant.vault.markdown.scan import LIST_ITEM, Scan

CHUNK_TOKENS = 220
# A smaller section joins its neighbour.
TINY_TOKENS = 60
# In chunks.
_LONG = 3
_LONGEST_COLUMNS = 600

# What it costs to cut before a piece, in chunks' worth of unevenness.
_HEADING, _BLOCK, _NESTED_ITEM, _LINE, _CODE, _INTRODUCED, _SENTENCE = -0.2, 0.0, 0.15, 0.4, 0.6, 0.65, 0.7
_BETWEEN_HEADINGS, _NEVER = 50.0, 100.0
_WIDE = re.compile("[\u2e80-\ud7ff\uf900-\ufaff\uff00-\uffef\U0001f000-\U0003ffff]+")
_ORG_BLOCK = re.compile(r"[ \t-]*#\+(BEGIN|END)_", re.IGNORECASE)
_WORD_END = re.compile(r"(?<=[\s，、])")


@dataclass(frozen=True, slots=True)
class Chunk:
    """A passage. Lines count from 1 and include both ends; a very long line spans several chunks."""

    heading: str
    start_line: int
    end_line: int
    text: str
    # Or the slide, or the card.
    page: int | None = None
    sheet: Sheet | None = None
    # Of its entry in a log.
    day: datetime.date | None = None


class _Piece(NamedTuple):
    """A line, or a sentence of a very long line."""

    line: int
    text: str
    # Whole, so that sums are exact: rounding noise from an edit would move cuts far from it.
    tokens: int
    cut_cost: float
    # None for headings and properties, which take the trail of the text that they come with.
    trail: tuple[str, ...] | None


def estimate_tokens(text: str) -> float:
    narrow = len(text) if text.isascii() else len(_WIDE.sub("", text))
    return len(text) - narrow + narrow / 4.5


def chunks_of(
    scan: Scan, title_line: int | None, day_at: Callable[[int], datetime.date | None] | None = None
) -> list[Chunk]:
    """`title_line` stays out of the trails. Lines of different days never share a chunk."""
    if len(scan.headings) == (title_line is not None) and (whole := _whole(scan.lines)):
        return [whole]
    sections = _sections(scan, title_line)
    days = groupby(sections, lambda section: day_at(section[-1].line) if day_at else None)
    chunks = [
        _chunk(scan.lines, pieces, day)
        for day, own in days
        for section in _merged(list(own))
        for pieces in _split(section)
    ]
    return list(_with_columns(scan, chunks)) if len(chunks) > 1 and scan.tables else chunks


def columns_in(heading: str) -> tuple[str, list[str]]:
    """A chunk's heading without the names of its table's columns, and those names."""
    trail, _, last = heading.rpartition(" > ")
    return (
        (trail, last[2:-2].split(" | ")) if last.startswith("| ") and last.endswith(" |") else (heading, [])
    )


def _with_columns(scan: Scan, chunks: list[Chunk]) -> Iterator[Chunk]:
    """A chunk that begins below the header of its table has that header at the end of its heading."""
    starts = [table.lines.start for table in scan.tables]
    names = [
        " | ".join(plain_name(cell.text).replace("|", "/").replace(">", "›") for cell in table.names)
        for table in scan.tables
    ]
    for chunk in chunks:
        at = bisect_right(starts, chunk.start_line - 2) - 1
        if at >= 0 and chunk.start_line - 1 in scan.tables[at].lines and names[at].strip(" |"):
            header = f"| {names[at][:_LONGEST_COLUMNS]} |"
            chunk = replace(chunk, heading=" > ".join(filter(None, [chunk.heading, header])))
        yield chunk


def _whole(lines: Sequence[str]) -> Chunk | None:
    """Most notes are short and have no sections, and need no more than this."""
    text = "\n".join(lines)
    if text and lines[0].strip() and lines[-1].strip() and estimate_tokens(text) <= CHUNK_TOKENS:
        return Chunk("", 1, len(lines), text)
    return None


def _sections(scan: Scan, title_line: int | None) -> list[list[_Piece]]:
    body, fences = scan.header.end, {fence.start for fence in scan.fences}
    sections: list[list[_Piece]] = [[]]
    open_headings: list[tuple[int, str]] = []
    trail: tuple[str, ...] = ()
    heading_end, after_heading, after_blank, after_colon, in_block = 0, False, True, False, False
    for index, line in enumerate(scan.lines):
        if not line or line.isspace():
            after_blank = True
            continue
        heading = scan.headings.get(index)
        if not after_heading and (heading or (sections[-1] and sections[-1][-1].line < body <= index)):
            sections.append([])
        if heading:
            heading_end = index + heading.height
            open_headings = [entry for entry in open_headings if entry[0] < heading.level]
            if index != title_line and heading.text:
                open_headings.append((heading.level, heading.text))
            trail = tuple(text for _, text in open_headings)
        if after_heading:
            cost = _BETWEEN_HEADINGS if heading else _NEVER
        elif heading:
            cost = _HEADING
        elif after_colon:
            cost = _INTRODUCED
        elif in_block or index in scan.code:
            cost = _CODE
        elif (item := LIST_ITEM.match(line)) and item["space"]:
            cost = _NESTED_ITEM if item["indent"] else _BLOCK
        else:
            cost = _BLOCK if after_blank or (index in fences and line[0] in "`~") else _LINE
        after_heading, after_blank = index < heading_end, False
        after_colon = line.rstrip(" \t*").endswith((":", "："))
        if "#+" in line and (edge := _ORG_BLOCK.match(line)):
            in_block = edge[1].upper() == "BEGIN"
        own_trail = None if after_heading or index < body else trail
        if (tokens := estimate_tokens(line)) <= CHUNK_TOKENS:
            sections[-1].append(_Piece(index, line, math.ceil(tokens), cost, own_trail))
            continue
        for part in _sentences(line):
            sections[-1].append(_Piece(index, part, math.ceil(estimate_tokens(part)), cost, own_trail))
            cost = _SENTENCE
    return [section for section in sections if section]


def _sentences(line: str) -> Iterator[str]:
    """Parts that add up to the line: sentences, else words, else slices."""
    for sentence in split_at_stops(line):
        if estimate_tokens(sentence) <= CHUNK_TOKENS:
            yield sentence
            continue
        words = ""
        for word in _WORD_END.split(sentence):
            words += word
            if len(words) >= 40:
                yield from (words[start : start + 80] for start in range(0, len(words), 80))
                words = ""
        if words:
            yield words


def _merged(sections: list[list[_Piece]]) -> list[list[_Piece]]:
    sizes = [sum(piece.tokens for piece in section) for section in sections]
    short_note = sum(sizes) <= CHUNK_TOKENS * 0.6
    merged: list[list[_Piece]] = []
    last = 0
    for section, size in zip(sections, sizes, strict=True):
        smaller = min(last, size)
        fits = last + size <= CHUNK_TOKENS
        if merged and (short_note or (fits and smaller < TINY_TOKENS) or smaller < TINY_TOKENS / 4):
            merged[-1].extend(section)
            last += size
        else:
            merged.append(section)
            last = size
    return merged


def _split(pieces: list[_Piece]) -> Iterator[list[_Piece]]:
    before = [0, *accumulate(piece.tokens for piece in pieces)]
    ranks = list(map(_rank, pieces)) if before[-1] > _LONG * CHUNK_TOKENS else []
    spans = [(0, len(pieces))]
    while spans:
        start, end = spans.pop()
        if cut := _best_cut(pieces, before, ranks, start, end):
            spans += [(cut, end), (start, cut)]
        elif any(piece.text.strip() for piece in pieces[start:end]):
            yield pieces[start:end]


def _best_cut(pieces: list[_Piece], before: list[int], ranks: list[int], start: int, end: int) -> int | None:
    size = (before[end] - before[start]) / CHUNK_TOKENS
    if size <= 1:
        return None
    # Headings are parted from each other only when there are too many for one chunk.
    highest = _BETWEEN_HEADINGS if size > 1.5 else _SENTENCE

    def left(cut: int) -> float:
        return (before[cut] - before[start]) / CHUNK_TOKENS

    if size > _LONG:
        # In long text the content picks the place, so that an edit moves only the cuts near it.
        first = bisect_left(range(end), True, start + 1, key=lambda cut: left(cut) > 0.7)
        last = bisect_left(range(end), True, first, key=lambda cut: left(cut) >= size - 0.7)
        lowest = min(ranks[first:last], default=0)
        ties = [cut for cut in range(first, last) if ranks[cut] == lowest]
        if ties and pieces[ties[0]].cut_cost <= highest:
            return min(ties, key=lambda cut: abs(left(cut) - size / 2))
    if not (cuts := [cut for cut in range(start + 1, end) if pieces[cut].cut_cost <= highest]):
        return None
    parts = math.ceil(size)

    def cost(cut: int) -> float:
        extra_chunks = math.ceil(left(cut)) + math.ceil(size - left(cut)) - parts
        return abs(left(cut) - size * (parts // 2) / parts) + pieces[cut].cut_cost + 0.3 * extra_chunks

    best = min(cuts, key=cost)
    # A chunk that is a little too long beats one of a few words.
    return None if size < 1.2 and min(left(best), size - left(best)) < 0.1 else best


def _rank(piece: _Piece) -> int:
    """By its cost, and then by chance. As one number, which is quicker to compare than a pair."""
    return (round(piece.cut_cost * 100) << 32) + zlib.crc32(piece.text.encode())


def _chunk(lines: Sequence[str], pieces: list[_Piece], day: datetime.date | None) -> Chunk:
    parts, line = [], pieces[0].line
    for piece in pieces:
        if piece.line > line:
            parts.append("\n".join(["", *lines[line + 1 : piece.line], ""]))
        parts.append(piece.text)
        line = piece.line
    trails = {piece.trail for piece in pieces if piece.trail is not None}
    shared = takewhile(lambda names: len(set(names)) == 1, zip(*trails, strict=False))
    heading = " > ".join(names[0] for names in shared)
    return Chunk(heading, pieces[0].line + 1, line + 1, "".join(parts), day=day)
