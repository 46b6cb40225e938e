"""What is said to a model and by it. Conversations store these as JSON, so their fields stay stable."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    # As the model wrote them, which is not always JSON.
    arguments: str


@dataclass(frozen=True)
class Usage:
    """Cached tokens are part of the prompt's, and reasoning tokens part of the completion's."""

    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_tokens: int = 0
    reasoning_tokens: int = 0
    estimated: bool = False

    @property
    def total(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.prompt_tokens + other.prompt_tokens,
            self.completion_tokens + other.completion_tokens,
            self.cached_tokens + other.cached_tokens,
            self.reasoning_tokens + other.reasoning_tokens,
            self.estimated or other.estimated,
        )


@dataclass(frozen=True)
class Reply:
    """An assistant message. One that no model wrote has an empty `provider`."""

    content: str
    reasoning: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    usage: Usage = Usage()
    provider: str = ""
    model: str = ""
    finish_reason: str = "stop"
    # Opaque signatures, sent back only to the provider and model that made them.
    passback: dict[str, Any] = field(default_factory=dict)
    # Of the prompt's tokens, those that were written to the cache, which can cost more.
    cache_writes: int = 0
    # In USD, if the provider has said.
    charged: float | None = None

    @property
    def is_unfinished(self) -> bool:
        """It was stopped or broke off, and holds only what it used."""
        return self.finish_reason == "unfinished"


@dataclass(frozen=True)
class UserMessage:
    content: str


@dataclass(frozen=True)
class ToolMessage:
    call_id: str
    name: str
    content: str


Message = UserMessage | Reply | ToolMessage


@dataclass(frozen=True)
class TextPiece:
    text: str


@dataclass(frozen=True)
class ReasoningPiece:
    text: str


@dataclass(frozen=True)
class Retry:
    """Drop the pieces streamed so far: the reply starts again in `wait` seconds.

    `attempt` counts failures from 1. It is 0 when nothing failed, but reasoning and answer changed places.
    """

    attempt: int
    wait: float
    reason: str


Piece = TextPiece | ReasoningPiece | Retry
