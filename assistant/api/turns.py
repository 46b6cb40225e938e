"""The turns that this server runs. Each costs threads of its own; watching one costs none."""

import threading

from assistant.api.failures import Refusal
from assistant.locales import t
from assistant.workspace import Run, Workspace
from assistant.workspace import events as ev

MAX_TURNS = 32
# Streamed text is never stored, so a turn stays here a while for a client that joins late.
_TURNS_KEPT = 128


class Feed:
    """A run's events so far, which the event loop can read without blocking."""

    def __init__(self, run: Run, slots: threading.Semaphore) -> None:
        self.run = run
        self.events: list[ev.Event] = []
        self.done = threading.Event()
        threading.Thread(target=self._collect, args=(slots,), name="footnote-feed", daemon=True).start()

    def _collect(self, slots: threading.Semaphore) -> None:
        for event in self.run.events():
            self.events.append(event)
        slots.release()
        self.done.set()


class Turns:
    def __init__(self, workspace: Workspace) -> None:
        self.closing = False
        self._workspace = workspace
        self._slots = threading.Semaphore(MAX_TURNS)
        self._feeds: dict[tuple[str, int], Feed] = {}

    def start(self, question: str, conversation: str | None, persona: str | None) -> tuple[str, int]:
        """Returns the conversation's id and the turn's number, which counts from 1."""
        if not self._slots.acquire(blocking=False):
            raise Refusal(429, t("api.too_many_turns", limit=MAX_TURNS))
        try:
            run = self._workspace.start(question, conversation, persona=persona)
        except BaseException:
            self._slots.release()
            raise
        feed = Feed(run, self._slots)
        # Not simply the last: a quick turn may already have a successor.
        key = run.conversation, self._workspace.history.number_of(run.started)
        self._feeds[key] = feed
        for old_key, old in list(self._feeds.copy().items())[:-_TURNS_KEPT]:
            if old.done.is_set():
                self._feeds.pop(old_key, None)
        return key

    def feed(self, conversation: str, number: int) -> Feed | None:
        return self._feeds.get((conversation, number))

    def stop(self, conversation: str) -> tuple[int, Feed]:
        self._workspace.conversations.get(conversation)
        for (owner, number), feed in self._feeds.copy().items():
            if owner == conversation and not feed.run.done:
                feed.run.stop()
                return number, feed
        raise Refusal(409, t("api.not_running"))

    def forget(self, conversation: str) -> None:
        for key in self._feeds.copy():
            if key[0] == conversation:
                self._feeds.pop(key, None)

    def close(self) -> None:
        """Ends every stream, so that the server can stop."""
        self.closing = True
        for feed in self._feeds.copy().values():
            feed.run.stop()
