"""The turns that this server runs, and a turn as server-sent events. Watching one costs no thread.

The nth stored event of a turn has the id `n`, and the mth provisional one after it `n.m`. Ids therefore mean
the same in a live turn and in the log, which holds only the stored events.
"""

import asyncio
import json
import re
import threading
import time
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from starlette.concurrency import run_in_threadpool

from assistant.api.failures import Refusal
from assistant.locales import t
from assistant.workspace import Run, UnknownConversation, Workspace, documents
from assistant.workspace import events as ev

MAX_TURNS = 32
# Streamed text is never stored, so a turn stays here a while for a client that joins late.
_TURNS_KEPT = 128
_LIVE_POLL_SECONDS = 0.03
_LOG_POLL_SECONDS = 0.3
# Proxies drop a silent connection.
_QUIET_SECONDS = 15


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


class EventId(NamedTuple):
    stored: int = 0
    provisional: int = 0

    def __str__(self) -> str:
        return f"{self.stored}.{self.provisional}" if self.provisional else str(self.stored)

    def next(self, event: ev.Event) -> "EventId":
        return EventId(self.stored + 1) if event.stored else EventId(self.stored, self.provisional + 1)


def parse_id(text: str) -> EventId:
    if not (parts := re.fullmatch(r"([0-9]{1,9})(?:\.([0-9]{1,9}))?", text or "0")):
        raise Refusal(400, t("api.bad_event_id"))
    return EventId(int(parts[1]), int(parts[2] or 0))


def stored_events(workspace: Workspace, conversation: str, number: int) -> Sequence[ev.Event]:
    turns = workspace.history.events(conversation)
    if not 1 <= number <= len(turns):
        raise Refusal(404, t("api.no_turn", number=number, count=len(turns)))
    return turns[number - 1]


def has_ended(events: Sequence[ev.Event]) -> bool:
    return isinstance(events[-1], ev.TurnEnded)


async def frames(
    workspace: Workspace, turns: Turns, conversation: str, number: int, after: EventId
) -> AsyncIterator[str]:
    last, spoke = EventId(), time.monotonic()

    def fresh(events: Iterable[ev.Event]) -> Iterator[str]:
        nonlocal last
        for event in events:
            if (last := last.next(event)) > after:
                yield _frame(last, event)

    async for events in _batches(workspace, turns, conversation, number):
        if (text := "".join(fresh(events))) or time.monotonic() > spoke + _QUIET_SECONDS:
            yield text or ": waiting\n\n"
            spoke = time.monotonic()


async def _batches(
    workspace: Workspace, turns: Turns, conversation: str, number: int
) -> AsyncIterator[Sequence[ev.Event]]:
    """Polls, since a stream that blocked would take a thread from the pool that serves the requests."""
    seen = 0
    if feed := turns.feed(conversation, number):
        while True:
            done, batch = feed.done.is_set(), feed.events[seen:]
            yield batch
            if done:
                return
            seen += len(batch)
            await asyncio.sleep(_LIVE_POLL_SECONDS)
    with suppress(UnknownConversation):  # Deleted meanwhile. Rejoining says so.
        while not turns.closing:
            events = await run_in_threadpool(stored_events, workspace, conversation, number)
            yield events[seen:]
            if has_ended(events):
                return
            seen = len(events)
            await asyncio.sleep(_LOG_POLL_SECONDS)


def _frame(identifier: EventId, event: ev.Event) -> str:
    """In ASCII, since some clients also end a line at characters such as U+2028."""
    data = documents.event(event)
    return f"id: {identifier}\nevent: {data['kind']}\ndata: {json.dumps(data)}\n\n"
