"""Stored edits and decisions, and carrying one out. With both versions stored, a kill loses nothing."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import Literal

from assistant.edits import writer
from assistant.edits.splices import Refused
from assistant.errors import FootnoteError
from assistant.locales import t
from assistant.storage.database import Database, needs_room

Status = Literal["pending", "applied", "rejected", "conflict", "undone"]
Kind = Literal["approved", "rejected", "undone"]
# Of a pending edit: a command has printed its diff, or the user has left it out in the page.
Mark = Literal["printed", "unticked"]
# Actions. The last ends that of an edit which also marks its note private.
CREATE, CREATE_PRIVATE, AND_PRIVATE = "create", "create private", ", and mark private"

_PENDING = "status = 'pending', change_set = NULL"
_APPLIED = "status = 'applied'"
_UNDONE = "status = 'undone', before = NULL, after = NULL"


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
    # What is wrong with the text that it adds. It is worked out for a review, and not stored.
    warnings: tuple[str, ...] = ()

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


@dataclass(frozen=True)
class Staged:
    id: str
    path: str
    before: bytes | None
    after: bytes
    new_folders: int


def drop(db: sqlite3.Connection, edit: str, status: str, problem: str = "") -> None:
    """An edit that will never be applied keeps its diff, and no copy of the note."""
    db.execute(
        "UPDATE edits SET status = ?, problem = ?, before = NULL, after = NULL WHERE id = ?",
        (status, problem, edit),
    )


class Journal:
    """Its caller holds the lock on changes."""

    def __init__(self, database: Database, root: Path) -> None:
        self._database = database
        self._root = root
        # Names the set that is being carried out. It is not in `state.db`, and so in no backup.
        self._at_work = database.path.with_name("changing")

    def start(
        self,
        db: sqlite3.Connection,
        conversation: str | None,
        kind: Kind,
        reason: str = "",
        undoes: int | None = None,
    ) -> int:
        at = datetime.now(UTC).isoformat()
        self._at_work.write_bytes(at.encode())
        query = "INSERT INTO change_sets VALUES (NULL, ?, ?, ?, ?, ?, 'started')"
        return int(db.execute(query, (conversation, at, kind, reason, undoes)).lastrowid or 0)

    def finish(self, change_set: int) -> None:
        with self._database.write() as db:
            db.execute("UPDATE change_sets SET progress = 'finished' WHERE id = ?", (change_set,))
            db.execute(
                "DELETE FROM change_sets WHERE id = ?1 AND undoes IS NULL"
                " AND NOT EXISTS (SELECT 1 FROM edits WHERE change_set = ?1)",
                (change_set,),
            )
        self._at_work.unlink(missing_ok=True)

    def unfinished(self) -> sqlite3.Row | None:
        with self._database.read() as db:
            rows = db.execute("SELECT * FROM change_sets WHERE progress != 'finished'").fetchall()
        return rows[0] if rows else None

    def recover(self) -> int | None:
        """Finishes the set whose process was killed, if there is one, and returns its id."""
        if (row := self.unfinished()) is None:
            return None
        change_set, target = int(row["id"]), row["undoes"]
        if target:
            for edit in self.staged(target, "undoing"):
                self._mend(edit.path, edit.after, edit.before)
        else:
            for edit in self.staged(change_set, "applying"):
                self._mend(edit.path, edit.before, edit.after)
        if not (self._at_work.exists() and self._at_work.read_bytes() == row["at"].encode()):
            self._abandon(change_set, target)
            return None
        if not target:
            self.apply(change_set, resumed=True)
        elif row["progress"] == "reverting":
            self._revert(change_set, target)
        else:
            self.take_back(change_set, target)
        return change_set

    def staged(self, change_set: int, status: str) -> Iterator[Staged]:
        """One at a time, because a set can hold a whole folder twice over."""
        with self._database.read() as db:
            query = "SELECT id FROM edits WHERE change_set = ? AND status = ? ORDER BY position"
            identifiers = db.execute(query, (change_set, status)).fetchall()
        for (identifier,) in identifiers:
            with self._database.read() as db:
                query = "SELECT id, path, before, after, new_folders FROM edits WHERE id = ?"
                row = db.execute(query, (identifier,)).fetchone()
            yield Staged(*row)

    def apply(self, change_set: int, resumed: bool = False) -> list[str]:
        """An edit that can't be written for now is pending again. Returns why, for each of those."""
        obstacles, was_empty = [], writer.is_empty(self._root)
        for number, edit in enumerate(self.staged(change_set, "applying")):
            # Each outcome is stored before the next write, so only the first can have been written already.
            in_doubt = resumed and number == 0
            try:
                if not was_empty and writer.is_empty(self._root):
                    raise FootnoteError(t("edits.no_folder", path=self._root))
                if not (in_doubt and self._holds(edit.path, edit.after)):
                    writer.write(self._root, edit.path, edit.before, edit.after)
            except writer.HalfWritten:
                raise  # The set stays unfinished, and `recover` mends the note.
            except writer.Conflict as error:
                problem = self._interrupted(edit) if in_doubt else str(error)
                with self._database.write() as db:
                    drop(db, edit.id, "conflict", problem)
            except FootnoteError as error:
                obstacles.append(str(error))
                writer.remove_empty_folders(self._root, edit.path, edit.new_folders)
                self._set(edit, _PENDING)
            else:
                self._set(edit, _APPLIED)
        self.finish(change_set)
        return obstacles

    def take_back(self, undo: int, target: int) -> str | None:
        """Restores every note, or none and returns what stood in the way."""
        try:
            for edit in self.staged(target, "undoing"):
                if writer.current(self._root, edit.path) != edit.before:
                    writer.write(self._root, edit.path, edit.after, edit.before)
        except writer.HalfWritten:
            raise
        except FootnoteError as error:
            with self._database.write() as db:
                db.execute("UPDATE change_sets SET progress = 'reverting' WHERE id = ?", (undo,))
            stuck = self._revert(undo, target)
            return " ".join([str(error), *(t("edits.stays_undone", path=path) for path in stuck)])
        for edit in self.staged(target, "undoing"):
            writer.remove_empty_folders(self._root, edit.path, edit.new_folders)
        with self._database.write() as db:
            # The others were put back by their owner. A new note that is missing may only have moved.
            db.execute(
                f"UPDATE edits SET {_UNDONE} WHERE change_set = ?"
                " AND (status = 'undoing' OR (status = 'applied' AND before IS NOT NULL))",
                (target,),
            )
        self.finish(undo)
        return None

    def _revert(self, undo: int, target: int) -> list[str]:
        """Puts back what a failed undo had restored. Returns the notes where that failed too."""
        for edit in self.staged(target, "undoing"):
            if self._holds(edit.path, edit.before):
                with suppress(writer.Conflict, Refused):
                    writer.write(self._root, edit.path, edit.before, edit.after)
        return self._abandon(undo, target)

    def _abandon(self, change_set: int, target: int | None) -> list[str]:
        """Writes no note, and records each edit as its note is found. Returns those that were undone.

        This is the end of a set that came out of a backup: the user may have decided otherwise since.
        """
        undone = []
        for edit in self.staged(change_set, "applying"):
            self._set(edit, _APPLIED if self._holds(edit.path, edit.after) else _PENDING)
        for edit in self.staged(target, "undoing") if target else ():
            if is_undone := self._holds(edit.path, edit.before) and not writer.is_empty(self._root):
                undone.append(edit.path)
            self._set(edit, _UNDONE if is_undone else _APPLIED)
        if target and not undone:
            with self._database.write() as db:
                db.execute("DELETE FROM change_sets WHERE id = ?", (change_set,))
        self.finish(change_set)
        return undone

    def _mend(self, path: str, expected: bytes | None, new: bytes | None) -> None:
        with suppress(FootnoteError):  # The write that follows meets the same obstacle, and reports it.
            writer.mend(self._root, path, expected, new)

    def _interrupted(self, edit: Staged) -> str:
        """The note may have been half written when its owner changed it, so its earlier text is kept."""
        if edit.before is None:
            return t("edits.appeared", path=edit.path)
        copy = self._database.path.parent / "rescued" / edit.id / PurePosixPath(edit.path).name
        with needs_room(self._database.path.parent):
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(edit.before)
        return t("edits.interrupted", path=edit.path, copy=copy)

    def _holds(self, path: str, data: bytes | None) -> bool:
        with suppress(FootnoteError):
            return writer.current(self._root, path) == data
        return False

    def _set(self, edit: Staged, fields: str) -> None:
        with self._database.write() as db:
            db.execute(f"UPDATE edits SET {fields} WHERE id = ?", (edit.id,))


def _change_set(db: sqlite3.Connection, row: sqlite3.Row) -> ChangeSet:
    if row["undoes"]:
        edits = edits_where(db, "change_set = ? AND status = 'undone'", row["undoes"])
    else:
        edits = edits_where(db, "change_set = ?", row["id"])
    at = datetime.fromisoformat(row["at"])
    return ChangeSet(row["id"], row["conversation"], at, row["kind"], row["reason"], tuple(edits))
