"""The files whose words are not in the index. While there are any, "the notes don't say" may be false."""

import re
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from assistant.locales import t
from assistant.vault.names import why_no_format
from assistant.vault.walk import Listing, is_of_saved_page

# An app's or a system's own, in which nobody keeps what they know.
_NO_CONTENT = re.compile(
    r"(?:^|/)(?:logseq/[^/]+|dendron\.(?:yml|code-workspace)|thumbs\.db|desktop\.ini|icon\r|[^/]+\.base)$",
    re.I,
)
_KINDS_NAMED = 6


class Unread(NamedTuple):
    path: str
    reason: str
    # "blank" is a file that was read and has no words, and "waiting" one whose pictures are still to be read.
    state: Literal["failed", "waiting", "blank"]


@dataclass(frozen=True)
class LeftOut:
    # A suffix such as ".doc". It is empty for folders, and for files that have none.
    kind: str
    count: int
    reason: str

    @property
    def files(self) -> str:
        return _counted(self.kind, self.count)


def unread_files(
    db: sqlite3.Connection, listing: Listing, endings: tuple[str, ...] = ("",)
) -> Iterator[Unread]:
    """Hidden and ignored files are not among them."""

    def is_wanted(path: str) -> bool:
        return path.lower().endswith(endings)

    yield from (
        Unread(*row) for row in db.execute("SELECT path, reason, kind FROM skipped") if is_wanted(row[0])
    )
    if scans := [path for (path,) in db.execute("SELECT path FROM notes WHERE waiting") if is_wanted(path)]:
        from assistant.vault.parts import why_waiting

        yield from (Unread(path, why_waiting(), "waiting") for path in scans)
    for path in filter(is_wanted, listing.attachments):
        if not (_NO_CONTENT.search(path) or is_of_saved_page(path, listing)):
            yield Unread(path, why_no_format(path), "failed")


def by_kind(files: Iterable[Unread]) -> tuple[LeftOut, ...]:
    """The commonest first."""
    counts = Counter((_kind(file.path), file.reason) for file in sorted(files))
    return tuple(LeftOut(kind, count, reason) for (kind, reason), count in counts.most_common())


def not_searched(files: Iterable[Unread]) -> str:
    """As in "3 .doc, 12 .png". It names no file, and is empty if nothing is unread."""
    counts = Counter(_kind(file.path) for file in sorted(files) if file.state != "blank")
    named = [(kind, count) for kind, count in counts.most_common(_KINDS_NAMED) if kind]
    others = counts.total() - sum(count for _, count in named)
    return ", ".join(_counted(kind, count) for kind, count in (*named, ("", others)) if count)


def _counted(kind: str, count: int) -> str:
    return f"{count:,} {kind}" if kind else t("search.other_files", count=count)


def _kind(path: str) -> str:
    return found[0].lower() if (found := re.search(r"\.[A-Za-z0-9]{1,10}$", path)) else ""
