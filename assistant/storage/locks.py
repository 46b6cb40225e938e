"""Which conversations and research runs are at work, in any process.

Each has a lock, which the system frees when its holder dies. The only way to look at such a lock is to
take it for a moment, so all who take one or look at one pass a gate, and none mistakes a look for work.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from assistant.errors import FootnoteError
from assistant.locales import t
from assistant.storage.database import needs_room

# Only a restore keeps the gate for longer than a moment.
_GATE_SECONDS = 60
_RETRY_SECONDS = 0.05


class Locks:
    def __init__(self, data_dir: Path) -> None:
        self._folder = data_dir / "locks"

    def take(self, name: str, wait: float) -> FileLock | None:
        """None if it is still held after `wait` seconds. Any thread may release it."""
        deadline = time.monotonic() + wait
        while True:
            with self._gate():
                if (lock := self._try(name)) or time.monotonic() >= deadline:
                    return lock
            time.sleep(_RETRY_SECONDS)

    def is_held(self, name: str) -> bool:
        with self._gate():
            return self._is_held(name)

    @contextmanager
    def all_idle(self) -> Iterator[None]:
        """Refuses if any work is going on, and lets none begin until the block ends."""
        with self._gate():
            if any(self._is_held(path.stem) for path in self._folder.glob("*.lock")):
                raise FootnoteError(t("backup.busy"))
            yield

    def _is_held(self, name: str) -> bool:
        if lock := self._try(name):
            lock.release()
        return lock is None

    def _try(self, name: str) -> FileLock | None:
        lock = FileLock(self._folder / f"{name}.lock", thread_local=False)
        with suppress(Timeout), needs_room(self._folder.parent):
            lock.acquire(timeout=0)
            return lock
        return None

    @contextmanager
    def _gate(self) -> Iterator[None]:
        gate = FileLock(self._folder / "gate")
        try:
            with needs_room(self._folder.parent):
                gate.acquire(timeout=_GATE_SECONDS, poll_interval=0.005)
        except Timeout:
            raise FootnoteError(t("memory.restoring")) from None
        try:
            yield
        finally:
            gate.release()
