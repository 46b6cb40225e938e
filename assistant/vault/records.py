"""What reading a notes folder yields."""

import datetime
from dataclasses import dataclass

from assistant.errors import FootnoteError


class Unreadable(FootnoteError):
    """A note can't be read. `temporary` says that trying again may work with the file unchanged."""

    def __init__(self, reason: str, temporary: bool = False) -> None:
        super().__init__(reason)
        self.temporary = temporary


@dataclass(frozen=True, slots=True)
class Problem:
    path: str
    reason: str


@dataclass(frozen=True, slots=True)
class Chunk:
    """A passage. Lines count from 1 and include both ends; a very long line spans several chunks."""

    heading: str
    start_line: int
    end_line: int
    text: str
    page: int | None = None


@dataclass(frozen=True, slots=True)
class Link:
    target: str
    wiki: bool


@dataclass(frozen=True, slots=True)
class Note:
    path: str
    title: str
    aliases: tuple[str, ...]
    tags: tuple[str, ...]
    properties: dict[str, tuple[str, ...]]
    date: datetime.date | None
    private: bool
    # One for each line of the file, with embedded images and drawing data taken out.
    lines: tuple[str, ...]
    chunks: tuple[Chunk, ...]
    links: tuple[Link, ...]
    warnings: tuple[str, ...]
    digest: str
