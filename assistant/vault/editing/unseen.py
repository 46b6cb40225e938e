"""A model is shown marks in the place of pictures, drawings and keys. Its edit must bring those back."""

import re
from collections.abc import Mapping, Sequence

from assistant.texts import t
from assistant.vault.blobs import Hidden, blobs_in, merged, stand_in
from assistant.vault.editing.refusal import Refused
from assistant.vault.editing.source import Source, Splice

# How many characters on each side tell one mark from another.
_AROUND = 80
_MAX_COMPARISONS = 1_000_000


class Seen:
    """A note's `text` as a model is shown it. `masks` has the mark for each secret."""

    def __init__(self, source: Source, masks: Mapping[str, str]) -> None:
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
