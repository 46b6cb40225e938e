"""One request, read in a thread of its own, so that the caller can leave while the server is silent."""

import queue
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from assistant.llm.failures import Stopped

_POLL_SECONDS = 0.05


class Exchange(threading.Thread):
    def __init__(self, source: Callable[[], Iterator[dict[str, Any]]]) -> None:
        super().__init__(name="chat-request", daemon=True)
        self._source = source
        self._received: queue.SimpleQueue[dict[str, Any] | BaseException | None] = queue.SimpleQueue()
        self._socket: socket.socket | None = None
        self._abandoned = False

    def run(self) -> None:
        try:
            for chunk in self._source():
                self._received.put(chunk)
            self._received.put(None)
        except BaseException as error:
            self._received.put(error)

    def chunks(self, stopped: Callable[[], bool]) -> Iterator[dict[str, Any]]:
        """Empty ones come while the server is silent, so that the caller can watch the clock."""
        while not stopped():
            try:
                item = self._received.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                item = {}
            if item is None:
                return
            if isinstance(item, BaseException):
                raise Stopped if stopped() else item
            yield item
        raise Stopped

    def trace(self, event: str, info: dict[str, Any]) -> None:
        """The HTTP library's trace hook is the only way to the socket before the headers arrive."""
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._socket = info["return_value"].get_extra_info("socket")
            if self._abandoned:
                self.hang_up()

    def hang_up(self) -> None:
        """Unlike closing, a shutdown wakes a blocked read, and tells the server to stop generating."""
        self._abandoned = True
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)
