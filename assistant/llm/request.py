"""Builds the request body that a provider accepts, with placeholders for secrets."""

import json
import re
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any, TypeVar

from assistant.llm.messages import Message, Piece, Reply, Retry, ToolMessage, UserMessage
from assistant.llm.presets import Model
from assistant.llm.tokens import estimate_tokens, with_margin
from assistant.outbound.door import Secrets, each_string, in_json

Json = dict[str, Any]

# Some providers refuse a message with no text.
_BLANK = "…"

M = TypeVar("M", bound=Message)
_LAST_WORD = re.compile(r"(?<![!-~])[!-~]{1,2000}\Z")


def request_body(
    model: Model, system: str, messages: Sequence[Message], tools: Sequence[Json], allow_calls: bool
) -> Json:
    preset = model.preset
    body: Json = {
        "model": model.name,
        "messages": _messages(model, system, messages),
        "stream": True,
        "stream_options": {"include_usage": True},
        **preset.extra,
    }
    if tools and (allow_calls or preset.honours_tool_choice):
        body["tools"] = list(tools)
        if not allow_calls:
            body["tool_choice"] = "none"
    if model.temperature is not None and preset.accepts_temperature:
        body["temperature"] = min(model.temperature, preset.max_temperature)
    if preset.always_limited:
        # A short prompt leaves a reasoning model more than the reserved room.
        room = model.context_tokens - with_margin(prompt_tokens(body))
        body[preset.limit_field] = min(preset.reply_tokens, max(model.reply_tokens, room))
    # A file name or a terminal can bring in a lone surrogate, which UTF-8 cannot carry.
    sendable: Json = json.loads(json.dumps(body, ensure_ascii=False).encode(errors="replace"))
    return sendable


def prompt_tokens(body: Json) -> int:
    """An estimate of the request's size."""
    tokens = estimate_tokens(json.dumps(body["tools"], ensure_ascii=False)) if "tools" in body else 0
    for message in body["messages"]:
        texts = [value for value in message.values() if isinstance(value, str)]
        texts += [text for call in message.get("tool_calls", ()) for text in call["function"].values()]
        tokens += 3 + sum(map(estimate_tokens, texts))
    return tokens


def masked(messages: Sequence[Message], secrets: Secrets) -> list[Message]:
    def learnt(text: str) -> str:
        secrets.learn(text)
        return text

    for message in messages:
        _changed(message, learnt)
    return [_changed(message, secrets.masked) for message in messages]


def restored(pieces: Generator[Piece, None, Reply], secrets: Secrets) -> Generator[Piece, None, Reply]:
    """A placeholder can arrive in parts, so a word is held back until it has ended."""
    held: Piece | None = None
    with closing(pieces):
        while True:
            try:
                piece = next(pieces)
            except StopIteration as end:
                yield from _released(held, secrets)
                reply: Reply = end.value
                return _changed(reply, secrets.restored)
            except Exception:
                yield from _released(held, secrets)
                raise
            if isinstance(piece, Retry) or type(piece) is not type(held):
                yield from _released(held, secrets)
            elif held:
                piece = replace(piece, text=held.text + piece.text)
            held = None
            if not isinstance(piece, Retry) and (word := _LAST_WORD.search(piece.text)):
                piece, held = replace(piece, text=piece.text[: word.start()]), replace(piece, text=word[0])
            yield from _released(piece, secrets)


def _messages(model: Model, system: str, messages: Sequence[Message]) -> list[Json]:
    sent: list[Json] = [{"role": "system", "content": system}] if system else []
    for message in messages:
        match message:
            case UserMessage() if model.preset.alternating_roles and sent and sent[-1]["role"] == "user":
                sent[-1]["content"] += f"\n\n{message.content}"
            case UserMessage():
                sent.append({"role": "user", "content": message.content or _BLANK})
            case ToolMessage():
                result = {
                    "role": "tool",
                    "tool_call_id": message.call_id,
                    "content": message.content or _BLANK,
                }
                sent.append(result | {"name": message.name} if model.preset.names_tool_results else result)
            case Reply():
                sent.append(_assistant_message(model, message))
    return sent


def _assistant_message(model: Model, reply: Reply) -> Json:
    preset = model.preset
    own = (reply.provider, reply.model) == (model.provider, model.name)
    passback = dict(reply.passback) if own else {}
    signatures = passback.pop("signatures", {})
    message: Json = {"role": "assistant", "content": reply.content, **passback}
    if not reply.content.strip():
        message["content"] = None if reply.tool_calls else _BLANK
    reasoning = reply.reasoning if own and reply.reasoning else preset.missing_reasoning
    # The details repeat the reasoning.
    if preset.reasoning_field and reasoning is not None and "reasoning_details" not in passback:
        message[preset.reasoning_field] = reasoning
    for position, call in enumerate(reply.tool_calls):
        function = {"name": call.name, "arguments": _json_object(call.arguments)}
        sent: Json = {"id": call.id, "type": "function", "function": function}
        if signature := signatures.get(call.id) or (position == 0 and preset.missing_signature):
            sent["extra_content"] = signature
        message.setdefault("tool_calls", []).append(sent)
    return message


def _json_object(arguments: str) -> str:
    """Several providers refuse the whole conversation over one earlier call with malformed arguments."""
    try:
        # `int` refuses NaN and Infinity, which are not JSON.
        if isinstance(json.loads(arguments, parse_constant=int), dict):
            return arguments
    except (ValueError, RecursionError):
        pass
    import json_repair

    try:
        meant = json_repair.loads(arguments)
        return json.dumps(meant if isinstance(meant, dict) else {}, ensure_ascii=False, allow_nan=False)
    except (ValueError, RecursionError):
        return "{}"


def _released(piece: Piece | None, secrets: Secrets) -> list[Piece]:
    if isinstance(piece, Retry):
        return [piece]
    return [replace(piece, text=secrets.restored(piece.text))] if piece and piece.text else []


def _changed(message: M, change: Callable[[str], str]) -> M:
    if not isinstance(message, Reply):
        return replace(message, content=change(message.content))
    return replace(
        message,
        content=change(message.content),
        reasoning=change(message.reasoning),
        tool_calls=tuple(replace(c, arguments=in_json(c.arguments, change)) for c in message.tool_calls),
        passback=each_string(message.passback, change),
    )
