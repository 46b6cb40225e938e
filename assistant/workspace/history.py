"""Saved conversations: read back from their logs, checked against today's notes, and asked again."""

from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import cache, lru_cache, partial
from itertools import takewhile
from pathlib import Path

from assistant.claims.citations import Citation, without_markers
from assistant.claims.standing import Version, as_now, renamed
from assistant.claims.verdicts import Checked, check_answer
from assistant.edits.changes import Changes
from assistant.errors import FootnoteError, SettingsError, Unreadable
from assistant.llm.cost import Spent
from assistant.locales import t
from assistant.memory.conversations import Conversations, title_of
from assistant.memory.recall import PastTurn
from assistant.react import events as ev
from assistant.react import trace, transcript
from assistant.react.trace import Turn
from assistant.search.index import NoteIndex
from assistant.search.tables.grep import MAX_PATTERN, grep
from assistant.storage.events import Stored
from assistant.vault.files import file_digest
from assistant.workspace.export import conversation_markdown

_LOGS_KEPT = 32
_VERSIONS_KEPT = 64


class History:
    def __init__(self, conversations: Conversations, index: NoteIndex, changes: Changes) -> None:
        self.conversations = conversations
        self._index, self._changes = index, changes
        self._version = lru_cache(_VERSIONS_KEPT)(partial(_version, index))
        self._logs: OrderedDict[str, tuple[object, list[ev.Event]]] = OrderedDict()
        # By digest, where a cited note was last seen. Once it is edited as well, nothing else leads there.
        self._homes: dict[str, str] = {}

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
        """With each verdict checked against its notes as they are now. Replaced turns keep their places."""
        turns = trace.turns(self._whole_log(conversation))
        digest = cache(partial(file_digest, self._index.root))
        checked = (self._as_now(_with_claims(turn), digest) for turn in turns)
        return [replace(turn, **now._asdict()) for turn, now in zip(turns, checked, strict=True)]

    def events(self, conversation: str) -> list[transcript.Log]:
        """Each turn's, from its start to its end."""
        log = self._whole_log(conversation)
        return transcript.split_turns([event for event in log if not isinstance(event, ev.Replaced)])

    def as_now(self, checked: Checked) -> Checked:
        """Checked again, against the notes as they are now and wherever their lines have gone."""
        return self._as_now(checked, cache(partial(file_digest, self._index.root)))

    def citations(self, conversation: str) -> list[Citation]:
        """Of all its answers, as they were written."""
        return [c for end in transcript.of_kind(self.log(conversation), ev.TurnEnded) for c in end.citations]

    def stamp(self, citations: Iterable[Citation]) -> object:
        """It changes when one of their notes is edited, moved or deleted, and reads none of them."""
        versions = {(c.source.path, c.source.digest) for c in citations if c.source and c.source.path}
        paths = {home for path, digest in versions for home in (path, *self._index.paths_with(digest))}
        paths |= {self._homes.get(digest, path) for path, digest in versions}
        return {path: _stamp(self._index.root / path) for path in paths}

    def start_of(self, conversation: str, position: int) -> ev.TurnStarted:
        starts = transcript.of_kind(self.log(conversation), ev.TurnStarted)
        if not 0 <= position < len(starts):
            raise SettingsError(t("workspace.no_such_turn", count=len(starts)))
        return starts[position]

    def replace_from(self, conversation: str, position: int, question: str) -> None:
        """That turn and all after it make way for the next. What they proposed is taken back."""
        with self.conversations.hold(conversation):
            log = self.log(conversation)
            if position in transcript.replaced(log):
                raise FootnoteError(t("workspace.already_replaced"))
            for event in transcript.closing_events(log):  # Left open by a process that died.
                self.save(conversation, event)
            spans = list(_spans(log[transcript.turn_starts(log)[position] :]))
            rejection = self._changes.take_back(conversation, spans, t("workspace.edits_replaced"))
            self.save(conversation, ev.Replaced(position, rejection))
        old = self.start_of(conversation, position).question
        if question != old and transcript.replaced(log) >= set(range(position)):
            self._retitle(conversation, old, question)

    def _retitle(self, conversation: str, old_question: str, question: str) -> None:
        """Recall gives the title to the model, so one that was made of a replaced question has to go."""
        title, old = self.conversations.get(conversation).title, " ".join(old_question.split())
        if title == old or (title.endswith("…") and old.startswith(title[:-1])):
            self.conversations.rename(conversation, title_of(question))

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
        past, seen, log = [], frozenset[str](), transcript.screen(self.log(conversation), frozenset())
        for number, events in enumerate(transcript.split_turns(log)):
            seen |= transcript.drawn_on(events)
            withheld = [set(event.withheld) for event in transcript.of_kind(events, ev.RoundStarted)]
            if (turn := trace.turn_of(events)).status and not transcript.is_withdrawn(events):
                notes = tuple(sorted(seen - set.intersection(*withheld or [set()])))
                answer = without_markers(turn.answer, turn.citations)
                past.append(PastTurn(conversation, number, turn.at, turn.question, answer, notes))
        return past

    def _whole_log(self, conversation: str) -> list[ev.Event]:
        """A turn whose process died gets the ending that the next turn will store for it."""
        log = self.log(conversation)
        if transcript.closing_events(log) and not self.conversations.is_busy(conversation):
            log = self.log(conversation)  # It may have ended since.
            log += transcript.closing_events(log)
        return log

    def _as_now(self, checked: Checked, digest: Callable[[str], str | None]) -> Checked:
        def read(path: str) -> Version | None:
            return self._version(path, now) if (now := digest(path)) else None

        def holder(line: str) -> Version | None:
            with suppress(FootnoteError):  # A conversation can be read while its notes are away.
                self._index.catch_up(keyword_only=True)
                paths = {
                    match.path for match in grep(self._index.copy(), line[:MAX_PATTERN], case=True).matches
                }
                return read(paths.pop()) if len(paths) == 1 else None
            return None

        followed = renamed(checked, tuple(self._followed(citation, digest) for citation in checked.citations))
        return as_now(
            followed, lambda source: digest(source.path or "") == source.digest, read, cache(holder)
        )

    def _followed(self, citation: Citation, digest: Callable[[str], str | None]) -> Citation:
        """To where its note has been moved or renamed."""
        source = citation.source
        if not (source and source.path):
            return citation
        if digest(source.path) == source.digest:
            self._homes[source.digest] = source.path
            return citation
        if source.path in self._index.paths() and digest(source.path) is None:
            with suppress(FootnoteError):  # A conversation can be read while its notes are away.
                self._index.refresh()
        homes = [path for path in self._index.paths_with(source.digest) if digest(path) == source.digest]
        if len(homes) == 1:
            self._homes[source.digest] = homes[0]
        elif digest(source.path) is not None:
            return citation
        elif digest(home := self._changes.moved_to(source.path)):  # Its links were mended on the way.
            self._homes[source.digest] = home
        return replace(citation, source=replace(source, path=self._homes.get(source.digest, source.path)))


def _with_claims(turn: Turn) -> Checked:
    """An answer that was stored with citations alone gets its verdicts now."""
    if turn.claims or not turn.citations:
        return turn.checked
    return check_answer(turn.answer, turn.checked.sources)


def _version(index: NoteIndex, path: str, _digest: str) -> Version | None:
    """The digest is the key for a cache."""
    with suppress(Unreadable):
        note = index.read(path)
        return Version(path, note.digest, note.lines, note.chunk_at)
    return None


def _spans(log: transcript.Log) -> Iterator[tuple[datetime, datetime]]:
    """When its turns could propose edits. One that died is given its end later, so that does not count."""
    for turn in transcript.split_turns(log):
        ends = (
            end for end in transcript.of_kind(turn, ev.TurnEnded) if end.status not in ("stopped", "failed")
        )
        if steps := [*transcript.of_kind(turn, ev.ToolFinished), *ends]:
            yield turn[0].at, steps[-1].at


def _stamp(file: Path) -> tuple[int, ...]:
    try:
        status = file.stat()
    except OSError:
        return ()
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size
