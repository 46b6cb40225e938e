"""Declaring a tool. Its schema, its validation and its permission all come from the one declaration."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel, Field, create_model

from assistant.tools.sources import Source

if TYPE_CHECKING:
    from assistant.tools.context import ToolContext

Status = Literal["ok", "empty", "error", "denied", "stopped"]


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
