"""The header lines in which a mirrored file tells of itself. They follow `notion_id`, and are not its text.

They can change in a file that the user has edited, and they outlive the ledger, which a restore can set back.
"""

import re
from collections.abc import Mapping

from assistant.vault.read import digest_of

_MARKS = re.compile(
    rb"^notion_id: .?(?P<id>[0-9a-f]{32}).*?(?P<end>\r?\n)"
    rb"(?P<marks>(?:notion_(?:checksum|gone|private|within): .*\n)*)",
    re.MULTILINE,
)


def page_of(data: bytes) -> str | None:
    return found["id"].decode() if (found := _MARKS.search(data)) else None


def digest(data: bytes) -> str:
    """Of the file without its marks."""
    found = _MARKS.search(data)
    return digest_of(data[: found.start("marks")] + data[found.end() :] if found else data)


def sealed(data: bytes) -> bytes:
    return changed(data, {"checksum": f"x{digest(data)[:16]}"})


def is_untouched(data: bytes) -> bool:
    """Whether the text is still as a sync wrote it."""
    return page_of(data) is not None and sealed(data) == data


def changed(data: bytes, marks: Mapping[str, str | None]) -> bytes:
    """None removes a mark. A file that has lost its `notion_id` has no place for any."""
    if not (found := _MARKS.search(data)):
        return data
    lines = dict(line.split(b": ", 1) for line in found["marks"].splitlines())
    lines |= {f"notion_{name}".encode(): (value or "").encode() for name, value in marks.items()}
    written = b"".join(name + b": " + value + found["end"] for name, value in lines.items() if value)
    return data[: found.start("marks")] + written + data[found.end() :]
