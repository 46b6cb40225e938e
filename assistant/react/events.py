"""What happens in a turn. Stored events are the one record: messages, traces and views derive from them.

Their JSON is part of the `state.db` format. Add fields with defaults; rename and remove none.
"""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from typing import Any, ClassVar, Literal

from pydantic import TypeAdapter

from assistant.claims.citations import Citation, Source
from assistant.claims.verdicts import Claim
from assistant.llm.cost import Cost, Spent
from assistant.llm.messages import Reply
from assistant.tools.tool import Status

Phase = Literal["understand", "plan", "act", "observe", "reflect", "respond"]
# How a round asks: with tools, with tools switched off, or of a model that knows no tool messages.
Mode = Literal["tools", "answer", "plain"]
TurnStatus = Literal["answered", "awaiting_approval", "stopped", "failed"]


@dataclass(frozen=True)
class Event:
    phase: ClassVar[Phase]
    stored: ClassVar[bool] = True
    at: datetime = field(default_factory=lambda: datetime.now(UTC), kw_only=True, repr=False)


@dataclass(frozen=True)
class TurnStarted(Event):
    phase = "understand"
    conversation: str
    question: str
    # Rides with the question, so that the system prompt never changes.
    preface: str = ""
    # An earlier sentence to look at again: its turn, and its start and end in that answer. It is not copied
    # into the question, so that it is withheld whenever its answer is.
    corrects: tuple[int, int, int] | None = None


@dataclass(frozen=True)
class Reminded(Event):
    """More that rides with the question."""

    phase = "understand"
    text: str
    notes: tuple[str, ...] = ()
    # The lasting facts in it.
    memories: tuple[str, ...] = ()
    # The user's decision on edits that it reports.
    decision: int = 0
    # The latest turn's house rules open the conversation, where no compression reaches them.
    is_house_rules: bool = False


@dataclass(frozen=True)
class Briefed(Event):
    """The system prompt and the tools from here on, kept so that what was sent can be shown."""

    phase = "understand"
    system: str = field(repr=False)
    tools: tuple[dict[str, Any], ...] = field(repr=False)


@dataclass(frozen=True)
class Compressed(Event):
    """From here on, the model sees `summary` in place of the first `turns` turns."""

    phase = "understand"
    summary: str
    turns: int
    # Tool results among the first this many events are left out too.
    cleared: int = 0
    spent: Spent = field(default_factory=Spent)
    # The marks of every note that the summary may draw on, and of what was kept out of it.
    notes: tuple[str, ...] = ()
    withheld: tuple[str, ...] = ()


@dataclass(frozen=True)
class CompressionStopped(Event):
    """Nothing was summarized, but the attempt is paid for."""

    phase = "understand"
    spent: Spent


@dataclass(frozen=True)
class SummaryRequested(Event):
    """A request beside the rounds: to summarize a note's `text`, or to add `turns` to the summary so far."""

    phase = "understand"
    host: str
    model: str
    remote: bool
    system: str = field(repr=False)
    text: str = field(repr=False)
    turns: tuple[int, ...] = ()
    # The tokens that each of those turns was cut to, and what was kept out of them.
    room: int = 0
    withheld: tuple[str, ...] = ()


@dataclass(frozen=True)
class RoundStarted(Event):
    phase = "plan"
    round_num: int
    mode: Mode = "tools"
    # Where its request goes. Empty when there is none.
    host: str = ""
    model: str = ""
    # The marks of what was kept out of it.
    withheld: tuple[str, ...] = ()
    # Secrets left as placeholders.
    remote: bool = False


@dataclass(frozen=True)
class TextStreamed(Event):
    """Provisional: it may prove to be a thought or a failed attempt. `ModelReplied` replaces it."""

    phase = "respond"
    stored = False
    text: str


@dataclass(frozen=True)
class ReasoningStreamed(Event):
    phase = "plan"
    stored = False
    text: str


@dataclass(frozen=True)
class Retrying(Event):
    """The round's text and reasoning start again. `attempt` is 0 when nothing failed."""

    phase = "plan"
    attempt: int
    wait: float
    reason: str


@dataclass(frozen=True)
class ModelReplied(Event):
    phase = "plan"
    round_num: int
    thought: str
    reply: Reply
    cost: Cost | None = None


@dataclass(frozen=True)
class ToolStarted(Event):
    phase = "act"
    stored = False
    call_id: str
    name: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class ToolFinished(Event):
    phase = "observe"
    call_id: str
    name: str
    status: Status
    result: str
    sources: tuple[Source, ...] = ()
    # The mark of every note that the result draws on.
    notes: tuple[str, ...] = ()
    seconds: float = 0
    # Outside services that it contacted.
    hosts: tuple[str, ...] = ()
    spent: Spent = field(default_factory=Spent)
    # The lasting facts that it may quote.
    memories: tuple[str, ...] = ()


@dataclass(frozen=True)
class Noticed(Event):
    """Something that the user should know, in the interface's language."""

    phase = "observe"
    text: str


@dataclass(frozen=True)
class Advised(Event):
    """The loop's word to the model between rounds."""

    phase = "reflect"
    text: str


@dataclass(frozen=True)
class CheckRequested(Event):
    """The answer is whole, and the model is asked to read these of its claims again, by their places."""

    phase = "respond"
    host: str
    model: str
    remote: bool
    system: str = field(repr=False)
    claims: tuple[int, ...]


@dataclass(frozen=True)
class CheckFinished(Event):
    phase = "respond"
    spent: Spent
    # For the user: why the verdicts by code stand.
    problem: str = ""


@dataclass(frozen=True)
class TurnEnded(Event):
    phase = "respond"
    status: TurnStatus
    answer: str = ""
    citations: tuple[Citation, ...] = ()
    error: str | None = None
    # The provider would refuse this turn again, so later requests leave it out.
    withdrawn: bool = False
    # From the question until it was stopped or failed. 0 if it was answered, or if its process died.
    seconds: float = 0
    claims: tuple[Claim, ...] = ()


@dataclass(frozen=True)
class Replaced(Event):
    """Between two turns: the user asks again. Turn `first`, from 0, and all since make way for the next."""

    phase = "understand"
    first: int
    # The decision that rejected their pending edits, of which the model is not told.
    decision: int = 0


def encode(event: Event) -> tuple[str, str]:
    kind = type(event).__name__
    return kind, _adapter(kind).dump_json(event).decode()


def decode(kind: str, data: str) -> Event:
    return _adapter(kind).validate_json(data)


@cache
def _adapter(kind: str) -> TypeAdapter[Event]:
    return TypeAdapter({cls.__name__: cls for cls in Event.__subclasses__()}[kind])
