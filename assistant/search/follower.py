"""Follow the folder in the background, for as long as the app, the chat or a server runs."""

import logging
import threading
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from assistant.errors import FootnoteError

_POLL_SECONDS = 1.0
# Network drives and some sync tools send no events, so the folder is also checked now and then.
_CHECK_MS = 20_000
_FEW_PATHS = 20
_log = logging.getLogger(__name__)

# Takes the paths that changed, or None to check the whole folder.
Read = Callable[[list[str] | None], None]


class Follower:
    """Two threads, so that a saved edit never queues behind a long embedding run."""

    def __init__(self, root: Path, read: Read, embed: Callable[[], object], closing: threading.Event) -> None:
        self.first_read = threading.Event()
        self.failure: str | None = None
        self._root = root
        self._closing = closing
        self._work = threading.Event()
        self._threads = [
            threading.Thread(target=self._keep_reading, args=(read,), name="footnote-watch", daemon=True),
            threading.Thread(target=self._keep_embedding, args=(embed,), name="footnote-embed", daemon=True),
        ]
        for thread in self._threads:
            thread.start()

    def wake(self) -> None:
        self._work.set()

    def join(self) -> None:
        """After `closing` is set. A download can't be interrupted, and is not waited for."""
        self.wake()
        for thread in self._threads:
            thread.join(5)

    def _keep_reading(self, read: Read) -> None:
        for saved in self._changes():
            self.failure = _attempt(partial(read, None if self.failure else saved))
            self.first_read.set()
            self.wake()
        self.first_read.set()

    def _keep_embedding(self, embed: Callable[[], object]) -> None:
        while self._work.wait() and not self._closing.is_set():
            self._work.clear()
            self.failure = _attempt(embed) or self.failure

    def _changes(self) -> Iterator[list[str] | None]:
        from watchfiles import watch

        yield None
        try:
            # The first, early time-out catches what changed before the watch began.
            unchecked = _CHECK_MS
            for changes in watch(
                self._root,
                watch_filter=self._is_visible,
                debounce=400,
                rust_timeout=500,
                yield_on_timeout=True,
                stop_event=self._closing,
                raise_interrupt=False,
                ignore_permission_denied=True,
            ):
                unchecked += 500
                paths = {"/".join(Path(path).parts[len(self._root.parts) :]) for _, path in changes}
                if unchecked > _CHECK_MS or len(paths) > _FEW_PATHS:
                    unchecked = 0
                    yield None
                elif paths:
                    yield sorted(paths)
        except (OSError, RuntimeError):  # Out of watches, or the folder is gone: polling finds the same.
            while not self._closing.wait(_POLL_SECONDS):
                yield None

    def _is_visible(self, _change: object, path: str) -> bool:
        *folders, _name = Path(path).parts[len(self._root.parts) :] or [""]
        return not any(folder.startswith(".") for folder in folders) or path.endswith("app.json")


def _attempt(work: Callable[[], object]) -> str | None:
    """A background thread has no caller to raise to: the failure goes into the index's status."""
    try:
        work()
    except FootnoteError as error:
        return str(error)
    except Exception as error:
        _log.exception("Indexing failed")
        return repr(error)
    return None
