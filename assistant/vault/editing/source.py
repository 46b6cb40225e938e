"""A note's text with plain line ends, and the way from a change in it back to the note's own bytes."""

import re
from collections import defaultdict, deque
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from assistant.decoding import decode_exactly
from assistant.texts import t
from assistant.vault.editing.refusal import Refused
from assistant.vault.header import Header, parse_header

_LINE_END = re.compile(r"\r\n|\r|\n")
_NOT_TEXT = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Splice:
    """Puts `text` in the place of `Source.text[start:end]`."""

    start: int
    end: int
    text: str


class Source:
    def __init__(self, path: str, data: bytes) -> None:
        if path.lower().endswith(".pdf"):
            raise Refused(t("edits.not_editable", path=path))
        try:
            self._decoded = decode_exactly(data)
            exact = self._decoded.encode(self._decoded.text) == data
        except UnicodeError:
            raise Refused(t("edits.not_text", path=path)) from None
        if not exact:
            raise Refused(t("edits.unsure_encoding", path=path, encoding=self._decoded.encoding))
        self.path = path
        self.text = plain_ends(self._decoded.text)
        self.lines = self.text.split("\n")

    @cached_property
    def header(self) -> Header:
        return parse_header(self.text.replace("\0", "").split("\n") if "\0" in self.text else self.lines)

    @cached_property
    def starts(self) -> list[int]:
        """Where in `text` each line starts."""
        return list(accumulate((len(line) + 1 for line in self.lines), initial=0))

    def end_of(self, line: int) -> int:
        return self.starts[line + 1] - 1

    def after(self, line: int, text: str) -> Splice:
        """New lines under `line`. A note with no final newline still has none."""
        return Splice(self.end_of(line), self.end_of(line), f"\n{text}")

    def spliced(self, splice: Splice) -> bytes:
        raw, encoding = self._decoded.text, self._decoded.encoding
        start, end, text = splice.start, splice.end, splice.text
        wanted = self.text[:start] + text + self.text[end:]
        if "\r" in raw:
            start, end, text = self._with_own_ends(splice)
        try:
            data = self._decoded.encode(raw[:start] + text + raw[end:])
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

    def _with_own_ends(self, splice: Splice) -> tuple[int, int, str]:
        """A line that stays keeps its line end, and a new one takes that of the line where the change is."""
        ends = _LINE_END.findall(self._decoded.text)
        first, last = (self.text.count("\n", 0, place) for place in (splice.start, splice.end))
        usual = ends[min(first, len(ends) - 1)]
        kept: defaultdict[str, deque[str]] = defaultdict(deque)
        old = self.text[splice.start : splice.end].split("\n")
        for line, end in zip(old, ends[first:last], strict=False):
            kept[line].append(end)
        *lines, rest = splice.text.split("\n")
        text = "".join(line + (kept[line].popleft() if kept[line] else usual) for line in lines) + rest
        return splice.start + ends[:first].count("\r\n"), splice.end + ends[:last].count("\r\n"), text


def plain_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def writable(text: str) -> str:
    """Text on its way into a note. Control characters would make the note read as a binary file."""
    if found := _NOT_TEXT.search(text):
        raise Refused(t("edits.control_character", code=f"U+{ord(found[0]):04X}"))
    return plain_ends(text)
