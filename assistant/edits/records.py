"""Edits and decisions, as they are stored."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, NamedTuple

from assistant.vault.names import TRASH, is_within

Status = Literal["pending", "applied", "rejected", "conflict", "undone"]
Kind = Literal["approved", "rejected", "undone", "redone"]
# Of a pending edit: a command has printed its diff, or the user has left it out in the page.
Mark = Literal["printed", "unticked"]
# Actions, which `summary.py` puts into words. The last ends that of an edit which marks its note private.
CREATE, CREATE_PRIVATE, MEND, AND_PRIVATE = "create", "create private", "mend links", ", and mark private"
# A pending edit that a later one has taken the place of. It belongs to no decision, and is kept until the
# next one on its note, so that asking again can bring it back. It stood from `first_at` to `last_at`.
SET_ASIDE = "(status = 'rejected' AND change_set IS NULL)"


class Move(NamedTuple):
    """Of a file or a folder. The trash is a place like any other."""

    path: str
    to: str
    # The note that takes in its text and its links.
    merged_into: str | None = None

    @property
    def action(self) -> str:
        return "merged" if self.merged_into else "trash" if is_within(self.to, TRASH) else "move"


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
    # One that mends `links` is never chosen or left out by itself: it follows from the moves.
    kind: Literal["text", "links", "move"] = "text"
    moved_to: str | None = None
    merged_into: str | None = None
    warnings: tuple[str, ...] = ()

    @property
    def is_new(self) -> bool:
        return self.diff.startswith("--- /dev/null")

    @property
    def name(self) -> str:
        return f"{self.path} → {self.moved_to}" if self.moved_to else self.path

    @property
    def needs_a_look(self) -> bool:
        """So it is never folded away with its like."""
        return bool(self.problem or self.warnings or self.makes_private)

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


def moves_of(edits: Iterable[Edit]) -> list[Move]:
    return [Move(edit.path, edit.moved_to, edit.merged_into) for edit in edits if edit.moved_to]


def tied_to_moves(edits: Iterable[Edit]) -> set[str]:
    """The ids of those that stand or fall together: moves, their links, and the notes that take others in."""
    every = list(edits)
    merged = {edit.merged_into for edit in every}
    return {edit.id for edit in every if edit.kind != "text" or edit.path in merged}


def with_whole_merges(chosen: Sequence[Edit], waiting: Sequence[Edit]) -> list[Edit]:
    """The note that takes others in, and their way to the trash, are one choice."""
    identifiers, merged = {edit.id for edit in chosen}, {edit.merged_into for edit in waiting}

    def merge_of(edit: Edit) -> str | None:
        return edit.merged_into or (edit.path if edit.kind == "text" and edit.path in merged else None)

    merges = set(filter(None, map(merge_of, chosen)))
    return [edit for edit in waiting if edit.id in identifiers or merge_of(edit) in merges]


def edits_where(db: sqlite3.Connection, condition: str, *values: object) -> list[Edit]:
    rows = db.execute(
        "SELECT id, conversation, path, diff, actions, status, problem, kind, moved_to, merged_into, warnings"
        f" FROM edits WHERE {condition} ORDER BY kind = 'links', position",
        values,
    )
    return list(map(_edit, rows))


def versions_of(db: sqlite3.Connection, edit: str) -> tuple[bytes | None, bytes | None]:
    """An edit's note before and after it, for as long as those are kept."""
    row = db.execute("SELECT before, after FROM edits WHERE id = ?", (edit,)).fetchone()
    return (row["before"], row["after"]) if row else (None, None)


def sets_where(db: sqlite3.Connection, clause: str, *values: object) -> list[ChangeSet]:
    rows = db.execute(f"SELECT * FROM change_sets WHERE progress = 'finished' AND {clause}", values)
    return [_change_set(db, row) for row in rows.fetchall()]


def drop(db: sqlite3.Connection, edit: str, status: str, problem: str = "") -> None:
    """An edit that will never be applied keeps its diff, and no copy of the note."""
    db.execute(
        "UPDATE edits SET status = ?, problem = ?, before = NULL, after = NULL WHERE id = ?",
        (status, problem, edit),
    )


def _edit(row: sqlite3.Row) -> Edit:
    lists: dict[str, Any] = {name: tuple(json.loads(row[name])) for name in ("actions", "warnings")}
    return Edit(**dict(row) | lists)


def _change_set(db: sqlite3.Connection, row: sqlite3.Row) -> ChangeSet:
    """An undo and a redo have the edits of the set that they are about. A redo is stored as its approval."""
    kind: Kind = "redone" if row["undoes"] and row["kind"] == "approved" else row["kind"]
    if row["undoes"]:
        status = "applied" if kind == "redone" else "undone"
        edits = edits_where(db, "change_set = ? AND status = ?", row["undoes"], status)
    else:
        edits = edits_where(db, "change_set = ?", row["id"])
    at = datetime.fromisoformat(row["at"])
    return ChangeSet(row["id"], row["conversation"], at, kind, row["reason"], tuple(edits))
