"""The index's slow work and its order: reading, embedding, pictures and repair, now or in the background."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from assistant.config.settings import Settings
from assistant.errors import FootnoteError, SettingsError
from assistant.locales import t
from assistant.search import catalog
from assistant.search.indexing.pictures import Pictures
from assistant.search.indexing.progress import Reporter
from assistant.search.indexing.store import IndexFile
from assistant.search.indexing.survey import KeptDates, Reading
from assistant.search.indexing.updater import Updater
from assistant.search.ranking.second_look import Reranker
from assistant.search.results import Progress
from assistant.search.vectors.errors import ModelUnsupported
from assistant.search.vectors.models import Models
from assistant.storage.database import is_damage, needs_room
from assistant.storage.private_list import PrivateList

if TYPE_CHECKING:
    from assistant.search.indexing.watcher import Watcher

# How long a followed folder waits after embedding has failed.
_RETRY_SECONDS = 60

T = TypeVar("T")
_log = logging.getLogger(__name__)


class Upkeep:
    def __init__(
        self, settings: Settings, file: IndexFile, private_list: PrivateList, kept_dates: KeptDates
    ) -> None:
        self._root, self._file = settings.notes_dir, file
        self.reporter, self._closing = Reporter(), threading.Event()
        shared = (settings, file, private_list, self.reporter, self._closing)
        self.updater = Updater(*shared, kept_dates)
        self.models = Models(*shared)
        self.reranker = Reranker(settings)
        self._pictures = Pictures(self._root, file, self.reporter)
        self._watcher: Watcher | None = None
        self._retry_at = 0.0
        self._rebuilt = False

    @property
    def is_starting(self) -> bool:
        """The folder is followed, and has yet to be read for the first time."""
        return bool(self._watcher and not self._watcher.first_read.is_set())

    def healed(self, work: Callable[[], T]) -> T:
        """Damage to `index.db` shows only when a bad page is read. Rebuild it then, and try once more."""
        folder = self._file.path.parent
        try:
            with needs_room(folder):
                try:
                    return work()
                except sqlite3.DatabaseError as error:
                    if not is_damage(error):
                        raise
                    self._rebuild(error)
                    return work()
        except (sqlite3.OperationalError, OSError) as error:
            raise FootnoteError(t("search.storage_failed", path=folder, reason=error)) from error

    def update(self, keyword_only: bool) -> int:
        embedded = []

        def take_in(embed: Callable[[], int]) -> None:
            self.updater.read_folder()
            embedded.append(0 if keyword_only else embed())

        take_in(self._fill)
        self._pictures.read_all(partial(take_in, self.models.embed_all))
        for part in (self.models, self.reranker):
            if isinstance(part.failure, ModelUnsupported) and not part.automatic:
                raise SettingsError(str(part.failure))
        return sum(embedded)

    def embed_briefly(self, keyword_only: bool, only_if_few: bool) -> None:
        if self._watcher:
            self._watcher.wake()
        elif not keyword_only:
            self.models.embed_briefly(only_if_few)

    def follow(self) -> None:
        from assistant.search.indexing.watcher import Watcher

        read, fill = (partial(self.healed, work) for work in (self.updater.read_folder, self._keep_filling))
        self._watcher = self._watcher or Watcher(
            self._root, self.updater.read_saved, read, fill, self._closing
        )

    def use_multilingual_model(self) -> None:
        self.models.want_multilingual()
        self._retry_at = 0
        if self._watcher:
            self._watcher.wake()

    def progress(self, part: Reading | None) -> Progress | None:
        """Also of a reading that the background has yet to begin, or to take up again."""
        is_due = self.is_starting or (part and self._watcher and not self._watcher.failure)
        return self.reporter.progress or (Progress("reading", *(part or (0, 0))[:2]) if is_due else None)

    def notices(self, foreign_question: bool, keyword_only: bool = False) -> Iterator[str]:
        """Why a search is less than it could be."""
        yield from filter(None, (self._watcher and self._watcher.failure, self._pictures.failure))
        if self._rebuilt:
            yield t("search.rebuilt")
        with self._file.database().read() as db:
            notes = self._file.memo(db, catalog.totals)[0]
        if not (notes or self.updater.partly_read()):
            yield t("search.empty_folder", path=self._root)
        if not keyword_only:
            yield from self.models.notices(foreign_question, following=self._watcher is not None)

    def close(self) -> None:
        self._closing.set()
        self._pictures.close()
        if self._watcher:
            self._watcher.join()
        for part in (self.updater, self.models, self.reranker):
            part.close()

    def _rebuild(self, damage: sqlite3.DatabaseError) -> None:
        _log.warning("Rebuilding %s from the notes: %s", self._file.path, damage)
        self._file.discard()
        self._rebuilt = True
        self.updater.read_folder()

    def _fill(self) -> int:
        """The small model for the second look is fetched first, since embedding can take an hour."""
        with self._file.database().read() as db:
            languages = self._file.memo(db, catalog.languages)
        self.reranker.fetch(languages, partial(self.reporter.report, "downloading"))
        self.reporter.finish("downloading")
        return self.models.embed_all()

    def _keep_filling(self) -> None:
        def take_in() -> None:
            self.updater.read_folder()
            self._fill_when_due()

        self._fill_when_due()
        self._pictures.read_all(take_in)

    def _fill_when_due(self) -> None:
        self.models.serving()
        if time.monotonic() >= self._retry_at:
            self._fill()
            self._retry_at = time.monotonic() + _RETRY_SECONDS if self.models.failure else 0
