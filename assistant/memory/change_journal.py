"""Carries out a stored decision. Every step can be repeated, so whoever finds one unfinished finishes it."""

import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from assistant.database import Database
from assistant.errors import FootnoteError
from assistant.memory.change_records import Kind
from assistant.texts import t
from assistant.vault import edits


@dataclass(frozen=True)
class Staged:
    id: str
    path: str
    before: bytes | None
    after: bytes
    new_folders: int


def start(
    db: sqlite3.Connection, conversation: str | None, kind: Kind, reason: str = "", undoes: int | None = None
) -> int:
    cursor = db.execute(
        "INSERT INTO change_sets VALUES (NULL, ?, ?, ?, ?, ?, 'started')",
        (conversation, datetime.now(UTC).isoformat(), kind, reason, undoes),
    )
    return int(cursor.lastrowid or 0)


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

    def unfinished(self) -> sqlite3.Row | None:
        with self._database.read() as db:
            rows = db.execute("SELECT * FROM change_sets WHERE progress != 'finished'").fetchall()
        return rows[0] if rows else None

    def recover(self) -> int | None:
        """The id of the set that was cut short, if there was one."""
        if (row := self.unfinished()) is None:
            return None
        if row["kind"] != "undone":
            self.apply(row["id"], resumed=True)
            return int(row["id"])
        for edit in self.staged(row["undoes"], "undoing"):
            edits.discard_drafts(self._root, edit.path)
        if row["progress"] == "reverting":
            self._revert(row["id"], row["undoes"])
        else:
            self.take_back(row["id"], row["undoes"])
        return int(row["id"])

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

    def apply(self, change_set: int, resumed: bool = False) -> None:
        for number, edit in enumerate(self.staged(change_set, "applying")):
            # Each outcome is stored before the next write, so only the first can have been written already.
            in_doubt = resumed and number == 0
            problem = ""
            if in_doubt:
                edits.discard_drafts(self._root, edit.path)
            try:
                if not (in_doubt and edits.current(self._root, edit.path) == edit.after):
                    edits.write(self._root, edit.path, edit.before, edit.after)
            except FootnoteError as error:
                is_unknown = in_doubt and isinstance(error, edits.Conflict)
                problem = t("edits.interrupted", path=edit.path) if is_unknown else str(error)
            with self._database.write() as db:
                if problem:
                    drop(db, edit.id, "conflict", problem)
                else:
                    db.execute("UPDATE edits SET status = 'applied' WHERE id = ?", (edit.id,))
        with self._database.write() as db:
            db.execute("UPDATE change_sets SET progress = 'finished' WHERE id = ?", (change_set,))

    def take_back(self, undo: int, target: int) -> str | None:
        """Restores every note, or none and returns what stood in the way."""
        try:
            for edit in self.staged(target, "undoing"):
                if edits.current(self._root, edit.path) != edit.before:
                    edits.write(self._root, edit.path, edit.after, edit.before)
        except FootnoteError as error:
            with self._database.write() as db:
                db.execute("UPDATE change_sets SET progress = 'reverting' WHERE id = ?", (undo,))
            stuck = self._revert(undo, target)
            return " ".join([str(error), *(t("edits.stays_undone", path=path) for path in stuck)])
        for edit in self.staged(target, "undoing"):
            edits.remove_empty_folders(self._root, edit.path, edit.new_folders)
        with self._database.write() as db:
            db.execute(
                "UPDATE edits SET status = 'undone', before = NULL, after = NULL"
                " WHERE change_set = ? AND status IN ('applied', 'undoing')",
                (target,),
            )
            db.execute("UPDATE change_sets SET progress = 'finished' WHERE id = ?", (undo,))
        return None

    def _revert(self, undo: int, target: int) -> list[str]:
        """Puts back what a failed undo had restored. Returns the notes where that failed too."""
        stuck = []
        for edit in self.staged(target, "undoing"):
            is_restored = False
            try:
                if is_restored := edits.current(self._root, edit.path) == edit.before:
                    edits.write(self._root, edit.path, edit.before, edit.after)
            except FootnoteError:
                stuck += [edit.path] if is_restored else []
        with self._database.write() as db:
            db.execute("UPDATE edits SET status = 'applied' WHERE status = 'undoing'")
            db.execute("DELETE FROM change_sets WHERE id = ?", (undo,))
        return stuck
