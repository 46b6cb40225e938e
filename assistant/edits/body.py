"""Changes to a note's text: append, replace a section, replace exact words."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from assistant.edits.splices import NoteText, Refused, Seen, Splice, writable
from assistant.locales import t
from assistant.text.lines import plain_ends
from assistant.text.terms import folded
from assistant.vault.markdown.header import Header, parse_header
from assistant.vault.markdown.inline import plain_heading
from assistant.vault.markdown.scan import Heading, Scan

_LIST_OR_TABLE = re.compile(r"\s*(?:([-*+])(?: |$)|\d+([.)]) |(\|))")

_LEVEL = re.compile(r"(?:- +)?(#{1,6})(?: |$)")
# Tags, a block id or an anchor after the heading's words.
_TRIMMING = re.compile(r" (?:#(?!\d+(?!\S))[^\s#]+|\^[\w-]+|\{#[\w-]+\})")
# A joiner, a variation selector or a skin tone.
_EMOJI_PARTS = re.compile("[\u200d\ufe0e\ufe0f\U0001f3fb-\U0001f3ff]")
_BULLET = re.compile(r"([ \t]*)-(?: |$)")
_BLOCK_PROPERTY = re.compile(r"\s+[^\s:]+::(?: |$)")

_DEFINITION = re.compile(r" {0,3}\[(?:(\^[^\[\]\s]+)\]:|([^\[\]]+)\]: *\S+(?: +[\"'(].*)? *$)")
_DRAWING = re.compile(r"#{1,2} Excalidraw Data")


def new_note(text: str) -> bytes:
    text = _block(text)
    fault = parse_header(text.split("\n")).fault
    if fault:
        raise Refused(t("edits.breaks_header", line=fault.line, reason=fault.reason))
    return f"{text}\n".encode()


def appended(path: str, data: bytes, text: str) -> bytes:
    source = NoteText(path, data)
    return _verified(source, _at_end(source, _block(text)))[0]


def with_section(path: str, data: bytes, heading: str, text: str, masks: Mapping[str, str] = {}) -> bytes:
    source = NoteText(path, data)
    seen = Seen(source, masks)
    title, level = _title_and_level(writable(heading))
    text = _block(_section_text(title, _block(text)))
    if _app_data(source.scan) < len(source.lines):  # A copy of it would be a second one.
        new = _scanned(text)
        text = _block("\n".join(new.lines[: _app_data(new)]))
    if (line := _find_section(source, title, level)) is None:
        splice = _at_end(source, f"{'#' * (level or 2)} {title}\n\n{text}")
    else:
        splice = _replacing_section(source, line, text, seen.text.split("\n"))
    result, after = _verified(source, splice)
    # A heading or an open code fence in the text would move the section's end, and a repeat would show it.
    line = _find_section(after, title, level)
    if line is None or after.spliced(_replacing_section(after, line, text, after.lines)) != result:
        raise Refused(t("edits.leaves_section", path=path, heading=title))
    return source.spliced(seen.restored(splice))


def with_lead(path: str, data: bytes, heading: str, text: str) -> bytes:
    """With `text` straight under the heading, above its subsections."""
    source = NoteText(path, data)
    if (line := _find_section(source, heading, None)) is None:
        return with_section(path, data, heading, text)
    return _verified(source, _replacing_section(source, line, _block(text), source.lines, whole=False))[0]


def with_replaced(path: str, data: bytes, old: str, new: str, masks: Mapping[str, str] = {}) -> bytes:
    source, old = NoteText(path, data), plain_ends(old)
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


def _at_end(source: NoteText, text: str) -> Splice:
    """A new paragraph, or the next item of the list or table that the note's text ends with."""
    end, lines = len(source.text), source.lines
    if not source.text:
        return Splice(end, end, f"{text}\n")
    if (stop := _end_of_text(source.scan)) < len(lines):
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


def _verified(source: NoteText, splice: Splice) -> tuple[bytes, NoteText]:
    result = source.spliced(splice)
    after = NoteText(source.path, result)
    if (fault := after.header.fault) and not source.header.fault:
        raise Refused(t("edits.breaks_header", line=fault.line, reason=fault.reason))
    return result, after


def _title_and_level(heading: str) -> tuple[str, int | None]:
    title = " ".join(heading.split())
    marks = _LEVEL.match(title)
    if not (title := title[marks.end() :] if marks else title):
        raise Refused(t("edits.no_heading"))
    return title, len(marks[1]) if marks else None


def _section_text(title: str, text: str) -> str:
    """Without the heading, if the text opens by repeating it."""
    lines = text.split("\n")
    first = _scanned(text).headings.get(0)
    repeats = first and (_names(plain_heading(title), first.text) or _names(first.text, plain_heading(title)))
    return "\n".join(lines[first.height :]) if first and repeats else text


def _find_section(source: NoteText, title: str, level: int | None) -> int | None:
    """The heading's line. Of several with that name, the level and then the exact words decide."""
    headings, shown = _headings(source), plain_heading(title)
    lines = [line for line, heading in headings.items() if _names(shown, heading.text)]
    lines = [line for line in lines if headings[line].level == level] or lines
    lines = [line for line in lines if folded(headings[line].text) == folded(shown)] or lines
    if len(lines) > 1:
        numbers = ", ".join(str(line + 1) for line in lines[:10])
        raise Refused(t("edits.many_sections", path=source.path, heading=title, lines=numbers))
    return lines[0] if lines else None


def _replacing_section(
    source: NoteText, line: int, text: str, seen: Sequence[str], whole: bool = True
) -> Splice:
    """With its subsections, if `whole`. The heading, the blank lines around the text and its end matter stay.

    The end matter is taken from `seen`, the lines as the author of `text` was shown them.
    """
    headings, lines = _headings(source), source.lines
    first = line + headings[line].height
    if bullet := _BULLET.match(lines[line]):
        return _replacing_children(source, line, bullet[1], text)
    level = headings[line].level
    stop = min(
        (n for n, other in headings.items() if n > line and (other.level <= level or not whole)),
        default=_app_data(source.scan),
    )
    new = _scanned(text)
    if _closing_rule(new, 0, len(new.lines)) == len(new.lines):
        stop = _closing_rule(source.scan, first, stop)
    text = _with_definitions(text, seen[first:stop])
    filled = [number for number in range(first, stop) if lines[number].strip()]
    # An underlined heading is one only with a blank line above it.
    gap = "\n" if stop < len(lines) and stop == first else ""
    if not filled:
        return source.after(first - 1, f"\n{text}{gap}")
    return Splice(source.starts[filled[0]], source.end_of(filled[-1]), text)


def _replacing_children(source: NoteText, line: int, indent: str, text: str) -> Splice:
    """In an outline a heading is a block, and its section is the blocks under it. Its `id::` stays."""
    lines, first = source.lines, line + 1
    while first < len(lines) and _BLOCK_PROPERTY.match(lines[first]):
        first += 1
    filled = [number for number in range(first, len(lines)) if lines[number].strip()]
    stop = next((n for n in filled if not lines[n].startswith((f"{indent} ", f"{indent}\t"))), len(lines))
    children = [number for number in filled if number < stop]
    if not children and filled and stop not in _headings(source) and lines[stop].startswith(f"{indent}-"):
        raise Refused(t("edits.flat_outline", path=source.path, line=line + 1))
    bullets = filter(None, (_BULLET.match(lines[number]) for number in children))
    inner = next((bullet[1] for bullet in bullets), f"{indent}\t")
    blocks = "\n".join(inner + row for row in _as_blocks(text))
    if not children:
        return source.after(first - 1, blocks)
    return Splice(source.starts[children[0]], source.end_of(children[-1]), blocks)


def _as_blocks(text: str) -> list[str]:
    rows = text.split("\n")
    code = _scanned(text).code
    blocks: list[str] = []
    for number, row in enumerate(rows):
        if number in code:
            blocks.append(row if blocks[-1][0] == "\t" and row[:1] == "\t" else f"  {row}")
        elif row.strip():
            blocks.append(row if _BULLET.match(row) or (blocks and row[0] in " \t") else f"- {row}")
    return blocks


def _headings(source: NoteText) -> dict[int, Heading]:
    end = _app_data(source.scan)
    return {line: heading for line, heading in source.scan.headings.items() if line < end}


def _scanned(text: str) -> Scan:
    return Scan(text.split("\n"), Header())


def _names(title: str, heading: str) -> bool:
    """The title may leave out the heading's tags, id and emoji, but has none that the heading lacks."""
    (words, trimmings), (its_words, its_trimmings) = _parted(title), _parted(heading)
    return words == its_words and trimmings <= its_trimmings


def _parted(title: str) -> tuple[str, set[str]]:
    """`Issue #12` keeps its number, which is no tag."""
    title = folded(" ".join(title.split()))
    words = _TRIMMING.sub("", title)
    emoji = {sign for sign in words if unicodedata.category(sign) == "So"}
    words = "".join(sign for sign in _EMOJI_PARTS.sub("", words) if sign not in emoji)
    return " ".join(words.split()).rstrip(":： "), {*_TRIMMING.findall(title), *emoji}


def _app_data(scan: Scan) -> int:
    """Where the closing `%%` comment starts in which Kanban or Excalidraw keeps its data, or the end."""
    lines = scan.lines
    filled = [number for number, line in enumerate(lines) if line.strip()]
    if filled and lines[filled[-1]].strip() == "%%":
        start = next((n for n in reversed(filled[:-1]) if lines[n].startswith("%%")), len(lines))
        if any(fence.stop > start for fence in scan.fences) and lines[start].count("%%") == 1:
            return start
    return len(lines)


def _end_of_text(scan: Scan) -> int:
    """The line above which new text belongs: before an app's data, a board's archive or a drawing."""
    lines = scan.lines
    if (end := _app_data(scan)) == len(lines):
        return end
    is_board = "kanban:" in lines[end]
    marks = (n for n in range(end) if (is_board and lines[n] == "***") or _DRAWING.fullmatch(lines[n]))
    return next(marks, end)


def _closing_rule(scan: Scan, first: int, stop: int) -> int:
    """Where the rule is that parts these lines from the next section, or `stop`."""
    last = next((block for block in reversed(scan.blocks) if first <= block.lines.start < stop), None)
    is_rule = last and last.kind == "rule" and not scan.lines[last.lines.start - 1].strip()
    return last.lines.start if last and is_rule else stop


def _with_definitions(text: str, old: Sequence[str]) -> str:
    """`text`, then the footnotes and link definitions of the `old` lines that it does not repeat."""
    repeated = _definitions(text.split("\n"))
    above: range | None = None
    for label, lines in _definitions(old).items():
        if label not in repeated:
            text += "\n" if above and above.stop == lines.start else "\n\n"
            text, above = text + "\n".join(old[lines.start : lines.stop]), lines
    return text


def _definitions(lines: Sequence[str]) -> dict[str, range]:
    """A footnote goes on through indented lines, and through those that follow it with no gap."""
    scan, found, label = Scan(lines, Header()), dict[str, range](), ""
    for number, line in enumerate(lines):
        if number not in scan.code and (opening := _DEFINITION.match(line)):
            label = folded(opening[1] or opening[2])
            found[label] = range(number, number + 1)
        elif line.strip() and label.startswith("^"):
            follows = found[label].stop == number and number not in scan.headings
            if follows or line.startswith(("  ", "\t")):
                found[label] = range(found[label].start, number + 1)
            else:
                label = ""
    return found
