"""The index of one notes folder: the door to everything in this package."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from assistant.config.settings import Settings
from assistant.errors import FootnoteError, SettingsError
from assistant.locales import t
from assistant.search import catalog
from assistant.search.filters import Filters
from assistant.search.indexing.keywords import link_resolver
from assistant.search.indexing.store import IndexFile
from assistant.search.indexing.updater import Updater
from assistant.search.indexing.watcher import Watcher
from assistant.search.private_notes import PrivateNotes, private_notes
from assistant.search.ranking import rank
from assistant.search.ranking.candidates import count_having
from assistant.search.ranking.explain import Explanation, explain
from assistant.search.ranking.query import parse_query
from assistant.search.results import (
    Hit,
    IndexStatus,
    NotePage,
    NoteSummary,
    Problems,
    Progress,
    Related,
    SearchResult,
)
from assistant.search.tables.copies import Copies
from assistant.search.tables.copy import Copy
from assistant.search.vectors.embedder import (
    many_foreign,
    note_languages,
    reads_english_only,
    want_multilingual,
)
from assistant.search.vectors.encoder import ActiveEncoder, ModelUnsupported
from assistant.storage.database import Database, is_damage, needs_room
from assistant.storage.private_list import PrivateList
from assistant.vault.apps import read_app_settings
from assistant.vault.links import FileResolver, LinkResolver

MAX_HITS = 1000
# How long a command embeds before it answers.
_ONE_SHOT_SECONDS = 3.0
# How long a followed folder waits after embedding has failed.
_RETRY_SECONDS = 60
_ALL = Filters()

P = ParamSpec("P")
T = TypeVar("T")
_log = logging.getLogger(__name__)


def _healing(method: Callable[Concatenate["NoteIndex", P], T]) -> Callable[Concatenate["NoteIndex", P], T]:
    """Damage to `index.db` shows only when a bad page is read. Rebuild it then, and try once more."""

    @wraps(method)
    def healed(index: "NoteIndex", /, *args: P.args, **kwargs: P.kwargs) -> T:
        try:
            with needs_room(index._file.path.parent):
                try:
                    return method(index, *args, **kwargs)
                except sqlite3.DatabaseError as error:
                    if not is_damage(error):
                        raise
                    index._rebuild(error)
                    return method(index, *args, **kwargs)
        except (sqlite3.OperationalError, OSError) as error:
            raise FootnoteError(
                t("search.storage_failed", path=index._file.path.parent, reason=error)
            ) from error

    return healed


class NoteIndex:
    def __init__(self, settings: Settings) -> None:
        self.root = settings.notes_dir
        self._file = IndexFile(settings.data_dir / "index.db")
        self.private_list = PrivateList(settings)
        self._updater = Updater(settings, self._file, self.private_list)
        self._copies = Copies(self.root, frozenset(settings.masks))
        self._watcher: Watcher | None = None
        self._retry_at = 0.0
        self._rebuilt = False
        self._foreign_question = False

    @property
    def progress(self) -> Progress | None:
        return self._updater.progress

    def on_progress(self, report: Callable[[Progress], None]) -> None:
        self._updater.on_progress = report

    @_healing
    def update(self, *, keyword_only: bool = False) -> int:
        """Bring everything up to date, downloading the model if need be. Returns how many were embedded."""
        self._updater.read_folder()
        embedded = 0 if keyword_only else self._updater.embed(None, download=True)
        if isinstance(self._updater.failure, ModelUnsupported) and not self._updater.automatic:
            raise SettingsError(str(self._updater.failure))
        return embedded

    @_healing
    def catch_up(self, *, keyword_only: bool = False, stop: threading.Event | None = None) -> None:
        """See the folder as it is now: all the keywords, and a few seconds of embedding."""
        self._updater.read_changes(stop)
        if self._watcher:
            self._watcher.wake()
        elif not keyword_only:
            self._updater.embed(_ONE_SHOT_SECONDS, download=False)

    @_healing
    def refresh(self) -> None:
        """See the folder as it is now, and embed nothing."""
        self._updater.read_folder()

    def follow(self) -> None:
        """Keep up with the folder in the background, until `close`."""
        updater = self._updater
        self._watcher = self._watcher or Watcher(
            self.root, updater.read_saved, self.refresh, self._embed, updater.closing
        )

    @_healing
    def use_multilingual_model(self) -> None:
        """The present model goes on serving until the new one has embedded everything."""
        if not self._updater.automatic:
            raise SettingsError(t("search.model_is_set"))
        with self._file.database().write() as db:
            want_multilingual(db)
        self._retry_at = 0
        if self._watcher:
            self._watcher.wake()

    @_healing
    def search(
        self, query: str, count: int = 10, filters: Filters = _ALL, *, keyword_only: bool = False
    ) -> SearchResult:
        if not 1 <= count <= MAX_HITS:
            raise SettingsError(t("search.bad_count", limit=MAX_HITS))
        self._whole()
        embedder = None if keyword_only else self._updater.serving()
        ranking = rank.find(self._file, embedder, query, filters, max(rank.DEPTH, count))
        foreign = ranking.query.language != "English"
        self._foreign_question |= foreign
        return ranking.result(count, self._notices(foreign, keyword_only))

    @_healing
    def explain(self, query: str, note: str, filters: Filters = _ALL) -> Explanation:
        self._whole()
        return explain(self.root, self._file, self._updater.serving(), query, note, filters)

    @_healing
    def count_having(self, query: str, filters: Filters) -> int:
        with self._whole().read() as db:
            return count_having(db, parse_query(db, query, self._file.memo(db, catalog.totals)[1]), filters)

    @_healing
    def widened(self, hits: Sequence[Hit], count: int) -> list[Hit]:
        """The first `count` bring the lines around them."""
        with self._file.database().read() as db:
            return [*(catalog.widened(db, hit, hits) for hit in hits[:count]), *hits[count:]]

    @_healing
    def copy(self, filters: Filters = _ALL, remote: bool = False) -> Copy:
        """The notes within the filters, for going through all of them."""
        listing = self._updater.listing()
        with self._whole().read() as db:
            private = private_notes(self._file, db, self.root, self.private_list) if remote else None
            return self._copies.get(db, listing, filters, private)

    @_healing
    def templates(self) -> frozenset[str]:
        with self._whole().read() as db:
            return self._file.memo(db, catalog.templates, read_app_settings(self.root))

    @_healing
    def attachment(self, source: str, target: str) -> str | None:
        """The file that a link means, among those that are neither notes nor ignored."""
        return FileResolver(self._updater.listing().attachments).resolve(source, target)

    @_healing
    def ignored(self) -> list[str]:
        """The files and folders that the user's rules leave out."""
        listing = self._updater.listing()
        return [*listing.ignored, *listing.ignored_attachments]

    @_healing
    def term_weights(self, query: str) -> dict[str, float]:
        """The query's terms, each weighed by its rarity in these notes."""
        with self._file.database().read() as db:
            return parse_query(db, query, self._file.memo(db, catalog.totals)[1]).weights

    @_healing
    def notes(self, filters: Filters = _ALL, limit: int = 50, offset: int = 0) -> NotePage:
        with self._whole().read() as db:
            return catalog.list_notes(db, filters, limit, offset)

    @_healing
    def tags(self, filters: Filters = _ALL) -> dict[str, int]:
        with self._whole().read() as db:
            return self._file.memo(db, catalog.tag_counts, filters)

    @_healing
    def tag_spellings(self, filters: Filters) -> dict[str, str]:
        with self._file.database().read() as db:
            return self._file.memo(db, catalog.tag_spellings, filters)

    @_healing
    def folders(self, filters: Filters = _ALL) -> dict[str, int]:
        with self._whole().read() as db:
            return self._file.memo(db, catalog.folder_counts, filters)

    @_healing
    def property_names(self, filters: Filters = _ALL) -> list[str]:
        with self._whole().read() as db:
            return self._file.memo(db, catalog.property_names, filters)

    @_healing
    def property_values(self, paths: Sequence[str], names: Sequence[str]) -> dict[str, str]:
        with self._file.database().read() as db:
            return catalog.property_values(db, paths, names)

    @_healing
    def languages(self) -> list[str]:
        """Those of a fair share of the notes, the commonest first."""
        with self._whole().read() as db:
            counts = self._file.memo(db, note_languages)
        return [name for name, count in counts.items() if count * 50 >= sum(counts.values())]

    @_healing
    def resolver(self) -> LinkResolver:
        with self._whole().read() as db:
            return self._file.memo(db, link_resolver)

    @_healing
    def private(self) -> PrivateNotes:
        return self._updater.private()

    @_healing
    def carriers(self, filters: Filters) -> dict[tuple[str, str], str]:
        with self._whole().read() as db:
            return self._file.memo(db, catalog.carriers, filters)

    @_healing
    def digests(self) -> dict[str, str]:
        with self._file.database().read() as db:
            return self._file.memo(db, catalog.digests)

    @_healing
    def paths_with(self, digest: str) -> list[str]:
        with self._file.database().read() as db:
            return self._file.memo(db, catalog.paths_by_digest).get(digest, [])

    @_healing
    def texts(self, paths: Iterable[str]) -> dict[str, tuple[str, str]]:
        with self._file.database().read() as db:
            return catalog.texts(db, paths)

    @_healing
    def paths(self) -> frozenset[str]:
        with self._file.database().read() as db:
            return self._file.memo(db, catalog.paths)

    @_healing
    def openings(self, paths: Sequence[str]) -> dict[str, str]:
        with self._file.database().read() as db:
            return catalog.openings(db, paths)

    @_healing
    def beginnings(self, paths: Sequence[str]) -> dict[str, str]:
        with self._file.database().read() as db:
            return catalog.beginnings(db, paths)

    @_healing
    def revision(self) -> int:
        """It differs once a note is added, edited, renamed, removed or skipped. Embedding leaves it alone."""
        with self._file.database().read() as db:
            return self._file.memo(db, catalog.revision)

    @_healing
    def block_homes(self) -> dict[str, str]:
        """The note that holds each of Logseq's blocks, by the block's id."""
        with self._whole().read() as db:
            return self._file.memo(db, catalog.block_homes)

    @_healing
    def encoder(self) -> ActiveEncoder | None:
        serving = self._updater.serving()
        if not (serving and serving.encoder):
            return None
        return ActiveEncoder(serving.vectors.model, serving.encoder, serving.remote, serving.floor)

    @_healing
    def related(self, path: str, filters: Filters = _ALL, every: bool = False) -> list[Related]:
        self._whole()
        similar = rank.similar_to(self._file, self._updater.serving(), path, filters)
        with self._file.database().read() as db:
            note = catalog.note_id(db, path)
            return [] if note is None else catalog.related(db, note, similar, filters, every)

    @_healing
    def backlinks(self, path: str) -> list[NoteSummary]:
        with self._whole().read() as db:
            return catalog.backlinks(db, path)

    @_healing
    def problems(self) -> Problems:
        with self._file.database().read() as db:
            return catalog.problems(db)

    @_healing
    def status(self) -> IndexStatus:
        with self._file.database().read() as db:
            notes, chunks, skipped = self._file.memo(db, catalog.totals)
        filling = self._updater.embedders().filling
        embedded, total = filling.coverage() if filling else (0, 0)
        starting = self._watcher and not self._watcher.first_read.is_set()
        part = self._updater.partly_read()
        reading = starting or (part and self._watcher and not self._watcher.failure)
        return IndexStatus(
            whole=part is None,
            notes=notes,
            chunks=chunks,
            skipped=skipped,
            model=filling.name if filling else None,
            embedded=embedded,
            to_embed=total - embedded,
            progress=self._updater.progress or (Progress("reading", *part or (0, 0)) if reading else None),
            notices=() if starting else self._notices(foreign_question=False),
            offer_multilingual=self._could_switch(self._foreign_question),
        )

    def close(self) -> None:
        self._updater.closing.set()
        if self._watcher:
            self._watcher.join()
        self._updater.close()
        self._file.close()

    def _whole(self) -> Database:
        """For searching, listing and counting, where part of the folder would pass for all of it."""
        if self._updater.partly_read():
            self._updater.read_folder()
        return self._file.database()

    def _rebuild(self, damage: sqlite3.DatabaseError) -> None:
        _log.warning("Rebuilding %s from the notes: %s", self._file.path, damage)
        self._file.discard()
        self._rebuilt = True
        self._updater.read_folder()

    @_healing
    def _embed(self) -> None:
        self._updater.serving()
        if time.monotonic() >= self._retry_at:
            self._updater.embed(None, download=True)
            self._retry_at = time.monotonic() + _RETRY_SECONDS if self._updater.failure else 0

    def _notices(self, foreign_question: bool, keyword_only: bool = False) -> tuple[str, ...]:
        return (*self._keyword_notices(), *(() if keyword_only else self._meaning_notices(foreign_question)))

    def _keyword_notices(self) -> Iterator[str]:
        if self._watcher and self._watcher.failure:
            yield self._watcher.failure
        if self._rebuilt:
            yield t("search.rebuilt")
        with self._file.database().read() as db:
            notes = self._file.memo(db, catalog.totals)[0]
        if not (notes or self._updater.partly_read()):
            yield t("search.empty_folder", path=self.root)

    def _meaning_notices(self, foreign_question: bool) -> Iterator[str]:
        updater = self._updater
        if (serving := updater.embedders().serving) is None:
            if not updater.automatic:
                yield t("search.keyword_only", why=t("search.model_off"))
            return
        if updater.substitution:
            yield updater.substitution
        done, total = serving.coverage()
        if failure := updater.failure:
            yield str(failure) if serving.encoder and done else t("search.keyword_only", why=failure)
        elif done < total:
            yield t(
                "search.filling" if self._watcher else "search.left_to_embed", count=total - done, total=total
            )
        if self._could_switch(foreign_question):
            yield t("search.offer_multilingual")

    def _could_switch(self, foreign_question: bool) -> bool:
        filling = self._updater.embedders().filling
        if not (self._updater.automatic and filling and reads_english_only(filling.name)):
            return False
        with self._file.database().read() as db:
            languages = self._file.memo(db, note_languages)
        return foreign_question or many_foreign(languages)
