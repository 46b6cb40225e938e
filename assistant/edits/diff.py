"""The unified diff that a person approves. No change is left out of it, and none is invisible."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby, takewhile
from operator import itemgetter

from assistant.text.decoding import Decoded, decode_exactly
from assistant.text.terms import UNSPACED

_CONTEXT = 3
_MAX_COMPARISONS = 40_000
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_WORD = re.compile(rf"[^\W{UNSPACED}]+|.")
# Where more than this share of the words differ, marking them says nothing.
_MOSTLY = 0.7
_UNUSUAL = re.compile(r"[^\t -~\u3000-\u3163\u4e00-\u9fff]")
# Letters and marks that draw nothing.
_BLANK = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u2800\u3164\ufe00-\ufe0d\uffa0\U000e0100-\U000e01ef]")


@dataclass(frozen=True, slots=True)
class Change:
    old: range
    new: range


def diff_of(path: str, before: bytes | None, after: bytes | None) -> str:
    if before == after:
        return ""
    first, second = decoded(before), decoded(after)
    old, new = lines_of(first.text), lines_of(second.text)
    # A carriage return is news only where line ends are not all alike.
    mark_ends = len({line[len(line.rstrip("\r\n")) :] for line in (*old, *new)} - {""}) > 1
    rows = [
        "--- /dev/null" if before is None else f"--- a/{_visible(path)}",
        "+++ /dev/null" if after is None else f"+++ b/{_visible(path)}",
    ]
    if before and after and (first.encoding, first.bom) != (second.encoding, second.bom):
        rows.append(f"\\ {_encoding(first)} → {_encoding(second)}")
    for hunk in _hunks(list(changes_between(old, new))):
        rows += _rows(hunk, old, new, mark_ends)
    return "\n".join(rows) + "\n"


def diff_of_move(path: str, to: str) -> str:
    return f"rename from {_visible(path)}\nrename to {_visible(to)}\n"


def with_marked_words(rows: list[str]) -> list[list[tuple[str, bool]]]:
    """Each row of a diff in stretches, with whether each differs between the old lines and the new."""
    marked = [[(row, False)] for row in rows]
    for run in re.finditer(r"(-+)(\++)", "".join(row[:1] or " " for row in rows)):
        gone, come = range(*run.span(1)), range(*run.span(2))
        words = [
            [word for at in side for word in (*_WORD.findall(rows[at][1:]), "\n")] for side in (gone, come)
        ]
        changes = list(changes_between(*words))
        changed = [
            {n for change in changes for n in change.old},
            {n for change in changes for n in change.new},
        ]
        differ = [
            n in ns for own, ns in zip(words, changed, strict=True) for n, w in enumerate(own) if w.strip()
        ]
        if sum(differ) > _MOSTLY * len(differ):
            continue
        for side, own, numbers in zip((gone, come), words, changed, strict=True):
            flagged = ((word, number in numbers) for number, word in enumerate(own))
            for at in side:
                line = groupby(takewhile(lambda pair: pair[0] != "\n", flagged), key=itemgetter(1))
                marked[at] = [(rows[at][0], False), *(("".join(w for w, _ in same), on) for on, same in line)]
    return marked


def lines_of(text: str) -> list[str]:
    """With their line ends."""
    return _LINE.findall(text)


def decoded(data: bytes | None) -> Decoded:
    try:
        return decode_exactly(data or b"")
    except UnicodeError:
        return Decoded((data or b"").decode("utf-8", "surrogateescape"), "utf-8")


def _encoding(text: Decoded) -> str:
    return text.encoding + (" BOM" if text.bom else "")


def changes_between(old: list[str], new: list[str]) -> Iterator[Change]:
    """difflib takes quadratic time, so it sees only the short stretches between runs of equal lines."""
    i = j = 0
    while i < len(old) or j < len(new):
        if i < len(old) and j < len(new) and old[i] == new[j]:
            i, j = i + 1, j + 1
            continue
        next_i, next_j = _next_run(old, new, i, j)
        if (next_i - i) * (next_j - j) > _MAX_COMPARISONS:
            yield Change(range(i, next_i), range(j, next_j))
        else:
            steps = SequenceMatcher(None, old[i:next_i], new[j:next_j], autojunk=False).get_opcodes()
            for kind, a, b, c, d in steps:
                if kind != "equal":
                    yield Change(range(i + a, i + b), range(j + c, j + d))
        i, j = next_i, next_j


def _next_run(old: list[str], new: list[str], i: int, j: int) -> tuple[int, int]:
    """The nearest place where both go on with the same few lines."""
    in_old: dict[tuple[str, ...], int] = {}
    in_new: dict[tuple[str, ...], int] = {}
    for step in range(max(len(old) - i, len(new) - j)):
        ours, theirs = tuple(old[i + step : i + step + _CONTEXT]), tuple(new[j + step : j + step + _CONTEXT])
        in_old.setdefault(ours, i + step)
        in_new.setdefault(theirs, j + step)
        for run in (ours, theirs):
            if run and run in in_old and run in in_new:
                return in_old[run], in_new[run]
    return len(old), len(new)


def _hunks(changes: list[Change]) -> list[list[Change]]:
    hunks: list[list[Change]] = []
    for change in changes:
        if hunks and change.old.start - hunks[-1][-1].old.stop <= 2 * _CONTEXT:
            hunks[-1].append(change)
        else:
            hunks.append([change])
    return hunks


def _rows(hunk: list[Change], old: list[str], new: list[str], mark_ends: bool) -> Iterator[str]:
    above, below = min(_CONTEXT, hunk[0].old.start), min(_CONTEXT, len(old) - hunk[-1].old.stop)
    place, stop = hunk[0].old.start - above, hunk[-1].old.stop + below
    yield f"@@ -{_span(place, stop)} +{_span(hunk[0].new.start - above, hunk[-1].new.stop + below)} @@"
    for change in hunk:
        gone, come = [old[n] for n in change.old], [new[n] for n in change.new]
        respaced = {_words(line) for line in gone} & {_words(line) for line in come}
        respaced -= {_words(line) for line in {*map(_content, gone)} & {*map(_content, come)}}
        yield from (_row(" ", line, mark_ends) for line in old[place : change.old.start])
        for sign, lines in (("-", gone), ("+", come)):
            yield from (_row(sign, line, mark_ends, _words(line) in respaced) for line in lines)
        place = change.old.stop
    yield from (_row(" ", line, mark_ends) for line in old[place:stop])


def _span(start: int, stop: int) -> str:
    return f"{start + 1}" if stop - start == 1 else f"{start + (stop > start)},{stop - start}"


def _content(line: str) -> str:
    return line.rstrip("\r\n")


def _words(line: str) -> str:
    return " ".join(line.split())


def _row(sign: str, line: str, mark_ends: bool, mark_spaces: bool = False) -> str:
    text = _visible(_content(line))
    if mark_spaces:
        text = text.replace(" ", "·").replace("\t", "→")
    if not line.endswith(("\r", "\n")):
        return f"{sign}{text}\n\\ No newline at end of file"
    if mark_ends and "\r" in line:
        text += "␍␊" if line.endswith("\n") else "␍"
    return sign + text


def _visible(text: str) -> str:
    return _UNUSUAL.sub(lambda found: _spelled(found[0]), text)


def _spelled(character: str) -> str:
    is_hidden = unicodedata.category(character)[0] in "CZ" or _BLANK.match(character)
    return f"⟨U+{ord(character):04X}⟩" if is_hidden else character
