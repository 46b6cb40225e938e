"""Carrying out an approval, an undo or a redo. Its steps are stored first, so a kill loses nothing."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from assistant.edits import writer
from assistant.edits.records import SET_ASIDE, drop
from assistant.errors import FootnoteError
from assistant.locales import t
from assistant.storage.database import Database, needs_room
from assistant.storage.kept_dates import carry_dates, keep_date
from assistant.storage.private_list import PrivateList
from assistant.vault.files import digest_of, file_date
from assistant.vault.names import TRASH, is_within

_State = Literal["done", "conflict", "not done"]
# Each record of progress waits for the drive, so a large set makes only so many.
_MOST_RECORDS = 50
_MOVED = (
    "path = ?2 || substr(path, length(?1) + 1) WHERE (path = ?1 OR path > ?1 || '/' AND path < ?1 || '0')"
)


class Step(NamedTuple):
    """Makes the file `after` if it is `before`, where None is no file. Or it moves the file."""

    edit: str
    path: str
    moved_to: str | None
    before: bytes | None
    after: bytes | None
    # If one such step fails, all of them are taken back. They come last.
    together: bool

    def reversed(self) -> "Step":
        if self.moved_to:
            return self._replace(path=self.moved_to, moved_to=self.path)
        return self._replace(before=self.after, after=self.before)


class Journal:
    """Its caller holds the lock on changes."""

    def __init__(self, database: Database, root: Path, private: PrivateList | None = None) -> None:
        self._database, self._root, self._private = database, root, private
        # Names the set that is being carried out. It is not in `state.db`, and so in no backup.
        self._at_work = database.path.with_name("changing")

    def start(
        self,
        db: sqlite3.Connection,
        conversation: str | None,
        kind: str,
        steps: Sequence[Step],
        reason: str = "",
        undoes: int | None = None,
    ) -> int:
        at = datetime.now(UTC).isoformat()
        self._at_work.write_bytes(at.encode())
        db.executemany(
            "INSERT INTO steps (edit, path, moved_to, before, after, together, new_folders)"
            " VALUES (?, ?, ?, ?, ?, ?, ?)",
            ((*step, writer.missing_folders(self._root, step.moved_to or step.path)) for step in steps),
        )
        self._keep_dates(db, steps)
        query = "INSERT INTO change_sets VALUES (NULL, ?, ?, ?, ?, ?, 'started')"
        return int(db.execute(query, (conversation, at, kind, reason, undoes)).lastrowid or 0)

    def unfinished(self) -> sqlite3.Row | None:
        with self._database.read() as db:
            rows = db.execute("SELECT * FROM change_sets WHERE progress != 'finished'").fetchall()
        return rows[0] if rows else None

    def recover(self) -> int | None:
        """Finishes the set whose process was killed, if there is one, and returns its id."""
        if (row := self.unfinished()) is None:
            return None
        is_reverting, mended = row["progress"] == "reverting", set[str]()
        for _, step in self._to_revert() if is_reverting else self._to_do():
            if step.path not in mended:  # Of two steps on one note, only the first can have begun.
                mended.add(step.path)
                with suppress(FootnoteError):  # The step meets the same obstacle, and reports it.
                    writer.mend(self._root, step.path, step.before, step.after, step.moved_to)
        if not (self._at_work.exists() and self._at_work.read_bytes() == row["at"].encode()):
            # It came out of a backup, and the user may have decided otherwise since. So no note is written.
            for position, step in self._steps("state = 'to do' OR (state = 'done' AND together)"):
                self._record({position: ("done" if self._is_done(step) else "not done", "")})
            self._finish(row["id"])
            return None
        if is_reverting:
            self._revert(row["id"])
        else:
            self.run(row["id"], resumed=True)
        return int(row["id"])

    def run(self, change_set: int, resumed: bool = False) -> list[str]:
        """Returns why, for each step that could not be taken for now. Its edit is then as it was before."""
        obstacles, was_empty = list[str](), writer.is_empty(self._root)
        outcomes: dict[int, tuple[_State, str]] = {}
        touched: set[str] = set()
        with self._database.read() as db:
            at_once = 1 + db.execute("SELECT count(*) FROM steps").fetchone()[0] // _MOST_RECORDS
        for number, (position, step) in enumerate(self._to_do()):
            # After a kill, a step is judged by its file, so no later one may have touched that.
            if len(outcomes) >= at_once or step.moved_to or step.path in touched:
                self._record(outcomes)
                outcomes, touched = {}, set()
            in_doubt = resumed and number < at_once
            try:
                if not (was_empty or step.together) and writer.is_empty(self._root):
                    raise FootnoteError(t("edits.no_folder", path=self._root))
                self._take(step, in_doubt)
            except writer.HalfWritten:
                self._record(outcomes)
                raise  # The set stays unfinished, and `recover` mends the note.
            except FootnoteError as error:
                is_conflict = isinstance(error, writer.Conflict)
                problem = self._interrupted(step) if is_conflict and in_doubt and step.before else str(error)
                if step.together:
                    self._record(outcomes, reverting=change_set)
                    return [*obstacles, " ".join([problem, *self._revert(change_set)])]
                outcomes[position] = ("conflict" if is_conflict else "not done", problem)
                obstacles += [problem] * (not is_conflict)
            else:
                outcomes[position] = ("done", "")
            touched.add(step.path)
        self._record(outcomes)
        self._finish(change_set)
        return obstacles

    def _take(self, step: Step, in_doubt: bool) -> None:
        is_done = in_doubt and self._is_done(step)
        if step.moved_to:
            with self._private.moving(step.path, step.moved_to) if self._private else nullcontext():
                if not is_done:
                    writer.move(self._root, step.path, step.moved_to)
        elif not is_done and step.before != step.after:
            writer.write(self._root, step.path, step.before, step.after)

    def _revert(self, change_set: int) -> list[str]:
        """Takes back the steps that go together. Returns a sentence on each for which that failed too."""
        stuck = []
        for position, step in self._to_revert():
            try:
                self._take(step, in_doubt=True)
            except writer.HalfWritten:
                raise
            except FootnoteError:
                stuck.append(t("edits.stays_changed", path=step.path))
            else:
                self._record({position: ("not done", "")})
        self._finish(change_set)
        return stuck

    def _finish(self, change_set: int) -> None:
        """Each edit becomes what its step has made it."""
        with self._database.read() as db:
            kind, about = db.execute(
                "SELECT kind, undoes FROM change_sets WHERE id = ?", (change_set,)
            ).fetchone()
            unused = db.execute(
                "SELECT ifnull(moved_to, path), new_folders FROM steps WHERE state != 'done' UNION ALL"
                " SELECT steps.path, edits.new_folders FROM steps JOIN edits ON edits.id = edit"
                " WHERE state = 'done' AND ? = 'undone' ORDER BY 2",
                (kind,),
            ).fetchall()
        for path, count in unused:
            writer.remove_empty_folders(self._root, path, count)
        with self._database.write() as db:
            _settle(db, change_set, is_undo=kind == "undone")
            db.execute("UPDATE change_sets SET progress = 'finished' WHERE id = ?", (change_set,))
            is_done = db.execute("SELECT 1 FROM steps WHERE state = 'done'").fetchone()
            has_edits = db.execute("SELECT 1 FROM edits WHERE change_set = ?", (change_set,)).fetchone()
            if not (is_done if about else has_edits):
                db.execute("DELETE FROM change_sets WHERE id = ?", (change_set,))
            db.execute("DELETE FROM steps")
        self._at_work.unlink(missing_ok=True)

    def _keep_dates(self, db: sqlite3.Connection, steps: Sequence[Step]) -> None:
        versions = defaultdict[str, list[str]](list)
        for step in steps:
            if step.before is not None and step.after is not None:
                versions[step.path] += digest_of(step.before), digest_of(step.after)
        for path, digests in versions.items():
            with suppress(OSError):
                keep_date(db, path, digests, file_date((self._root / path).stat().st_mtime_ns).isoformat())
        for step in steps:
            if step.moved_to:
                carry_dates(db, step.path, step.moved_to)

    def _to_do(self) -> Iterator[tuple[int, Step]]:
        return self._steps("state = 'to do'")

    def _to_revert(self) -> Iterator[tuple[int, Step]]:
        return ((at, step.reversed()) for at, step in self._steps("state = 'done' AND together", "DESC"))

    def _steps(self, condition: str, order: str = "") -> Iterator[tuple[int, Step]]:
        """One at a time, because a set can hold a whole folder twice over."""
        with self._database.read() as db:
            positions = db.execute(
                f"SELECT position FROM steps WHERE {condition} ORDER BY 1 {order}"
            ).fetchall()
        for (position,) in positions:
            with self._database.read() as db:
                query = f"SELECT {', '.join(Step._fields)} FROM steps WHERE position = ?"
                row = db.execute(query, (position,)).fetchone()
            yield position, Step(*row)

    def _record(self, outcomes: dict[int, tuple[_State, str]], reverting: int | None = None) -> None:
        if outcomes or reverting:
            with self._database.write() as db:
                rows = ((*outcome, position) for position, outcome in outcomes.items())
                db.executemany("UPDATE steps SET state = ?, problem = ? WHERE position = ?", rows)
                db.execute("UPDATE change_sets SET progress = 'reverting' WHERE id = ?", (reverting,))

    def _is_done(self, step: Step) -> bool:
        with suppress(FootnoteError):
            if step.moved_to:
                return writer.exists(self._root, step.moved_to) and not writer.exists(self._root, step.path)
            return writer.current(self._root, step.path) == step.after
        return False

    def _interrupted(self, step: Step) -> str:
        """The note may have been half written when its owner changed it, so its earlier text is kept."""
        copy = self._database.path.parent / "rescued" / step.edit / PurePosixPath(step.path).name
        with needs_room(self._database.path.parent):
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(step.before or b"")
        return t("edits.interrupted", path=step.path, copy=copy)


def _settle(db: sqlite3.Connection, change_set: int, is_undo: bool) -> None:
    """An edit keeps the bytes that were really written, so that the way back is exact."""
    status, before, after = ("undone", "after", "before") if is_undo else ("applied", "before", "after")
    done = "FROM steps WHERE edit = edits.id AND state = 'done'"
    db.execute(
        f"UPDATE edits SET before = steps.{before}, after = steps.{after} {done}"
        " AND steps.before IS NOT steps.after"
    )
    folders = "edits" if is_undo else "steps"
    db.execute(f"UPDATE edits SET status = '{status}', new_folders = {folders}.new_folders {done}")
    for edit, problem in db.execute("SELECT edit, problem FROM steps WHERE state = 'conflict'").fetchall():
        drop(db, edit, "conflict", problem)
    db.execute("UPDATE edits SET status = 'pending', change_set = NULL WHERE status = 'applying'")
    db.execute(
        f"DELETE FROM edits WHERE {SET_ASIDE} AND (conversation, path, kind) IN"
        " (SELECT conversation, path, kind FROM edits WHERE change_set = ?)",
        (change_set,),
    )
    moves = "SELECT path, moved_to FROM steps WHERE state = 'done' AND moved_to IS NOT NULL ORDER BY position"
    for source, target in db.execute(moves).fetchall():
        _follow(db, source, target)


def _follow(db: sqlite3.Connection, source: str, target: str) -> None:
    """Other edits, and the facts that were drawn from a note, go where it has gone."""
    to_trash = is_within(target, TRASH)
    follows = "status IN ('applied', 'undone')" + f" OR status = 'pending' OR {SET_ASIDE}" * (not to_trash)
    db.execute(f"UPDATE OR IGNORE edits SET {_MOVED} AND kind != 'move' AND ({follows})", (source, target))
    db.execute(f"UPDATE edits SET {_MOVED.replace('path', 'merged_into')} AND ({follows})", (source, target))
    for fact, listed in () if to_trash else db.execute("SELECT id, notes FROM facts").fetchall():
        # A fact's mark begins with its note's path, and a slash.
        marks = [target + m[len(source) :] if is_within(m, source) else m for m in json.loads(listed)]
        if marks != json.loads(listed):
            db.execute("UPDATE facts SET notes = ? WHERE id = ?", (json.dumps(marks), fact))
