"""A note's text as an edit sees it, and the way from a change in that back to the note's own bytes."""

import difflib
import re
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from assistant.errors import FootnoteError
from assistant.locales import t
from assistant.text.decoding import decode_exactly
from assistant.text.lines import plain_ends
from assistant.vault.context import App
from assistant.vault.markdown.blobs import Hidden, blobs_in, merged, stand_in
from assistant.vault.markdown.header import Header, parse_header
from assistant.vault.markdown.scan import Scan
from assistant.vault.names import CANVAS, format_of

_LINE_END = re.compile(r"\r\n|\r|\n")
_NOT_TEXT = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff]")

# How many characters on each side tell one mark from another.
_AROUND = 80
_MAX_COMPARISONS = 1_000_000


class Refused(FootnoteError):
    """The change can't be made safely. The message names the cause and the fix."""


class Exists(Refused):
    """A new note's name is taken, by the note at `path`."""

    def __init__(self, path: str) -> None:
        super().__init__(t("edits.exists", path=path))
        self.path = path


@dataclass(frozen=True, slots=True)
class Splice:
    """Puts `text` in the place of `NoteText.text[start:end]`."""

    start: int
    end: int
    text: str


class NoteText:
    def __init__(self, path: str, data: bytes, app: App = "other", for_links: bool = False) -> None:
        """A canvas is changed only to keep its links, when a file moves."""
        if format_of(path) and not (for_links and path.lower().endswith(CANVAS)):
            raise Refused(t("edits.not_editable", path=path))
        try:
            self._decoded = decode_exactly(data)
            exact = self._decoded.encode(self._decoded.text) == data
        except UnicodeError:
            raise Refused(t("edits.not_text", path=path)) from None
        if not exact:
            raise Refused(t("edits.unsure_encoding", path=path, encoding=self._decoded.encoding))
        self.path, self._app = path, app
        self.text = plain_ends(self._decoded.text)
        self.lines = self.text.split("\n")

    @cached_property
    def scan(self) -> Scan:
        # NULs that a crash has left must not hide the header.
        return Scan(self.lines, parse_header([line.replace("\0", "") for line in self.lines]), app=self._app)

    def rewritten(self, text: str) -> bytes:
        """With `text` in place of its own. The lines that stay keep their bytes."""
        old, new = (re.findall(".*\n|.+", own) for own in (self.text, text))
        starts = list(accumulate(map(len, old), initial=0))
        changes = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
        return self.spliced(
            *(
                Splice(starts[a], starts[b], "".join(new[c:d]))
                for kind, a, b, c, d in changes
                if kind != "equal"
            )
        )

    @property
    def header(self) -> Header:
        return self.scan.header

    @cached_property
    def starts(self) -> list[int]:
        """Where in `text` each line starts."""
        return list(accumulate((len(line) + 1 for line in self.lines), initial=0))

    def end_of(self, line: int) -> int:
        return self.starts[line + 1] - 1

    def without_lines(self, first: int, last: int) -> Splice:
        """A note with no final newline still has none."""
        is_end = first and last + 1 == len(self.lines)
        return Splice(self.starts[first] - bool(is_end), min(self.starts[last + 1], len(self.text)), "")

    def after(self, line: int, text: str) -> Splice:
        """New lines under `line`. A note with no final newline still has none."""
        return Splice(self.end_of(line), self.end_of(line), f"\n{text}")

    def spliced(self, *splices: Splice) -> bytes:
        """They are in order, and don't overlap."""
        raw, encoding = self._decoded.text, self._decoded.encoding
        wanted = with_splices(self.text, splices)
        try:
            data = self._decoded.encode(
                with_splices(raw, map(self._with_own_ends, splices)) if "\r" in raw else wanted
            )
        except UnicodeEncodeError as error:
            sign = error.object[error.start]
            raise Refused(t("edits.lacks_character", path=self.path, encoding=encoding, sign=sign)) from None
        try:
            # A legacy encoding is detected from the text, so new text can change how all of it reads.
            same = plain_ends(decode_exactly(data).text) == wanted
        except UnicodeError:
            same = False
        if not same:
            raise Refused(t("edits.unsure_encoding", path=self.path, encoding=encoding))
        return data

    @cached_property
    def _ends(self) -> tuple[list[str], list[int]]:
        """Each line's end, and how many of two characters come before each line."""
        ends = _LINE_END.findall(self._decoded.text)
        return ends, list(accumulate((end == "\r\n" for end in ends), initial=0))

    def _with_own_ends(self, splice: Splice) -> Splice:
        """A line that stays keeps its line end, and a new one takes that of the line where the change is."""
        ends, doubled = self._ends
        first, last = (bisect_right(self.starts, place) - 1 for place in (splice.start, splice.end))
        usual = ends[min(first, len(ends) - 1)]
        kept: defaultdict[str, deque[str]] = defaultdict(deque)
        old = self.text[splice.start : splice.end].split("\n")
        for line, end in zip(old, ends[first:last], strict=False):
            kept[line].append(end)
        *lines, rest = splice.text.split("\n")
        text = "".join(line + (kept[line].popleft() if kept[line] else usual) for line in lines) + rest
        return Splice(splice.start + doubled[first], splice.end + doubled[last], text)


def with_splices(text: str, splices: Iterable[Splice]) -> str:
    parts, at = list[str](), 0
    for splice in splices:
        parts += text[at : splice.start], splice.text
        at = splice.end
    return "".join([*parts, text[at:]])


def writable(text: str) -> str:
    """Text on its way into a note. Control characters would make the note read as a binary file."""
    if found := _NOT_TEXT.search(text):
        raise Refused(t("edits.control_character", code=f"U+{ord(found[0]):04X}"))
    return plain_ends(text)


class Seen:
    """A note's `text` as a model is shown it. `masks` has the mark for each secret.

    It has marks in the place of pictures, drawings and keys, and an edit must bring those back.
    """

    def __init__(self, source: NoteText, masks: Mapping[str, str]) -> None:
        self._source, real = source, source.text
        secrets = (
            Hidden(*found.span(), mark)
            for secret, mark in masks.items()
            for found in re.finditer(re.escape(secret), real)
        )
        # Each stretch as it is in the note, and as it is in `text`.
        self._hidden: list[tuple[Hidden, Hidden]] = []
        parts, at, shift = list[str](), 0, 0
        for each in merged([*blobs_in(real), *secrets]):
            shown = stand_in(real, each)
            parts += real[at : each.start], shown
            self._hidden.append(
                (each, Hidden(each.start + shift, each.start + shift + len(shown), each.mark))
            )
            at, shift = each.end, shift + len(shown) - (each.end - each.start)
        self.text = "".join([*parts, real[at:]])

    def replacing(self, start: int, end: int, text: str) -> Splice:
        """For `self.text[start:end]`. Data goes only if its whole mark was named, and `text` lacks it."""
        touched = [shown for _, shown in self._hidden if shown.start < end and start < shown.end]
        first, last = min([start, *(each.start for each in touched)]), max([end, *(e.end for e in touched)])
        named = [each for each in touched if start <= each.start <= end - len(each.mark)]
        text = self.text[first:start] + text + self.text[end:last]
        return self.restored(Splice(self._real(first), self._real(last), text), may_go=named)

    def restored(self, splice: Splice, may_go: Sequence[Hidden] = ()) -> Splice:
        """With the data that it would replace put back behind the marks in its text."""
        real, text = self._source.text, splice.text
        inside = {s: r for r, s in self._hidden if r.start < splice.end and splice.start < r.end}
        places = self._places(splice, list(inside))
        for shown, hidden in inside.items():
            is_whole = splice.start <= hidden.start and hidden.end <= splice.end
            if not is_whole or (shown not in places and shown not in may_go):
                line = real.count("\n", 0, hidden.start) + 1
                raise Refused(t("edits.holds_unseen", path=self._source.path, line=line, mark=hidden.mark))
        for shown, place in sorted(places.items(), key=lambda pair: -pair[1]):
            hidden, rest = inside[shown], text[place + len(shown.mark) :]
            # Empty lines kept the line numbers. The model may have copied all of them, or some.
            written = len(rest) - len(rest.lstrip("\n"))
            padding = shown.end - shown.start - len(shown.mark)
            own = _shared(real[hidden.end : splice.end], "\n" * written)
            text = text[:place] + real[hidden.start : hidden.end] + rest[min(padding, written - own) :]
        return Splice(splice.start, splice.end, text)

    def _places(self, splice: Splice, marks: list[Hidden]) -> dict[Hidden, int]:
        """Where each mark is in the new text. The words around tell them apart, also from a typed `***`."""
        start, end = self._shown(splice.start), self._shown(splice.end)
        old, places = self.text[start:end], dict[Hidden, int]()
        for mark in {each.mark for each in marks}:
            before, after = _surroundings(old, mark), _surroundings(splice.text, mark)
            if len(before) * len(after) > _MAX_COMPARISONS:
                continue
            pairs = sorted((-sum(map(_shared, before[a], after[b])), a, b) for a in before for b in after)
            matched: dict[int, int] = {}
            for likeness, a, b in pairs:
                if (
                    a not in matched
                    and b in after
                    and (likeness or len(before) - len(matched) == len(after) == 1)
                ):
                    matched[a] = b
                    del after[b]
            places |= {
                m: matched[m.start - start] for m in marks if m.mark == mark and m.start - start in matched
            }
        return places

    def _real(self, at: int) -> int:
        return at + next((real.end - shown.end for real, shown in self._hidden[::-1] if shown.end <= at), 0)

    def _shown(self, at: int) -> int:
        return at + next((shown.end - real.end for real, shown in self._hidden[::-1] if real.end <= at), 0)


def _surroundings(text: str, mark: str) -> dict[int, tuple[str, str]]:
    """For each place of the mark, what is read from it backwards and forwards."""
    return {
        found.start(): (
            text[max(found.start() - _AROUND, 0) : found.start()][::-1],
            text[found.end() : found.end() + _AROUND],
        )
        for found in re.finditer(re.escape(mark), text)
    }


def _shared(one: str, other: str) -> int:
    """How many characters they start with in common."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(one), len(other)))
