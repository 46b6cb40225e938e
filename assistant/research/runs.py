"""Research runs in `state.db`. Like a conversation, a run is a log, so it can go on after a restart."""

import secrets
import sqlite3
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Literal

from filelock import FileLock
from pydantic import TypeAdapter

from assistant.errors import FootnoteError, SettingsError
from assistant.llm.cost import Spent
from assistant.locales import t
from assistant.react import events as ev
from assistant.storage.database import Database
from assistant.storage.events import EventStore, Stored
from assistant.storage.locks import Locks

# "interrupted" is never stored: it is a run that is stored as running, and that no process holds.
Status = Literal["running", "interrupted", "completed", "failed", "cancelled"]
Stage = Literal["planning", "researching", "reviewing", "writing"]
# The actor that findings are stored under.
FINDINGS = "board"
_SPENT = TypeAdapter(Spent)


class UnknownRun(SettingsError):
    pass


@dataclass(frozen=True)
class ResearchRun:
    id: str
    question: str
    status: Status
    stage: Stage
    error: str | None
    created_at: datetime
    spent: Spent
    report: str | None


class ResearchRuns:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.events = EventStore(database, "run")
        self._locks = Locks(database.path.parent)

    def create(self, question: str, run: str | None = None) -> str:
        run = run or new_id()
        with self._database.write() as db:
            db.execute(
                "INSERT INTO research_runs VALUES (?, ?, 'running', 'planning', NULL, ?, '{}', NULL)",
                (run, question, datetime.now(UTC).isoformat()),
            )
        return run

    def get(self, run: str) -> ResearchRun:
        return self._as_it_stands(self._stored(run))

    def recent(self) -> list[ResearchRun]:
        with self._database.read() as db:
            stored = list(map(_run, db.execute("SELECT * FROM research_runs ORDER BY created_at DESC")))
        return list(map(self._as_it_stands, stored))

    def delete(self, run: str) -> None:
        with self._database.write() as db:
            db.execute("DELETE FROM research_runs WHERE id = ?", (run,))

    def hold(self, run: str, wait: float) -> FileLock:
        """Be the one process that runs it, until the lock is released."""
        if (lock := self._locks.take(f"research-{run}", wait)) is None:
            raise FootnoteError(t("research.still_running"))
        return lock

    def reopen(self, run: str) -> None:
        self._update(run, "status = 'running', error = NULL")

    def enter(self, run: str, stage: Stage) -> None:
        self._update(run, "stage = ?", stage)

    def end(self, run: str, status: Status, error: str | None = None, report: str | None = None) -> None:
        """The first ending stands, so a cancelled run never turns into a completed one."""
        with self._database.write() as db:
            db.execute(
                "UPDATE research_runs SET status = ?, error = ?, report = ?"
                " WHERE id = ? AND status = 'running'",
                (status, error, report, run),
            )

    def append(self, run: str, event: Stored, spent: Spent | None = None) -> None:
        with self._database.write() as db:
            self.events.append(db, run, event)
            if spent:
                before = db.execute("SELECT spent FROM research_runs WHERE id = ?", (run,)).fetchone()[0]
                total = _SPENT.dump_json(Spent.total([_SPENT.validate_json(before), spent])).decode()
                db.execute("UPDATE research_runs SET spent = ? WHERE id = ?", (total, run))

    def logs(self, run: str) -> dict[str, list[ev.Event]]:
        """By role."""
        logs: dict[str, list[ev.Event]] = {}
        with self._database.decoding():
            for kind, data, actor in self.events.read(run):
                if actor != FINDINGS:
                    logs.setdefault(actor, []).append(ev.decode(kind, data))
        return logs

    def _stored(self, run: str) -> ResearchRun:
        with self._database.read() as db:
            row = db.execute("SELECT * FROM research_runs WHERE id = ?", (run,)).fetchone()
            if row is None:
                raise UnknownRun(t("research.unknown", id=run))
            return _run(row)

    def _as_it_stands(self, run: ResearchRun) -> ResearchRun:
        if run.status != "running" or self._locks.is_held(f"research-{run.id}"):
            return run
        run = self._stored(run.id)  # It may have ended since it was read.
        return replace(run, status="interrupted") if run.status == "running" else run

    def _update(self, run: str, change: str, *values: str) -> None:
        with self._database.write() as db:
            db.execute(f"UPDATE research_runs SET {change} WHERE id = ?", (*values, run))


def new_id() -> str:
    return secrets.token_hex(5)


def _run(row: sqlite3.Row) -> ResearchRun:
    fields = dict(row)
    fields.update(
        created_at=datetime.fromisoformat(row["created_at"]), spent=_SPENT.validate_json(row["spent"])
    )
    return ResearchRun(**fields)
