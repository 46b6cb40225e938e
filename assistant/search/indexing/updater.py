"""Keeping the index current: keywords first, then embeddings, with progress and the reason for any gap."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple

from filelock import FileLock, Timeout

from assistant.config.data_folder import claim, locate
from assistant.config.settings import Settings
from assistant.errors import FootnoteError, SettingsError
from assistant.llm.failures import Stopped
from assistant.locales import t
from assistant.search import catalog
from assistant.search.indexing.keywords import is_current, partly_read, survey, update_keywords, update_saved
from assistant.search.indexing.sentinel import Sentinel
from assistant.search.indexing.store import IndexFile
from assistant.search.private_notes import PrivateNotes, private_notes
from assistant.search.results import Progress, Step
from assistant.search.vectors.embedder import (
    STAND_INS,
    Embedder,
    choose_model,
    serve_model,
    stored_choice,
    substitute_model,
)
from assistant.search.vectors.encoder import ModelRefused, for_the_log
from assistant.storage.private_list import PrivateList
from assistant.vault.walk import Listing

_POLL_SECONDS = 0.2
# A shorter wait for another run is not worth showing.
_QUIET_SECONDS = 1.0


_log = logging.getLogger(__name__)


class Embedders(NamedTuple):
    """The model that answers searches, and the one to fill. They differ during a switch."""

    serving: Embedder | None = None
    filling: Embedder | None = None


class Updater:
    def __init__(self, settings: Settings, file: IndexFile, private_list: PrivateList) -> None:
        self.progress: Progress | None = None
        self.on_progress: Callable[[Progress], None] = lambda _: None
        # Why search by meaning is off or behind.
        self.failure: FootnoteError | None = None
        self.substitution = ""
        self.closing = threading.Event()
        self._settings = settings
        self._file = file
        self._private_list = private_list
        self._sentinel = Sentinel(settings.notes_dir)
        self._listing: Listing | None = None
        self._paths_followed: int | None = None
        self._remembered: frozenset[str] = frozenset()
        self._reading = FileLock(file.path.with_suffix(".read"))
        self._reading_here = False
        self._embedders: dict[str, Embedder] = {}
        self._began: tuple[str, float, int] = ("", 0, 0)
        if settings.embedding.base_url and self.automatic:
            raise SettingsError(t("search.remote_needs_model"))

    @property
    def automatic(self) -> bool:
        return self._settings.embedding.model.lower() == "auto"

    def read_saved(self, paths: list[str]) -> bool:
        """Read just these notes again. False if the whole folder has to be checked as well."""
        with suppress(Timeout), self._reading.acquire(timeout=1):
            is_enough = update_saved(self._file.database(), self._settings.notes_dir, paths)
            self.private()
            return is_enough
        return False

    def read_changes(self, stop: threading.Event | None = None) -> None:
        """Like `read_folder`, with no walk where the system vouches that nothing has changed."""
        check_folder(self._settings)
        if self._sentinel.is_quiet() and not self.partly_read():
            self.private()
        else:
            self.read_folder(stop)

    def listing(self) -> Listing:
        """The latest walk's."""
        if self._listing is None:
            self.read_folder()
        assert self._listing
        return self._listing

    def read_folder(self, stop: threading.Event | None = None) -> None:
        """Update the keyword index. It returns only once that holds the whole folder, whoever reads it."""
        check_folder(self._settings)
        database, root = self._file.database(), self._settings.notes_dir
        walk = self._sentinel.before_walk()
        seen = survey(database, root)
        claim(self._settings.data_dir, root, seen.listing.files.keys)
        if (paths := hash(frozenset(seen.listing.files))) != self._paths_followed:
            self._private_list.follow(seen.listing.files)
            self._paths_followed = paths
        if self._reading_is_free(_POLL_SECONDS) or not is_current(database, seen):
            with self._turn_to_read(stop):
                for done, total in update_keywords(self._file.database(), root, seen):
                    self._check_wanted(stop)
                    self._report("reading", done, total)
        self._private_list.remember(seen.listing.ignored)
        self.private()
        self._listing = seen.listing
        self._sentinel.after_walk(walk, seen.listing)

    def private(self) -> PrivateNotes:
        """Each is put on record as soon as it is seen."""
        with self._file.database().read() as db:
            private = private_notes(self._file, db, self._settings.notes_dir, self._private_list)
        if (paths := private.others.hidden) is not self._remembered:
            self._private_list.remember(paths - self._remembered)
            attached = [path for path, reason in private.reasons.items() if reason.kind == "attached"]
            self._private_list.remember_attached(attached)
            self._remembered = paths
        return private

    def partly_read(self) -> tuple[int, int] | None:
        with self._file.database().read() as db:
            return partly_read(db)

    def embed(self, seconds: float | None, download: bool) -> int:
        """Returns how many chunks were embedded. A failure is kept in `failure`."""
        serving, filling = self.embedders()
        if serving is None or filling is None:
            return 0
        embedded = 0
        try:
            filling.load(self._report_download if download else None)
            deadline = time.monotonic() + (float("inf") if seconds is None else seconds)
            done, total = filling.coverage()
            with closing(filling.fill()) as steps:
                for count in steps:
                    self.failure = None
                    if count:
                        embedded += count
                        self._report("embedding", min(done + embedded, total), total)
                    # A caller in a hurry leaves the work to whoever is already at it.
                    taken = count is None and seconds is not None
                    if taken or self.closing.is_set() or time.monotonic() > deadline:
                        return embedded
            if filling is not serving:
                with self._file.database().write() as db:
                    serve_model(db, filling.name)
            self.failure = None
        except FootnoteError as error:
            self._fail(error)
            if isinstance(error, ModelRefused) and self._substitute(filling.name):
                return self.embed(seconds, download)
        finally:
            self._finish("downloading", "embedding")
        return embedded

    def serving(self) -> Embedder | None:
        """Loaded, if it has any vectors to search. A failure is kept in `failure`."""
        serving = self.embedders().serving
        if serving and not serving.encoder and serving.coverage()[0]:
            try:
                serving.load()
            except FootnoteError as error:
                self._fail(self.failure or error)
        return serving

    def embedders(self) -> Embedders:
        name = self._settings.embedding.model
        if name.lower() == "none":
            return Embedders()
        names: tuple[str, str] | None = (name, name)
        if self.automatic:
            with self._file.database().read() as db:
                names = stored_choice(db)
                notes = self._file.memo(db, catalog.totals)[0]
            # Until the folder has been read, there is nothing to choose by.
            if names is None and notes and not self.partly_read():
                with self._file.database().write() as db:
                    names = choose_model(db, self._settings.lang)
        return Embedders(*map(self._embedder, names or ()))

    def close(self) -> None:
        """Lets go of the models too: each holds hundreds of megabytes."""
        self._sentinel.close()
        embedders, self._embedders = self._embedders, {}
        for embedder in embedders.values():
            embedder.vectors.close()

    def _fail(self, error: FootnoteError) -> None:
        if str(error) != str(self.failure):  # A followed folder tries again every minute.
            _log.warning("Search by meaning is off or behind: %s", for_the_log(error))
        self.failure = error

    def _substitute(self, model: str) -> bool:
        """Only once the stand-in is in hand: a network that refuses everything changes nothing."""
        if not (self.automatic and (stand_in := STAND_INS.get(model))):
            return False
        try:
            self._embedder(stand_in).load(self._report_download)
        except FootnoteError as error:
            _log.warning("The stand-in for %s can't be had either: %s", model, error)
            return False
        with self._file.database().write() as db:
            substitute_model(db, model, stand_in)
        self.substitution = t("search.stand_in", model=model, stand_in=stand_in)
        return True

    def _reading_is_free(self, within: float) -> bool:
        with suppress(Timeout), self._reading.acquire(timeout=within):
            return True
        return False

    @contextmanager
    def _turn_to_read(self, stop: threading.Event | None) -> Iterator[None]:
        """Waiting takes no longer than doing the other run's work would. If that is killed, its lock goes."""
        began = time.monotonic()
        try:
            while not self._reading.is_locked:
                try:
                    self._reading.acquire(timeout=_POLL_SECONDS)
                except Timeout:
                    self._check_wanted(stop)
                    if not self._reading_here and time.monotonic() - began > _QUIET_SECONDS:
                        self._report("other_run", *self.partly_read() or (0, 0))
        finally:
            self._finish("other_run")
        try:
            self._reading_here = True
            yield
        finally:
            self._reading_here = False
            self._finish("reading")
            self._reading.release()

    def _check_wanted(self, stop: threading.Event | None) -> None:
        if stop and stop.is_set():
            raise Stopped
        if self.closing.is_set():
            raise FootnoteError(t("search.closed"))

    def _embedder(self, name: str) -> Embedder:
        return self._embedders.get(name) or self._embedders.setdefault(
            name, Embedder(name, self._file, self._settings, self._private_list)
        )

    def _report_download(self, done: int, total: int) -> None:
        self._report("downloading", done, total)

    def _report(self, step: Step, done: int, total: int) -> None:
        now = time.monotonic()
        if self._began[0] != step or done < self._began[2]:
            self._began = (step, now, done)
        elapsed, gained = now - self._began[1], done - self._began[2]
        left = (total - done) * elapsed / gained if gained and elapsed > 1 else None
        self.progress = Progress(step, done, total, left)
        self.on_progress(self.progress)

    def _finish(self, *steps: str) -> None:
        if self.progress and self.progress.step in steps:
            self.progress, self._began = None, ("", 0, 0)


def check_folder(settings: Settings) -> None:
    folder = settings.notes_dir
    try:
        if not folder.is_dir():
            raise SettingsError(
                t("search.not_a_folder" if folder.exists() else "search.no_folder", path=folder)
            )
        next(folder.iterdir(), None)
    except OSError as error:
        raise SettingsError(t("search.folder_unreadable", path=folder, reason=error.strerror)) from error
    if locate(settings.data_root, folder) != settings.data_dir:
        raise FootnoteError(t("search.folder_swapped", path=folder))
