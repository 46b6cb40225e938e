"""The steps that take a change set back or apply it again, and what stands in their way."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from assistant.edits import writer
from assistant.edits.journal import Step
from assistant.edits.pending import check_move
from assistant.edits.rebase import Overlap, rebased
from assistant.edits.records import Edit, tied_to_moves, versions_of
from assistant.errors import FootnoteError
from assistant.locales import t
from assistant.vault.names import moved

_NAMED = 5


class Blocked(writer.Conflict):
    """Nothing was changed. `possible` edits of the set could be, without the others."""

    def __init__(self, verb: str, change_set: int, obstacles: Sequence[str], possible: int) -> None:
        self.change_set, self.obstacles, self.possible = change_set, list(dict.fromkeys(obstacles)), possible
        more = [t("edits.more_obstacles", count=len(self.obstacles) - _NAMED)] * (
            len(self.obstacles) > _NAMED
        )
        super().__init__(
            " ".join([t(f"edits.{verb}_blocked", id=change_set), *self.obstacles[:_NAMED], *more])
        )


class Way(NamedTuple):
    steps: list[Step]
    # By the id of each edit that has no step.
    obstacles: dict[str, str]
    # Notes that the set created, and that their owner has moved or deleted since.
    missing: list[str]


def way_of(
    db: sqlite3.Connection, root: Path, edits: Sequence[Edit], back: bool, moves_stay: str = ""
) -> Way:
    """`moves_stay` is a reason for which the moves, and all that goes with them, have no steps."""
    way, tied = Way([], {}, []), tied_to_moves(edits)
    # As the steps so far would leave each note. One may have had its text changed, and then its links.
    notes: dict[str, bytes | None] = {}
    texts = [edit for edit in edits if not edit.moved_to]
    for edit in (*(reversed(texts) if back else texts), *(edit for edit in edits if edit.moved_to)):
        if moves_stay and edit.id in tied:
            way.obstacles[edit.id] = moves_stay
            continue
        step = Step(edit.id, edit.path, edit.moved_to, *versions_of(db, edit.id), together=True)
        step = step.reversed() if back else step
        try:
            if step.moved_to:
                check_move(root, step.path, step.moved_to, None if back else step.before, notes)
                way.steps.append(step._replace(before=None))
            elif step.before == step.after:
                raise writer.Conflict(t("edits.not_kept", path=edit.path))
            elif (
                now := notes[step.path] if step.path in notes else writer.current(root, step.path)
            ) is None and (step.after is None):
                way.missing.append(edit.path)
            else:
                after = rebased(step.path, step.before, step.after, now)
                if after != now:
                    writer.check_writable(root, step.path, after)
                way.steps.append(step._replace(before=now, after=after))
                notes[step.path] = after
        except FootnoteError as error:
            way.obstacles[edit.id] = _in_the_way(db, root, edit, step, error)
            if edit.id in tied:
                return way_of(db, root, edits, back, way.obstacles[edit.id])
    return way._replace(steps=_removals_last(way.steps))


def _removals_last(steps: Sequence[Step]) -> list[Step]:
    """A note that the set created and moved has to move back before it goes."""
    places = {step.path: step.moved_to for step in steps if step.moved_to}
    removals = [step for step in steps if not step.moved_to and step.after is None]
    gone = {step.edit for step in removals}
    return [
        *(step for step in steps if step.edit not in gone),
        *(step._replace(path=moved(step.path, places)) for step in removals),
    ]


def _in_the_way(db: sqlite3.Connection, root: Path, edit: Edit, step: Step, error: FootnoteError) -> str:
    """A change set is named only if it is the cause."""
    later = db.execute(
        "SELECT change_set, kind, after FROM edits WHERE status = 'applied'"
        " AND instr(? || '/', path || '/') = 1"
        " AND change_set > (SELECT change_set FROM edits WHERE id = ?) ORDER BY change_set",
        (step.path, edit.id),
    )
    for change_set, kind, after in later if isinstance(error, writer.Conflict) else ():
        if kind == "move" and step.moved_to:
            return t("edits.moved_by_set", path=step.path, id=change_set)
        try:
            if kind != "move" and not step.moved_to:
                rebased(step.path, step.before, step.after, after)
        except writer.Conflict:
            return t("edits.changed_by_set", path=step.path, id=change_set)
    if isinstance(error, Overlap):
        return t("edits.edited_since", path=step.path, line=error.line)
    if isinstance(error, writer.Conflict) and step.before != step.after and not step.moved_to:
        if step.before is None:
            return t("edits.taken_since", path=step.path)
        return t("edits.edited_new" if writer.exists(root, step.path) else "edits.gone_since", path=step.path)
    return str(error)
