"""What a place in a file is called, where lines would mean nothing to its owner."""

from typing import Protocol

from assistant.locales import catalog, language
from assistant.vault.formats import Sheet
from assistant.vault.names import format_of


class Located(Protocol):
    @property
    def path(self) -> str | None: ...
    @property
    def page(self) -> int | None: ...
    @property
    def sheet(self) -> Sheet | None: ...
    @property
    def start_line(self) -> int | None: ...
    @property
    def end_line(self) -> int | None: ...


def place_of(where: Located, in_english: bool = False) -> str:
    """As in "slide 3" or "sheet Budget, rows 4–9". It is empty in a file that is cited by its lines."""
    kind, texts = format_of(where.path or ""), catalog("en" if in_english else language(), "places")
    if not (kind and kind.unit and where.start_line):
        return ""
    if kind.unit != "row":
        return texts[kind.unit].format(number=where.page) if where.page else ""
    name, above = where.sheet or ("", 0)
    first, last = where.start_line - above, (where.end_line or where.start_line) - above
    rows = texts["row" if first == last else "rows"].format(first=first, last=last)
    return texts["sheet"].format(name=name, rows=rows) if name else rows
