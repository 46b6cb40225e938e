"""Ticking, cancelling and reopening a task, as its own app would."""

import re
from datetime import date
from typing import Literal

from assistant.edits.splices import NoteText, Refused, Splice
from assistant.locales import t
from assistant.vault.apps import AppSettings

Status = Literal["done", "cancelled", "open"]

_BOXES = {"done": "[x]", "cancelled": "[-]", "open": "[ ]"}
_KEYWORDS = {"done": "DONE", "cancelled": "CANCELED"}
# The day on which it was closed, for the Tasks plug-in and for Dataview.
_EMOJI, _FIELDS = {"done": "✅", "cancelled": "❌"}, {"done": "completion", "cancelled": "cancelled"}
_CLOSED = re.compile(r" *(?:[✅❌]\ufe0f? *\d{4}-\d\d-\d\d|[\[(](?:completion|cancelled) *::[^\[\]()]*[\])])")
_HAS_EMOJI = re.compile(r"[📅📆🗓⏳⌛🛫➕✅❌]\ufe0f? *\d{4}-|[🔺⏫🔼🔽⏬]")
_HAS_FIELDS = re.compile(r"[\[(](?:due|scheduled|start|created|priority|completion|cancelled) *::")
_REPEATS = re.compile(r"🔁|[\[(]repeat *::|(?:SCHEDULED|DEADLINE): *<[^<>\n]* [.+]?\+\d+[hdwmy]>")
_END = re.compile(r"(?: \^[A-Za-z0-9-]+)?[ \t]*$")


def with_status(
    path: str, data: bytes, line: int, text: str, status: Status, app: AppSettings, today: date
) -> bytes:
    """`text` is what `line`, counted from 1, was seen to hold. Another edit may have shifted it since."""
    source = NoteText(path, data)
    tasks = [task for task in source.scan.tasks if app.status(task.state, task.text)]
    meant = (task for task in tasks if _words(source.lines[task.line]) == _words(text))
    if (task := min(meant, key=lambda task: abs(task.line + 1 - line), default=None)) is None:
        lines = ", ".join(str(task.line + 1) for task in tasks[:20]) or "-"
        raise Refused(t("edits.no_task", path=path, line=line, lines=lines))
    if app.status(task.state, task.text) == status:
        return data
    own = next(block.lines for block in source.scan.blocks if task.line in block.lines)
    stop = min([own.stop, *(other.line for other in tasks if other.line > task.line)])
    if status == "done" and _REPEATS.search("\n".join(source.lines[task.line : stop])):
        raise Refused(t("edits.task_repeats", path=path, line=task.line + 1))
    old = source.lines[task.line][task.column + len(task.state) :]
    if task.state.startswith("["):
        boxes = (_BOXES[status], *(box for box, _ in app.statuses))
        state = next((box for box in boxes if app.status(box, task.text) == status), _BOXES[status])
        rest, stamp = _CLOSED.sub("", old), ""
        if status != "open" and _HAS_FIELDS.search(old):
            stamp = f"  [{_FIELDS[status]}:: {today}]"
        elif status != "open" and _HAS_EMOJI.search(old):
            stamp = f" {_EMOJI[status]} {today}"
        rest = _END.sub(lambda end: stamp + end[0], rest, count=1)
    else:
        says_later = any(other.state in ("LATER", "NOW") for other in tasks)
        state, rest = _KEYWORDS.get(status) or ("LATER" if says_later else "TODO"), old
    start = source.starts[task.line] + task.column
    return source.spliced(Splice(start, source.end_of(task.line), state + rest))


def _words(line: str) -> str:
    """What stays of a task's line when its status changes."""
    return re.sub(r"\[.\]|\b[A-Z][A-Z-]{2,}\b", "", _CLOSED.sub("", line), count=1).strip()
