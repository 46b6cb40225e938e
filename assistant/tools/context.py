"""What the tools of one turn work with."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from assistant.config import Settings
from assistant.llm.failures import Stopped
from assistant.llm.messages import Reply
from assistant.llm.tokens import TokenCounter
from assistant.memory.changes import Changes
from assistant.memory.facts import Facts
from assistant.memory.recall import Recall
from assistant.search.filters import Filters
from assistant.search.index import NoteIndex
from assistant.tools.privacy import Privacy
from assistant.tools.sources import SourceBook


@dataclass(frozen=True)
class Parts:
    """What every turn in a workspace shares."""

    settings: Settings
    index: NoteIndex
    privacy: Privacy
    changes: Changes
    facts: Facts
    recall: Recall
    counter: TokenCounter


@dataclass(frozen=True)
class Footprint:
    """What one call touched, kept even if it then fails."""

    notes: set[str] = field(default_factory=set)
    hosts: set[str] = field(default_factory=set)
    # Model calls of its own.
    replies: list[Reply] = field(default_factory=list)
    # Taken once, by whoever comes first: the call, to store something, or the toolbox, to give it up.
    fate: threading.Lock = field(default_factory=threading.Lock)

    def commit(self) -> None:
        """Called just before anything is stored. From here on, the call is waited for and reported."""
        if not self.fate.acquire(blocking=False):
            raise Stopped


@dataclass(frozen=True)
class ToolContext:
    parts: Parts
    # Whoever reads the results is not on this machine, and may not see private notes.
    remote: bool
    # The most that one result may cost.
    result_tokens: int
    conversation: str = ""
    sources: SourceBook = field(default_factory=SourceBook)
    # Everything the user has typed in this conversation.
    user_words: tuple[str, ...] = ()
    # The notes that the user limited this question to.
    scope: Filters = field(default_factory=Filters)
    # The notes that the model has been shown so far.
    in_view: Callable[[], frozenset[str]] = frozenset
    # Asks the model to summarize a text, of up to `summary_tokens`.
    summarize: Callable[[str], Reply] | None = None
    summary_tokens: int = 0
    footprint: Footprint = field(default_factory=Footprint)

    @property
    def settings(self) -> Settings:
        return self.parts.settings

    @property
    def index(self) -> NoteIndex:
        return self.parts.index

    @property
    def visible(self) -> Filters:
        return self.parts.privacy.public if self.remote else Filters()

    @property
    def holds_private(self) -> bool:
        """The model has seen private text, so anything it writes may carry some."""
        return self.parts.privacy.covers(self.in_view())

    @property
    def keyword_only(self) -> bool:
        """Whether the model's queries must be kept from an embedding service."""
        return bool(self.settings.embedding.base_url) and self.holds_private

    def hidden(self, notes: Sequence[str]) -> bool:
        return self.remote and self.parts.privacy.covers(notes)
