"""Changes to a note's text: append, replace a section, replace exact words."""

import re
from collections.abc import Mapping

from assistant.texts import t
from assistant.vault.editing.end_matter import app_data, end_of_text
from assistant.vault.editing.refusal import Refused
from assistant.vault.editing.sections import find_section, replacing_section, section_text, title_and_level
from assistant.vault.editing.source import Source, Splice, plain_ends, writable
from assistant.vault.editing.unseen import Seen
from assistant.vault.header import parse_header

_LIST_OR_TABLE = re.compile(r"\s*(?:([-*+])(?: |$)|\d+([.)]) |(\|))")


def new_note(text: str) -> bytes:
    text = _block(text)
    fault = parse_header(text.split("\n")).fault
    if fault:
        raise Refused(t("edits.breaks_header", line=fault.line, reason=fault.reason))
    return f"{text}\n".encode()


def appended(path: str, data: bytes, text: str) -> bytes:
    source = Source(path, data)
    return _verified(source, _at_end(source, _block(text)))[0]


def with_section(path: str, data: bytes, heading: str, text: str, masks: Mapping[str, str] = {}) -> bytes:
    source = Source(path, data)
    seen = Seen(source, masks)
    title, level = title_and_level(writable(heading))
    text = _block(section_text(title, _block(text)))
    if app_data(source.lines) < len(source.lines):  # A copy of it would be a second one.
        rows = text.split("\n")
        text = _block("\n".join(rows[: app_data(rows)]))
    if (line := find_section(source, title, level)) is None:
        splice = _at_end(source, f"{'#' * (level or 2)} {title}\n\n{text}")
    else:
        splice = replacing_section(source, line, text, seen.text.split("\n"))
    result, after = _verified(source, splice)
    # A heading or an open code fence in the text would move the section's end, and a repeat would show it.
    line = find_section(after, title, level)
    if line is None or after.spliced(replacing_section(after, line, text, after.lines)) != result:
        raise Refused(t("edits.leaves_section", path=path, heading=title))
    return source.spliced(seen.restored(splice))


def with_replaced(path: str, data: bytes, old: str, new: str, masks: Mapping[str, str] = {}) -> bytes:
    source, old = Source(path, data), plain_ends(old)
    if not old:
        raise Refused(t("edits.no_old_text"))
    seen = Seen(source, masks)
    start = seen.text.find(old)
    if start < 0:
        raise Refused(t("edits.no_match", path=path))
    if seen.text.find(old, start + 1) >= 0:
        # `count` skips matches that overlap.
        raise Refused(t("edits.many_matches", path=path, count=max(2, seen.text.count(old))))
    return _verified(source, seen.replacing(start, start + len(old), writable(new)))[0]


def _block(text: str) -> str:
    """Without blank lines around it. The first line keeps its indentation."""
    text = writable(text).rstrip()
    if not text:
        raise Refused(t("edits.no_text"))
    return text[text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1 :]


def _at_end(source: Source, text: str) -> Splice:
    """A new paragraph, or the next item of the list or table that the note's text ends with."""
    end, lines = len(source.text), source.lines
    if not source.text:
        return Splice(end, end, f"{text}\n")
    if (stop := end_of_text(lines)) < len(lines):
        last = next((number for number in reversed(range(stop)) if lines[number].strip()), None)
        if last is None:
            return Splice(0, 0, f"{text}\n\n")
        return source.after(last, _gap(lines[last], text) + text + "\n" * (last + 1 == stop))
    if source.text.endswith("\n"):
        return Splice(end, end, f"{_gap(lines[-2], text)}{text}\n")
    return Splice(end, end, f"\n{_gap(lines[-1], text)}{text}")


def _gap(last: str, text: str) -> str:
    above, below = _LIST_OR_TABLE.match(last), _LIST_OR_TABLE.match(text)
    return "" if not last.strip() or (above and below and above.groups() == below.groups()) else "\n"


def _verified(source: Source, splice: Splice) -> tuple[bytes, Source]:
    result = source.spliced(splice)
    after = Source(source.path, result)
    if (fault := after.header.fault) and not source.header.fault:
        raise Refused(t("edits.breaks_header", line=fault.line, reason=fault.reason))
    return result, after
