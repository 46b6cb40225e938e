"""What the tools of one turn work with."""

import threading
from collections import deque
from dataclasses import dataclass, field
from typing import Any

from assistant.config import Settings
from assistant.llm.client import ChatClient, Clearance
from assistant.llm.failures import Stopped
from assistant.llm.messages import Reply, UserMessage
from assistant.outbound.door import Door, Purpose, host_of
from assistant.privacy.view import View
from assistant.search.filters import Filters
from assistant.tools.sources import SourceBook


@dataclass(frozen=True)
class Summarizer:
    client: ChatClient
    system: str
    # The most that one request may hold.
    tokens: int
    stop: threading.Event


@dataclass(frozen=True)
class Footprint:
    """What one call did, kept even if it then fails."""

    hosts: set[str] = field(default_factory=set)
    # Model calls of its own: the texts that are not yet in the log, and the replies.
    requests: deque[str] = field(default_factory=deque)
    replies: list[Reply] = field(default_factory=list)
    # Taken once, by whoever comes first: the call, to store something, or the toolbox, to give it up.
    fate: threading.Lock = field(default_factory=threading.Lock)

    def commit(self) -> None:
        """Called just before anything is stored. From here on, the call is waited for and reported."""
        if not self.fate.acquire(blocking=False):
            raise Stopped


@dataclass(frozen=True)
class ToolContext:
    settings: Settings
    # The only way to the user's data, and the only way out.
    view: View
    door: Door
    # The most that one result may cost.
    result_tokens: int
    sources: SourceBook = field(default_factory=SourceBook)
    # The notes that the user limited this question to.
    scope: Filters = field(default_factory=Filters)
    summarizer: Summarizer | None = None
    footprint: Footprint = field(default_factory=Footprint)

    def send(self, url: str, purpose: Purpose, payload: dict[str, Any]) -> dict[str, Any]:
        """Returns the payload as it may leave for a service."""
        self.footprint.hosts.add(host_of(url))
        return dict(self.door.send(url, purpose, payload))

    def summarize(self, text: str) -> str:
        assert self.summarizer
        self.view.confirm()
        self.footprint.requests.append(text := self.settings.without_keys(text))
        clearance = Clearance("summary", self.view.secrets(), self.view.confirm)
        client, system, stop = self.summarizer.client, self.summarizer.system, self.summarizer.stop
        self.footprint.replies.append(
            reply := client.complete(system, [UserMessage(text)], stop, (), clearance)
        )
        return reply.content.strip()
