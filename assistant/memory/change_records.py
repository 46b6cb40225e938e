"""Edits and change sets, and how they are read from `state.db`."""

import json
import sqlite3
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

Status = Literal["pending", "applied", "rejected", "conflict", "undone"]
Kind = Literal["approved", "rejected", "undone"]
# Of a pending edit: a command has printed its diff, or the user has left it out in the page.
Mark = Literal["printed", "unticked"]
# Actions. The last ends that of an edit which also marks its note private.
CREATE, CREATE_PRIVATE, AND_PRIVATE = "create", "create private", ", and mark private"


@dataclass(frozen=True)
class Edit:
    """An id stands for one exact diff."""

    id: str
    conversation: str
    path: str
    diff: str
    actions: tuple[str, ...]
    status: Status
    problem: str

    @property
    def is_new(self) -> bool:
        return self.actions[0] in (CREATE, CREATE_PRIVATE)

    @property
    def makes_private(self) -> bool:
        """Its text may come from a private note, so it marks its own note too."""
        return any(action == CREATE_PRIVATE or action.endswith(AND_PRIVATE) for action in self.actions)


@dataclass(frozen=True)
class ChangeSet:
    """One decision. `conversation` is None once that has been deleted."""

    id: int
    conversation: str | None
    at: datetime
    kind: Kind
    reason: str
    edits: tuple[Edit, ...]


def edits_where(db: sqlite3.Connection, condition: str, *values: object) -> list[Edit]:
    # Until an undo has finished, its edits count as applied.
    rows = db.execute(
        "SELECT id, conversation, path, diff, actions, replace(status, 'undoing', 'applied'), problem"
        f" FROM edits WHERE {condition} ORDER BY position",
        values,
    )
    return [
        Edit(identifier, conversation, path, diff, tuple(json.loads(actions)), status, problem)
        for identifier, conversation, path, diff, actions, status, problem in rows
    ]


def sets_where(db: sqlite3.Connection, clause: str, *values: object) -> list[ChangeSet]:
    rows = db.execute(f"SELECT * FROM change_sets WHERE progress = 'finished' AND {clause}", values)
    return [_change_set(db, row) for row in rows.fetchall()]


def _change_set(db: sqlite3.Connection, row: sqlite3.Row) -> ChangeSet:
    if row["undoes"]:
        edits = edits_where(db, "change_set = ? AND status = 'undone'", row["undoes"])
    else:
        edits = edits_where(db, "change_set = ?", row["id"])
    at = datetime.fromisoformat(row["at"])
    return ChangeSet(row["id"], row["conversation"], at, row["kind"], row["reason"], tuple(edits))
