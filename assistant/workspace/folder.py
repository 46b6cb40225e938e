"""A notes folder and its index. A command that only searches opens no more, and so starts at once."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self

from assistant.config.data_folder import claim
from assistant.config.log import start_log
from assistant.config.settings import Settings, copy_samples
from assistant.errors import FootnoteError, SettingsError
from assistant.locales import t
from assistant.search.filters import Filters
from assistant.search.index import NoteIndex
from assistant.search.indexing.updater import check_folder
from assistant.search.results import SearchResult
from assistant.storage.database import Database, needs_room
from assistant.storage.kept_dates import kept_dates
from assistant.storage.state import has_unfinished_change, open_state
from assistant.vault.walk import walk

if TYPE_CHECKING:
    from assistant.workspace.privacy import Privacy


class Folder:
    def __init__(self, settings: Settings) -> None:
        if settings.sample and not settings.notes_dir.exists():
            copy_samples(settings.notes_dir)
        check_folder(settings)
        self.settings = settings
        self.index = NoteIndex(settings, lambda paths: kept_dates(self._state, paths))
        self._state = _open_state(settings)
        start_log(settings)
        self.private = self.index.private_list
        self.private.entries()  # From here on, the folder keeps what the settings name.
        if has_unfinished_change(self._state):
            from assistant.edits.changes import Changes

            Changes(self._state, settings.notes_dir, self.index).recover()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.index.close()
        self._state.close()

    @property
    def privacy(self) -> "Privacy":
        from assistant.outbound.door import Door
        from assistant.workspace.privacy import Privacy

        return Privacy(self.index, Door(self.settings))

    def search(self, query: str, k: int = 10, filters: Filters | None = None) -> SearchResult:
        return self.index.search_now(query, k, filters or Filters())


def _open_state(settings: Settings) -> Database:
    try:
        with needs_room(settings.data_root):
            claim(settings.data_dir, settings.notes_dir, lambda: _notes_in(settings.notes_dir))
        return open_state(settings.data_dir / "state.db")
    except OSError as error:
        raise SettingsError(
            t("workspace.no_data_dir", path=settings.data_dir, reason=error.strerror)
        ) from error


def _notes_in(root: Path) -> list[str]:
    with suppress(FootnoteError):  # Whatever reads the folder next reports it.
        return list(walk(root).files)
    return []
