"""What stands under a heading without being its text: footnotes, link definitions and an app's own data."""

import re
from collections.abc import Sequence

from assistant.vault.names import folded
from assistant.vault.outline import outline_of

_DEFINITION = re.compile(r" {0,3}\[(?:(\^[^\[\]\s]+)\]:|([^\[\]]+)\]: *\S+(?: +[\"'(].*)? *$)")
_RULE = re.compile(r"([-*_])(?: *\1){2,} *")
_DRAWING = re.compile(r"#{1,2} Excalidraw Data")


def app_data(lines: Sequence[str]) -> int:
    """Where the closing `%%` comment starts in which Kanban or Excalidraw keeps its data, or the end."""
    filled = [number for number, line in enumerate(lines) if line.strip()]
    if filled and lines[filled[-1]].strip() == "%%":
        start = next((n for n in reversed(filled[:-1]) if lines[n].startswith("%%")), len(lines))
        if any(line.startswith("```") for line in lines[start:]) and lines[start].count("%%") == 1:
            return start
    return len(lines)


def end_of_text(lines: Sequence[str]) -> int:
    """The line above which new text belongs: before an app's data, a board's archive or a drawing."""
    if (end := app_data(lines)) == len(lines):
        return end
    is_board = "kanban:" in lines[end]
    marks = (n for n in range(end) if (is_board and lines[n] == "***") or _DRAWING.fullmatch(lines[n]))
    return next(marks, end)


def closing_rule(lines: Sequence[str], first: int, stop: int) -> int:
    """Where the rule is that parts these lines from the next section, or `stop`."""
    last = next((number for number in reversed(range(first, stop)) if lines[number].strip()), None)
    is_rule = last is not None and _RULE.fullmatch(lines[last]) and not lines[last - 1].strip()
    return last if last is not None and is_rule else stop


def with_definitions(text: str, old: Sequence[str]) -> str:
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
    outline, found, label = outline_of(lines, 0), dict[str, range](), ""
    for number, line in enumerate(lines):
        if number not in outline.code and (opening := _DEFINITION.match(line)):
            label = folded(opening[1] or opening[2])
            found[label] = range(number, number + 1)
        elif line.strip() and label.startswith("^"):
            follows = found[label].stop == number and number not in outline.headings
            if follows or line.startswith(("  ", "\t")):
                found[label] = range(found[label].start, number + 1)
            else:
                label = ""
    return found
