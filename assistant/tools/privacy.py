"""Which notes are private. Everything that draws on a note records its path, and is judged by that."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from assistant.errors import SettingsError
from assistant.search.filters import Filters, folder_key
from assistant.search.index import NoteIndex
from assistant.texts import t
from assistant.vault.read import read_note
from assistant.vault.records import Unreadable

# Recorded beside the paths when one was private at the time, so that no later rename or edit frees the text.
WAS_PRIVATE = "<private>"


@dataclass(frozen=True)
class Privacy:
    index: NoteIndex
    folders: tuple[str, ...]

    @property
    def public(self) -> Filters:
        return Filters(public=True, private_folders=self.folders)

    def among(self, notes: Iterable[str]) -> frozenset[str]:
        """Those that are private now. A path that is gone may have moved to a private place, so it counts."""
        private = self.index.private_paths(self.public)
        known = self.index.paths() if private else None
        return frozenset(
            note
            for note in notes
            if note == WAS_PRIVATE or note in private or (known and note not in known) or self.is_marked(note)
        )

    def covers(self, notes: Iterable[str]) -> bool:
        return bool(self.among(notes))

    def recorded(self, notes: Iterable[str]) -> tuple[str, ...]:
        paths = set(notes)
        marked = WAS_PRIVATE in paths or not paths.isdisjoint(self.index.private_paths(self.public))
        return tuple(sorted(paths | {WAS_PRIVATE} if marked else paths))

    def is_marked(self, path: str) -> bool:
        """By the file itself, since the index can trail a saved edit."""
        try:
            status = (self.index.root / path).stat()
            return _is_marked(self.index.root, path, status.st_size, status.st_mtime_ns)
        except FileNotFoundError:
            return False
        except (OSError, Unreadable):
            return True

    def check_folders(self) -> None:
        """A misspelt private folder would protect nothing, so nothing is sent until it is corrected."""
        for name in self.folders:
            places = [self.index.root]
            for part in folder_key(name).split("/"):
                inner = (entry for place in places for entry in list(os.scandir(place)) if entry.is_dir())
                places = [Path(entry) for entry in inner if folder_key(entry.name) == part]
            if not places:
                raise SettingsError(t("tools.no_private_folder", name=name, root=self.index.root))


@lru_cache(maxsize=50_000)
def _is_marked(root: Path, path: str, *_version: int) -> bool:
    if path.lower().endswith(".pdf"):
        return False
    # Parsing is the slow part, and most notes never use the word. UTF-16 has a zero after each letter.
    return (
        b"private" in (root / path).read_bytes().replace(b"\0", b"").lower() and read_note(root, path).private
    )
