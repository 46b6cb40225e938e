"""Carrying a change over to a note that someone has changed elsewhere in the meantime."""

from assistant.edits.diff import Change, changes_between, decoded, lines_of
from assistant.edits.writer import Conflict
from assistant.locales import t
from assistant.vault.markdown.header import parse_header
from assistant.vault.notes import marks_private


class Overlap(Conflict):
    """Both have changed the same lines. `line` counts from 1, in the note as it is now."""

    def __init__(self, path: str, line: int) -> None:
        super().__init__(t("edits.overlap", path=path, line=line))
        self.line = line


def rebased(path: str, old: bytes | None, new: bytes | None, now: bytes | None) -> bytes | None:
    """`now`, with the change from `old` to `new`. None is no file."""
    if now in (old, new):
        return new
    if old is None or now is None:
        raise Conflict(t("edits.gone" if now is None else "edits.appeared", path=path))
    if new is None:
        raise Conflict(t("edits.changed", path=path))
    texts = [decoded(data) for data in (old, new, now)]
    base, ours, theirs = (lines_of(text.text) for text in texts)
    # Line ends are no change: an editor may convert them all, and appending gives the last line one.
    bare = [[line.rstrip("\r\n") for line in lines] for lines in (base, ours, theirs)]
    end = next((line[len(text) :] for line, text in zip(theirs, bare[2], strict=True) if line != text), "\n")
    others, merged = list(changes_between(bare[0], bare[2])), list(theirs)
    for change in reversed(list(changes_between(bare[0], bare[1]))):
        added = [bare[1][line] for line in change.new]
        met = next((other for other in others if _overlap(change, other)), None)
        if met and (met.old, [bare[2][line] for line in met.new]) != (change.old, added):
            raise Overlap(path, met.new.start + 1)
        if not met:  # What both add in one place goes after theirs, unless it is the header.
            above = [] if change.new.start == 0 and added[:1] == ["---"] else others
            shift = sum(len(each.new) - len(each.old) for each in above if each.old.stop <= change.old.start)
            merged[change.old.start + shift : change.old.stop + shift] = [line + end for line in added]
    text = "".join(line if line.endswith(("\r", "\n")) else line + end for line in merged)
    if theirs and theirs[-1] == bare[2][-1]:
        text = text.removesuffix(end)
    if not _has_both([each.text for each in texts], text):
        raise Overlap(path, 1)
    try:
        return texts[2].encode(text)
    except UnicodeError:  # It was saved in another encoding, which lacks a character of ours.
        raise Conflict(t("edits.changed", path=path)) from None


def _overlap(one: Change, other: Change) -> bool:
    """Lines that are added between two others overlap only with a change of both."""
    return one.old.start < other.old.stop and other.old.start < one.old.stop


def _has_both(versions: list[str], merged: str) -> bool:
    """Lines can merge and still spoil a header, as when each side adds one, or the same property."""
    base, ours, theirs, result = (
        parse_header([*map(str.rstrip, lines_of(text))]) for text in (*versions, merged)
    )
    for name in {*base.properties, *ours.properties, *theirs.properties, *result.properties}:
        was, own, other = (header.properties.get(name) for header in (base, ours, theirs))
        # Each side may also have changed its own lines of one list.
        is_shared = was not in (own, other, None) and own != other
        if not is_shared and {own, other} - {was} not in ({result.properties.get(name)}, set()):
            return False
    was_private, *are_private = map(marks_private, versions)
    stays_private = all(are_private) if was_private else any(are_private)
    return not (result.fault and not theirs.fault) and (marks_private(merged) or not stays_private)
