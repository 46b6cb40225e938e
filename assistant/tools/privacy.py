"""Which notes are private. Everything that draws on a note records its path, and is judged by that."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from assistant.search.filters import Filters, check_private_folders, folder_key
from assistant.search.index import NoteIndex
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
        folders = tuple(f"{folder_key(name)}/" for name in self.folders)

        def is_private(note: str) -> bool:
            if note == WAS_PRIVATE or note in private or (known and note not in known):
                return True
            return (bool(folders) and folder_key(note).startswith(folders)) or self.is_marked(note)

        return frozenset(filter(is_private, notes))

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
        check_private_folders(self.index.root, self.folders)


@lru_cache(maxsize=50_000)
def _is_marked(root: Path, path: str, *_version: int) -> bool:
    if path.lower().endswith(".pdf"):
        return False
    # Parsing is the slow part, and a plain ASCII note has to spell the word out.
    data = (root / path).read_bytes()
    could_be = not data.isascii() or b"private" in data.replace(b"\0", b"").lower()
    return could_be and read_note(root, path).private
