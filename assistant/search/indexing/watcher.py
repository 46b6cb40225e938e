"""Follow the folder in the background, for as long as the app, the chat or a server runs."""

import logging
import os
import sys
import threading
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from assistant.errors import FootnoteError

_POLL_SECONDS = 1.0
# Network drives and some sync tools send no events, so the folder is also checked now and then.
_CHECK_SECONDS = 20.0
_FEW_PATHS = 20
_log = logging.getLogger(__name__)


class Watcher:
    """Three threads, so that a saved edit queues behind neither a check of the folder nor embedding."""

    def __init__(
        self,
        root: Path,
        read_saved: Callable[[list[str]], bool],
        read_folder: Callable[[], None],
        embed: Callable[[], None],
        closing: threading.Event,
    ) -> None:
        self.first_read = threading.Event()
        self.failure: str | None = None
        self._root = root
        self._closing = closing
        self._to_check, self._to_embed = threading.Event(), threading.Event()
        jobs = (
            partial(self._keep_watching, read_saved),
            partial(self._keep_checking, read_folder),
            partial(self._keep_embedding, embed),
        )
        self._threads = [threading.Thread(target=job, name="footnote-follow", daemon=True) for job in jobs]
        for thread in self._threads:
            thread.start()

    def wake(self) -> None:
        self._to_embed.set()

    def join(self) -> None:
        """After `closing` is set. A download can't be interrupted, and is not waited for."""
        self._to_check.set()
        self.wake()
        for thread in self._threads:
            thread.join(5)

    def _keep_watching(self, read_saved: Callable[[list[str]], bool]) -> None:
        def read(paths: list[str]) -> None:
            if not read_saved(paths):
                self._to_check.set()

        for paths in self._changes():
            if not 0 < len(paths) <= _FEW_PATHS or self._attempt(partial(read, paths)):
                self._to_check.set()
            self.wake()

    def _keep_checking(self, read_folder: Callable[[], None]) -> None:
        while not self._closing.is_set():
            self._to_check.clear()
            self.failure = self._attempt(read_folder)
            self.first_read.set()
            self.wake()
            if not self._closing.is_set():
                self._to_check.wait(_CHECK_SECONDS)
        self.first_read.set()

    def _keep_embedding(self, embed: Callable[[], None]) -> None:
        if sys.platform == "linux":  # Only there does it hold for this thread, and for those that it starts.
            os.nice(10)
        while self._to_embed.wait() and not self._closing.is_set():
            self._to_embed.clear()
            self.failure = self._attempt(embed) or self.failure

    def _changes(self) -> Iterator[list[str]]:
        """The paths that changed. None at all means that any may have."""
        from watchfiles import watch

        try:
            watching = watch(
                self._root,
                watch_filter=self._is_visible,
                debounce=400,
                rust_timeout=500,
                yield_on_timeout=True,
                stop_event=self._closing,
                raise_interrupt=False,
                ignore_permission_denied=True,
            )
            for count, changes in enumerate(watching):
                if changes:
                    yield sorted({"/".join(Path(path).parts[len(self._root.parts) :]) for _, path in changes})
                if count == 0:  # For what changed before the watch began.
                    yield []
        except (OSError, RuntimeError) as error:  # Out of watches, or the folder is gone.
            _log.warning("Polling %s, since it can't be watched: %r", self._root, error)
            while not self._closing.wait(_POLL_SECONDS):
                yield []

    def _is_visible(self, _change: object, path: str) -> bool:
        *folders, _name = Path(path).parts[len(self._root.parts) :] or [""]
        return not any(folder.startswith(".") for folder in folders) or path.endswith("app.json")

    def _attempt(self, work: Callable[[], object]) -> str | None:
        """A background thread has no caller to raise to: the failure goes into the index's status."""
        try:
            work()
        except FootnoteError as error:
            if str(error) != self.failure and not self._closing.is_set():
                _log.warning("Indexing failed: %s", error)
            return str(error)
        except Exception as error:
            _log.exception("Indexing failed")
            return repr(error)
        return None
