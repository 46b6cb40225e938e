"""Routines from the user's side: listing and saving them, and running those that are due."""

import logging
import sqlite3
import threading
from collections.abc import Callable, Iterator

from assistant.errors import FootnoteError, SettingsError
from assistant.locales import catalog, t
from assistant.routines.files import Routine, all_routines, key_of, routines_dir, save_routine
from assistant.routines.schedule import take_if_due
from assistant.storage.database import Database
from assistant.workspace.background import Run

_POLL_SECONDS = 15
_log = logging.getLogger(__name__)


class Routines:
    def __init__(self, state: Database, start_scheduled: Callable[[Routine], Run]) -> None:
        self._state, self._start = state, start_scheduled
        self._closing = threading.Event()
        self._thread: threading.Thread | None = None

    @property
    def folder(self) -> str:
        return str(routines_dir())

    def all(self) -> list[Routine]:
        return list(all_routines().values())

    def request(self, name: str, text: str = "") -> str:
        """The routine's, followed by `text`."""
        if (routine := (routines := all_routines()).get(key_of(name))) is None:
            raise SettingsError(
                t("routines.unknown", name=name, known=", ".join(routines), folder=self.folder)
            )
        if routine.problem:
            raise SettingsError(routine.problem)
        return f"{routine.request}\n\n{text}".strip()

    def expanded(self, question: str) -> str:
        """With a routine's request in place of the `/name` that it opens with, if it does."""
        name, *text = question.split(maxsplit=1) or [""]
        is_routine = name.startswith("/") and key_of(name) in all_routines().keys() - _commands()
        return self.request(name, *text) if is_routine else question

    def save(self, name: str, request: str, schedule: str = "") -> Routine:
        return save_routine(name, request, schedule, _commands())

    def run_due(self) -> Iterator[tuple[Routine, Run]]:
        """Starts each in turn. Wait for one before you take the next."""
        for routine in self.all():
            if not self._closing.is_set() and take_if_due(self._state, routine):
                yield routine, self._start(routine)

    def follow(self) -> None:
        """Runs them as they fall due, until `close`."""
        if self._thread is None:
            self._thread = threading.Thread(target=self._keep_running, name="footnote-routines", daemon=True)
            self._thread.start()

    def close(self) -> None:
        self._closing.set()

    def _keep_running(self) -> None:
        while not self._closing.is_set():
            try:
                for _, run in self.run_due():
                    run.wait()
            except (FootnoteError, sqlite3.Error) as error:
                _log.warning("A routine could not start: %s", error)
            self._closing.wait(_POLL_SECONDS)


def _commands() -> frozenset[str]:
    """The chat's own, each of which has a line of help."""
    return frozenset(key.removeprefix("slash_") for key in catalog("en", "cli") if key.startswith("slash_"))
