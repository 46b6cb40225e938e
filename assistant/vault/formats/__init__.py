"""Files other than Markdown, which are never written. A new format is a file here, and a line below.

That file has `read(data: bytes) -> list[Part]`, which may raise `Unreadable`. It is imported, with its
library, only when a file of its kind is read.
"""

from importlib import import_module
from typing import Any, Literal, NamedTuple

Unit = Literal["", "page", "slide", "card", "row"]


class Grid(NamedTuple):
    """A table whose lines are rows like Markdown's, with no line of dashes."""

    lines: range
    has_header: bool


class Part(NamedTuple):
    """A page, a slide, a card or a sheet, or else any stretch of the file."""

    text: str
    # Of a sheet.
    name: str = ""
    grids: tuple[Grid, ...] = ()
    # Its words are in a picture. The format's file then also has `picture(data, page) -> Image`.
    is_scan: bool = False
    # It could not be read, though the others may have been.
    is_damaged: bool = False
    # For the user.
    warnings: tuple[str, ...] = ()


class Sheet(NamedTuple):
    """Where a passage of a workbook stands. A line's number, less the lines `above`, is that of its row."""

    name: str
    above: int


class Format(NamedTuple):
    file: str
    max_mb: int
    # What a citation names in place of lines.
    unit: Unit = ""
    is_markdown: bool = True
    # It is written in a notes app, so its links, tags, tasks and marks of privacy count.
    is_note: bool = False

    @property
    def code(self) -> Any:
        return import_module(f"{__name__}.{self.file}")


PICTURE = Format("picture", 50, is_markdown=False)
FORMATS = {
    ".pdf": Format("pdf", 200, "page", is_markdown=False),
    ".docx": Format("word", 200),
    ".pptx": Format("slides", 500, "slide"),
    **dict.fromkeys((".xlsx", ".xlsm"), Format("workbook", 50, "row", is_markdown=False)),
    **dict.fromkeys((".csv", ".tsv"), Format("delimited", 30, "row", is_markdown=False)),
    ".epub": Format("book", 200),
    **dict.fromkeys((".html", ".htm"), Format("web_page", 50)),
    ".canvas": Format("canvas", 20, "card", is_note=True),
    ".org": Format("org", 20, is_note=True),
    **dict.fromkeys((".png", ".jpg", ".jpeg", ".webp", ".gif", ".bmp", ".avif"), PICTURE),
    **dict.fromkeys((".tif", ".tiff"), PICTURE._replace(unit="page")),
}
