"""Turns in the background, which a front end can watch, leave and rejoin: one, or several to compare."""

import logging
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing

from assistant.errors import FootnoteError, SettingsError
from assistant.llm.client import ChatClient
from assistant.llm.presets import Model
from assistant.locales import t
from assistant.react import events as ev
from assistant.react.agent import Streamed, play
from assistant.react.prompts import DEFAULT_PERSONA, load_persona
from assistant.react.trace import Turn, turn_of
from assistant.storage.database import Database
from assistant.storage.events import record_spending
from assistant.workspace import turn
from assistant.workspace.turn import Parts

_log = logging.getLogger(__name__)

_MOST_MODELS = 6


class Run:
    def __init__(self, turn: Iterator[ev.Event], stop: threading.Event) -> None:
        """The question is saved before this returns, and a refusal is raised here."""
        started = next(turn)
        assert isinstance(started, ev.TurnStarted)
        self.started, self.conversation = started, started.conversation
        # Streamed so far in the present round.
        self._streamed = Streamed()
        self.reasoning = ""
        self.done = False
        self._events: list[ev.Event] = [started]
        self._stop = stop
        self._changed = threading.Condition()
        threading.Thread(target=self._work, args=(turn,), name="footnote-turn", daemon=True).start()

    @property
    def draft(self) -> str:
        return self._streamed.latest

    @property
    def turn(self) -> Turn:
        return turn_of([event for event in self._events[:] if event.stored])

    @property
    def stopping(self) -> bool:
        return self._stop.is_set()

    def stop(self) -> None:
        self._stop.set()

    def wait(self, seconds: float | None = None) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: self.done, seconds)

    def events(self, start: int = 0) -> Iterator[ev.Event]:
        """Every event from the `start`th, as they come."""
        while True:
            with self._changed:
                if not self.done and start >= len(self._events):
                    self._changed.wait(0.5)  # Windows delivers Ctrl-C only between waits.
                fresh, done = self._events[start:], self.done
            yield from fresh
            start += len(fresh)
            if done:
                return

    def _work(self, turn: Iterator[ev.Event]) -> None:
        try:
            for event in turn:
                self._add(event)
        except FootnoteError as error:  # The turn's own ending could not be saved.
            self._add(ev.TurnEnded("failed", self.draft.strip(), error=str(error)))
        except Exception as error:
            _log.exception("The turn failed")
            self._add(ev.TurnEnded("failed", error=repr(error)))
        finally:
            with self._changed:
                self.done = True
                self._changed.notify_all()

    def _add(self, event: ev.Event) -> None:
        with self._changed:
            self._events.append(event)
            self._streamed.add(event)
            if isinstance(event, ev.ReasoningStreamed):
                self.reasoning += event.text
            elif isinstance(event, ev.RoundStarted | ev.Retrying):
                self.reasoning = ""
            self._changed.notify_all()


def compare(parts: Parts, state: Database, question: str, models: Sequence[Model]) -> list[tuple[Model, Run]]:
    if not 2 <= len(models) <= _MOST_MODELS:
        raise SettingsError(t("compare.count", limit=_MOST_MODELS))
    stops = [(model, threading.Event()) for model in models]
    return [(model, Run(_turn(parts, state, model, question, stop), stop)) for model, stop in stops]


def _turn(
    parts: Parts, state: Database, model: Model, question: str, stop: threading.Event
) -> Iterator[ev.Event]:
    def count(event: ev.Event) -> None:
        """Only what it cost is saved."""
        with state.write() as db:
            record_spending(db, "comparison", ev.encode(event)[1])

    log: list[ev.Event] = [ev.TurnStarted("", question, turn.preface())]
    yield log[0]
    with closing(ChatClient(model, parts.door)) as client:
        events = turn.respond(parts, client, load_persona(DEFAULT_PERSONA), log, stop, read_only=True)
        yield from play(events, log, count)
