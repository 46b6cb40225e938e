"""Notion's rate limit, and how a request fails. Anything else is a plain `FootnoteError`, and ends a sync."""

import threading
import time
from collections.abc import Callable

from assistant.errors import FootnoteError
from assistant.locales import t

# Notion allows three requests a second on average.
_INTERVAL = 0.35


class Rejected(FootnoteError):
    """Notion turned down this one request."""


class NotShared(Rejected):
    """Notion gives the same answer for what is deleted and what is not shared."""


class Unavailable(FootnoteError):
    """No usable answer. With `in_flight`, Notion may still be carrying the request out."""

    def __init__(self, message: str, in_flight: bool) -> None:
        super().__init__(message)
        self.in_flight = in_flight


class Pace:
    """Shared by threads, so that a pause that Notion asks of one holds for all."""

    def __init__(
        self, clock: Callable[[], float] = time.monotonic, sleep: Callable[[float], object] | None = None
    ) -> None:
        self.stop = threading.Event()
        self.clock = clock
        self._sleep = sleep or self.stop.wait
        self._lock = threading.Lock()
        self._next = clock()

    def take_turn(self) -> None:
        while True:
            self.check()
            with self._lock:
                if (delay := self._next - self.clock()) <= 0:
                    self._next = self.clock() + _INTERVAL
                    return
            self._sleep(delay)

    def pause(self, seconds: float) -> None:
        with self._lock:
            self._next = max(self._next, self.clock() + seconds)

    def check(self) -> None:
        if self.stop.is_set():
            raise FootnoteError(t("notion.stopped"))
