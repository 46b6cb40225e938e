"""Joins a stream's chunks, whichever provider's shape they have, into pieces to show and then a reply."""

import json
import uuid
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from assistant.llm.messages import Piece, ReasoningPiece, Reply, Retry, TextPiece, ToolCall, Usage
from assistant.llm.parsing.markup import closes_reasoning, sort_unfinished, sort_whole
from assistant.llm.presets import Model
from assistant.llm.request import Json, prompt_tokens
from assistant.llm.tokens import estimate_tokens
from assistant.locales import t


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
        # The usage as it came.
        self.bill: Json = {}
        self.finish_reason = ""
        # The characters that the model has written, of every kind. A keep-alive adds none.
        self.size = 0

    def add(self, chunk: Json) -> None:
        choices = _objects(chunk.get("choices"))
        choice = choices[0] if choices else {}
        if usage := _usage(bill := _object(chunk.get("usage") or choice.get("usage"))):
            self.usage, self.bill = usage, bill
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


class ReplyReader:
    """Reads one attempt. The text pieces since the last `Retry` add up to the reply's content."""

    def __init__(
        self, model: Model, body: Json, tools: Sequence[Json], allow_calls: bool, starts_thinking: bool
    ) -> None:
        # Whether to expect reasoning with no opening tag. `finish` corrects it for the next reply.
        self.starts_thinking = starts_thinking
        self._model, self._body, self._tools = model, body, tools
        self._allow_calls = allow_calls and bool(tools)
        self._shown_text = self._shown_reasoning = ""
        self._sorted_length = 0
        self._field, self._clean_field = "", ""

    def advance(self, draft: Draft) -> Iterator[Piece]:
        # Sorting starts over each time, so a long reply is sorted in longer strides.
        length = len(draft.content) + len(draft.reasoning)
        if length <= self._sorted_length * 1.004:
            return
        self._sorted_length = length
        if draft.reasoning != self._field:
            self._field = draft.reasoning
            self._clean_field = sort_unfinished(
                _mended(draft.reasoning, whole=False), thinking=True
            ).reasoning
        apart = bool(draft.reasoning)
        now = sort_unfinished(_mended(draft.content, whole=False), self.starts_thinking and not apart, apart)
        if now.unopened and not now.content.startswith(self._shown_text):
            yield from self._start_over()
        yield from self._show(_both(self._clean_field, now.reasoning), now.content)

    def break_off(self, draft: Draft) -> Iterator[Piece]:
        """No more will come, so what was held back in case it was markup can be shown."""
        text, apart = _mended(draft.content, whole=False), bool(draft.reasoning)
        now = sort_whole(text, self._tools, self.starts_thinking and not apart, apart)
        yield from self._show("", now.content)

    def finish(self, draft: Draft) -> Generator[Piece, None, Reply]:
        reasoning, content, leaked = self._sort(draft)
        if not content.startswith(self._shown_text) or not reasoning.strip().startswith(
            self._shown_reasoning
        ):
            yield from self._start_over()
        yield from self._show(reasoning.strip(), content)

        calls: dict[str, ToolCall] = {}
        signatures = {}
        for call in ([call for call in draft.calls if call.name] or leaked) if self._allow_calls else ():
            call_id = call.id if call.id and call.id not in calls else f"call_{uuid.uuid4().hex[:16]}"
            calls[call_id] = ToolCall(call_id, _mended(call.name), _mended(call.arguments))
            if call.signature:
                signatures[call_id] = call.signature
        return Reply(
            content=content,
            reasoning=reasoning,
            tool_calls=tuple(calls.values()),
            usage=self.usage(draft),
            provider=self._model.provider,
            model=self._model.name,
            finish_reason="length" if draft.finish_reason == "length" else "tool_calls" if calls else "stop",
            passback=draft.passback | ({"signatures": signatures} if signatures else {}),
            cache_writes=_count(_object(draft.bill.get("prompt_tokens_details")).get("cache_write_tokens")),
            charged=_charge(draft.bill) if self._model.preset.states_cost else None,
        )

    def _sort(self, draft: Draft) -> tuple[str, str, list[CallDraft]]:
        text, field = _mended(draft.content), _mended(draft.reasoning)
        ran_out = draft.finish_reason == "length"
        thinking = self.starts_thinking and not field and (ran_out or closes_reasoning(text))
        main = sort_whole(text, self._tools, thinking, reasoned=bool(field))
        self.starts_thinking = (thinking or main.unopened) and not field
        aside = sort_whole(field, self._tools, thinking=True)
        if not (main.content or main.calls or draft.calls or ran_out):
            # The server took everything for reasoning, the answer or the calls included.
            if not aside.calls:
                aside = sort_whole(field, self._tools)
            reasoning, content, calls = _both(aside.reasoning, main.reasoning), aside.content, aside.calls
        else:
            # Reasoning with no markup goes back to the provider byte for byte.
            kept = field if aside.reasoning == field.strip() else _both(aside.reasoning, aside.content)
            reasoning, content, calls = _both(kept, main.reasoning), main.content, main.calls
        return reasoning, content, [CallDraft(name=name, arguments=arguments) for name, arguments in calls]

    def _start_over(self) -> Iterator[Piece]:
        self._shown_text = self._shown_reasoning = ""
        yield Retry(0, 0, t("llm.resorted"))

    def _show(self, reasoning: str, text: str) -> Iterator[Piece]:
        if reasoning.startswith(self._shown_reasoning) and (new := reasoning[len(self._shown_reasoning) :]):
            self._shown_reasoning = reasoning
            yield ReasoningPiece(new)
        if text.startswith(self._shown_text) and (new := text[len(self._shown_text) :]):
            self._shown_text = text
            yield TextPiece(new)

    def usage(self, draft: Draft) -> Usage:
        """An estimate, unless the provider has counted. It does so only at the end of a reply."""
        if draft.usage:
            return draft.usage
        reasoning = estimate_tokens(draft.reasoning)
        written = estimate_tokens(draft.content + "".join(call.name + call.arguments for call in draft.calls))
        return Usage(prompt_tokens(self._body), written + reasoning, 0, reasoning, estimated=True)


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


def _charge(usage: Json) -> float | None:
    """With the user's own key at the host, OpenRouter's `cost` is only its fee."""
    upstream = _object(usage.get("cost_details")).get("upstream_inference_cost")
    parts = [usage.get("cost"), *[upstream] * (usage.get("is_byok") is True)]
    amounts = [part for part in parts if isinstance(part, int | float) and 0 <= part < 1e6]
    return float(sum(amounts)) if len(amounts) == len(parts) else None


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


def _both(first: str, second: str) -> str:
    return f"{first.rstrip()}\n\n{second}" if first.strip() and second else second or first


def _mended(text: str, whole: bool = True) -> str:
    """JSON escapes let an emoji be split between chunks, and half of one can't be stored or printed."""
    if not whole and "\ud800" <= text[-1:] <= "\udbff":
        text = text[:-1]
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
