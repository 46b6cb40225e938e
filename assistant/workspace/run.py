"""A turn on a thread of its own, which a front end can watch, leave and rejoin."""

import logging
import threading
from collections.abc import Iterator

from assistant.errors import FootnoteError
from assistant.react import events as ev
from assistant.react.steps import Streamed
from assistant.react.trace import Turn, turn_of

_log = logging.getLogger(__name__)


class Run:
    def __init__(self, turn: Iterator[ev.Event], stop: threading.Event) -> None:
        """The question is saved before this returns, and a refusal is raised here."""
        started = next(turn)
        assert isinstance(started, ev.TurnStarted)
        self.conversation = started.conversation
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
