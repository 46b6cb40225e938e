"""Keeping a conversation inside the model's context."""

import json
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from assistant.llm.client import ChatClient
from assistant.llm.cost import Spent
from assistant.llm.failures import ContextOverflow, ModelError, Stopped
from assistant.llm.messages import Message, Reply, UserMessage
from assistant.llm.tokens import TokenCounter, clip
from assistant.locales import t
from assistant.react import transcript
from assistant.react.events import (
    Compressed,
    CompressionStopped,
    Event,
    ModelReplied,
    Noticed,
    SummaryRequested,
)
from assistant.react.prompts import prompt
from assistant.react.trace import turn_of
from assistant.react.transcript import Log, Screen

# Shares of the budget: where compression starts, what stays word for word, and the summary's size.
_FULL = 0.85
_KEPT = 0.25
_SUMMARY = 0.12
_LONGEST_SUMMARY = 1500
_MESSAGE_OVERHEAD = 4


@dataclass(frozen=True)
class ContextState:
    used: int
    budget: int
    # Neither the provider nor tiktoken has counted it.
    estimated: bool
    compressed_turns: int
    summary: str


class Window:
    def __init__(
        self,
        client: ChatClient,
        counter: TokenCounter,
        system: str,
        tools: Sequence[dict[str, object]],
        screen: Screen,
    ) -> None:
        self.screen = screen
        self._client = client
        self._counter = counter
        self._fixed = counter.count(system + json.dumps(tools, ensure_ascii=False))

    @property
    def budget(self) -> int:
        return self._client.model.context_tokens - self._client.model.reply_tokens

    @property
    def room(self) -> int:
        """What is left for the conversation, beside the system prompt and the tools."""
        return self.budget - self._fixed

    def state(self, log: Log) -> ContextState:
        """The provider's last count, plus ours for what has come since."""
        compression = transcript.last_compression(log)
        messages = transcript.messages(transcript.screen(log, self.screen.withheld(log)))
        used, estimated = self._fixed + self._count(messages), not self._counter.exact
        last = next((e for e in reversed(log) if isinstance(e, ModelReplied | Compressed)), None)
        if isinstance(last, ModelReplied) and last.reply.provider and not last.reply.usage.estimated:
            at = max((at for at, message in enumerate(messages) if message is last.reply), default=None)
            if at is not None:
                since = messages[at + 1 :]
                counted = last.reply.usage.total + self._count(since)
                # A server that silently drops old messages reports too few.
                if counted > used / 2:
                    used, estimated = counted, estimated and bool(since)
        return ContextState(used, self.budget, estimated, compression.turns, compression.summary)

    def make_room(self, log: Log, stop: threading.Event, force: bool = False) -> Iterator[Event]:
        """Summarize whole turns, so no call is parted from its result. `log` grows by what is yielded."""
        if not force and self.state(log).used <= self.budget * _FULL:
            return
        withheld = self.screen.withheld(log, afresh=True)
        view = transcript.screen(log, withheld)
        before, turns = transcript.last_compression(view), transcript.split_turns(view)
        cut, kept = len(turns) - 1, self._size(turns[-1])
        while not force and cut > before.turns + 1:
            kept += self._size(turns[cut - 1])
            if kept > self.room * _KEPT:
                break
            cut -= 1
        if cut > before.turns:
            notes = transcript.drawn_on(log[: transcript.turn_starts(log)[cut]]) - withheld
            before = replace(before, notes=tuple(sorted(notes)), withheld=tuple(sorted(withheld)))
            yield from self._summarize(log, before, turns[:cut], stop)
            force = False
        if force or self.state(log).used > self.budget:
            # This turn alone is too large: only its latest round keeps its results.
            now = transcript.last_compression(log)
            replies = [at for at, event in enumerate(log) if isinstance(event, ModelReplied)]
            in_turn = [at for at in replies if at > transcript.turn_starts(log)[-1]]
            if len(in_turn) > 1 and in_turn[-1] > now.cleared:
                yield Compressed(now.summary, now.turns, in_turn[-1], notes=now.notes, withheld=now.withheld)

    def shrink(self, log: Log, stop: threading.Event, overflow: ContextOverflow) -> Iterator[Event]:
        """After the provider refused a request as too long. Raises that again if nothing can be done."""
        model, events = self._client.model, len(log)
        if overflow.limit and overflow.limit < model.context_tokens:
            self._client.model = replace(model, context_tokens=overflow.limit)
            yield Noticed(t("react.smaller_context", limit=overflow.limit))
        yield from self.make_room(log, stop, force=True)
        if len(log) == events:
            raise overflow

    def _summarize(
        self, log: Log, before: Compressed, turns: Sequence[Log], stop: threading.Event
    ) -> Iterator[Event]:
        size, model = min(int(self.budget * _SUMMARY), _LONGEST_SUMMARY), self._client.model
        summary, spent, system = before.summary, list[Spent](), prompt("summarize", words=size // 2)
        heard = [n for n in range(before.turns, len(turns)) if not transcript.is_withdrawn(turns[n])]
        clearance = self.screen.clearance(log, set(before.withheld), "summary")
        # The summary's request has to fit the context too.
        room = self.budget // 2
        try:
            for count, batch in enumerate(self._batches(turns, heard, room)):
                if count:
                    clearance.renew()
                request = SummaryRequested(
                    model.host, model.label, not model.local, system, summary, batch, room, before.withheld
                )
                yield request
                reply = self._client.complete(system, [summary_input(request, turns)], stop, (), clearance)
                spent.append(self._client.spent(reply))
                if not reply.content.strip():
                    raise ModelError(t("react.empty_reply"))
                summary = clip(reply.content.strip(), size)
        except (ModelError, Stopped) as error:
            spent.append(self._client.spent(self._client.unfinished(error)))
            if isinstance(error, Stopped):
                yield CompressionStopped(Spent.total(spent))
                raise
            yield Noticed(t("react.summary_failed", reason=error))
            latest = heard[-max(size // 100, 1) :]
            asked = (f"The user asked: {clip(turn_of(turns[n]).question, 40)}" for n in latest)
            summary = "\n".join([clip(before.summary, size // 2), *asked])
        yield Compressed(
            summary.strip(), len(turns), before.cleared, Spent.total(spent), before.notes, before.withheld
        )

    def _batches(self, turns: Sequence[Log], numbers: list[int], room: int) -> Iterator[tuple[int, ...]]:
        batch, used = list[int](), 0
        for number in numbers:
            size = self._counter.count(_retold(turns[number], room))
            if batch and used + size > room:
                yield tuple(batch)
                batch, used = [], 0
            batch, used = [*batch, number], used + size
        if batch:
            yield tuple(batch)

    def _size(self, turn: Log) -> int:
        own = (e for e in turn if not (isinstance(e, Compressed) or getattr(e, "is_house_rules", False)))
        return self._count(transcript.messages(list(own)))

    def _count(self, messages: Sequence[Message]) -> int:
        return sum(self._counter.count(_text(message)) + _MESSAGE_OVERHEAD for message in messages)


def summary_input(request: SummaryRequested, turns: Sequence[Log]) -> UserMessage:
    """`turns` are screened as the request says."""
    if not request.turns:
        return UserMessage(request.text)
    retold = "".join(_retold(turns[number], request.room) for number in request.turns)
    return UserMessage(prompt("summarize_input", summary=request.text or "-", turns=retold))


def _retold(events: Log, room: int) -> str:
    turn = turn_of(events)
    cited = "; ".join(f"[{c.id}] {c.source.path or c.source.url}" for c in turn.citations if c.source)
    return (
        f"User: {clip(turn.question, room // 2)}\nAssistant: {clip(f'{turn.answer} {cited}', room // 2)}\n\n"
    )


def _text(message: Message) -> str:
    if isinstance(message, Reply):
        calls = "".join(call.name + call.arguments for call in message.tool_calls)
        return message.content + message.reasoning + calls
    return message.content
