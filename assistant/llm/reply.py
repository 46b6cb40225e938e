"""Turns a provider's draft into clean pieces to show, and in the end into a reply."""

import uuid
from collections.abc import Generator, Iterator, Sequence

from assistant.llm.chunks import CallDraft, Draft
from assistant.llm.markup import closes_reasoning, sort_unfinished, sort_whole
from assistant.llm.messages import Piece, ReasoningPiece, Reply, Retry, TextPiece, ToolCall, Usage
from assistant.llm.presets import Model
from assistant.llm.request import Json, prompt_tokens
from assistant.llm.tokens import estimate_tokens
from assistant.texts import t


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
            usage=draft.usage or self._estimate(draft),
            provider=self._model.provider,
            model=self._model.name,
            finish_reason="length" if draft.finish_reason == "length" else "tool_calls" if calls else "stop",
            passback=draft.passback | ({"signatures": signatures} if signatures else {}),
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

    def _estimate(self, draft: Draft) -> Usage:
        reasoning = estimate_tokens(draft.reasoning)
        written = estimate_tokens(draft.content + "".join(call.name + call.arguments for call in draft.calls))
        return Usage(prompt_tokens(self._body), written + reasoning, 0, reasoning, estimated=True)


def _both(first: str, second: str) -> str:
    return f"{first.rstrip()}\n\n{second}" if first.strip() and second else second or first


def _mended(text: str, whole: bool = True) -> str:
    """JSON escapes let an emoji be split between chunks, and half of one can't be stored or printed."""
    if not whole and "\ud800" <= text[-1:] <= "\udbff":
        text = text[:-1]
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
