"""Keeping the keyword index current, among threads and processes that all may want to read the folder.

`keywords.py` brings the parser along, so it is imported only when there is something to read.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from filelock import FileLock, Timeout

from assistant.config.data_folder import claim, locate
from assistant.config.settings import Settings
from assistant.errors import FootnoteError, SettingsError
from assistant.locales import t
from assistant.search.indexing.progress import Reporter
from assistant.search.indexing.sentinel import Sentinel
from assistant.search.indexing.store import IndexFile
from assistant.search.indexing.survey import (
    KeptDates,
    Reading,
    Survey,
    holds_all,
    is_current,
    is_quick,
    just_saved,
    partly_read,
    plan,
    survey,
)
from assistant.search.private_notes import PrivateNotes, private_notes
from assistant.storage.private_list import PrivateList
from assistant.vault.walk import Listing

if TYPE_CHECKING:
    from assistant.search.indexing.ignored import IgnoredNotes

_POLL_SECONDS = 0.2
# A shorter wait for another run is not worth showing.
_QUIET_SECONDS = 1.0


class Look(NamedTuple):
    """A walk whose findings are not in the index yet."""

    walk: int
    seen: Survey


class Ahead(NamedTuple):
    """The notes that were just saved are in the index, though other files wait to be read."""

    saved: list[str]
    waiting: int
    gone: frozenset[str]


class Updater:
    def __init__(
        self,
        settings: Settings,
        file: IndexFile,
        private_list: PrivateList,
        reporter: Reporter,
        closing: threading.Event,
        kept_dates: KeptDates,
    ) -> None:
        self._kept_dates = kept_dates
        self._settings, self._file, self._private_list = settings, file, private_list
        self._reporter, self._closing = reporter, closing
        self._sentinel = Sentinel(settings.notes_dir)
        self._listing: Listing | None = None
        self._followed: str | None = None
        self._remembered: frozenset[str] = frozenset()
        self._reading = FileLock(file.path.with_suffix(".read"))
        self._reading_here = False

    def read_saved(self, paths: list[str]) -> bool:
        """Read just these notes again. False if the whole folder has to be checked as well."""
        from assistant.search.indexing import keywords

        is_enough = keywords.update_saved(
            self._file.database(), self._settings.notes_dir, paths, self._kept_dates
        )
        if not self.partly_read():
            keywords.resolve_links(self._file.database())
            self.private()
        return is_enough

    def look_for_changes(self, for_owner: bool = False) -> Look | None:
        """None where the system vouches that nothing has changed since the last walk."""
        check_folder(self._settings)
        is_quiet = self._sentinel.is_quiet() and not self.partly_read()
        look = None if is_quiet else self._look()
        # The owner's own search sends nothing, unless a service embeds what it has read.
        if not for_owner or self._settings.embedding.base_url:
            self._hide_files_of_ignored(look.seen.listing if look else self.listing())
        if is_quiet:
            self.private()
        return look

    def listing(self) -> Listing:
        """The latest walk's."""
        if self._listing is None:
            self.read_folder()
        assert self._listing
        return self._listing

    def read_folder(self) -> None:
        check_folder(self._settings)
        look = self._look()
        self._hide_files_of_ignored(look.seen.listing)
        self.read(look)

    def read(self, look: Look, stop: threading.Event | None = None) -> None:
        """Update the keyword index. It returns only once that holds the whole folder, whoever reads it."""
        walk, seen = look
        if not self._is_current(seen) and (self._reading_is_free(_POLL_SECONDS) or not self._holds_all(seen)):
            from assistant.search.indexing.keywords import update_keywords

            with (
                self._turn_to_read(stop),
                closing(
                    update_keywords(self._file.database(), self._settings.notes_dir, seen, self._kept_dates)
                ) as steps,
            ):
                for done, total in steps:
                    self._check_wanted(stop)
                    self._reporter.report("reading", done, total)
        self._private_list.remember(seen.listing.ignored)
        self.private()
        self._listing = seen.listing
        self._sentinel.after_walk(walk, seen.listing)

    def read_ahead(self, look: Look) -> Ahead | None:
        """If they would wait behind large files or another's long reading, reads the notes just saved."""
        seen, files = look.seen, look.seen.listing.files
        with self._file.database().read() as db:
            if is_current(db, seen) or not (saved := just_saved(seen, partly_read(db))):
                return None
            changed, gone, _, _ = plan(db, seen)
        others = set(changed).difference(saved)
        only_large = not any(is_quick(path, files[path][0]) for path in others)
        if not others or (not only_large and self._reading_is_free(0)):
            return None

        from assistant.search.indexing.keywords import read_now

        states = {path: files[path] for path in changed if path not in others}
        read_now(self._file.database(), self._settings.notes_dir, states, gone, self._kept_dates)
        return Ahead(saved, len(others), frozenset(gone))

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

    def partly_read(self) -> Reading | None:
        with self._file.database().read() as db:
            return partly_read(db)

    def close(self) -> None:
        self._sentinel.close()

    @cached_property
    def _ignored(self) -> "IgnoredNotes":
        from assistant.search.indexing.ignored import IgnoredNotes

        return IgnoredNotes(self._settings.notes_dir)

    def _hide_files_of_ignored(self, listing: Listing) -> None:
        """Before they are read, so that they are never in the index as public ones."""
        if listing.ignored:
            self._ignored.look_through(listing, self._private_list.remember_attached)

    def _look(self) -> Look:
        root, walk = self._settings.notes_dir, self._sentinel.before_walk()
        seen = survey(self._file.database(), root)
        claim(self._settings.data_dir, root, seen.listing.files.keys)
        if seen.fingerprint != self._followed:
            self._private_list.follow(seen.listing.files)
            self._followed = seen.fingerprint
        return Look(walk, seen)

    def _is_current(self, seen: Survey) -> bool:
        with self._file.database().read() as db:
            return is_current(db, seen)

    def _holds_all(self, seen: Survey) -> bool:
        with self._file.database().read() as db:
            return holds_all(db, seen)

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
                        self._reporter.report("other_run", *(self.partly_read() or (0, 0))[:2])
        finally:
            self._reporter.finish("other_run")
        try:
            self._reading_here = True
            yield
        finally:
            self._reading_here = False
            self._reporter.finish("reading")
            self._reading.release()

    def _check_wanted(self, stop: threading.Event | None) -> None:
        if stop and stop.is_set():
            from assistant.llm.failures import Stopped

            raise Stopped
        if self._closing.is_set():
            raise FootnoteError(t("search.closed"))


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
