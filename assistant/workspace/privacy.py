"""Privacy from the user's side: whether it can be kept, what a remote model may see, and what has left."""

from dataclasses import replace
from typing import TYPE_CHECKING

from assistant.config.settings import Settings
from assistant.outbound.door import Door, Traffic

if TYPE_CHECKING:
    from assistant.search.filters import Filters
    from assistant.search.index import NoteIndex
    from assistant.search.results import SearchResult
    from assistant.search.tables.results import Matches


class Privacy:
    def __init__(self, index: "NoteIndex", door: Door) -> None:
        self._index, self._door = index, door

    def check(self) -> None:
        """Raises the reason for which nothing may go to a remote model now, if there is one."""
        self._index.private_list.check(self._index.paths)

    def remote_filters(self, filters: "Filters") -> "Filters":
        """Narrowed to the notes that a remote model may see."""
        self.check()
        return filters.seen_as(self._index.private().others)

    def masked(self, result: "SearchResult") -> "SearchResult":
        """With placeholders for its secrets."""
        secrets = self._door.secrets(self._index.secrets(hit.path for hit in result.hits))
        mask = secrets.masked
        hits = (
            replace(hit, title=mask(hit.title), heading=mask(hit.heading), text=mask(hit.text))
            for hit in result.hits
        )
        return replace(result, hits=tuple(hits))

    def masked_lines(self, found: "Matches") -> "Matches":
        secrets = self._door.secrets(self._index.secrets(match.path for match in found.matches))
        return replace(
            found, matches=[match._replace(text=secrets.masked(match.text)) for match in found.matches]
        )


def traffic(settings: Settings) -> list[Traffic]:
    """What has left this machine, from any folder. It needs no open workspace."""
    return Door(settings).traffic()
