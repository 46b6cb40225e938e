"""The one place where a model's sloppy arguments are repaired."""

import json
import re
from contextlib import suppress
from typing import Any

import json_repair
from pydantic import ValidationError

from assistant.tools.tool import Tool, ToolError

_LONGEST = 400_000
_DEEPEST = 20
# Repair is slow on long garbage, and arguments this long are a note's text, which must not be guessed at.
_LONGEST_REPAIRED = 20_000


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
        except ValueError:
            # Text that was cut off is never completed: half a note would pass for the whole.
            if len(text) <= _LONGEST_REPAIRED and "}" in text[-3:]:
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
    names = {name.replace("_", ""): name for name in fields}
    known = {names.get(key.lower().replace("_", ""), ""): value for key, value in given.items()}
    fitted = {name: _fit(value, fields[name]) for name, value in known.items() if name and value is not None}
    try:
        return dict(tool.arguments.model_validate(fitted))
    except ValidationError as error:
        faults = "; ".join(f"{fault['loc'][0]}: {fault['msg']}" for fault in error.errors())
        raise ToolError(f"Wrong arguments ({faults}). {tool.name} takes: {expected}.") from None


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
