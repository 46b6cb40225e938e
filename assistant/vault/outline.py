"""Which lines of a note are headings, code and prose.

A CommonMark parser would take Logseq's tab-indented outlines for code, and is too slow for a large folder.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

_FENCE = re.compile(r"[ \t>]*+(?:[-*+] +|\d+[.)] +)?(`{3,}+(?=[^`]*$)|~{3,}+)")
_HEADING = re.compile(r"(?: {0,3}|[ \t]*- +)(#{1,6})[ \t]+(\S.*)")
_UNDERLINE = re.compile(r"(?:={3,}|-{3,})[ \t]*")
_LINK = re.compile(r"\[\[(?:[^\[\]|]*\|)?([^\[\]]+)\]\]|!?\[([^\[\]]*)\]\([^()]*\)")
_MARKED = re.compile(r"(\*\*|==|`)([^*`]{1,300}?)\1")


@dataclass(frozen=True, slots=True)
class Heading:
    level: int
    text: str
    # How many lines it takes: 2 when it is underlined.
    height: int = 1


@dataclass(frozen=True, slots=True)
class Outline:
    """Keyed by index into the note's lines."""

    headings: dict[int, Heading]
    # The lines of fenced code after the opening fence.
    code: set[int]
    prose: str


def outline_of(lines: Sequence[str], start: int) -> Outline:
    headings: dict[int, Heading] = {}
    code: set[int] = set()
    prose = []
    fence = ""
    for index in range(start, len(lines)):
        line = lines[index]
        if fence:
            code.add(index)
            mark = line.lstrip(" \t>").rstrip()
            if mark.startswith(fence) and not mark.strip(fence[0]):
                fence = ""
        elif not line:
            continue
        elif ("```" in line or "~~~" in line) and (found := _FENCE.match(line)):
            fence = found[1]
        else:
            prose.append(line)
            if "#" in line and (found := _HEADING.match(line)):
                headings[index] = Heading(len(found[1]), _plain(found[2]))
            elif line[0] in "=-" and _UNDERLINE.fullmatch(line) and _stands_alone(lines, index - 1, start):
                headings[index - 1] = Heading(1 if line[0] == "=" else 2, _plain(lines[index - 1]), 2)
    return Outline(headings, code, "\n".join(prose))


def _stands_alone(lines: Sequence[str], index: int, start: int) -> bool:
    """People also put `---` straight under a paragraph, and mean a rule."""
    if index < start or not lines[index][:1].isalnum() or len(lines[index]) > 100:
        return False
    return index == start or not lines[index - 1].strip()


def _plain(text: str) -> str:
    text = text[:1000].strip()
    if (bare := text.rstrip("#")).endswith(" "):
        text = bare
    if "[" in text:
        text = _LINK.sub(lambda link: link[1] or link[2] or "", text)
    return _MARKED.sub(lambda marked: marked[2], text).strip()[:200]
