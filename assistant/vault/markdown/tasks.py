"""What a task says of itself, in the dialects of Obsidian Tasks, Dataview and Logseq."""

import re
from typing import NamedTuple

from assistant.text.code import without_spans
from assistant.text.dates import parse_date

_SIGNS = {
    **dict.fromkeys("📅📆🗓", "due"),
    **dict.fromkeys("⏳⌛", "scheduled"),
    "✅": "done",
    "🛫": "start",
    "➕": "created",
    "❌": "cancelled",
}
_NAMES = {
    **dict.fromkeys(("due", "deadline", "due date", "due-date", "截止", "截止日期"), "due"),
    **dict.fromkeys(("completion", "completed", "done"), "done"),
    **{name: name for name in ("scheduled", "start", "created", "cancelled", "priority")},
}
_PRIORITIES = {"🔺": "highest", "⏫": "high", "🔼": "medium", "🔽": "low", "⏬": "lowest"}
_PRIORITIES |= {"[#A]": "high", "[#B]": "medium", "[#C]": "low"}
_NAME = rf"[*_]*(?P<name>(?i:{'|'.join(_NAMES)}))[*_]* *::"
_DAY = r"\[\[[^\[\]]{1,40}\]\]|\d[\d/.年月-]{4,10}\d日?|(?:\d\d? [A-Za-z]{3,9}|[A-Za-z]{3,9} \d\d?),? \d{4}"
_FIELDS = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        rf"(?P<name>[{''.join(_SIGNS)}])\ufe0f? *(?P<value>{_DAY})",
        rf"[\[(]{_NAME}(?P<value>(?:[^\[\]()]|\[\[[^\[\]]*+\]\])*+)[\])]",
        rf"(?<!\S){_NAME}(?P<value>.*)$",
        r"(?P<name>DEADLINE|SCHEDULED): *<(?P<value>[^<>\n]{1,60})>",
        rf"(?P<value>{'|'.join(map(re.escape, _PRIORITIES))})\ufe0f?",
    )
]
_BLOCK_ID = re.compile(r" \^[A-Za-z0-9-]+$")


class Details(NamedTuple):
    # Without the fields that were read.
    text: str
    due: str | None
    scheduled: str | None
    done: str | None
    priority: str | None
    # A date that names no day, or could name two.
    unread: str | None


def status_of(state: str) -> str:
    """From a box or a keyword, and empty for no task. In progress is open, as is an unknown character."""
    if state[1].isdecimal():  # `- [1] …` lists a source, as in an answer that Footnote has saved.
        return ""
    if state in ("[x]", "[X]", "DONE"):
        return "done"
    return "cancelled" if state in ("[-]", "CANCELED", "CANCELLED") else "open"


def details_of(text: str) -> Details:
    """`text` is the task's own line, and then those that carry it on."""
    found: dict[str, str] = {}
    unread, covered, kept = None, without_spans(text), list(text)
    for field in (field for pattern in _FIELDS for field in pattern.finditer(covered)):
        value, written = field["value"].strip(), field.groupdict().get("name", "priority").lower()
        name = _SIGNS.get(written) or _NAMES[written]
        if name == "priority":
            value = _PRIORITIES.get(value, value.lower())
        elif day := parse_date(value):
            value = day.isoformat()
        elif value:
            unread = value if name in Details._fields else unread
            continue
        found[name] = found.get(name) or value
        kept[field.start() : field.end()] = " " * len(field[0])
    own = " ".join("".join(kept[: len(text.partition("\n")[0])]).split())
    due, scheduled, done, priority = (found.get(name) or None for name in Details._fields[1:5])
    return Details(_BLOCK_ID.sub("", own), due, scheduled, done, priority, unread)
