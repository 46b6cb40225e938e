"""Changes to a note's text: append, replace a section, replace exact words."""

import re

from assistant.texts import t
from assistant.vault.editing.refusal import Refused
from assistant.vault.editing.sections import find_section, replacing_section, section_text, title_and_level
from assistant.vault.editing.source import Source, Splice, plain_ends, writable
from assistant.vault.header import parse_header

_LIST_OR_TABLE = re.compile(r"\s*(?:([-*+])(?: |$)|\d+([.)]) |(\|))")


def new_note(text: str) -> bytes:
    text = _block(text)
    fault = parse_header(text.split("\n")).fault
    if fault:
        raise Refused(t("edits.breaks_header", line=fault.line, reason=fault.reason))
    return f"{text}\n".encode()


def appended(path: str, data: bytes, text: str) -> bytes:
    source, text = Source(path, data), _block(text)
    if f"\n{source.text.rstrip()}".endswith(f"\n{text}"):
        return data
    return _verified(source, _at_end(source, text))[0]


def with_section(path: str, data: bytes, heading: str, text: str) -> bytes:
    source = Source(path, data)
    title, level = title_and_level(writable(heading))
    text = _block(section_text(title, _block(text)))
    if (line := find_section(source, title, level)) is None:
        splice = _at_end(source, f"{'#' * (level or 2)} {title}\n\n{text}")
    else:
        splice = replacing_section(source, line, text)
    result, after = _verified(source, splice)
    # A heading or an open code fence in the text would move the section's end, and a repeat would show it.
    line = find_section(after, title, level)
    if line is None or after.spliced(replacing_section(after, line, text)) != result:
        raise Refused(t("edits.leaves_section", path=path, heading=title))
    return result


def with_replaced(path: str, data: bytes, old: str, new: str) -> bytes:
    source, old = Source(path, data), plain_ends(old)
    if not old:
        raise Refused(t("edits.no_old_text"))
    start = source.text.find(old)
    if start < 0:
        raise Refused(t("edits.no_match", path=path))
    if source.text.find(old, start + 1) >= 0:
        # `count` skips matches that overlap.
        raise Refused(t("edits.many_matches", path=path, count=max(2, source.text.count(old))))
    return _verified(source, Splice(start, start + len(old), writable(new)))[0]


def _block(text: str) -> str:
    """Without blank lines around it. The first line keeps its indentation."""
    text = writable(text).rstrip()
    if not text:
        raise Refused(t("edits.no_text"))
    return text[text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1 :]


def _at_end(source: Source, text: str) -> Splice:
    """A new paragraph, or the next item of the list or table that the note ends with."""
    end = len(source.text)
    if not source.text:
        return Splice(end, end, f"{text}\n")
    is_closed = source.text.endswith("\n")
    last = source.lines[-2 if is_closed else -1]
    above, below = _LIST_OR_TABLE.match(last), _LIST_OR_TABLE.match(text)
    gap = "" if not last.strip() or (above and below and above.groups() == below.groups()) else "\n"
    return Splice(end, end, f"{gap}{text}\n" if is_closed else f"\n{gap}{text}")


def _verified(source: Source, splice: Splice) -> tuple[bytes, Source]:
    result = source.spliced(splice)
    after = Source(source.path, result)
    if (fault := after.header.fault) and not source.header.fault:
        raise Refused(t("edits.breaks_header", line=fault.line, reason=fault.reason))
    return result, after
