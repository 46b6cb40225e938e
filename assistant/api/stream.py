"""A turn as server-sent events.

The nth stored event of a turn has the id `n`, and the mth provisional one after it `n.m`. Ids therefore mean
the same in a live turn and in the log, which holds only the stored events.
"""

import asyncio
import json
import re
import time
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from starlette.concurrency import run_in_threadpool

from assistant.api.failures import Refusal
from assistant.api.turns import Turns
from assistant.locales import t
from assistant.workspace import UnknownConversation, Workspace, documents
from assistant.workspace import events as ev

_LIVE_POLL_SECONDS = 0.03
_LOG_POLL_SECONDS = 0.3
# Proxies drop a silent connection.
_QUIET_SECONDS = 15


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
