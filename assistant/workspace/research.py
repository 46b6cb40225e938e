"""Research runs: starting, watching, cancelling and resuming them."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from filelock import FileLock

from assistant.database import Database
from assistant.errors import FootnoteError, SettingsError
from assistant.llm.client import ChatClient
from assistant.llm.failures import Stopped
from assistant.memory.changes import Edit
from assistant.react import screening, trace
from assistant.react.citations import Citation
from assistant.react.transcript import turn_starts
from assistant.research import report
from assistant.research.board import Board
from assistant.research.cast import Cast
from assistant.research.plan import angles_from
from assistant.research.store import Studies, Study, new_id
from assistant.research.workflow import Workflow
from assistant.texts import t
from assistant.workspace import assembly, reminders
from assistant.workspace.assembly import Parts
from assistant.workspace.review import Review
from assistant.workspace.sent import Sent, requests_of

_POLL_SECONDS = 0.3
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Actor:
    """The planner, a researcher, a round of review, or the writer."""

    name: str
    title: str
    # Its latest attempt.
    turn: trace.Turn
    # The requests of a round of that.
    sent: Callable[[int], list[Sent]]


class Research:
    def __init__(
        self,
        parts: Parts,
        state: Database,
        client: ChatClient | None,
        edits: Review,
        checked: Callable[[str], str],
    ) -> None:
        self._parts, self._client, self._edits, self._checked = parts, client, edits, checked
        self._studies = Studies(state)
        self._running: dict[str, tuple[threading.Thread, threading.Event]] = {}
        # Why a run is interrupted, when it is because nothing could be saved.
        self._unsaved_errors: dict[str, str] = {}

    @property
    def active(self) -> int:
        """Runs in this process."""
        return len(self._running)

    def start(self, question: str) -> str:
        """Returns the run's id at once."""
        client, question, study = self._need_model(), self._checked(question), new_id()
        self._begin(study, client, partial(self._studies.create, question, study), wait=0)
        return study

    def resume(self, study: str) -> None:
        """Go on with a run that was interrupted, cancelled or failed. Finished work is kept."""
        client = self._need_model()
        if (status := self.get(study).status) == "completed":
            raise FootnoteError(t("research.already_done"))
        winding_down = status in ("cancelled", "failed")
        self._begin(study, client, partial(self._studies.reopen, study), wait=2 if winding_down else 0)

    def resume_interrupted(self) -> None:
        for study in self.recent():
            if study.status == "interrupted":
                with suppress(FootnoteError):  # Another process has it, or there is no model now.
                    self.resume(study.id)

    def cancel(self, study: str) -> None:
        """From any process."""
        self._studies.end(self.get(study).id, "cancelled")

    def delete(self, study: str) -> None:
        lock = self._studies.hold(self.get(study).id, wait=2)
        try:
            self._studies.delete(study)
        finally:
            lock.release()

    def get(self, study: str) -> Study:
        found = self._studies.get(study)
        return (
            replace(found, error=self._unsaved_errors.get(study)) if found.status == "interrupted" else found
        )

    def recent(self) -> list[Study]:
        return self._studies.recent()

    def actors(self, study: str) -> list[Actor]:
        logs = self._studies.logs(self.get(study).id)
        turns = {name: trace.turns(log)[-1] for name, log in logs.items()}
        angles = angles_from(turns["planner"].answer if "planner" in turns else "")
        actors = []
        for name in sorted(turns):  # The alphabet happens to follow the order of work.
            role, _, number = name.partition("-")
            title = (
                angles[int(number) - 1].perspective
                if role == "researcher"
                else t(f"research.{role}", number=number)
            )
            sent = partial(requests_of, self._parts, logs[name], len(turn_starts(logs[name])) - 1)
            actors.append(Actor(name, title, turns[name], sent))
        return actors

    def report(self, study: str) -> str:
        if (found := self.get(study)).report is None:
            raise FootnoteError(t("research.no_report", status=t(f"research.status_{found.status}")))
        return found.report

    def citations(self, study: str) -> tuple[Citation, ...]:
        """The report's, without its title and its list of sources."""
        body = self.report(study).partition("\n")[2].rsplit("\n## ", 1)[0]
        return report.cited_in(body, Board(self._studies, study).findings)

    def evidence(self, study: str) -> dict[str, Any]:
        """What has been found so far."""
        found = self.get(study)
        return {"run_id": found.id, "question": found.question} | report.evidence(Board(self._studies, study))

    def save_as_note(self, study: str) -> Edit:
        """Proposes it, in a conversation of its own."""
        text, question = self.report(study), self.get(study).question
        notes = {note for finding in Board(self._studies, study).findings for note in finding.notes}
        notes |= screening.drawn_on(self._studies.logs(study).get("writer", []))
        return self._edits.propose_note(self._edits.new_conversation(question), "", question, text, notes)

    def close(self) -> None:
        """Runs are left as interrupted, so that the next start goes on with them."""
        for thread, stop in list(self._running.values()):
            stop.set()
            thread.join(5)

    def _need_model(self) -> ChatClient:
        if self._client is None:
            raise SettingsError(t("research.needs_model"))
        return self._client

    def _begin(self, study: str, client: ChatClient, mark_running: Callable[[], object], wait: float) -> None:
        """The lock comes first, since a run that is marked as running and has no holder is interrupted."""
        lock = self._studies.hold(study, wait)
        try:
            mark_running()
        except BaseException:
            lock.release()
            raise
        self._unsaved_errors.pop(study, None)
        stop = threading.Event()
        thread = threading.Thread(target=self._work, args=(study, client, stop, lock), daemon=True)
        self._running[study] = (thread, stop)
        thread.start()

    def _work(self, study: str, client: ChatClient, stop: threading.Event, lock: FileLock) -> None:
        watcher = threading.Thread(target=self._watch_for_cancel, args=(study, stop), daemon=True)
        watcher.start()
        try:
            self._studies.end(study, "completed", report=self._workflow(study, client, stop).run())
        except Stopped:
            pass
        except FootnoteError as error:
            self._fail(study, str(error))
        except Exception as error:
            _log.exception("The research run failed")
            self._fail(study, self._parts.settings.without_keys(repr(error)))
        finally:
            stop.set()
            watcher.join()
            del self._running[study]
            lock.release()

    def _fail(self, study: str, error: str) -> None:
        try:
            self._studies.end(study, "failed", error)
        except FootnoteError as unsaved:
            self._unsaved_errors[study] = str(unsaved)

    def _watch_for_cancel(self, study: str, stop: threading.Event) -> None:
        while not stop.wait(_POLL_SECONDS):
            with suppress(FootnoteError):  # The run meets the same fault in its storage, and reports it.
                if self.get(study).status != "running":
                    stop.set()

    def _workflow(self, study: str, client: ChatClient, stop: threading.Event) -> Workflow:
        self._parts.index.catch_up()
        found = self.get(study)
        reader = assembly.reader_for(self._parts, [], remote=not client.model.local)
        if reader.remote:
            self._parts.keeper.check()
        view = reader.view()
        return Workflow(
            question=found.question,
            cast=Cast(self._studies, found, partial(assembly.agent_for, self._parts, client), stop),
            board=Board(self._studies, study),
            settings=self._parts.settings,
            reader=reader,
            today=assembly.preface(),
            memories=list(reminders.memories(view, found.question, assembly.LARGEST_RESULT)),
            room=client.model.context_tokens // 3,
            enter=partial(self._studies.enter, study),
        )
