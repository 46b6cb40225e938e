"""Joins a stream's chunks, whichever provider's shape they have."""

import json
from dataclasses import dataclass
from typing import Any

from assistant.llm.messages import Usage

Json = dict[str, Any]


@dataclass
class CallDraft:
    index: int | None = None
    id: str = ""
    name: str = ""
    arguments: str = ""
    signature: Json | None = None


class Draft:
    """The reply so far, exactly as the provider sent it."""

    def __init__(self) -> None:
        self.content = ""
        self.reasoning = ""
        self.calls: list[CallDraft] = []
        self.passback: Json = {}
        self.usage: Usage | None = None
        self.finish_reason = ""
        # The characters that the model has written, of every kind. A keep-alive adds none.
        self.size = 0

    def add(self, chunk: Json) -> None:
        choices = _objects(chunk.get("choices"))
        choice = choices[0] if choices else {}
        if usage := _usage(_object(chunk.get("usage") or choice.get("usage"))):
            self.usage = usage
        # A closing usage chunk shows that the stream is whole, even where no reason is ever given.
        closing = "stop" if usage and not choices else ""
        self.finish_reason = _text(choice.get("finish_reason")) or self.finish_reason or closing
        # A server that ignores `stream` sends one whole message.
        delta = _object(choice.get("delta") or choice.get("message"))
        content = _text(delta.get("content")) or _text(delta.get("refusal"))
        reasoning = _text(delta.get("reasoning_content")) or _text(delta.get("reasoning"))
        self.content += content
        self.reasoning += reasoning
        if encrypted := _text(delta.get("encrypted_content")):
            self.passback["encrypted_content"] = self.passback.get("encrypted_content", "") + encrypted
        details = _objects(delta.get("reasoning_details"))
        # The details repeat the reasoning, where both are sent.
        detailed = sum(len(_text(one.get(key))) for one in details for key in ("text", "summary", "data"))
        self.size += len(content) + len(encrypted) + max(len(reasoning), detailed)
        for detail in details:
            _add_detail(self.passback.setdefault("reasoning_details", []), detail)
        for piece in _objects(delta.get("tool_calls")):
            self._add_call(piece)
        if legacy := _object(delta.get("function_call")):
            self._add_call({"function": legacy})

    def _add_call(self, piece: Json) -> None:
        function = _object(piece.get("function"))
        index, call_id, name = piece.get("index"), _text(piece.get("id")), _text(function.get("name"))
        call = next((call for call in reversed(self.calls) if index in (None, call.index)), None)
        if call is None or _starts_another(call, call_id, name, bool(function.get("arguments"))):
            self.calls.append(call := CallDraft(index))
        before = len(call.name) + len(call.arguments)
        call.id, call.name = call.id or call_id, call.name or name
        arguments = function.get("arguments")
        if arguments is not None:
            call.arguments += (
                arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
            )
        self.size += len(call.name) + len(call.arguments) - before
        call.signature = _object(piece.get("extra_content")) or call.signature


def _starts_another(call: CallDraft, call_id: str, name: str, has_arguments: bool) -> bool:
    """Some servers give parallel calls no index, or the same one. Others repeat the name on every piece."""
    if not (name and call.name):
        return False
    if name != call.name or (call_id and call.id and call_id != call.id):
        return True
    try:
        return has_arguments and isinstance(json.loads(call.arguments), dict)
    except (ValueError, RecursionError):
        return False


def _add_detail(details: list[Json], piece: Json) -> None:
    """Text arrives in pieces and its signature last, but the signature covers the whole block."""
    field = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(_text(piece.get("type")))
    last = details[-1] if details else {}
    if (
        not field
        or last.get("signature")
        or any(last.get(key) != piece.get(key) for key in ("type", "index"))
    ):
        details.append(dict(piece))
        return
    text = _text(last.get(field)) + _text(piece.get(field))
    last |= {key: value for key, value in piece.items() if value} | {field: text}


def _usage(usage: Json) -> Usage | None:
    if not (prompt := _count(usage.get("prompt_tokens"))):
        return None
    completion = _count(usage.get("completion_tokens"))
    # Gemini counts reasoning in the total only.
    unlisted = max(0, _count(usage.get("total_tokens")) - prompt - completion)
    cached = (
        _object(usage.get("prompt_tokens_details")).get("cached_tokens")
        or usage.get("prompt_cache_hit_tokens")
        or usage.get("cached_tokens")
    )
    reasoning = _count(_object(usage.get("completion_tokens_details")).get("reasoning_tokens"))
    return Usage(prompt, completion + unlisted, min(_count(cached), prompt), reasoning or unlisted)


def _object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def _objects(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _text(value: Any) -> str:
    if isinstance(value, list):
        return "".join(_text(part.get("text")) for part in _objects(value))
    return value if isinstance(value, str) else ""


def _count(value: Any) -> int:
    return max(0, value) if isinstance(value, int) else 0
