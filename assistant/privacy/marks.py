"""A mark names a note as it was when it was served. Whatever draws on the note carries the mark.

It is stored, as `path//digest/sample`. A stored mark may be a bare path. A mark is judged anew for each
request, wherever its note has gone since.
"""

import heapq
import os
import zlib
from collections.abc import Callable, Iterable
from functools import cached_property

from assistant.search.index import NoteIndex
from assistant.storage.private_list import sign_of

# Stands beside the marks when one was private at the time, so that no later rename or edit frees the text.
WAS_PRIVATE = "<private>"
_WHOLE = "<folder "
_LINES_SAMPLED = 8
_DIGITS = 8


def mark_of(path: str, digest: str, text: str) -> str:
    """The sample is of its longest lines. They show where the text went if the note is then edited too."""
    lines = heapq.nlargest(_LINES_SAMPLED, dict.fromkeys(map(str.strip, text.split("\n"))), key=len)
    return f"{path}//{digest}/{''.join(_signs(lines))}"


def paths_of(marks: Iterable[str]) -> list[str]:
    return sorted({mark.partition("//")[0] for mark in marks if not is_special(mark)})


def is_of_whole_folder(mark: str) -> bool:
    return mark.startswith(_WHOLE) and is_special(mark)


def is_special(mark: str) -> bool:
    """It names no note."""
    return mark.startswith("<") and mark.endswith(">")


class Standing:
    """What is hidden from remote readers, at one moment."""

    def __init__(self, index: NoteIndex, moved_to: Callable[[str], str] = str) -> None:
        self._index, self._moved_to = index, moved_to
        self.private = index.private()
        self._digests = index.digests()
        self._verdicts: dict[str, bool] = {WAS_PRIVATE: True}

    @cached_property
    def whole_folder(self) -> str:
        """The mark for a sum, whose notes can't be listed. It is hidden once any further note is."""
        hidden = [*self.private.reasons, *self.private.listed, *self._index.ignored(), len(self._once_hidden)]
        return f"{_WHOLE}{len(self._digests)} {sign_of(ascii(hidden))}>"

    def among(self, marks: Iterable[str]) -> frozenset[str]:
        return frozenset(filter(self._hides, marks))

    def covers(self, marks: Iterable[str]) -> bool:
        return any(map(self._hides, marks))

    def recorded(self, marks: Iterable[str]) -> tuple[str, ...]:
        found = set(marks)
        was_private = not self.private.others.hidden.isdisjoint(paths_of(found))
        return tuple(sorted(found | {WAS_PRIVATE} if was_private else found))

    def homes(self, mark: str) -> list[str]:
        """Where its note is now."""
        path, digest, _ = _parsed(mark)
        moved = self._index.paths_with(digest) if digest and self._digests.get(path) != digest else []
        return [*[path] * (path in self._digests), *moved]

    def _hides(self, mark: str) -> bool:
        if mark not in self._verdicts:
            self._verdicts[mark] = self._judge(mark)
        return self._verdicts[mark]

    def _judge(self, mark: str) -> bool:
        """Where it can't tell, it hides."""
        if is_of_whole_folder(mark):
            _, notes, hidden = mark.split()
            may_have_gone_private = len(self._digests) < int(notes) and (
                self._once_hidden or not self._digests
            )
            return bool(may_have_gone_private) or not self.whole_folder.endswith(hidden)
        (path, digest, sample), homes = _parsed(mark), self.homes(mark)
        if any(home in self.private.reasons for home in homes):
            return True
        if (
            not homes
            and sign_of(path) not in self._once_hidden
            and (to := self._moved_to(path)) in self._digests
        ):
            return self._hides(to + mark[len(path) :])  # Footnote moved it, and changed it on the way.
        if not homes:
            # The drive is away, or the note is ignored, or it may have turned private before it went.
            return not self._digests or bool(self._once_hidden) or os.path.lexists(self._index.root / path)
        if path not in self._digests:
            return sign_of(path) in self._once_hidden
        if digest in ("", self._digests[path]) or not (lost := sample - self._lines([path])):
            return False
        if lost == sample and (sign_of(path) in self._once_hidden or self._some_are_out_of_sight):
            return True  # It may have gone there, and another note have taken its place.
        return not lost.isdisjoint(self._private_lines)

    @cached_property
    def _once_hidden(self) -> frozenset[str]:
        return self._index.private_list.once_hidden()

    @cached_property
    def _some_are_out_of_sight(self) -> bool:
        """A hidden note is ignored or deleted, so its lines can't be compared."""
        return bool(self._once_hidden and self._once_hidden.difference(map(sign_of, self._digests)))

    @cached_property
    def _private_lines(self) -> set[str]:
        return self._lines(self.private.reasons)

    def _lines(self, paths: Iterable[str]) -> set[str]:
        texts = (text for _, text in self._index.texts(paths).values())
        return {sign for text in texts for sign in _signs(map(str.strip, text.split("\n")))}


def _signs(lines: Iterable[str]) -> list[str]:
    """Of the lines that say something: a rule, or a template's heading, is in every other note."""
    encoded = (line.encode(errors="replace") for line in lines if not line.startswith(("# ", "##")))
    return [f"{zlib.crc32(line):08x}" for line in encoded if len(line.strip(b"#-=|`*:_ ")) > 8]


def _parsed(mark: str) -> tuple[str, str, set[str]]:
    path, _, version = mark.partition("//")
    digest, _, sample = version.partition("/")
    return path, digest, {sample[at : at + _DIGITS] for at in range(0, len(sample), _DIGITS)}
