"""The text that was read off pictures and scans. It is kept by content, so a rename costs nothing.

Each page is a file, `SIZE/DIGEST/PAGE`, so any process can read it and a kill loses one page at most. The
size comes first because it is known without opening a picture.
"""

import shutil
from collections.abc import Set
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from assistant.config.data_folder import replace_text

# In place of the text of a page that could not be opened.
FAILED = "\0"


@cache
def can_transcribe() -> bool:
    """Whether the `ocr` extra is installed."""
    return find_spec("rapidocr") is not None


class Transcripts(NamedTuple):
    folder: Path | None

    def may_have(self, size: int) -> bool:
        return self.folder is not None and (self.folder / str(size)).is_dir()

    def of(self, size: int, digest: str) -> dict[int, str]:
        """By page, from 1."""
        pages = (self.folder / str(size) / digest).glob("*") if self.folder else ()
        return {int(page.name): page.read_text(encoding="utf-8") for page in pages if page.name.isdecimal()}

    def add(self, size: int, digest: str, page: int, text: str) -> None:
        assert self.folder
        replace_text(self.folder / str(size) / digest / str(page), text)

    def keep_only(self, sizes: Set[int], digests: Set[str]) -> None:
        """Erases the text of what has left the folder."""
        for own in self.folder.glob("*") if self.folder else ():
            is_gone = own.name.isdecimal() and int(own.name) not in sizes
            if is_gone and digests.isdisjoint(version.name for version in own.iterdir()):
                shutil.rmtree(own, ignore_errors=True)
