"""Saved conversations: read back from their logs, and as Markdown for export and for notes."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import takewhile

from assistant.claims.citations import Citation, mark_changed, without_markers
from assistant.claims.export import inert, source_markdown
from assistant.errors import FootnoteError
from assistant.llm.cost import Spent
from assistant.locales import t
from assistant.memory.conversations import Conversation, Conversations
from assistant.memory.recall import PastTurn
from assistant.react import events as ev
from assistant.react import trace, transcript
from assistant.react.trace import Turn
from assistant.search.index import NoteIndex
from assistant.storage.events import Stored
from assistant.text.lines import one_line
from assistant.tools.builtin.planning import record_debate
from assistant.vault.notes import file_digest

_LOGS_KEPT = 32


class History:
    def __init__(self, conversations: Conversations, index: NoteIndex) -> None:
        self.conversations = conversations
        self._index = index
        self._logs: OrderedDict[str, tuple[object, list[ev.Event]]] = OrderedDict()

    def log(self, conversation: str) -> list[ev.Event]:
        """Only events that are new are decoded. The last known one is read again, in case of a restore."""
        last, known = self._logs.pop(conversation, (None, []))
        rows = self.conversations.events.read(conversation, skip=max(len(known) - 1, 0))
        erasures = self.conversations.get(conversation).erasures
        if known and (rows[:1], erasures) != last:
            return self.log(conversation)
        with self.conversations.events.database.decoding():
            log = known + [ev.decode(row.kind, row.data) for row in rows[bool(known) :]]
        self._logs[conversation] = ((rows[-1:], erasures), log)
        if len(self._logs) > _LOGS_KEPT:
            self._logs.popitem(last=False)
        return log[:]

    def save(self, conversation: str, event: ev.Event) -> None:
        self.conversations.append(conversation, Stored(*ev.encode(event)))

    def turns(self, conversation: str) -> list[trace.Turn]:
        """With each citation checked against its note as it is now."""
        turns = map(trace.turn_of, self.events(conversation))
        digest = cache(partial(file_digest, self._index.root))
        return [
            replace(
                turn, citations=mark_changed(tuple(self._followed(c, digest) for c in turn.citations), digest)
            )
            for turn in turns
        ]

    def events(self, conversation: str) -> list[transcript.Log]:
        """Each turn's. One whose process died gets the ending that the next turn will store for it."""
        log = self.log(conversation)
        if transcript.closing_events(log) and not self.conversations.is_busy(conversation):
            log = self.log(conversation)  # It may have ended since.
            log += transcript.closing_events(log)
        return transcript.split_turns(log)

    def number_of(self, started: ev.TurnStarted) -> int:
        """Turns count from 1."""
        starts = transcript.of_kind(self.log(started.conversation), ev.TurnStarted)
        return sum(1 for _ in takewhile(lambda other: other != started, starts)) + 1

    def export(self, conversation: str) -> str:
        return conversation_markdown(self.conversations.get(conversation), self.turns(conversation))

    def spent(self, conversation: str) -> Spent:
        return Spent.total(turn.spent for turn in trace.turns(self.log(conversation)))

    def notes(self, conversation: str) -> frozenset[str]:
        return transcript.drawn_on(self.log(conversation))

    def past_turns(self, conversation: str) -> list[PastTurn]:
        """For recall: each finished turn, with every note that its answer could have drawn on."""
        past, seen = [], frozenset[str]()
        for number, events in enumerate(transcript.split_turns(self.log(conversation))):
            seen |= transcript.drawn_on(events)
            withheld = [set(event.withheld) for event in transcript.of_kind(events, ev.RoundStarted)]
            if (turn := trace.turn_of(events)).status and not transcript.is_withdrawn(events):
                notes = tuple(sorted(seen - set.intersection(*withheld or [set()])))
                answer = without_markers(turn.answer, turn.citations)
                past.append(PastTurn(conversation, number, turn.at, turn.question, answer, notes))
        return past

    def _followed(self, citation: Citation, digest: Callable[[str], str | None]) -> Citation:
        """To where its note has been moved or renamed."""
        source = citation.source
        if not (source and source.path) or digest(source.path) == source.digest:
            return citation
        if source.path in self._index.paths() and digest(source.path) is None:
            with suppress(FootnoteError):  # A conversation can be read while its notes are away.
                self._index.refresh()
        homes = [path for path in self._index.paths_with(source.digest) if digest(path) == source.digest]
        return replace(citation, source=replace(source, path=homes[0])) if len(homes) == 1 else citation


@dataclass(frozen=True)
class Debate:
    topic: str
    side: str
    # Empty while it goes on.
    verdict: str


def debate_in(turns: Sequence[Turn]) -> Debate | None:
    saved: dict[str, str] = {}
    for call in (call for turn in turns for each in turn.rounds for call in each.tool_calls):
        if call.name == record_debate.name and call.status == "ok":
            saved |= {name.lower(): str(value) for name, value in call.arguments.items() if value}
    return Debate(saved.get("topic", ""), saved.get("side", ""), saved.get("verdict", "")) if saved else None


def conversation_markdown(conversation: Conversation, turns: Sequence[Turn]) -> str:
    parts = [inert(f"# {conversation.title}")]
    if debate := debate_in(turns):
        parts.append(
            inert(t("workspace.debate", topic=debate.topic, side=debate.side, verdict=debate.verdict or "-"))
        )
    for turn in turns:
        heading = one_line(turn.question, 120)
        parts += [inert(f"## {heading}"), f"*{turn.at.astimezone():%Y-%m-%d %H:%M}*"]
        if heading != turn.question:
            parts.append(inert("\n".join(f"> {line}" for line in turn.question.splitlines())))
        parts.append(answer_markdown(turn) or f"*{t('workspace.no_answer')}*")
    return "\n\n".join(parts) + "\n"


def answer_markdown(turn: Turn) -> str:
    mark = f"*{t('react.unfinished')}*" if turn.is_cut_off else ""
    sources = "\n".join(map(source_markdown, turn.citations))
    return "\n\n".join(filter(None, [inert(turn.answer), mark, sources]))
