"""Files other than Markdown, which are never written. A new format is a file here, and a line below."""

from collections.abc import Callable
from typing import NamedTuple

from assistant.vault.formats import pdf


class Format(NamedTuple):
    # From the file's bytes to the text of each of its parts. It raises `Unreadable`.
    read: Callable[[bytes], list[str]]
    max_mb: int
    # The parts are pages, which citations name.
    has_pages: bool = False
    is_markdown: bool = True


FORMATS = {
    ".pdf": Format(pdf.read, max_mb=200, has_pages=True, is_markdown=False),
}
