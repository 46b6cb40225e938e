"""Edits from proposal to approval, undo and redo. Only those last three touch a note."""

import sqlite3
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from assistant.edits import writer
from assistant.edits.chores import Chores
from assistant.edits.journal import Journal
from assistant.edits.pending import PENDING, Change, Pending, Proposal, Proposed, waiting_moves
from assistant.edits.records import (
    ChangeSet,
    Edit,
    Mark,
    Move,
    drop,
    edits_where,
    moves_of,
    sets_where,
    versions_of,
    with_whole_merges,
)
from assistant.edits.relink import Graph
from assistant.edits.undo import Blocked, way_of
from assistant.errors import FootnoteError, SettingsError
from assistant.locales import t
from assistant.memory.conversations import UnknownConversation
from assistant.storage.database import Database
from assistant.text.lines import storable
from assistant.text.terms import folded
from assistant.vault.names import is_within, moved, without_suffix

if TYPE_CHECKING:
    from assistant.search.index import NoteIndex

_WAIT_SECONDS = 120
_LARGEST_ID = 2**63 - 1
_HAS_EDIT = "EXISTS (SELECT 1 FROM edits WHERE change_set = change_sets.id AND status IN ({}))"
# A set counts from when it was last undone or redone, if it has been.
_LAST_FIRST = (
    "ORDER BY ifnull((SELECT max(id) FROM change_sets AS later WHERE later.undoes = change_sets.id"
    " AND later.kind = '{}'), id) DESC LIMIT 1"
)


class Changes:
    def __init__(self, database: Database, root: Path, index: "NoteIndex | None" = None) -> None:
        """Without an `index`, nothing can be moved."""
        self._database, self._root, self._index = database, root, index
        self._journal = Journal(database, root, index.private_list if index else None)
        self._pending = Pending(database, root, self._graph)

    def propose(
        self, conversation: str, path: str, change: Callable[[bytes | None], bytes], action: str
    ) -> Edit | None:
        """Builds on the conversation's pending edit of that note, which it replaces."""
        return next(
            iter(self.propose_all(conversation, Proposal([Change(path, change, action)])).edits), None
        )

    def propose_all(
        self, conversation: str, proposal: Proposal, before_storing: Callable[[], None] = lambda: None
    ) -> Proposed:
        with self._alone():
            with self._database.read() as db:
                _require(db, conversation)
            return self._pending.add(conversation, proposal, before_storing)

    def pending(self, conversation: str | None = None) -> list[Edit]:
        with self._reading() as db:
            if conversation is None:
                return edits_where(db, "status = 'pending'")
            return edits_where(db, PENDING, conversation)

    def pending_moves(self, conversation: str) -> list[Move]:
        with self._reading() as db:
            return waiting_moves(db, conversation)

    def chores(self, conversation: str) -> Chores:
        assert self._index

        def latest(path: str) -> bytes | None:
            steps = self._pending.as_of_now(self.pending_on(conversation, path))[0].values()
            return next((step.after for step in steps), None) or writer.current(self._root, path)

        return Chores(self._index, self.pending_moves(conversation), latest)

    def conflicts(self, edits: Sequence[Edit]) -> dict[str, str]:
        """Why each of these pending edits could not be written now, by its id."""
        return {} if self._is_away() else self._pending.as_of_now(edits)[1]

    def versions(self, identifier: str) -> tuple[bytes | None, bytes | None]:
        with self._reading() as db:
            return versions_of(db, identifier)

    def pending_on(self, conversation: str, path: str) -> list[Edit]:
        with self._reading() as db:
            return edits_where(db, f"{PENDING} AND path = ? AND kind = 'text'", conversation, path)

    def pending_new(self, conversation: str | None, name: str) -> list[Edit]:
        """The pending edits that create the note `name`, in any letter case, or any conversation's."""
        stem = folded(without_suffix(name))
        query = "SELECT id, conversation, path FROM edits WHERE status = 'pending' AND before IS NULL"
        with self._reading() as db:
            return [
                edits_where(db, "id = ?", identifier)[0]
                for identifier, owner, path in db.execute(f"{query} AND kind = 'text'").fetchall()
                if conversation in (None, owner) and folded(without_suffix(path)) == stem
            ]

    def take_back(self, conversation: str, spans: Sequence[tuple[datetime, datetime]], reason: str) -> int:
        """Leaves its pending edits as they were before these spans. Returns the rejection's id, or 0."""

        def is_during(at: str) -> bool:
            return bool(at) and any(first <= datetime.fromisoformat(at) <= last for first, last in spans)

        with self._alone():
            if rejected := self._pending.take_back(conversation, is_during):
                return self._decide(conversation, (), rejected, reason).id
            self._pending.preview_links(conversation)
            return 0

    def moved_to(self, path: str) -> str:
        """Where the moves that stand have taken a note."""
        with self._database.read() as db:
            rows = db.execute(
                "SELECT path, ifnull(merged_into, moved_to) FROM edits"
                " WHERE kind = 'move' AND status = 'applied' ORDER BY change_set"
            )
            for source, target in rows:
                path = moved(path, {source: target})
        return path

    def mark(self, mark: Mark, identifiers: Iterable[str], on: bool = True) -> None:
        with self._database.write() as db:
            db.executemany(f"UPDATE edits SET {mark} = ? WHERE id = ?", ((on, each) for each in identifiers))

    def marked(self, mark: Mark, conversation: str) -> list[str]:
        """The ids of its pending edits that have the mark."""
        with self._reading() as db:
            rows = db.execute(f"SELECT id FROM edits WHERE {PENDING} AND {mark}", (conversation,))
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
            return self._decide(conversation, (), shown, storable(reason.strip()))

    def undo(self, change_set: int | None = None, partial: bool = False) -> ChangeSet:
        """All of it, or nothing. With `partial`, all that can be, and the rest has its `problem`."""
        return self._again("undo", change_set, partial)

    def redo(self, change_set: int | None = None, partial: bool = False) -> ChangeSet:
        return self._again("redo", change_set, partial)

    def recover(self) -> None:
        """Mends at once what a killed process left half written, unless that process is still at work."""
        with suppress(FootnoteError), self._alone(wait=0):
            pass

    def history(self, limit: int = 50, with_rejected: bool = False) -> list[ChangeSet]:
        """The sets that changed a note, newest first."""
        wanted = "undoes IS NULL" if with_rejected else _HAS_EDIT.format("'applied', 'undone'")
        with self._reading() as db:
            return sets_where(db, f"{wanted} ORDER BY id DESC LIMIT ?", min(limit, _LARGEST_ID))

    def decisions(self, conversation: str, after: int = 0) -> list[ChangeSet]:
        """An undo that has been redone since has no edits, and is left out."""
        with self._reading() as db:
            found = sets_where(db, "conversation = ? AND id > ? ORDER BY id", conversation, after)
        return [decision for decision in found if decision.edits]

    def _decide(
        self, conversation: str, only: Sequence[str] | None, shown: Sequence[str] | None, reason: str
    ) -> ChangeSet:
        reviewed = self._reviewed(conversation, shown)
        with self._database.read() as db:
            _require(db, conversation)
            waiting = edits_where(db, PENDING, conversation)
        if not reviewed:
            raise FootnoteError(t("edits.not_as_shown" if waiting else "edits.nothing_pending"))
        named = reviewed if only is None else _named(reviewed, waiting, only)
        chosen = with_whole_merges(named, waiting)
        if not {edit.id for edit in chosen} <= {edit.id for edit in reviewed}:
            raise FootnoteError(t("edits.not_as_shown"))
        plan = self._pending.plan(chosen)
        self._keep_private(plan.moves, chosen)
        with self._database.write() as db:
            _require(db, conversation)
            steps = self._pending.commit_to(db, conversation, plan)
            change_set = self._journal.start(
                db, conversation, "approved" if chosen else "rejected", steps, reason
            )
            for edit in reviewed:
                if edit.id not in plan.steps:
                    problem = plan.conflicts.get(edit.id, "")
                    drop(db, edit.id, "conflict" if problem else "rejected", problem)
                    db.execute("UPDATE edits SET change_set = ? WHERE id = ?", (change_set, edit.id))
            # An edit that was overtaken before its review is reported with this decision.
            db.execute(
                "UPDATE edits SET change_set = ?"
                " WHERE change_set IS NULL AND conversation = ? AND status IN ('applying', 'conflict')",
                (change_set, conversation),
            )
        obstacles = self._journal.run(change_set)
        self._pending.preview_links(conversation)
        if obstacles:
            with self._database.read() as db:
                left = sum(edit.id in plan.steps for edit in edits_where(db, PENDING, conversation))
            raise FootnoteError(t("edits.still_waiting", reason=obstacles[0], count=left, total=len(chosen)))
        return self._sets("id = ?", change_set)[0]

    def _reviewed(self, conversation: str, shown: Sequence[str] | None) -> list[Edit]:
        with self._database.read() as db:
            waiting = edits_where(db, f"{PENDING} AND kind != 'links'", conversation)
        seen = set(shown or ())
        return [edit for edit in waiting if shown is None or edit.id in seen]

    def _again(self, verb: str, change_set: int | None, partial: bool) -> ChangeSet:
        back = verb == "undo"
        kind, status = ("undone", "applied") if back else ("redone", "undone")
        with self._alone() as resumed:
            # Repeating one that was cut short must not go on to a second set.
            if resumed and resumed.kind == kind and change_set in (None, self._about(resumed.id)):
                return resumed
            self._require_folder()
            target = self._target(verb, change_set, status)
            edits = [edit for edit in target.edits if edit.status == status]
            moves = [Move(move.to, move.path) if back else move for move in moves_of(edits)]
            linked = self._linked_since(target, moves)
            with self._database.read() as db:
                steps, obstacles, missing = way_of(db, self._root, edits, back, linked)
            if obstacles and not (partial and steps):
                raise Blocked(verb, target.id, list(obstacles.values()), len(steps))
            if not steps:
                raise FootnoteError(t("edits.missing", id=target.id, paths=", ".join(missing)))
            self._keep_private(moves, edits)
            with self._database.write() as db:
                stored = "undone" if back else "approved"
                own = self._journal.start(db, target.conversation, stored, steps, undoes=target.id)
            if problems := self._journal.run(own):
                raise FootnoteError(f"{t(f'edits.{verb}_blocked', id=target.id)} {problems[0]}")
            if missing:
                raise FootnoteError(t("edits.undone_but_missing", id=target.id, paths=", ".join(missing)))
            (done,) = self._sets("id = ?", own)
            left = (replace(edit, problem=obstacles[edit.id]) for edit in edits if edit.id in obstacles)
            return replace(done, edits=(*done.edits, *left))

    def _target(self, verb: str, change_set: int | None, status: str) -> ChangeSet:
        if change_set is None:
            order = _LAST_FIRST.format("approved" if verb == "undo" else "undone")
            if not (found := self._sets(f"{_HAS_EDIT.format('?')} {order}", status)):
                raise FootnoteError(t(f"edits.nothing_to_{verb}"))
        elif not (0 < change_set <= _LARGEST_ID and (found := self._sets("id = ?", change_set))):
            raise SettingsError(t("edits.unknown_set", id=change_set))
        elif self._about(change_set) or all(edit.status != status for edit in found[0].edits):
            raise FootnoteError(t(f"edits.not_{status}", id=change_set))
        return found[0]

    def _about(self, change_set: int) -> int | None:
        """The set that an undo or a redo was of."""
        with self._database.read() as db:
            row = db.execute("SELECT undoes FROM change_sets WHERE id = ?", (change_set,)).fetchone()
        return int(row[0]) if row[0] else None

    def _linked_since(self, target: ChangeSet, moves: Sequence[Move]) -> str:
        """Why not, if these moves would break a link in a note that has been written since the set was."""
        known = {edit.path for edit in target.edits}
        for path in self._graph().affected(moves) if moves else ():
            with suppress(OSError):
                if path not in known and (self._root / path).stat().st_mtime > target.at.timestamp():
                    return t("edits.linked_since", path=path)
        return ""

    def _graph(self) -> Graph:
        assert self._index
        self._index.refresh()
        return Graph(self._index.copy())

    def _keep_private(self, moves: Sequence[Move], edits: Sequence[Edit]) -> None:
        """A note that is private by its name or its neighbours goes on the list, which follows every move."""
        if not (self._index and moves):
            return
        private, marked = self._index.private(), {edit.path for edit in edits if edit.makes_private}
        for path, _, into in moves:
            if into and private.includes(path) and not (into in marked or private.includes(into)):
                raise FootnoteError(t("edits.now_private", path=path))
        self._index.private_list.extend(
            path
            for path, reason in private.reasons.items()
            if reason.kind in ("copy", "left", "notion")
            and any(is_within(own, move.path) for own in (path, reason.cause) for move in moves)
        )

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
            query = "SELECT 1 FROM edits WHERE in_empty_folder AND status IN ('pending', 'applying')"
            trashed = db.execute("SELECT moved_to FROM edits WHERE kind = 'move' AND status = 'applied'")
            # If what Footnote put in the trash is there, so is the folder.
            return not (db.execute(query).fetchone() or any((self._root / to).exists() for (to,) in trashed))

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


def _named(reviewed: list[Edit], waiting: list[Edit], names: Sequence[str]) -> list[Edit]:
    """Mended links may be named beside a move, though that changes nothing: they go wherever the moves do."""

    def keys(edit: Edit) -> set[str]:
        return {unicodedata.normalize("NFC", edit.path), edit.id}

    wanted = {unicodedata.normalize("NFC", name): name for name in names}
    named = [edit for edit in reviewed if not keys(edit).isdisjoint(wanted)]
    links = [edit for edit in waiting if edit.kind == "links"] if moves_of(named) else []
    if unknown := wanted.keys() - {key for edit in (*named, *links) for key in keys(edit)}:
        choices = ", ".join(f"{edit.id} ({edit.path})" for edit in reviewed[:10])
        raise SettingsError(t("edits.unknown_edit", name=wanted[min(unknown)], choices=choices))
    return named
