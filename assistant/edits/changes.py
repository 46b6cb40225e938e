"""Edits from proposal to approval to undo. Only an approval or an undo touches a note."""

import json
import secrets
import sqlite3
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from assistant.edits import writer
from assistant.edits.diff import diff_of
from assistant.edits.journal import ChangeSet, Edit, Journal, Mark, drop, edits_where, sets_where
from assistant.errors import FootnoteError, SettingsError
from assistant.locales import t
from assistant.memory.conversations import UnknownConversation
from assistant.storage.database import Database
from assistant.text.terms import folded
from assistant.vault.names import without_suffix

_WAIT_SECONDS = 120
_LARGEST_ID = 2**63 - 1
_PENDING = "status = 'pending' AND conversation = ?"
_HAS_EDIT = "EXISTS (SELECT 1 FROM edits WHERE change_set = change_sets.id AND status IN ({}))"


class Changes:
    def __init__(self, database: Database, root: Path) -> None:
        self._database = database
        self._root = root
        self._journal = Journal(database, root)

    def propose(
        self, conversation: str, path: str, change: Callable[[bytes | None], bytes], action: str
    ) -> Edit | None:
        """Builds on the conversation's pending edit of that note, which it replaces."""
        with self._alone():
            before = writer.current(self._root, path)
            with self._database.read() as db:
                query = f"SELECT * FROM edits WHERE {_PENDING} AND path = ?"
                earlier = db.execute(query, (conversation, path)).fetchone()
            builds = earlier is not None and earlier["before"] == before
            base = earlier["after"] if builds else before
            after = change(base)
            if after == base and (builds or earlier is None):
                return None
            writer.check_writable(self._root, path, after)
            actions = json.dumps([*(json.loads(earlier["actions"]) if builds else ()), action])
            identifier, diff = secrets.token_hex(4), diff_of(path, before, after)
            with self._database.write() as db:
                _require(db, conversation)
                if builds:
                    db.execute("DELETE FROM edits WHERE id = ?", (earlier["id"],))
                elif earlier is not None:
                    drop(db, earlier["id"], "conflict", t("edits.overtaken", path=path))
                if after == before:
                    return None
                place = (earlier["position"], earlier["unticked"]) if builds else (None, False)
                is_first = before is None and writer.is_empty(self._root)
                db.execute(
                    "INSERT INTO edits (position, unticked, id, conversation, path, actions, diff, before,"
                    " after, in_empty_folder, status) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 'pending')",
                    (*place, identifier, conversation, path, actions, diff, before, after, is_first),
                )
                return edits_where(db, "id = ?", identifier)[0]

    def pending(self, conversation: str | None = None) -> list[Edit]:
        with self._reading() as db:
            if conversation is None:
                return edits_where(db, "status = 'pending'")
            return edits_where(db, _PENDING, conversation)

    def versions(self, identifier: str) -> tuple[bytes | None, bytes | None]:
        """An edit's note before and after it, for as long as those are kept."""
        with self._reading() as db:
            row = db.execute("SELECT before, after FROM edits WHERE id = ?", (identifier,)).fetchone()
        return (row["before"], row["after"]) if row else (None, None)

    def pending_on(self, conversation: str, path: str) -> list[Edit]:
        with self._reading() as db:
            return edits_where(db, f"{_PENDING} AND path = ?", conversation, path)

    def pending_new(self, conversation: str | None, name: str) -> list[Edit]:
        """The pending edits that create the note `name`, in any letter case, or any conversation's."""
        stem = folded(without_suffix(name))
        query = "SELECT conversation, path FROM edits WHERE status = 'pending' AND before IS NULL"
        with self._reading() as db:
            return [
                edits_where(db, f"{_PENDING} AND path = ?", owner, path)[0]
                for owner, path in db.execute(query).fetchall()
                if conversation in (None, owner) and folded(without_suffix(path)) == stem
            ]

    def mark(self, mark: Mark, identifiers: Iterable[str], on: bool = True) -> None:
        with self._database.write() as db:
            db.executemany(f"UPDATE edits SET {mark} = ? WHERE id = ?", ((on, each) for each in identifiers))

    def marked(self, mark: Mark, conversation: str) -> list[str]:
        """The ids of its pending edits that have the mark."""
        with self._reading() as db:
            rows = db.execute(f"SELECT id FROM edits WHERE {_PENDING} AND {mark}", (conversation,))
            return [identifier for (identifier,) in rows]

    def approve(
        self, conversation: str, only: Sequence[str] | None = None, shown: Sequence[str] | None = None
    ) -> ChangeSet:
        """Applies the edits that `only` names by id or path, or all, and rejects the rest of those shown."""
        with self._alone() as resumed:
            # An approval that is repeated because it was cut short has now been carried out.
            is_repeat = resumed and (resumed.kind, resumed.conversation) == ("approved", conversation)
            if resumed and is_repeat and not self._reviewed(conversation, shown):
                return resumed
            self._require_folder()
            return self._decide(conversation, only, shown, "")

    def reject(self, conversation: str, reason: str = "", shown: Sequence[str] | None = None) -> ChangeSet:
        with self._alone():
            return self._decide(conversation, (), shown, reason.strip().encode(errors="replace").decode())

    def undo(self, change_set: int | None = None) -> ChangeSet:
        with self._alone() as resumed:
            # Repeating an undo that was cut short must not take back a second set.
            if resumed and resumed.kind == "undone" and change_set in (None, self._undone_by(resumed.id)):
                return resumed
            self._require_folder()
            target = self._undoable(change_set)
            to_restore, missing = self._to_restore(target.id)
            if len(missing) == sum(edit.status == "applied" for edit in target.edits):
                raise FootnoteError(t("edits.missing", id=target.id, paths=", ".join(missing)))
            with self._database.write() as db:
                (conversation,) = db.execute(
                    "SELECT conversation FROM change_sets WHERE id = ?", (target.id,)
                ).fetchone()
                undo = self._journal.start(db, conversation, "undone", undoes=target.id)
                db.executemany("UPDATE edits SET status = 'undoing' WHERE id = ?", zip(to_restore))
            if problem := self._journal.take_back(undo, target.id):
                raise FootnoteError(t("edits.undo_failed", id=target.id, reason=problem))
            if missing:
                raise FootnoteError(t("edits.undone_but_missing", id=target.id, paths=", ".join(missing)))
            return self._sets("id = ?", undo)[0]

    def recover(self) -> None:
        """Mends at once what a killed process left half written, unless that process is still at work."""
        with suppress(FootnoteError), self._alone(wait=0):
            pass

    def history(self, limit: int = 50) -> list[ChangeSet]:
        """The sets that changed a note, newest first."""
        changed = _HAS_EDIT.format("'applied', 'undoing', 'undone'")
        with self._reading() as db:
            return sets_where(db, f"{changed} ORDER BY id DESC LIMIT ?", min(limit, _LARGEST_ID))

    def decisions(self, conversation: str, after: int = 0) -> list[ChangeSet]:
        with self._reading() as db:
            return sets_where(db, "conversation = ? AND id > ? ORDER BY id", conversation, after)

    def _decide(
        self, conversation: str, only: Sequence[str] | None, shown: Sequence[str] | None, reason: str
    ) -> ChangeSet:
        reviewed = self._reviewed(conversation, shown)
        with self._database.write() as db:
            _require(db, conversation)
            if not reviewed:
                is_stale = bool(edits_where(db, _PENDING, conversation))
                raise FootnoteError(t("edits.not_as_shown" if is_stale else "edits.nothing_pending"))
            chosen = {edit.id for edit in reviewed} if only is None else _named(reviewed, only)
            change_set = self._journal.start(db, conversation, "approved" if chosen else "rejected", reason)
            for edit in reviewed:
                db.execute(
                    "UPDATE edits SET status = 'applying', change_set = ?, new_folders = ? WHERE id = ?",
                    (change_set, writer.missing_folders(self._root, edit.path), edit.id),
                )
                if edit.id not in chosen:
                    drop(db, edit.id, "rejected")
            # An edit that was overtaken before its review is reported with this decision.
            db.execute(
                "UPDATE edits SET change_set = ?"
                " WHERE change_set IS NULL AND conversation = ? AND status = 'conflict'",
                (change_set, conversation),
            )
        if obstacles := self._journal.apply(change_set):
            counts = {"count": len(obstacles), "total": len(chosen)}
            raise FootnoteError(t("edits.still_waiting", reason=obstacles[0], **counts))
        return self._sets("id = ?", change_set)[0]

    def _reviewed(self, conversation: str, shown: Sequence[str] | None) -> list[Edit]:
        with self._database.read() as db:
            waiting = edits_where(db, _PENDING, conversation)
        seen = set(shown or ())
        return [edit for edit in waiting if shown is None or edit.id in seen]

    def _undoable(self, change_set: int | None) -> ChangeSet:
        if change_set is None:
            if not (found := self._sets(_HAS_EDIT.format("'applied'") + " ORDER BY id DESC LIMIT 1")):
                raise FootnoteError(t("edits.nothing_to_undo"))
        elif not (0 < change_set <= _LARGEST_ID and (found := self._sets("id = ?", change_set))):
            raise SettingsError(t("edits.unknown_set", id=change_set))
        elif all(edit.status != "applied" for edit in found[0].edits):
            raise FootnoteError(t("edits.not_applied", id=change_set))
        return found[0]

    def _undone_by(self, undo: int) -> int:
        with self._database.read() as db:
            return int(db.execute("SELECT undoes FROM change_sets WHERE id = ?", (undo,)).fetchone()[0])

    def _to_restore(self, change_set: int) -> tuple[list[str], list[str]]:
        """The edits to take back, and the new notes that are missing. One that was put back needs nothing."""
        to_restore, missing, moved_on = [], [], []
        for edit in self._journal.staged(change_set, "applied"):
            found = writer.current(self._root, edit.path)
            if found == edit.after:
                writer.check_writable(self._root, edit.path, edit.before)
                to_restore.append(edit.id)
            elif found is None:
                missing.append(edit)
            elif found != edit.before:
                moved_on.append(edit.path)
        if moved_on:
            raise writer.Conflict(t("edits.later_work", id=change_set, paths=", ".join(moved_on)))
        paths = [edit.path for edit in missing]
        if any(edit.before is not None for edit in missing):
            raise writer.Conflict(t("edits.missing", id=change_set, paths=", ".join(paths)))
        return to_restore, paths

    def _sets(self, clause: str, *values: object) -> list[ChangeSet]:
        with self._database.read() as db:
            return sets_where(db, clause, *values)

    def _is_away(self) -> bool:
        """A drive that is unplugged must not turn every edit into a conflict, or an undo into a success."""
        if not self._root.is_dir():
            return True
        if not writer.is_empty(self._root):
            return False
        with self._database.read() as db:
            query = (
                "SELECT 1 FROM edits WHERE in_empty_folder AND status IN ('pending', 'applying', 'undoing')"
            )
            return db.execute(query).fetchone() is None

    def _require_folder(self) -> None:
        if self._is_away():
            raise FootnoteError(t("edits.no_folder", path=self._root))

    @contextmanager
    def _alone(self, wait: float = _WAIT_SECONDS) -> Iterator[ChangeSet | None]:
        """Excludes other threads and processes, and yields the set of a killed one that it had to finish."""
        lock = FileLock(self._database.path.parent / "locks" / "changes.lock")
        try:
            lock.acquire(timeout=wait, poll_interval=0.01)
        except Timeout:
            raise FootnoteError(t("edits.busy")) from None
        try:
            if self._journal.unfinished():
                self._require_folder()
            resumed = self._journal.recover()
            yield next(iter(self._sets("id = ?", resumed)), None) if resumed else None
        finally:
            lock.release()

    @contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection]:
        if self._journal.unfinished() and not self._is_away():
            with self._alone():
                pass
        with self._database.read() as db:
            yield db


def _require(db: sqlite3.Connection, conversation: str) -> None:
    if not db.execute("SELECT 1 FROM conversations WHERE id = ?", (conversation,)).fetchone():
        raise UnknownConversation(conversation)


def _named(reviewed: list[Edit], names: Sequence[str]) -> set[str]:
    known = {unicodedata.normalize("NFC", key): edit.id for edit in reviewed for key in (edit.path, edit.id)}
    try:
        return {known[unicodedata.normalize("NFC", name)] for name in names}
    except KeyError as error:
        choices = ", ".join(f"{edit.id} ({edit.path})" for edit in reviewed[:10])
        raise SettingsError(t("edits.unknown_edit", name=error.args[0], choices=choices)) from None
