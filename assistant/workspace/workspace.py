"""One notes folder, with its index, its conversations and a model."""

import threading
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from datetime import date, datetime, tzinfo
from functools import partial
from pathlib import Path
from typing import Self

from assistant.claims.stale import Notes
from assistant.claims.verdicts import Claim
from assistant.config.log import start_log
from assistant.config.settings import Settings, load_settings
from assistant.edits.changes import Changes
from assistant.errors import FootnoteError, SettingsError
from assistant.llm.client import ChatClient
from assistant.llm.presets import Model
from assistant.llm.tokens import TokenCounter
from assistant.locales import t
from assistant.memory.conversations import Conversations
from assistant.memory.facts import Facts
from assistant.memory.recall import Recall
from assistant.outbound.door import Door
from assistant.privacy.user_data import UserData, kept_from_services
from assistant.react import events as ev
from assistant.react import prompts, transcript
from assistant.react.agent import play
from assistant.react.small_talk import is_goodbye
from assistant.react.trace import Turn
from assistant.react.window import ContextState, Window
from assistant.routines.files import Routine
from assistant.search.filters import Filters
from assistant.search.private_notes import Reason
from assistant.search.tables import reports
from assistant.search.tables.copy import Copy
from assistant.search.tables.grep import grep
from assistant.search.tables.results import Health, Matches, Stale, Table, Tasks
from assistant.search.tables.sql import query
from assistant.storage.backup import scratch_folder, write_backup
from assistant.storage.private_list import PrivateList
from assistant.storage.restore import (
    Contents,
    Holdings,
    Restored,
    contents_of,
    holdings_in,
    received,
    restore_backup,
)
from assistant.text.lines import storable
from assistant.vault.links import Attachments
from assistant.vault.notes import Note
from assistant.workspace import background
from assistant.workspace.background import Run
from assistant.workspace.checking import TextCheck, check
from assistant.workspace.edits import Edits
from assistant.workspace.folder import Folder
from assistant.workspace.history import History
from assistant.workspace.house_rules import HouseRules, house_rules
from assistant.workspace.models import Models, configured_model
from assistant.workspace.notion import Notion
from assistant.workspace.research import Research
from assistant.workspace.routines import Routines
from assistant.workspace.sent import Sent, requests_of
from assistant.workspace.suggestions import suggest
from assistant.workspace.tidying import Tidying
from assistant.workspace.turn import (
    Errand,
    Parts,
    listed_tools,
    preface,
    respond,
    system_prompt,
    tools_for,
    window_for,
)
from assistant.workspace.usage import DayOfUse, by_day

MAX_QUESTION_LENGTH = 200_000
# Of the room that the model has for the conversation.
_QUESTION_SHARE = 0.7


class Workspace(Folder):
    """Threads may share one, and processes may each open the same folder."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.conversations = Conversations(self._state)
        self._changes = Changes(self._state, settings.notes_dir, self.index)
        self.history = History(self.conversations, self.index, self._changes)
        self.tidying = Tidying(self.index, self._changes, self.conversations)
        self._counter = TokenCounter(settings.cache_dir, settings.vocabulary.url)
        # Turns and comparisons that may still be running.
        self._runs: list[Run] = []
        self._runs_lock = threading.Lock()
        self.routines = Routines(self._state, self._start_scheduled)
        self._configure(settings)

    def _configure(self, settings: Settings) -> None:
        """Build the parts that depend on the model or the keys."""
        model, door = configured_model(settings), Door(settings)
        private = partial(kept_from_services, self.index)
        self.settings, self.model = settings, model
        self._client = ChatClient(model, door) if model else None
        self.facts = Facts(self._state, self.index.encoder, private, settings.without_keys)
        self.recall = Recall(self._state, self.history.past_turns, self.index.encoder, private)
        user_data = UserData(self.index, self.conversations, self.facts, self.recall, self._changes)
        self.parts = Parts(settings, self.index, user_data, door, self._counter)
        self.models = Models(settings, door)
        self.edits = Edits(self.parts, self.history, model)
        self.overviews = self.edits.overviews
        self.notion = Notion(self.parts, self._state, self.history, self.edits)
        self.research = Research(self.parts, self._state, self._client, self.edits, self._checked)

    @classmethod
    def open(cls, notes: str | Path | None = None, **settings: str) -> Self:
        """Keyword arguments are settings by their variable's name, as in `LLM_MODEL="qwen3"`."""
        return cls(load_settings(notes, settings))

    def close(self) -> None:
        self.routines.close()
        self.research.close()
        runs = self._runs
        for run in runs:
            run.stop()
        for run in runs:
            run.wait(5)
        if self._client:
            self._client.close()
        self.notion.close()
        super().close()

    def grep(
        self,
        pattern: str,
        filters: Filters | None = None,
        *,
        regex: bool = False,
        case: bool = False,
        remote: bool = False,
    ) -> Matches:
        """Every line with the text. With `remote`, this and the next three see as a remote model does."""
        found = grep(self._copy(filters, remote), pattern, regex, case)
        return self.privacy.masked_lines(found) if remote else found

    def query(self, sql: str, *, remote: bool = False, traced: bool = False) -> Table:
        """`traced` also finds each row's line, or the rows behind a count or a sum."""
        return query(self._copy(None, remote), sql, traced=traced)

    def tasks(
        self,
        status: str = "open",
        due_until: str | date | None = None,
        filters: Filters | None = None,
        *,
        remote: bool = False,
    ) -> Tasks:
        return reports.tasks(self._copy(filters, remote), status, str(due_until or "") or None)

    def health(self, *, remote: bool = False) -> Health:
        return replace(reports.health(self._copy(None, remote)), stale=self._stale(remote))

    def house_rules(self) -> HouseRules | None:
        """As they stand for the chat model."""
        return house_rules(self.settings, self.index, remote=bool(self.model and not self.model.local))

    def check(self, text: str, *, file: Path | None = None, remote: bool = False) -> TextCheck:
        """A verdict on each sentence of any text. Name the `file` that it is from, if there is one."""
        return check(self.parts, self._state, self._client, text, file, remote)

    def private_notes(self) -> Mapping[str, Reason]:
        """By path, as the folder is now."""
        self.index.refresh()
        return self.index.private().reasons

    def read(self, path: str) -> Note:
        """A note as it is now, for the user's own eyes."""
        return self.index.read(path)

    def sent(self, conversation: str, position: int, round_num: int | None = None) -> list[Sent]:
        """The requests of one turn, or of one of its rounds. Round 0 stands for the summaries."""
        return requests_of(self.parts, self.history.log(conversation), position, round_num)

    def attachments(self, path: str) -> Attachments:
        """The folder's pictures and other files, as the note at `path` names them."""
        return Attachments(self.settings.notes_dir, path)

    def usage(self, zone: tzinfo | None = None) -> list[DayOfUse]:
        """Tokens and cost by day and model. With no `zone`, days are this machine's."""
        return by_day(self._state, zone)

    def suggestions(self) -> list[str]:
        """First questions that the notes alone answer."""
        return suggest(self.parts)

    def backup(self) -> tuple[str, bytes]:
        """A backup's file name and its content."""
        with scratch_folder() as scratch:
            file = write_backup(self.settings, scratch)
            return file.name, file.read_bytes()

    def look_into(self, name: str, upload: bytes) -> Contents:
        """What an uploaded backup holds. Nothing is changed."""
        with received(name, upload) as file:
            return contents_of(file)

    def restore(self, name: str, upload: bytes) -> Restored:
        """In place of what is saved now, of which a backup is kept."""
        with received(name, upload) as file:
            return restore_backup(self.settings, file, replace=True)

    def holdings(self) -> Holdings:
        """What a restore would replace."""
        with self._state.read() as db:
            return holdings_in(db)

    def ask(
        self,
        question: str,
        conversation: str | None = None,
        *,
        persona: str | None = None,
        stop: threading.Event | None = None,
    ) -> Generator[ev.Event, None, None]:
        """Run one turn, from `TurnStarted` to `TurnEnded`. Without `conversation`, it begins a new one."""
        return self._ask(question, conversation, persona, stop or threading.Event())

    def _ask(
        self,
        question: str,
        conversation: str | None,
        persona: str | None,
        stop: threading.Event,
        corrects: tuple[int, int, int] | None = None,
        max_tokens: int | None = None,
    ) -> Generator[ev.Event, None, None]:
        voice = self._persona(conversation, persona)
        question, errand = self._understood(question, voice)
        conversation = conversation or self.conversations.create(question, voice.id).id
        with self.conversations.hold(conversation):
            log = self.history.log(conversation)
            save = partial(self.history.save, conversation)
            for event in transcript.closing_events(log):  # Left open by a process that died.
                save(event)
                log.append(event)
            started = ev.TurnStarted(conversation, question, preface(), corrects)
            rest = respond(self.parts, self._client, voice, log, stop, errand=errand, max_tokens=max_tokens)
            with closing(play(self._turn(started, rest), log, save)) as events:
                yield from (event for event in events if not isinstance(event, ev.TurnEnded))
        # Outside the lock, so that the caller can act on it at once.
        yield log[-1]

    def _understood(self, question: str, voice: prompts.Persona) -> tuple[str, Errand | None]:
        """Every reason to refuse a question is found here."""
        question = self._checked(self.routines.expanded(question), voice)
        return question, self.overviews.errand_for(question)

    def start(self, question: str, conversation: str | None = None, *, persona: str | None = None) -> Run:
        """Like `ask`, but in the background, so that it outlives whoever is watching."""
        return self._start(question, conversation, persona)

    def _start(
        self,
        question: str,
        conversation: str | None,
        persona: str | None,
        corrects: tuple[int, int, int] | None = None,
    ) -> Run:
        stop = threading.Event()
        run = Run(self._ask(question, conversation, persona, stop, corrects), stop)
        self._keep(run)
        return run

    def _start_scheduled(self, routine: Routine) -> Run:
        """Nobody is there to see a refusal, so that is kept as the conversation's answer."""
        title, stop = f"/{routine.name} · {datetime.now().astimezone():%Y-%m-%d}", threading.Event()
        conversation = self.conversations.create(title, unread=True).id
        try:
            run = Run(
                self._ask(routine.request, conversation, None, stop, None, self.settings.routine_tokens), stop
            )
        except SettingsError as error:
            events = ev.TurnStarted(conversation, routine.request), ev.TurnEnded("failed", error=str(error))
            for event in events:
                self.history.save(conversation, event)
            run = Run(iter(events), stop)
        self._keep(run)
        return run

    def correct(self, conversation: str, position: int, claim: Claim) -> Run:
        """Start a turn in which the model looks again at this sentence of that turn's answer."""
        earlier = [turn for turn in self.history.turns(conversation)[: position + 1] if not turn.replaced]
        sentence = sum(other.start <= claim.start for other in earlier[-1].claims)
        question = t("workspace.correction", sentence=sentence, answer=len(earlier))
        return self._start(question, conversation, None, (position, claim.start, claim.end))

    def ask_again(self, conversation: str, position: int, question: str | None = None) -> Run:
        """Like `start`, in place of that turn and all after it. With no `question`, it is a retry."""
        asked = self.history.start_of(conversation, position)
        # First, so that a question which is refused replaces nothing.
        voice = self._persona(conversation)
        question, _ = self._understood(asked.question if question is None else question, voice)
        self.history.replace_from(conversation, position, question)
        return self._start(
            question, conversation, None, asked.corrects if question == asked.question else None
        )

    def running(self, conversation: str) -> Run | None:
        return next((run for run in self._runs if run.conversation == conversation and not run.done), None)

    def compare(self, question: str, models: Sequence[str]) -> list[tuple[Model, Run]]:
        """Start one read-only, unsaved turn for each `provider/model`."""
        named = list(map(self.models.named, models))
        runs = background.compare(self.parts, self._state, self._checked(question), named)
        self._keep(*(run for _, run in runs))
        return runs

    def turns(self, conversation: str) -> list[Turn]:
        """With each citation checked against its note as it is now."""
        turns = self.history.turns(conversation)
        waiting = turns[-1] if turns and self.edits.pending(conversation) else None
        return [
            replace(turn, status="answered")
            if turn.status == "awaiting_approval" and turn is not waiting
            else turn
            for turn in turns
        ]

    def context(self, conversation: str | None) -> ContextState | None:
        """How full the model's context is. None with no model."""
        log = self.history.log(conversation) if conversation else []
        window = self._window(self._persona(conversation), log)
        return window.state(log) if window else None

    def _copy(self, filters: Filters | None, remote: bool) -> Copy:
        if remote:
            self.parts.user_data.now()
        else:
            self.index.catch_up(keyword_only=True)
        return self.index.copy(filters or Filters(), remote)

    def _stale(self, remote: bool) -> list[Stale]:
        """A remote reader gets no sentences, since how a line reads now may hold a password."""
        return [replace(own, sentences=[]) if remote else own for own in Notes(self.index, remote).stale()]

    def _keep(self, *runs: Run) -> None:
        """Newest first: a turn is marked done a moment after the next may have begun."""
        with self._runs_lock:
            self._runs = [*runs, *(old for old in self._runs if not old.done)]

    def _turn(self, started: ev.TurnStarted, rest: Iterator[ev.Event]) -> Iterator[ev.Event]:
        yield started
        for event in rest:
            if isinstance(event, ev.TurnEnded) and event.status == "answered":
                if is_goodbye(started.question):
                    with suppress(FootnoteError):  # Nothing was said that is worth a record.
                        self.edits.journal(started.conversation)
                if self.edits.pending(started.conversation):
                    event = replace(event, status="awaiting_approval")
            yield event

    def _persona(self, conversation: str | None, wanted: str | None = None) -> prompts.Persona:
        own = self.conversations.get(conversation).persona if conversation else None
        persona = prompts.load_persona(wanted or own or prompts.DEFAULT_PERSONA)
        if own and persona.id != own:
            raise SettingsError(t("workspace.other_persona", name=own))
        return persona

    def _window(self, persona: prompts.Persona, log: transcript.Log) -> Window | None:
        if self._client is None:
            return None
        tools = listed_tools(tools_for(self.parts, persona), log, self._client.model.context_tokens)
        return window_for(self.parts, self._client, system_prompt(persona), tools)

    def _checked(self, question: str, persona: prompts.Persona | None = None) -> str:
        question = storable(question).replace("\0", "").strip()
        if not question:
            raise SettingsError(t("workspace.empty_question"))
        if len(question) > MAX_QUESTION_LENGTH:
            raise SettingsError(t("workspace.long_question", length=len(question), limit=MAX_QUESTION_LENGTH))
        if window := self._window(persona or self._persona(None), [ev.TurnStarted("", question)]):
            size, limit = self.parts.counter.count(question), max(int(window.room * _QUESTION_SHARE), 200)
            if size > limit:
                raise SettingsError(t("workspace.question_overflows", size=size, limit=limit))
        return self.settings.without_keys(question)


class LongRunningWorkspace(Workspace):
    """It follows the folder and Notion, runs routines that are due, and goes on with interrupted research."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._replaced = ExitStack()
        self.index.follow()
        self.research.resume_interrupted()
        self.notion.follow()
        self.routines.follow()

    def reconfigure(self, settings: Settings) -> None:
        """Running turns and research end with the settings that they began with. The index keeps its own."""
        if settings == self.settings:
            return
        client, research, notion = self._client, self.research, self.notion
        start_log(settings)
        PrivateList(settings).entries()  # From here on, the folder keeps what the settings name.
        self._configure(settings)
        if client:
            self._replaced.callback(client.close)
        self._replaced.callback(research.close)
        self._take_over(notion)

    def close(self) -> None:
        self.routines.close()
        self.research.close()
        for run in self._runs:
            run.stop()  # Before its client is closed, so that it ends as stopped and not as failed.
        self._replaced.close()
        super().close()

    def _take_over(self, old: Notion) -> None:
        """A sync that is cut short loses nothing, so it starts again with the new token."""
        was_running = old.running
        old.close()
        self.notion.follow()
        if was_running and self.notion.configured:
            self.notion.start()
