"""Turns a provider's draft into pieces to show, and a reply."""

import uuid
from collections.abc import Generator, Iterator, Sequence

from assistant.llm.chunks import Draft
from assistant.llm.messages import Piece, ReasoningPiece, Reply, TextPiece, ToolCall, Usage
from assistant.llm.presets import Model
from assistant.llm.request import Json, prompt_tokens
from assistant.llm.tokens import estimate_tokens


class ReplyReader:
    def __init__(
        self, model: Model, body: Json, tools: Sequence[Json], allow_calls: bool, starts_thinking: bool
    ) -> None:
        self.starts_thinking = starts_thinking
        self._model, self._body, self._allow_calls = model, body, allow_calls and bool(tools)
        self._text = self._reasoning = ""

    def advance(self, draft: Draft) -> Iterator[Piece]:
        if new := draft.reasoning[len(self._reasoning) :]:
            yield ReasoningPiece(new)
        if new := draft.content[len(self._text) :]:
            yield TextPiece(new)
        self._text, self._reasoning = draft.content, draft.reasoning

    def finish(self, draft: Draft) -> Generator[Piece, None, Reply]:
        yield from self.advance(draft)
        calls: dict[str, ToolCall] = {}
        signatures = {}
        for call in draft.calls if self._allow_calls else ():
            call_id = call.id if call.id and call.id not in calls else f"call_{uuid.uuid4().hex[:16]}"
            calls[call_id] = ToolCall(call_id, call.name, call.arguments)
            if call.signature:
                signatures[call_id] = call.signature
        usage = draft.usage or Usage(
            prompt_tokens(self._body), estimate_tokens(draft.content), estimated=True
        )
        passback = draft.passback | ({"signatures": signatures} if signatures else {})
        return Reply(
            draft.content,
            draft.reasoning,
            tuple(calls.values()),
            usage,
            self._model.provider,
            self._model.name,
            "length" if draft.finish_reason == "length" else "tool_calls" if calls else "stop",
            passback,
        )
