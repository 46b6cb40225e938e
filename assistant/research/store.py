"""Research runs in `state.db`. Like a conversation, a run is a log, so it can go on after a restart."""

import secrets
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Literal

from filelock import FileLock
from pydantic import TypeAdapter

from assistant.database import Database
from assistant.errors import FootnoteError, SettingsError
from assistant.memory.locks import Locks
from assistant.react import events as ev
from assistant.react.spending import Spent
from assistant.texts import t

# "interrupted" is never stored: it is a run that is stored as running, and that no process holds.
Status = Literal["running", "interrupted", "completed", "failed", "cancelled"]
Stage = Literal["planning", "researching", "reviewing", "writing"]
BOARD = "board"
_SPENT = TypeAdapter(Spent)


class UnknownStudy(SettingsError):
    pass


@dataclass(frozen=True)
class Study:
    id: str
    question: str
    status: Status
    stage: Stage
    error: str | None
    created_at: datetime
    spent: Spent
    report: str | None


class Studies:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._locks = Locks(database.path.parent)

    def create(self, question: str, study: str | None = None) -> str:
        study = study or new_id()
        with self._database.write() as db:
            db.execute(
                "INSERT INTO studies VALUES (?, ?, 'running', 'planning', NULL, ?, '{}', NULL)",
                (study, question, datetime.now(UTC).isoformat()),
            )
        return study

    def get(self, study: str) -> Study:
        return self._as_it_stands(self._stored(study))

    def recent(self) -> list[Study]:
        with self._database.read() as db:
            stored = list(map(_study, db.execute("SELECT * FROM studies ORDER BY created_at DESC")))
        return list(map(self._as_it_stands, stored))

    def delete(self, study: str) -> None:
        with self._database.write() as db:
            db.execute("DELETE FROM studies WHERE id = ?", (study,))

    def hold(self, study: str, wait: float) -> FileLock:
        """Be the one process that runs it, until the lock is released."""
        if (lock := self._locks.take(f"study-{study}", wait)) is None:
            raise FootnoteError(t("research.still_running"))
        return lock

    def reopen(self, study: str) -> None:
        self._update(study, "status = 'running', error = NULL")

    def enter(self, study: str, stage: Stage) -> None:
        self._update(study, "stage = ?", stage)

    def end(self, study: str, status: Status, error: str | None = None, report: str | None = None) -> None:
        """The first ending stands, so a cancelled run never turns into a completed one."""
        with self._database.write() as db:
            db.execute(
                "UPDATE studies SET status = ?, error = ?, report = ? WHERE id = ? AND status = 'running'",
                (status, error, report, study),
            )

    def append(self, study: str, actor: str, kind: str, data: str, spent: Spent | None = None) -> None:
        with self._database.write() as db:
            db.execute("INSERT INTO study_entries VALUES (NULL, ?, ?, ?, ?)", (study, actor, kind, data))
            if spent:
                before = db.execute("SELECT spent FROM studies WHERE id = ?", (study,)).fetchone()[0]
                total = _SPENT.dump_json(Spent.total([_SPENT.validate_json(before), spent])).decode()
                db.execute("UPDATE studies SET spent = ? WHERE id = ?", (total, study))

    def board_entries(self, study: str) -> list[tuple[str, str]]:
        return [(kind, data) for _, kind, data in self._entries(study, "=")]

    def logs(self, study: str) -> dict[str, list[ev.Event]]:
        logs: dict[str, list[ev.Event]] = {}
        entries = self._entries(study, "!=")
        with self._database.decoding():
            for actor, kind, data in entries:
                logs.setdefault(actor, []).append(ev.decode(kind, data))
        return logs

    def event_fields(self, kinds: Sequence[str], fields: Sequence[str]) -> list[str]:
        """For each event of these kinds in any run, a JSON array of two or more of its fields."""
        with self._database.read() as db:
            rows = db.execute(
                f"SELECT json_extract(data{', ?' * len(fields)}) FROM study_entries"
                f" WHERE kind IN ({', '.join('?' * len(kinds))})",
                (*fields, *kinds),
            )
            return [row[0] for row in rows]

    def _stored(self, study: str) -> Study:
        with self._database.read() as db:
            row = db.execute("SELECT * FROM studies WHERE id = ?", (study,)).fetchone()
            if row is None:
                raise UnknownStudy(t("research.unknown", id=study))
            return _study(row)

    def _as_it_stands(self, study: Study) -> Study:
        if study.status != "running" or self._locks.is_held(f"study-{study.id}"):
            return study
        study = self._stored(study.id)  # It may have ended since it was read.
        return replace(study, status="interrupted") if study.status == "running" else study

    def _entries(self, study: str, sign: Literal["=", "!="]) -> list[sqlite3.Row]:
        """`json` fails on an entry that is garbled."""
        with self._database.read() as db:
            sql = (
                "SELECT actor, kind, json(data) FROM study_entries"
                f" WHERE study = ? AND actor {sign} ? ORDER BY id"
            )
            return db.execute(sql, (study, BOARD)).fetchall()

    def _update(self, study: str, change: str, *values: str) -> None:
        with self._database.write() as db:
            db.execute(f"UPDATE studies SET {change} WHERE id = ?", (*values, study))


def new_id() -> str:
    return secrets.token_hex(5)


def _study(row: sqlite3.Row) -> Study:
    fields = dict(row)
    fields.update(
        created_at=datetime.fromisoformat(row["created_at"]), spent=_SPENT.validate_json(row["spent"])
    )
    return Study(**fields)
