"""Research runs: starting, watching, cancelling and resuming them."""

import logging
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from filelock import FileLock

from assistant.claims.verdicts import Checked
from assistant.edits.records import Edit
from assistant.errors import FootnoteError, SettingsError
from assistant.llm.client import ChatClient
from assistant.llm.failures import Stopped
from assistant.locales import t
from assistant.react import trace, transcript
from assistant.research.findings import Findings, checked_against
from assistant.research.roles import Team, angles_from
from assistant.research.runs import ResearchRun, ResearchRuns, Stage, new_id
from assistant.research.workflow import Workflow
from assistant.storage.database import Database
from assistant.workspace.documents import Evidence
from assistant.workspace.edits import Edits
from assistant.workspace.house_rules import rules_for_model
from assistant.workspace.sent import Sent, requests_of
from assistant.workspace.turn import LARGEST_RESULT, Parts, agent_for, memories, preface, reader_for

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
        edits: Edits,
        checked: Callable[[str], str],
    ) -> None:
        self._parts, self._client, self._edits, self._checked = parts, client, edits, checked
        self._runs = ResearchRuns(state)
        self._running: dict[str, tuple[threading.Thread, threading.Event]] = {}
        # Why a run is interrupted, when it is because nothing could be saved.
        self._unsaved_errors: dict[str, str] = {}

    @property
    def active(self) -> int:
        """Runs in this process."""
        return len(self._running)

    def start(self, question: str) -> str:
        """Returns the run's id at once."""
        client, question, run = self._need_model(), self._checked(question), new_id()
        self._begin(run, client, partial(self._runs.create, question, run), wait=0)
        return run

    def resume(self, run: str) -> None:
        """Go on with a run that was interrupted, cancelled or failed. Finished work is kept."""
        client = self._need_model()
        if (status := self.get(run).status) == "completed":
            raise FootnoteError(t("research.already_done"))
        winding_down = status in ("cancelled", "failed")
        self._begin(run, client, partial(self._runs.reopen, run), wait=2 if winding_down else 0)

    def resume_interrupted(self) -> None:
        for run in self.recent():
            if run.status == "interrupted":
                with suppress(FootnoteError):  # Another process has it, or there is no model now.
                    self.resume(run.id)

    def cancel(self, run: str) -> None:
        """From any process."""
        self._runs.end(self.get(run).id, "cancelled")

    def delete(self, run: str) -> None:
        lock = self._runs.hold(self.get(run).id, wait=2)
        try:
            self._runs.delete(run)
        finally:
            lock.release()

    def get(self, run: str) -> ResearchRun:
        found = self._runs.get(run)
        return replace(found, error=self._unsaved_errors.get(run)) if found.status == "interrupted" else found

    def recent(self) -> list[ResearchRun]:
        return self._runs.recent()

    def actors(self, run: str) -> list[Actor]:
        logs = self._runs.logs(self.get(run).id)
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
            sent = partial(requests_of, self._parts, logs[name], len(transcript.turn_starts(logs[name])) - 1)
            actors.append(Actor(name, title, turns[name], sent))
        return actors

    def report(self, run: str) -> str:
        if (found := self.get(run)).report is None:
            raise FootnoteError(t("research.no_report", status=t(f"research.status_{found.status}")))
        return found.report

    def checked(self, run: str) -> tuple[str, Checked]:
        """The report without its title and its list of sources, and the verdicts on that."""
        body = self.report(run).partition("\n")[2]
        body = re.sub(r"\n## [^\n]*\n\n- \[\d+\] (?:(?!\n## ).)*\Z", "", body, flags=re.DOTALL)
        return body, checked_against(body, Findings(self._runs, run).kept)

    def evidence(self, run: str) -> dict[str, Any]:
        """What has been found so far."""
        found, findings = self.get(run), Findings(self._runs, run)
        return Evidence.of(found, run_id=found.id, findings=findings.kept, dropped=findings.dropped).as_dict()

    def save_as_note(self, run: str, path: str | None = None) -> Edit:
        """Proposes it, in a conversation of its own."""
        (text, checked), question = self.checked(run), self.get(run).question
        notes = {note for finding in Findings(self._runs, run).kept for note in finding.notes}
        notes |= transcript.drawn_on(self._runs.logs(run).get("writer", []))
        conversation = self._edits.new_conversation(question)
        return self._edits.overviews.propose(conversation, question, text, checked, notes, path=path)

    def close(self) -> None:
        """Runs are left as interrupted, so that the next start goes on with them."""
        for thread, stop in list(self._running.values()):
            stop.set()
            thread.join(5)

    def _need_model(self) -> ChatClient:
        if self._client is None:
            raise SettingsError(t("research.needs_model"))
        return self._client

    def _begin(self, run: str, client: ChatClient, mark_running: Callable[[], object], wait: float) -> None:
        """The lock comes first, since a run that is marked as running and has no holder is interrupted."""
        lock = self._runs.hold(run, wait)
        try:
            mark_running()
        except BaseException:
            lock.release()
            raise
        self._unsaved_errors.pop(run, None)
        stop = threading.Event()
        thread = threading.Thread(target=self._work, args=(run, client, stop, lock), daemon=True)
        self._running[run] = (thread, stop)
        thread.start()

    def _work(self, run: str, client: ChatClient, stop: threading.Event, lock: FileLock) -> None:
        watcher = threading.Thread(target=self._watch_for_cancel, args=(run, stop), daemon=True)
        watcher.start()
        try:
            self._runs.end(run, "completed", report=self._workflow(run, client, stop).run())
        except Stopped:
            pass
        except FootnoteError as error:
            self._fail(run, str(error))
        except Exception as error:
            _log.exception("The research run failed")
            self._fail(run, self._parts.settings.without_keys(repr(error)))
        finally:
            stop.set()
            watcher.join()
            del self._running[run]
            lock.release()

    def _fail(self, run: str, error: str) -> None:
        try:
            self._runs.end(run, "failed", error)
        except FootnoteError as unsaved:
            self._unsaved_errors[run] = str(unsaved)

    def _watch_for_cancel(self, run: str, stop: threading.Event) -> None:
        while not stop.wait(_POLL_SECONDS):
            with suppress(FootnoteError):  # The run meets the same fault in its storage, and reports it.
                if self.get(run).status != "running":
                    stop.set()

    def _workflow(self, run: str, client: ChatClient, stop: threading.Event) -> Workflow:
        self._parts.index.catch_up()
        found = self.get(run)
        reader = reader_for(self._parts, [], remote=not client.model.local)
        if reader.remote:
            self._parts.user_data.check()
        client.learn_context()
        view, model = reader.view(), client.model
        room = model.context_tokens - model.reply_tokens

        def enter(stage: Stage) -> None:
            self._runs.enter(run, stage)
            client.learn_context()  # The stage before may have loaded the model.

        return Workflow(
            question=found.question,
            team=Team(self._runs, found, partial(agent_for, self._parts, client), stop),
            findings=Findings(self._runs, run),
            settings=self._parts.settings,
            reader=reader,
            today=preface(),
            memories=list(memories(view, found.question, LARGEST_RESULT)),
            house_rules=list(rules_for_model(self._parts.settings, self._parts.index, reader, room)),
            room=lambda: client.model.context_tokens // 3,
            enter=enter,
        )
