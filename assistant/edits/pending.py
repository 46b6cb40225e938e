"""A conversation's pending edits: adding to them, and bringing them up to the folder as it is now.

The edits that mend links are never proposed. They are worked out from the moves: for the preview whenever
something is added, and once more at the approval, from the moves that were chosen.
"""

import json
import secrets
import sqlite3
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from assistant.edits import writer
from assistant.edits.diff import diff_of, diff_of_move
from assistant.edits.journal import Step
from assistant.edits.rebase import rebased
from assistant.edits.records import (
    MEND,
    SET_ASIDE,
    Edit,
    Move,
    drop,
    edits_where,
    moves_of,
    tied_to_moves,
    versions_of,
)
from assistant.edits.relink import Graph, Mends
from assistant.edits.splices import Exists, Refused
from assistant.errors import FootnoteError
from assistant.locales import t
from assistant.storage.database import Database, timestamp
from assistant.text.terms import folded
from assistant.vault.names import is_within

PENDING = "status = 'pending' AND conversation = ?"


class Change(NamedTuple):
    path: str
    # From the note's bytes, or None if there is no note, to what they should be.
    change: Callable[[bytes | None], bytes]
    action: str
    # With this, a new note may be made by someone else first, and then gets what the change adds to it.
    template: bytes | None = None


class Proposal(NamedTuple):
    changes: Sequence[Change] = ()
    moves: Sequence[Move] = ()
    # A note that can't be changed is left out, and the others go ahead.
    each_alone: bool = False


class Proposed(NamedTuple):
    edits: list[Edit]
    # Why, by path.
    refused: dict[str, str]
    # Of all the conversation's moves. Only the user's review names ignored notes.
    mends: Mends


class Plan(NamedTuple):
    """For the chosen edits, each by its id."""

    steps: dict[str, Step]
    conflicts: dict[str, str]
    moves: list[Move]
    mends: Mends


class _Staged(NamedTuple):
    change: Change
    earlier: sqlite3.Row | None
    builds: bool
    before: bytes | None
    after: bytes


class Pending:
    """Its caller holds the lock on changes, but for `as_of_now`."""

    def __init__(self, database: Database, root: Path, graph: Callable[[], Graph]) -> None:
        self._database, self._root, self._graph = database, root, graph

    def add(self, conversation: str, proposal: Proposal, before_storing: Callable[[], None]) -> Proposed:
        staged, refused = list[_Staged](), dict[str, str]()
        for change in proposal.changes:
            try:
                staged += filter(None, [self._staged(conversation, change)])
            except Refused as error:
                if not proposal.each_alone:
                    raise
                refused[change.path] = str(error)
        with self._database.read() as db:
            earlier = waiting_moves(db, conversation)
        moves = list({move.path: move for move in (*earlier, *proposal.moves)}.values())
        texts = self._texts(conversation) | {s.change.path: s.after for s in staged} if moves else {}
        _check_together(moves, [path for path in texts if not writer.exists(self._root, path)])
        mends = self._mends(moves, texts)
        new_moves = [move for move in proposal.moves if move not in earlier]
        if not (staged or new_moves):
            return Proposed([], refused, mends.without_ignored())
        before_storing()
        with self._database.write() as db:
            identifiers = [self._store(db, conversation, each) for each in staged]
            for move in new_moves:
                _set_aside(db, conversation, move.path, "move")
                taken = (
                    texts.get(move.path, writer.current(self._root, move.path)) if move.merged_into else None
                )
                fields = {
                    "kind": "move",
                    "moved_to": move.to,
                    "merged_into": move.merged_into,
                    "before": taken,
                }
                diff = diff_of_move(move.path, move.to)
                identifiers.append(_insert(db, conversation, move.path, [move.action], diff, fields))
            if moves:
                _store_mends(db, conversation, mends)
            edits = edits_where(db, "id IN (SELECT value FROM json_each(?))", json.dumps(identifiers))
        return Proposed(edits, refused, mends.without_ignored())

    def as_of_now(self, edits: Sequence[Edit]) -> tuple[dict[str, Step], dict[str, str]]:
        """By id, the step for each edit that can be carried over to the folder, and why the others can't."""
        steps, conflicts, tied = dict[str, Step](), dict[str, str](), tied_to_moves(edits)
        texts: dict[str, bytes | None] = {}
        for edit in sorted(
            (edit for edit in edits if edit.kind != "links"), key=lambda edit: edit.kind == "move"
        ):
            with self._database.read() as db:
                row = db.execute("SELECT * FROM edits WHERE id = ?", (edit.id,)).fetchone()
            if row is None:  # Another process has taken it back.
                continue
            before, after = row["before"], row["after"]
            try:
                if edit.moved_to:
                    check_move(self._root, edit.path, edit.moved_to, before, texts)
                    before = None
                else:
                    now = writer.current(self._root, edit.path)
                    before, after = now, _carried_over(row, now)
                    if after == now:
                        raise writer.Conflict(t("edits.there_already", path=edit.path))
                    texts[edit.path] = after
            except writer.Conflict as error:
                conflicts[edit.id] = str(error)
                continue
            except Refused:  # It is out of reach for now, as the write will find and say.
                before = None if edit.moved_to else before
            steps[edit.id] = Step(edit.id, edit.path, edit.moved_to, before, after, edit.id in tied)
        # A merge stands or falls as a whole.
        failed = {edit.merged_into or edit.path: conflicts[edit.id] for edit in edits if edit.id in conflicts}
        for merge in failed.keys() & {edit.merged_into for edit in edits}:
            for edit in edits:
                if merge in (edit.merged_into, edit.path) and edit.id in steps:
                    conflicts[steps.pop(edit.id).edit] = failed[merge]
        return steps, conflicts

    def plan(self, chosen: Sequence[Edit]) -> Plan:
        steps, conflicts = self.as_of_now(chosen)
        moves = moves_of(edit for edit in chosen if edit.id in steps)
        texts = {step.path: step.after for step in steps.values() if step.after is not None}
        return Plan(steps, conflicts, moves, self._mends(moves, texts))

    def commit_to(self, db: sqlite3.Connection, conversation: str, plan: Plan) -> list[Step]:
        """Marks the plan's edits as being applied. Texts come first, then links, and moves last."""
        mending = _store_mends(db, conversation, plan.mends)
        steps = [
            *plan.steps.values(),
            *(Step(mending[p], p, None, *both, True) for p, both in plan.mends.notes.items()),
        ]
        for step in steps:
            if not step.moved_to and (step.before, step.after) != versions_of(db, step.edit):
                diff = diff_of(step.path, step.before, step.after)
                db.execute(
                    "UPDATE edits SET before = ?, after = ?, diff = ? WHERE id = ?",
                    (step.before, step.after, diff, step.edit),
                )
        db.executemany("UPDATE edits SET status = 'applying' WHERE id = ?", ((step.edit,) for step in steps))
        return sorted(steps, key=lambda step: (step.together, step.moved_to is not None))

    def take_back(self, conversation: str, is_during: Callable[[str], bool]) -> list[str]:
        """Restores the edits that were replaced at such a time. Returns the ids of the rest from then."""
        with self._database.write() as db:
            columns = "SELECT id, path, kind, first_at, last_at FROM edits"
            rows = db.execute(f"{columns} WHERE {PENDING} AND kind != 'links'", (conversation,))
            waiting = {(row["path"], row["kind"]): row for row in rows}
            own = {key: row["id"] for key, row in waiting.items() if is_during(row["first_at"])}
            rows = db.execute(
                f"{columns} WHERE {SET_ASIDE} AND conversation = ? ORDER BY last_at", (conversation,)
            )
            earlier = {
                (row["path"], row["kind"]): row["id"]
                for row in rows
                if is_during(row["last_at"]) and not is_during(row["first_at"])
            }
            for key, identifier in earlier.items():
                if key in own or key not in waiting:
                    db.execute("DELETE FROM edits WHERE id = ?", (own.pop(key, None),))
                    db.execute("UPDATE edits SET status = 'pending' WHERE id = ?", (identifier,))
        return list(own.values())

    def preview_links(self, conversation: str) -> None:
        """For the moves that are left waiting."""
        with self._database.read() as db:
            moves = waiting_moves(db, conversation)
        with suppress(FootnoteError):  # Their approval meets the same obstacle, and reports it.
            if moves:
                mends = self._mends(moves, self._texts(conversation))
                with self._database.write() as db:
                    _store_mends(db, conversation, mends)

    def _mends(self, moves: Sequence[Move], texts: Mapping[str, bytes]) -> Mends:
        return self._graph().mends(moves, texts) if moves else Mends({}, {})

    def _staged(self, conversation: str, change: Change) -> _Staged | None:
        base = before = writer.current(self._root, change.path)
        with self._database.read() as db:
            query = f"SELECT * FROM edits WHERE {PENDING} AND path = ? AND kind = 'text'"
            earlier, builds = db.execute(query, (conversation, change.path)).fetchone(), False
        if earlier:
            with suppress(writer.Conflict):
                base, builds = _carried_over(earlier, before), True
        after = change.change(base)
        if after == base and (builds or earlier is None):
            return None
        writer.check_writable(self._root, change.path, after)
        return _Staged(change, earlier, builds, before, after)

    def _store(self, db: sqlite3.Connection, conversation: str, staged: _Staged) -> str | None:
        (path, _, action, template), earlier, builds, before, after = staged
        is_first = before is None and writer.is_empty(self._root)
        actions, fields = [action], dict[str, object](before=before, after=after, in_empty_folder=is_first)
        fields["template"] = template if before is None else None
        if earlier and builds:
            _set_aside(db, conversation, path, "text")
            actions[:0] = json.loads(earlier["actions"])
            fields |= {name: earlier[name] for name in ("position", "unticked", "template")}
        elif earlier:
            drop(db, earlier["id"], "conflict", t("edits.overtaken", path=path))
        if after == before:
            return None
        return _insert(db, conversation, path, actions, diff_of(path, before, after), fields)

    def _texts(self, conversation: str) -> dict[str, bytes]:
        """The notes as the conversation's edits would leave them."""
        with self._database.read() as db:
            edits = edits_where(db, f"{PENDING} AND kind = 'text'", conversation)
        return {step.path: step.after for step in self.as_of_now(edits)[0].values() if step.after is not None}


def check_move(
    root: Path, path: str, to: str, taken: bytes | None, texts: Mapping[str, bytes | None]
) -> None:
    """`texts` are written before it. A note that is merged must still have the text that was `taken`."""
    writer.check_movable(root, path, to, is_coming=texts.get(path) is not None)
    if taken is not None and taken != (texts[path] if path in texts else writer.current(root, path)):
        raise writer.Conflict(t("edits.changed", path=path))


def waiting_moves(db: sqlite3.Connection, conversation: str) -> list[Move]:
    return moves_of(edits_where(db, f"{PENDING} AND kind = 'move'", conversation))


def _set_aside(db: sqlite3.Connection, conversation: str, path: str, kind: str) -> None:
    """It gives up its position, for the edit that follows it."""
    db.execute(
        "UPDATE edits SET status = 'rejected', last_at = ?, position = (SELECT max(position) + 1 FROM edits)"
        f" WHERE {PENDING} AND path = ? AND kind = ?",
        (timestamp(), conversation, path, kind),
    )


def _carried_over(edit: sqlite3.Row, now: bytes | None) -> bytes | None:
    has_appeared = edit["before"] is None and now is not None
    return rebased(edit["path"], edit["template" if has_appeared else "before"], edit["after"], now)


def _check_together(moves: Sequence[Move], new_notes: Iterable[str]) -> None:
    """Each move must hold whichever of the others are approved, so none may touch what another moves."""
    taken = {folded(path): path for path in new_notes}
    for move in moves:
        if folded(move.to) in taken:
            raise Exists(move.to)
        taken[folded(move.to)] = move.to
    sources = {move.path for move in moves}
    folders = [
        move
        for move in moves
        if any(is_within(p, move.path) and p != move.path for m in moves for p in m[:2])
    ]
    inside_new = (
        move for move in moves for place in taken.values() if place != move.to and is_within(place, move.to)
    )
    merged_away = (move for move in moves if move.merged_into in sources)
    if [*folders, *inside_new, *merged_away]:
        # It is not named, since it may have turned private while it waited.
        raise Refused(t("edits.decide_move_first"))


def _store_mends(db: sqlite3.Connection, conversation: str, mends: Mends) -> dict[str, str]:
    """Returns their ids by path. One that is as it was keeps its id."""
    rows = db.execute(
        f"SELECT id, path, before, after FROM edits WHERE {PENDING} AND kind = 'links'", (conversation,)
    )
    kept = {}
    for identifier, path, *versions in rows.fetchall():
        if mends.notes.get(path) == tuple(versions):
            kept[path] = identifier
        else:
            db.execute("DELETE FROM edits WHERE id = ?", (identifier,))
    for path, (before, after) in mends.notes.items():
        if path not in kept:
            fields = {"kind": "links", "before": before, "after": after}
            kept[path] = _insert(db, conversation, path, [MEND], diff_of(path, before, after), fields)
    unmended = [t("edits.unmended", path=path, reason=reason) for path, reason in mends.unmended.items()]
    for number, (path, places) in enumerate(mends.breaking.items()):
        broken = [t("edits.breaks_link", path=source, line=line) for source, line in places]
        warnings = json.dumps(broken if number else broken + unmended)
        db.execute(
            f"UPDATE edits SET warnings = ? WHERE {PENDING} AND kind = 'move' AND path = ?",
            (warnings, conversation, path),
        )
    return kept


def _insert(
    db: sqlite3.Connection,
    conversation: str,
    path: str,
    actions: list[str],
    diff: str,
    more: Mapping[str, object],
) -> str:
    identifier, now = secrets.token_hex(6), timestamp()
    fields = {"id": identifier, "conversation": conversation, "path": path, "actions": json.dumps(actions)}
    row = {**fields, "diff": diff, "status": "pending", "first_at": now, "last_at": now, **more}
    db.execute(f"INSERT INTO edits ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", [*row.values()])
    return identifier
