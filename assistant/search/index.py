"""The index of one notes folder: searching it and reading from it. `upkeep.py` keeps it up to date.

A one-shot search pays for each import, so what keywords alone don't need is imported where it is used.
"""

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial, wraps
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

from assistant.config.settings import Settings
from assistant.errors import SettingsError
from assistant.locales import t
from assistant.search import catalog
from assistant.search.filters import Condition, Filters
from assistant.search.indexing.store import IndexFile
from assistant.search.indexing.survey import KeptDates, context_of
from assistant.search.indexing.updater import Look
from assistant.search.note_secrets import NoteSecrets
from assistant.search.private_notes import PrivateNotes, private_notes
from assistant.search.ranking import rank
from assistant.search.ranking.candidates import having
from assistant.search.ranking.forgiving import Blanker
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
from assistant.search.unread import Unread, by_kind, not_searched, unread_files
from assistant.search.upkeep import Upkeep
from assistant.storage.database import Database
from assistant.storage.private_list import PrivateList
from assistant.text.terms import terms_of
from assistant.vault.names import BY_MODEL, is_markdown
from assistant.vault.walk import Listing

if TYPE_CHECKING:
    from assistant.search.ranking.explain import Explanation
    from assistant.search.tables.copies import Copies
    from assistant.search.tables.copy import Copy
    from assistant.search.vectors.encoder import ActiveEncoder
    from assistant.vault.links import LinkResolver
    from assistant.vault.notes import Note

MAX_HITS = 1000
_ALL = Filters()

P = ParamSpec("P")
T = TypeVar("T")


def _healing(method: Callable[Concatenate["NoteIndex", P], T]) -> Callable[Concatenate["NoteIndex", P], T]:
    @wraps(method)
    def healed(index: "NoteIndex", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return index._upkeep.healed(partial(method, index, *args, **kwargs))

    return healed


class NoteIndex:
    def __init__(self, settings: Settings, kept_dates: KeptDates) -> None:
        self.root = settings.notes_dir
        self._file = IndexFile(settings.data_dir / "index.db")
        self.private_list = PrivateList(settings)
        self._upkeep = upkeep = Upkeep(settings, self._file, self.private_list, kept_dates)
        self._updater, self._models, self._reranker = upkeep.updater, upkeep.models, upkeep.reranker
        self._secrets = NoteSecrets()
        self._keys = frozenset(settings.masks)
        self._converted: tuple[object, Note] | None = None
        self._foreign_question = False

    @property
    def progress(self) -> Progress | None:
        return self._upkeep.reporter.progress

    def on_progress(self, report: Callable[[Progress], None]) -> None:
        self._upkeep.reporter.on_progress = report

    @_healing
    def update(self, *, keyword_only: bool = False) -> int:
        """Bring everything up to date, downloading the models if need be. Returns how many were embedded."""
        return self._upkeep.update(keyword_only)

    @_healing
    def catch_up(
        self, *, keyword_only: bool = False, only_if_few: bool = False, stop: threading.Event | None = None
    ) -> None:
        """See the folder as it is now: all the keywords, and a few seconds of embedding.

        With `only_if_few`, it embeds nothing unless it can finish.
        """
        if look := self._updater.look_for_changes():
            self._updater.read(look, stop)
        self._upkeep.embed_briefly(keyword_only, only_if_few)

    @_healing
    def refresh(self) -> None:
        """See the folder as it is now, and embed nothing."""
        self._updater.read_folder()

    def follow(self) -> None:
        """Keep up with the folder in the background, until `close`."""
        self._upkeep.follow()

    @_healing
    def use_multilingual_model(self) -> None:
        self._upkeep.use_multilingual_model()

    @_healing
    def search(
        self,
        query: str,
        count: int = 10,
        filters: Filters = _ALL,
        *,
        keyword_only: bool = False,
        rerank: bool = False,
    ) -> SearchResult:
        """In the index as it stands, once that holds the whole folder."""
        self._whole()
        found = self._search(query, count, filters, keyword_only, rerank)
        if found.relevant or not (kinds := not_searched(self.unread(filters))):
            return found
        return replace(
            found, not_searched=kinds, notices=(*found.notices, t("search.not_searched", kinds=kinds))
        )

    @_healing
    def search_now(
        self,
        query: str,
        count: int = 10,
        filters: Filters = _ALL,
        *,
        keyword_only: bool = False,
        rerank: bool = False,
    ) -> SearchResult:
        """In the folder as it is now. It is for the owner: privacy is known only once all is read."""
        if look := self._updater.look_for_changes(for_owner=True):
            if found := self._search_ahead(look, query, count, filters, keyword_only, rerank):
                return found
            self._updater.read(look)
        self._upkeep.embed_briefly(keyword_only, only_if_few=True)
        return self.search(query, count, filters, keyword_only=keyword_only, rerank=rerank)

    @_healing
    def search_saved(self, query: str, count: int) -> SearchResult | None:
        """While the folder is being read: the result, if its best hit was saved a moment ago."""
        look = self._updater.look_for_changes(for_owner=True)
        return look and self._search_ahead(look, query, count, _ALL, keyword_only=True, rerank=False)

    @_healing
    def explain(self, query: str, note: str, filters: Filters = _ALL) -> "Explanation":
        from assistant.search.ranking.explain import explain

        self._whole()
        found = explain(
            self.root, self._file, self._models.serving(), query, note, filters, self._screen(filters)
        )
        return replace(found, left_out=by_kind(self.unread(filters)))

    @_healing
    def unread(self, filters: Filters = _ALL) -> list[Unread]:
        """The files whose words are not in the index, as far as the reader may know of them."""
        listing, private = self._updater.listing(), self.private() if filters.is_remote else None
        with self._file.database().read() as db:
            files = list(unread_files(db, listing))
            return private.public_files(db, files) if private else files

    @_healing
    def read(self, path: str) -> "Note":
        """A note as it is now. The last file that had to be converted is kept, since it is read in parts."""
        from assistant.vault.files import file_digest
        from assistant.vault.notes import read_note

        context = context_of(self._file.database())
        if is_markdown(path):
            return read_note(self.root, path, context)
        version, kept = (path, file_digest(self.root, path), self.revision()), self._converted
        if kept is None or kept[0] != version:
            kept = self._converted = version, read_note(self.root, path, context)
        return kept[1]

    @_healing
    def having(self, query: str, filters: Filters = _ALL) -> list[str]:
        """The notes that have all of its words."""
        with self._whole().read() as db:
            return having(db, parse_query(db, query, self._file.memo(db, catalog.totals)[1]), filters)

    @_healing
    def widened(self, hits: Sequence[Hit], count: int) -> list[Hit]:
        """The first `count` bring the lines around them."""
        with self._file.database().read() as db:
            return [*(catalog.widened(db, hit, hits) for hit in hits[:count]), *hits[count:]]

    @_healing
    def copy(self, filters: Filters = _ALL, remote: bool = False) -> "Copy":
        """The notes within the filters, for going through all of them."""
        listing = self._updater.listing()
        with self._whole().read() as db:
            private = private_notes(self._file, db, self.root, self.private_list) if remote else None
            return self._copies.get(db, listing, filters, private)

    @_healing
    def templates(self) -> frozenset[str]:
        from assistant.vault.apps import read_app_settings

        with self._whole().read() as db:
            return self._file.memo(db, catalog.templates, read_app_settings(self.root))

    @_healing
    def attachment(self, source: str, target: str) -> str | None:
        """The file that a link means, among those that are neither in the index nor ignored."""
        from assistant.vault.links import FileResolver

        listing = self._updater.listing()
        return FileResolver([*listing.attachments, *(listing.files.keys() - self.paths())]).resolve(
            source, target
        )

    @_healing
    def listing(self) -> Listing:
        """The latest walk's."""
        return self._updater.listing()

    @_healing
    def ignored(self) -> list[str]:
        """The files and folders that the user's rules leave out."""
        listing = self._updater.listing()
        return [*listing.ignored, *listing.ignored_attachments]

    @_healing
    def term_weights(self, query: str) -> dict[str, float]:
        """The query's terms, each weighed by its rarity. One that no note has gives way to a guess at it."""
        parsed = rank.query_of(self._file, query, _ALL)
        guesses = sorted(parsed.guesses.values(), key=lambda guess: guess.is_sure)
        meant = {g.term: terms_of(g.found).words for g in guesses if g.term not in parsed.frequency}
        return {meant.get(term, term): weight for term, weight in parsed.weights.items()}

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
            return self._file.memo(db, catalog.main_languages)

    @_healing
    def resolver(self) -> "LinkResolver":
        with self._whole().read() as db:
            return self._file.memo(db, catalog.link_resolver)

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
    def secrets(self, paths: Iterable[str]) -> frozenset[str]:
        """The keys and passwords in these notes."""
        with self._file.database().read() as db:
            return self._secrets.within(db, list(paths))

    def masks(self, paths: Iterable[str]) -> frozenset[str]:
        """Their secrets, and Footnote's own keys."""
        return self.secrets(paths) | self._keys

    @_healing
    def by_model(self) -> frozenset[str]:
        """The notes that a model wrote."""
        return frozenset(
            note.path for note in self.notes(Filters(properties=(Condition(BY_MODEL),)), 2**31).notes
        )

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
    def encoder(self) -> "ActiveEncoder | None":
        serving = self._models.serving()
        return serving.active() if serving else None

    @_healing
    def related(self, path: str, filters: Filters = _ALL, every: bool = False) -> list[Related]:
        from assistant.search.ranking.meaning import similar_to

        self._whole()
        serving = self._models.serving()
        similar = similar_to(self._file, serving, path, filters) if serving else []
        with self._file.database().read() as db:
            note = catalog.note_id(db, path)
            return [] if note is None else catalog.related(db, note, similar, filters, every)

    @_healing
    def backlinks(self, path: str) -> list[NoteSummary]:
        with self._whole().read() as db:
            return catalog.backlinks(db, path)

    @_healing
    def problems(self) -> Problems:
        left_out = by_kind(self.unread())
        with self._file.database().read() as db:
            return catalog.problems(db, left_out)

    @_healing
    def status(self) -> IndexStatus:
        with self._file.database().read() as db:
            notes, chunks, skipped = self._file.memo(db, catalog.totals)
        filling = self._models.embedders().filling
        embedded, total = filling.coverage() if filling else (0, 0)
        starting, part = self._upkeep.is_starting, self._updater.partly_read()
        return IndexStatus(
            whole=part is None,
            notes=notes,
            chunks=chunks,
            skipped=skipped,
            model=filling.name if filling else None,
            embedded=embedded,
            to_embed=total - embedded,
            progress=self._upkeep.progress(part),
            notices=() if starting else tuple(self._upkeep.notices(foreign_question=False)),
            offer_multilingual=self._models.could_switch(self._foreign_question),
            no_second_look=str(self._reranker.failure) if self._reranker.failure else None,
        )

    def close(self) -> None:
        self._upkeep.close()
        self._file.close()

    @cached_property
    def _copies(self) -> "Copies":
        from assistant.search.tables.copies import Copies

        return Copies(self.root, self._keys, self._secrets)

    def _search(
        self, query: str, count: int, filters: Filters, keyword_only: bool, rerank: bool
    ) -> SearchResult:
        if not 1 <= count <= MAX_HITS:
            raise SettingsError(t("search.bad_count", limit=MAX_HITS))
        embedder, reranker = (
            None if keyword_only else self._models.serving(),
            self._reranker if rerank else None,
        )
        ranking = rank.find(
            self._file, embedder, query, filters, max(rank.DEPTH, count), reranker, self._screen(filters)
        )
        foreign = ranking.query.language != "English"
        self._foreign_question |= foreign
        return ranking.result(count, tuple(self._upkeep.notices(foreign, keyword_only)))

    def _screen(self, filters: Filters) -> Blanker | None:
        """A guess at a word could spell out a password to a reader who may not have it."""
        if not filters.is_remote:
            return None
        from assistant.outbound.secrets import blanked

        return lambda path, text: blanked(text, self.masks([path]))

    def _search_ahead(
        self, look: Look, query: str, count: int, filters: Filters, keyword_only: bool, rerank: bool
    ) -> SearchResult | None:
        """Part of the folder may answer only one who is looking for what they have just saved."""
        if (ahead := self._updater.read_ahead(look)) is None:
            return None
        found = self._search(
            query, count, replace(filters, hidden=filters.hidden | ahead.gone), keyword_only, rerank
        )
        if next((hit.path for hit in found.hits if hit.has_words), None) not in ahead.saved:
            return None
        notice = t("search.not_all_read", count=ahead.waiting)
        return replace(found, notices=(notice, *found.notices), is_limited=True)

    def _whole(self) -> Database:
        """For searching, listing and counting, where part of the folder would pass for all of it."""
        if self._updater.partly_read():
            self._updater.read_folder()
        return self._file.database()
