"""Which notes are private. Everything that draws on a note records its path, and is judged by that."""

from collections.abc import Iterable
from dataclasses import dataclass

from assistant.search.filters import Filters
from assistant.search.index import NoteIndex
from assistant.vault.read import file_digest, read_note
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
        found = {
            note for note in notes if note == WAS_PRIVATE or note in private or (private and self._gone(note))
        }
        return frozenset(found)

    def covers(self, notes: Iterable[str]) -> bool:
        return bool(self.among(notes))

    def recorded(self, notes: Iterable[str]) -> tuple[str, ...]:
        paths = set(notes)
        marked = WAS_PRIVATE in paths or not paths.isdisjoint(self.index.private_paths(self.public))
        return tuple(sorted(paths | {WAS_PRIVATE} if marked else paths))

    def just_made_private(self, path: str, indexed_digest: str) -> bool:
        """The index trails a saved edit by a moment."""
        try:
            return (
                file_digest(self.index.root, path) != indexed_digest
                and read_note(self.index.root, path).private
            )
        except Unreadable:
            return True

    def _gone(self, note: str) -> bool:
        return note not in self.index.paths()
