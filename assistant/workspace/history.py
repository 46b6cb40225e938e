"""Saved conversations, read back from their logs."""

from collections import OrderedDict
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from assistant.errors import SettingsError
from assistant.llm.presets import Model, preset_for
from assistant.llm.request import request_body
from assistant.memory.conversations import Conversations
from assistant.memory.recall import PastTurn
from assistant.react import events as ev
from assistant.react import screening, trace, transcript
from assistant.react.citations import mark_changed, without_markers
from assistant.react.spending import Spent
from assistant.texts import t
from assistant.vault.read import file_digest

_LOGS_KEPT = 32


@dataclass(frozen=True)
class Sent:
    """One round's request to the model."""

    host: str
    model: str
    messages: list[dict[str, Any]]
    tools: list[dict[str, Any]]


class History:
    def __init__(self, conversations: Conversations, root: Path) -> None:
        self.conversations = conversations
        self._root = root
        self._logs: OrderedDict[str, tuple[object, list[ev.Event]]] = OrderedDict()

    def log(self, conversation: str) -> list[ev.Event]:
        """Only events that are new are decoded. The last known one is read again, in case of a restore."""
        last, known = self._logs.pop(conversation, (None, []))
        rows = self.conversations.log(conversation, skip=max(len(known) - 1, 0))
        if known and rows[:1] != [last]:
            return self.log(conversation)
        with self.conversations.decoding():
            log = known + [ev.decode(*row) for row in rows[bool(known) :]]
        self._logs[conversation] = (rows[-1] if rows else None, log)
        if len(self._logs) > _LOGS_KEPT:
            self._logs.popitem(last=False)
        return log[:]

    def save(self, conversation: str, event: ev.Event) -> None:
        self.conversations.append(conversation, *ev.encode(event))

    def turns(self, conversation: str) -> list[trace.Turn]:
        """With each citation checked against its note as it is now."""
        log = self.log(conversation)
        if transcript.closing_events(log) and not self.conversations.is_busy(conversation):
            log = self.log(conversation)
            log += transcript.closing_events(log)
        digest = cache(partial(file_digest, self._root))
        return [replace(turn, citations=mark_changed(turn.citations, digest)) for turn in trace.turns(log)]

    def spent(self, conversation: str) -> Spent:
        return Spent.total(turn.spent for turn in trace.turns(self.log(conversation)))

    def notes(self, conversation: str) -> frozenset[str]:
        return screening.drawn_on(self.log(conversation))

    def past_turns(self, conversation: str) -> list[PastTurn]:
        """For recall: each finished turn, with every note that its answer could have drawn on."""
        past, seen = [], frozenset[str]()
        for number, events in enumerate(transcript.split_turns(self.log(conversation))):
            seen |= screening.drawn_on(events)
            withheld = [set(event.withheld) for event in transcript.of_kind(events, ev.RoundStarted)]
            if (turn := trace.turn_of(events)).status and not transcript.is_withdrawn(events):
                notes = tuple(sorted(seen - set.intersection(*withheld or [set()])))
                answer = without_markers(turn.answer, turn.citations)
                past.append(PastTurn(conversation, number, turn.at, turn.question, answer, notes))
        return past

    def sent(self, conversation: str, position: int, round_num: int) -> Sent | None:
        """Derived from the log by the code that built it. None for a round that sent nothing."""
        log = self.log(conversation)
        bounds = [*transcript.turn_starts(log), len(log)]
        if not 0 <= position < len(bounds) - 1:
            raise SettingsError(t("workspace.no_such_turn", count=len(bounds) - 1))
        start = None
        for at in range(bounds[position], bounds[position + 1]):
            event = log[at]
            if isinstance(event, ev.RoundStarted) and event.round_num == round_num and event.host:
                start = event
            elif start and isinstance(event, ev.ModelReplied | ev.TurnEnded):
                return _request(log[:at], start)
        return _request(log[: bounds[position + 1]], start) if start else None


def _request(log: transcript.Log, start: ev.RoundStarted) -> Sent:
    briefing = transcript.of_kind(log, ev.Briefed)[-1]
    view = screening.screen(log, set(start.withheld))
    system, messages, tools = transcript.request(view, briefing.system, list(briefing.tools), start.mode)
    provider, _, name = start.model.partition("/")
    preset = preset_for(provider, name)
    model = Model(provider, name, "", "", preset.context_tokens, None, False, preset)
    body = request_body(model, system, messages, tools, start.mode == "tools")
    return Sent(start.host, start.model, body["messages"], body.get("tools", []))
