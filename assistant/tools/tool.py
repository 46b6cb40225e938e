"""Declaring a tool. Its schema, its validation and its permission all come from the one declaration."""

import inspect
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel, Field, create_model

from assistant.claims.citations import Source, SourceBook
from assistant.config.settings import Settings
from assistant.llm.client import ChatClient, Clearance
from assistant.llm.failures import Stopped
from assistant.llm.messages import Reply, UserMessage
from assistant.outbound.door import Door, Purpose, host_of
from assistant.privacy.view import View
from assistant.search.filters import Filters

Status = Literal["ok", "empty", "error", "denied", "stopped"]

# A passage's label and frame.
PASSAGE_OVERHEAD = 45


class ToolError(Exception):
    """The call failed. The message is for the model, and says what to do instead."""


class Denied(ToolError):
    """The call is not allowed, and was not made."""


class TryAgain(ToolError):
    """A passing fault in a call that is safe to repeat."""


@dataclass(frozen=True)
class Result:
    text: str
    passages: tuple[Source, ...] = ()
    # Follows the passages.
    footer: str = ""
    status: Status = "ok"
    # For the user, in the interface's language.
    notices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Tool:
    function: Callable[..., Result]
    timeout: float
    # It stages an edit or keeps a memory, so it runs in its turn, and never where tools are read-only.
    writes: bool
    # Its arguments go to a web service.
    sends: bool
    # Raises `Denied`. It gets the same arguments as the function.
    permit: Callable[..., None] | None

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def description(self) -> str:
        return " ".join((self.function.__doc__ or "").split())

    @cached_property
    def arguments(self) -> type[BaseModel]:
        _context, *parameters = inspect.signature(self.function).parameters.values()
        fields: dict[str, Any] = {
            parameter.name: (
                _described(parameter.annotation),
                ... if parameter.default is parameter.empty else parameter.default,
            )
            for parameter in parameters
        }
        return create_model(self.name, **fields)

    @cached_property
    def schema(self) -> dict[str, Any]:
        parameters = _plain(self.arguments.model_json_schema())
        return {
            "type": "function",
            "function": {"name": self.name, "description": self.description, "parameters": parameters},
        }

    def free_text(self, arguments: dict[str, Any]) -> str:
        """All that the model has worded itself."""
        fields = self.schema["function"]["parameters"]["properties"]
        own = (v for name, v in arguments.items() if "enum" not in fields[name] and isinstance(v, str | list))
        return "\n".join(text if isinstance(text, str) else " ".join(map(str, text)) for text in own)

    def __call__(self, context: "ToolContext", arguments: dict[str, Any]) -> Result:
        if self.permit:
            self.permit(context, **arguments)
        return self.function(context, **arguments)


def tool(
    timeout: float = 30, writes: bool = False, sends: bool = False, permit: Callable[..., None] | None = None
) -> Callable[[Callable[..., Result]], Tool]:
    """The docstring is the description; a string in `Annotated` describes an argument."""
    return lambda function: Tool(function, timeout, writes, sends, permit)


def _described(annotation: Any) -> Any:
    if get_origin(annotation) is not Annotated:
        return annotation
    kind, *extras = get_args(annotation)
    return Annotated[kind, *(Field(description=x) if isinstance(x, str) else x for x in extras)]


def _plain(schema: dict[str, Any]) -> dict[str, Any]:
    """Only the keywords that every provider accepts; the rest cost tokens, and are checked here anyway."""
    plain: dict[str, Any] = {
        key: schema[key] for key in ("type", "description", "enum", "required") if key in schema
    }
    if "enum" in plain:  # Gemini refuses an empty choice, which here only marks the default.
        plain["enum"] = [choice for choice in plain["enum"] if choice]
    if "items" in schema:
        plain["items"] = _plain(schema["items"])
    if "properties" in schema:
        plain["properties"] = {name: _plain(field) for name, field in schema["properties"].items()}
    return plain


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
