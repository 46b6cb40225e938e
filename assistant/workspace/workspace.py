"""One notes folder, with its index, its conversations and a model."""

import threading
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Self

from assistant.config import Settings, load_settings
from assistant.errors import SettingsError
from assistant.llm.client import ChatClient
from assistant.llm.presets import Model, resolve_model
from assistant.llm.tokens import TokenCounter
from assistant.memory.conversations import Conversations
from assistant.memory.state import open_state
from assistant.react import events as ev
from assistant.react import trace, transcript
from assistant.react.citations import mark_changed
from assistant.react.spending import Spent
from assistant.react.steps import play
from assistant.react.window import ContextState
from assistant.search.filters import Filters
from assistant.search.index import NoteIndex
from assistant.search.results import SearchResult
from assistant.search.upkeep import check_folder
from assistant.texts import t
from assistant.vault.read import file_digest, read_note
from assistant.vault.records import Note
from assistant.workspace import assembly, comparison
from assistant.workspace.run import Run

MAX_QUESTION_LENGTH = 200_000


class Workspace:
    """Threads may share one, and processes may each open the same folder."""

    def __init__(self, settings: Settings) -> None:
        check_folder(settings)
        self.settings = settings
        self.model = resolve_model(settings.llm)
        try:
            settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._state = open_state(settings.data_dir / "state.db")
        except OSError as error:
            raise SettingsError(
                t("workspace.no_data_dir", path=settings.data_dir, reason=error.strerror)
            ) from error
        self.index = NoteIndex(settings)
        self.conversations = Conversations(self._state)
        self._client = ChatClient(self.model) if self.model else None
        self._parts = assembly.Parts(
            settings, self.index, TokenCounter(settings.cache_dir, settings.vocabulary.url)
        )
        self._runs: dict[str, Run] = {}

    @classmethod
    def open(cls, notes: str | Path | None = None, **settings: str) -> Self:
        """Keyword arguments are settings by their variable's name, as in `LLM_MODEL="qwen3"`."""
        return cls(load_settings(notes, settings))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for run in list(self._runs.values()):
            run.stop()
            run.wait(5)
        if self._client:
            self._client.close()
        self.index.close()
        self._state.close()

    def search(self, query: str, k: int = 10, filters: Filters | None = None) -> SearchResult:
        self.index.catch_up()
        return self.index.search(query, k, filters or Filters())

    def read(self, path: str) -> Note:
        """A note as it is now, for the user's own eyes."""
        return read_note(self.settings.notes_dir, path)

    def ask(
        self, question: str, conversation: str | None = None, *, stop: threading.Event | None = None
    ) -> Generator[ev.Event, None, None]:
        """Run one turn, from `TurnStarted` to `TurnEnded`. Without `conversation`, it begins a new one."""
        question = self._checked(question)
        conversation = conversation or self.conversations.create(question).id
        with self.conversations.hold(conversation):
            log = self._log(conversation)
            save = partial(self._save, conversation)
            for event in transcript.closing_events(log):  # Left open by a process that died.
                save(event)
                log.append(event)
            yield from play(self._turn(conversation, question, log, stop or threading.Event()), log, save)

    def start(self, question: str, conversation: str | None = None) -> Run:
        """Like `ask`, but in the background, so that it outlives whoever is watching."""
        stop = threading.Event()
        run = Run(self.ask(question, conversation, stop=stop), stop)
        self._runs[run.conversation] = run
        for key, old in list(self._runs.items()):
            if old.done:
                self._runs.pop(key, None)
        return run

    def compare(self, question: str, models: Sequence[str]) -> list[tuple[Model, Run]]:
        """Start one read-only, unsaved turn for each `provider/model`."""
        return comparison.compare(self._parts, self._checked(question), models)

    def running(self, conversation: str) -> Run | None:
        run = self._runs.get(conversation)
        return run if run and not run.done else None

    def turns(self, conversation: str) -> list[trace.Turn]:
        """With each citation checked against its note as it is now."""
        log = self._log(conversation)
        if transcript.closing_events(log) and not self.conversations.is_busy(conversation):
            log = self._log(conversation)
            log += transcript.closing_events(log)
        digest = cache(partial(file_digest, self.settings.notes_dir))
        return [replace(turn, citations=mark_changed(turn.citations, digest)) for turn in trace.turns(log)]

    def spent(self, conversation: str) -> Spent:
        return Spent.total(turn.spent for turn in trace.turns(self._log(conversation)))

    def context(self, conversation: str | None) -> ContextState | None:
        """How full the model's context is. None with no model."""
        if self._client is None:
            return None
        log = self._log(conversation) if conversation else []
        return assembly.window_for(self._parts, self._client).state(log)

    def _turn(
        self, conversation: str, question: str, log: transcript.Log, stop: threading.Event
    ) -> Iterator[ev.Event]:
        yield ev.TurnStarted(conversation, question, assembly.preface())
        yield from assembly.respond(self._parts, self._client, log, stop)

    def _checked(self, question: str) -> str:
        question = question.encode(errors="replace").decode().replace("\0", "").strip()
        if not question:
            raise SettingsError(t("workspace.empty_question"))
        if len(question) > MAX_QUESTION_LENGTH:
            raise SettingsError(t("workspace.long_question", length=len(question), limit=MAX_QUESTION_LENGTH))
        if self._client:
            room = assembly.window_for(self._parts, self._client).room
            if (size := self._parts.counter.count(question)) > max(room * 0.7, 200):
                raise SettingsError(
                    t("workspace.question_overflows", size=size, limit=max(int(room * 0.7), 200))
                )
        return question

    def _log(self, conversation: str) -> list[ev.Event]:
        return [ev.decode(*row) for row in self.conversations.log(conversation)]

    def _save(self, conversation: str, event: ev.Event) -> None:
        self.conversations.append(conversation, *ev.encode(event))
