"""Declaring a tool. Its schema, its validation and its permission all come from the one declaration.

A tool is a typed function. The model fills in the parameters after `/`. Those before it are handed in by
their types, so a tool has only what it asks for: a `View` of the user's data, the `Settings`, the `Filters`
that the user set for the question, or one of the types below.
"""

import inspect
import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal, NewType, get_args, get_origin

import json_repair
from pydantic import BaseModel, Field, ValidationError, create_model

from assistant.claims.citations import Source
from assistant.config.settings import Settings
from assistant.outbound.door import Purpose

Status = Literal["ok", "empty", "error", "denied", "stopped"]

# A passage's label and frame.
PASSAGE_OVERHEAD = 45


# The most tokens that the result may cost.
Budget = NewType("Budget", int)
# The budget of a call that is alone in its round. Pages must not shift with the number of calls.
PageSize = NewType("PageSize", int)
# The passages of the conversation so far, by their numbers.
Sources = NewType("Sources", Mapping[int, Source])


_LONGEST = 400_000
_DEEPEST = 20
# Repair is slow on long garbage, and arguments this long are a note's text, which must not be guessed at.
_LONGEST_REPAIRED = 20_000


class ToolError(Exception):
    """The call failed. The message is for the model, and says what to do instead."""

    def __init__(self, message: str, *, notices: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        # For the user, in the interface's language.
        self.notices = notices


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
    # Lines of notes, which are listed after the passages as far as they fit.
    rows: tuple[Source, ...] = ()
    rows_lead: str = ""
    # What to say of the rest, given how many rows did fit.
    cut: Callable[[int], str] = lambda _: ""


@dataclass(frozen=True)
class Web:
    """The door out. `send` returns the payload as it may leave for the service at that address."""

    send: Callable[[str, Purpose, dict[str, Any]], dict[str, Any]]


@dataclass(frozen=True)
class Summarizer:
    """The chat model. Ask for `Summarizer | None`, since there may be none."""

    summarize: Callable[[str], str]
    # The most that one request may hold.
    tokens: int


@dataclass(frozen=True)
class Tool:
    function: Callable[..., Result]
    timeout: float
    # It stages an edit or keeps a memory, so it runs in its turn, and never where tools are read-only.
    writes: bool
    # Its arguments go to a web service.
    sends: bool
    # MCP clients get it too.
    mcp: bool
    is_on: Callable[[Settings], bool]
    # To save tokens, a request lists it only once the conversation matches this. It can always be called.
    listed_for: re.Pattern[str] | None

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def description(self) -> str:
        return " ".join((self.function.__doc__ or "").split())

    @cached_property
    def needs(self) -> list[object]:
        """The types of the parameters before `/`."""
        parameters = inspect.signature(self.function).parameters.values()
        return [each.annotation for each in parameters if each.kind is each.POSITIONAL_ONLY]

    @cached_property
    def arguments(self) -> type[BaseModel]:
        parameters = list(inspect.signature(self.function).parameters.values())[len(self.needs) :]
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


def tool(
    timeout: float = 30,
    writes: bool = False,
    sends: bool = False,
    mcp: bool = False,
    is_on: Callable[[Settings], bool] = lambda _: True,
    listed_for: re.Pattern[str] | None = None,
) -> Callable[[Callable[..., Result]], Tool]:
    """The docstring is the description; a string in `Annotated` describes an argument."""
    return lambda function: Tool(function, timeout, writes, sends, mcp, is_on, listed_for)


def read_arguments(raw: str) -> dict[str, Any] | None:
    """As written, for the trace. `None` when no object can be made of it."""
    text = re.sub(r"^```\w*\s*|\s*```$", "", raw.strip())
    if text in ("", "null", "None"):
        return {}
    if len(text) > _LONGEST:
        return None
    value: Any = None
    with suppress(RecursionError, ValueError):
        try:
            value = json.loads(text, strict=False, parse_constant=str)
        except json.JSONDecodeError as error:
            # Text that was cut off is never completed: half a note would pass for the whole.
            is_cut = "}" not in text[-3:] or error.msg.startswith("Unterminated string")
            if len(text) <= _LONGEST_REPAIRED and not is_cut:
                value = json_repair.loads(text)
    if isinstance(value, str) and value.lstrip().startswith("{"):
        return read_arguments(value)
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if not isinstance(value, dict) or _depth(value) > _DEEPEST:
        return None
    # Half of a surrogate pair is valid JSON, but can be neither stored nor sent.
    data = json.dumps(value, ensure_ascii=False).encode(errors="replace")
    clean: dict[str, Any] = json.loads(data, parse_constant=str)
    return clean


def validate(tool: Tool, raw: str) -> dict[str, Any]:
    schema = tool.schema["function"]["parameters"]
    fields: dict[str, Any] = schema["properties"]
    expected = ", ".join(
        f"{name} ({field['type']}{', required' if name in schema.get('required', ()) else ''})"
        for name, field in fields.items()
    )
    given = read_arguments(raw)
    if given is None:
        raise ToolError(
            f"The arguments are not a complete JSON object. Call {tool.name} again with: {expected}."
        )
    if (
        len(given) == 1
        and not given.keys() & fields
        and isinstance(inner := next(iter(given.values())), dict)
    ):
        given = inner  # Wrapped, as in {"arguments": {...}}.
    names = {_spelled(name): name for name in fields}
    known = {names.get(_spelled(key), ""): value for key, value in given.items()}
    # Without it the call could mean something else, as when a misspelled filter widens a count.
    if unknown := [key for key, value in given.items() if value and _spelled(key) not in names]:
        raise ToolError(f"Wrong arguments (there is no {unknown[0][:60]!r}). {tool.name} takes: {expected}.")
    fitted = {name: _fit(value, fields[name]) for name, value in known.items() if name and value is not None}
    try:
        return dict(tool.arguments.model_validate(fitted))
    except ValidationError as error:
        faults = "; ".join(f"{fault['loc'][0]}: {fault['msg']}" for fault in error.errors())
        raise ToolError(f"Wrong arguments ({faults}). {tool.name} takes: {expected}.") from None


def _spelled(name: str) -> str:
    return name.lower().replace("_", "")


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


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [
        inner
        for v in level
        if isinstance(v, dict | list)
        for inner in (v.values() if isinstance(v, dict) else v)
    ]:
        depth += 1
    return depth


def _fit(value: Any, field: dict[str, Any]) -> Any:
    if field["type"] == "array":
        if isinstance(value, str) and value.startswith('["'):
            with suppress(RecursionError, ValueError):
                value = json_repair.loads(value[:_LONGEST_REPAIRED])
        return [_fit(item, field["items"]) for item in (value if isinstance(value, list) else [value])]
    if field["type"] == "integer" and isinstance(value, str):
        return value.strip("[]#F ")  # A passage's or a finding's label.
    if field["type"] != "string":
        return value
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if isinstance(value, list) and value and all(isinstance(item, str) for item in value):
        return json.dumps(value, ensure_ascii=False)  # A property's value.
    if isinstance(value, dict):  # A plan's step, as other assistants write it.
        text = next((v for k, v in value.items() if isinstance(v, str) and k not in ("status", "id")), None)
        done = value.get("done") is True or str(value.get("status")).lower() in ("done", "completed")
        return f"[x] {text}" if text and done else text
    if isinstance(value, int | float):
        value = json.dumps(value)
    if isinstance(value, str) and (wanted := re.sub(r"[ -]", "_", value.strip(" °").lower())):
        matches = [choice for choice in field.get("enum", ()) if choice.startswith(wanted)]
        return matches[0] if len(matches) == 1 else value
    return value
