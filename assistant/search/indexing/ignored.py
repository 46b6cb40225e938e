"""A picture or a document that only an ignored note embeds is as much to be kept at home as that note.

Ignored notes are looked through for the names of such files. Nothing else of them is kept.
"""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import filterfalse
from pathlib import Path

from assistant.errors import Unreadable
from assistant.search.private_notes import files_named
from assistant.text.decoding import decode
from assistant.vault.files import read_bytes
from assistant.vault.ignore import why_not_a_note
from assistant.vault.names import format_of, is_markdown
from assistant.vault.walk import FileState, Listing, file_state, is_in_cloud


class IgnoredNotes:
    def __init__(self, root: Path) -> None:
        self._root = root
        # The files that were looked for, and the notes that were looked through for them.
        self._done = frozenset[str](), frozenset[tuple[str, FileState]]()

    def look_through(self, listing: Listing, record: Callable[[set[str]], None]) -> None:
        """Records the files that they name. A note is read again only if it has changed, or a file is new."""
        if not (files := frozenset(filterfalse(is_markdown, listing.files))):
            return
        sought, known = self._done
        notes = {note for path in listing.ignored for note in self._notes_at(path)}
        read = notes & known if files <= sought else set()

        def texts() -> Iterator[tuple[str, str]]:
            for path, state in notes - read:
                with suppress(Unreadable, UnicodeError):
                    yield path, decode(read_bytes(self._root, path))
                    read.add((path, state))

        record({file for _, file in files_named(texts(), files)})
        self._done = files, frozenset(read)

    def _notes_at(self, path: str) -> Iterator[tuple[str, FileState]]:
        """It is a file or a folder. No link is followed, and nothing is fetched from the cloud."""
        with suppress(OSError):
            status = (self._root / path).lstat()
            if stat.S_ISREG(status.st_mode):
                if _can_embed(path) and not is_in_cloud(status):
                    yield path, file_state(status, status.st_ino)
            elif stat.S_ISDIR(status.st_mode) and not why_not_a_note(path.rpartition("/")[2], True):
                with os.scandir(self._root / path) as entries:
                    names = [
                        e.name for e in entries if e.name[0] != "." and (_can_embed(e.name) or e.is_dir())
                    ]
                for name in names:
                    yield from self._notes_at(f"{path}/{name}")


def _can_embed(name: str) -> bool:
    return is_markdown(name) or bool((kind := format_of(name)) and kind.is_note)
