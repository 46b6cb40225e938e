"""Finds the section under a heading, and where its text starts and ends."""

import re
import unicodedata
from collections.abc import Sequence

from assistant.texts import t
from assistant.vault.editing.end_matter import app_data, closing_rule, with_definitions
from assistant.vault.editing.refusal import Refused
from assistant.vault.editing.source import Source, Splice
from assistant.vault.names import folded
from assistant.vault.outline import Heading, outline_of

_LEVEL = re.compile(r"(?:- +)?(#{1,6})(?: |$)")
# Tags, a block id or an anchor after the heading's words.
_TRIMMING = re.compile(r" (?:#(?!\d+(?!\S))[^\s#]+|\^[\w-]+|\{#[\w-]+\})")
# A joiner, a variation selector or a skin tone.
_EMOJI_PARTS = re.compile("[\u200d\ufe0e\ufe0f\U0001f3fb-\U0001f3ff]")
_BULLET = re.compile(r"([ \t]*)-(?: |$)")
_BLOCK_PROPERTY = re.compile(r"\s+[^\s:]+::(?: |$)")


def title_and_level(heading: str) -> tuple[str, int | None]:
    title = " ".join(heading.split())
    marks = _LEVEL.match(title)
    if not (title := title[marks.end() :] if marks else title):
        raise Refused(t("edits.no_heading"))
    return title, len(marks[1]) if marks else None


def section_text(title: str, text: str) -> str:
    """Without the heading, if the text opens by repeating it."""
    lines = text.split("\n")
    first = outline_of(lines[:2], 0).headings.get(0)
    repeats = first and (_names(_shown(title), first.text) or _names(first.text, _shown(title)))
    return "\n".join(lines[first.height :]) if first and repeats else text


def find_section(source: Source, title: str, level: int | None) -> int | None:
    """The heading's line. Of several with that name, the level and then the exact words decide."""
    headings, shown = _headings(source), _shown(title)
    lines = [line for line, heading in headings.items() if _names(shown, heading.text)]
    lines = [line for line in lines if headings[line].level == level] or lines
    lines = [line for line in lines if folded(headings[line].text) == folded(shown)] or lines
    if len(lines) > 1:
        numbers = ", ".join(str(line + 1) for line in lines[:10])
        raise Refused(t("edits.many_sections", path=source.path, heading=title, lines=numbers))
    return lines[0] if lines else None


def replacing_section(source: Source, line: int, text: str, seen: Sequence[str]) -> Splice:
    """Subsections are replaced too. The heading, the blank lines around the text and its end matter stay.

    The end matter is taken from `seen`, the lines as the author of `text` was shown them.
    """
    headings, lines = _headings(source), source.lines
    first = line + headings[line].height
    if bullet := _BULLET.match(lines[line]):
        return _replacing_children(source, line, bullet[1], text)
    level = headings[line].level
    stop = min(
        (n for n, other in headings.items() if n > line and other.level <= level), default=app_data(lines)
    )
    rows = text.split("\n")
    if closing_rule(rows, 0, len(rows)) == len(rows):
        stop = closing_rule(lines, first, stop)
    text = with_definitions(text, seen[first:stop])
    filled = [number for number in range(first, stop) if lines[number].strip()]
    # An underlined heading is one only with a blank line above it.
    gap = "\n" if stop < len(lines) and stop == first else ""
    if not filled:
        return source.after(first - 1, f"\n{text}{gap}")
    return Splice(source.starts[filled[0]], source.end_of(filled[-1]), text)


def _replacing_children(source: Source, line: int, indent: str, text: str) -> Splice:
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
    code = outline_of(rows, 0).code
    blocks: list[str] = []
    for number, row in enumerate(rows):
        if number in code:
            blocks.append(row if blocks[-1][0] == "\t" and row[:1] == "\t" else f"  {row}")
        elif row.strip():
            blocks.append(row if _BULLET.match(row) or (blocks and row[0] in " \t") else f"- {row}")
    return blocks


def _headings(source: Source) -> dict[int, Heading]:
    return outline_of(source.lines[: app_data(source.lines)], source.header.end).headings


def _shown(title: str) -> str:
    return outline_of([f"# {title}"], 0).headings[0].text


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
