"""`approve`, `reject`, `undo`, `redo` and `changes`, and the review at the end of a turn."""

import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from assistant.cli.options import conversation_argument, json_option, open_workspace
from assistant.cli.output import is_terminal, local_time, print_error, print_json, show, tell, tell_marked
from assistant.errors import FootnoteError
from assistant.locales import t

if TYPE_CHECKING:
    from assistant.workspace import ChangeSet, Edit, Workspace

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}
# A longer list is cut.
_NAMED = 12

_set_argument = click.argument(
    "change_set", metavar="[SET]", type=click.IntRange(max=2**62), required=False, help=t("help.set")
)
_partial_option = click.option("--partial", is_flag=True, help=t("help.partial"))


@click.command(help=t("help.approve"))
@conversation_argument
@click.option("--only", metavar="EDIT", multiple=True, help=t("help.only"))
@json_option
@click.pass_context
def approve(context: click.Context, conversation: str, only: tuple[str, ...], json: bool) -> None:
    edits = open_workspace(context, model=False).edits
    pending = {edit.id for edit in edits.pending(conversation)}
    # An id stands for one diff, so whoever names it has seen that diff.
    shown = pending & {*edits.marked("printed", conversation), *only}
    if unseen := len(pending - shown):
        if not shown:
            raise FootnoteError(t("cli.not_printed", count=unseen))
        tell(t("cli.not_printed", count=unseen), "yellow")
    finish(edits.approve(conversation, only or None, list(shown)), json)


@click.command(help=t("help.reject"))
@conversation_argument
@click.option("--reason", metavar="TEXT", default="", help=t("help.reason"))
@json_option
@click.pass_context
def reject(context: click.Context, conversation: str, reason: str, json: bool) -> None:
    finish(open_workspace(context, model=False).edits.reject(conversation, reason), json)


@click.command(help=t("help.undo"))
@_set_argument
@_partial_option
@json_option
@click.pass_context
def undo(context: click.Context, change_set: int | None, partial: bool, json: bool) -> None:
    with offering_part("undo"):
        finish(open_workspace(context, model=False).edits.undo(change_set, partial=partial), json)


@click.command(help=t("help.redo"))
@_set_argument
@_partial_option
@json_option
@click.pass_context
def redo(context: click.Context, change_set: int | None, partial: bool, json: bool) -> None:
    with offering_part("redo"):
        finish(open_workspace(context, model=False).edits.redo(change_set, partial=partial), json)


@click.command(help=t("help.changes"))
@json_option
@click.pass_context
def changes(context: click.Context, json: bool) -> None:
    from assistant.workspace import documents

    workspace = open_workspace(context, model=False)
    pending, applied = workspace.edits.pending(), workspace.edits.history()
    if json:
        print_json(
            documents.Changes.of(pending=workspace.edits.with_warnings(pending), applied=applied).as_dict()
        )
        mark_printed(workspace, pending)
        return
    for change_set in reversed(applied):
        show(f"{change_set.id}  {local_time(change_set.at)}", "bold")
        for line in _outcomes(change_set):
            show(f"  {line}")
    for conversation in dict.fromkeys(edit.conversation for edit in pending):
        print_pending(workspace, [edit for edit in pending if edit.conversation == conversation])
    if not pending and not applied:
        tell(t("cli.no_changes"))


def review(workspace: "Workspace", conversation: str) -> "ChangeSet | None":
    """Show the diffs and ask. With no terminal, or no decision, the edits stay pending."""
    if not (edits := workspace.edits.pending(conversation)):
        return None
    if not (sys.stdin.isatty() and is_terminal(stderr=True)):
        print_pending(workspace, edits)
        return None
    from assistant.cli.consoles import err

    shown, is_folded = print_edits(workspace, edits, fold=True)
    while True:
        tell(t("cli.review", count=len(shown)) + t("cli.review_all") * is_folded, "bold")
        try:
            word, _, rest = (line := err.input("? ").strip()).partition(" ")
        except (EOFError, KeyboardInterrupt):
            line = word = rest = ""
        numbers = re.split(r"[\s,，]+", line)
        if not line:
            tell(t("cli.left_pending", id=conversation))
            return None
        if line.lower() == "d":
            _, is_folded = print_edits(workspace, edits, fold=False)
            continue
        if line.lower() in ("y", "yes", "是"):
            decision = workspace.edits.approve(conversation, shown=shown)
        elif word.lower().rstrip(",:") in ("n", "no", "否"):
            decision = workspace.edits.reject(conversation, rest, shown)
        elif all(number.isdecimal() and 1 <= int(number[:6]) <= len(shown) for number in numbers):
            decision = workspace.edits.approve(conversation, [shown[int(n) - 1] for n in numbers], shown)
        else:
            continue
        print_decision(decision)
        return decision


def mark_printed(workspace: "Workspace", edits: Sequence["Edit"]) -> None:
    """`approve` writes no others."""
    if edits:
        workspace.edits.mark("printed", [edit.id for edit in edits])


def print_decision(decision: "ChangeSet") -> None:
    for line in _outcomes(decision):
        tell(line, "")
    for problem in dict.fromkeys(edit.problem for edit in decision.edits if edit.problem):
        print_error(problem)


def has_conflict(decision: "ChangeSet | None") -> bool:
    return any(edit.status == "conflict" for edit in decision.edits) if decision else False


@contextmanager
def offering_part(command: str) -> Iterator[None]:
    from assistant.workspace import Blocked

    try:
        yield
    except Blocked as error:
        offer = t(f"cli.{command}_part", count=error.possible, id=error.change_set)
        raise FootnoteError(f"{error} {offer}" if error.possible else str(error)) from None


def finish(decision: "ChangeSet", json: bool) -> None:
    from assistant.workspace import documents

    if json:
        print_json(documents.ChangeSet.of(decision).as_dict())
    print_decision(decision)
    sys.exit(int(has_conflict(decision)))


def print_pending(workspace: "Workspace", edits: Sequence["Edit"]) -> None:
    print_edits(workspace, edits, fold=False)
    tell(t("cli.left_pending", id=edits[0].conversation), "yellow")


def print_edits(workspace: "Workspace", edits: Sequence["Edit"], fold: bool) -> tuple[list[str], bool]:
    """The summary, and then the diffs. Returns the ids by their numbers, and whether any is folded."""
    from assistant.workspace import groups_of, summary_of

    tell(f"\n{t('cli.summary', summary=summary_of(edits))}", "bold")
    numbered, is_folded = list[str](), False
    for group in groups_of(workspace.edits.with_warnings(edits)):
        like = []
        for edit in group.edits:
            numbered += [edit.id] * (edit.kind != "links")
            name = edit.path if edit.kind == "links" else f"{len(numbered)}. {edit.path}"
            if fold and group.is_folded and edit is not group.edits[0] and not edit.needs_a_look:
                like.append(name)
            else:
                _print_edit(f"{name} ({t('cli.follows_move') if edit.kind == 'links' else edit.id})", edit)
        if like:
            is_folded = True
            tell(f"\n{t('cli.like_it', count=len(like), label=group.label)} {_some(like)}", "bold")
    mark_printed(workspace, edits)
    return numbered, is_folded


def _print_edit(title: str, edit: "Edit") -> None:
    from assistant.workspace import with_marked_words

    tell(f"\n{title}", "bold")
    if edit.makes_private:
        tell(t("privacy.edit_marks", path=edit.path), "yellow")
    rows = edit.diff.rstrip("\n").split("\n")
    for row in (*([(row, False)] for row in rows[:2]), *with_marked_words(rows[2:])):
        tell_marked(row, _DIFF_STYLES.get(row[0][0][:1], "dim"))
    if edit.problem:
        tell(f"✗ {t('cli.will_conflict')} {edit.problem}", "red")
    for warning in edit.warnings:
        tell(f"⚠ {warning}", "yellow")


def _outcomes(decision: "ChangeSet") -> Iterator[str]:
    """A line for each edit, or if they are many, for each outcome."""
    from assistant.workspace import summary_of

    for status in dict.fromkeys(edit.status for edit in decision.edits):
        edits = [edit for edit in decision.edits if edit.status == status]
        names = [edit.name for edit in edits]
        if decision.kind in ("undone", "redone") and edits[0].problem:  # It was left as it is.
            yield t("cli.edit_left", path=_some(names))
        elif len(edits) > _NAMED:
            yield t(f"cli.edit_{status}", path=f"{summary_of(edits)} ({_some(names)})")
        else:
            yield from (t(f"cli.edit_{status}", path=name) for name in names)


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:_NAMED]) + ", …" * (len(names) > _NAMED)
