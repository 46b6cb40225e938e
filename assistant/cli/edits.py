"""`approve`, `reject`, `undo` and `changes`, and the review at the end of a turn."""

import re
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from assistant.cli.options import ConversationId, Json, open_workspace
from assistant.cli.output import err, local_time, print_error, print_json, show, tell
from assistant.errors import FootnoteError
from assistant.locales import t

if TYPE_CHECKING:
    from assistant.workspace import ChangeSet, Edit, Workspace

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def approve(
    context: typer.Context,
    conversation: ConversationId,
    only: Annotated[list[str] | None, typer.Option(metavar="EDIT", help=t("help.only"))] = None,
    json: Json = False,
) -> None:
    edits = open_workspace(context, model=False).edits
    pending = {edit.id for edit in edits.pending(conversation)}
    # An id stands for one diff, so whoever names it has seen that diff.
    shown = pending & {*edits.marked("printed", conversation), *(only or ())}
    if unseen := len(pending - shown):
        if not shown:
            raise FootnoteError(t("cli.not_printed", count=unseen))
        tell(t("cli.not_printed", count=unseen), "yellow")
    _finish(edits.approve(conversation, only or None, list(shown)), json)


def reject(
    context: typer.Context,
    conversation: ConversationId,
    reason: Annotated[str, typer.Option(metavar="TEXT", help=t("help.reason"))] = "",
    json: Json = False,
) -> None:
    _finish(open_workspace(context, model=False).edits.reject(conversation, reason), json)


def undo(
    context: typer.Context,
    change_set: Annotated[int | None, typer.Argument(metavar="[SET]", max=2**62, help=t("help.set"))] = None,
    json: Json = False,
) -> None:
    _finish(open_workspace(context, model=False).edits.undo(change_set), json)


def changes(context: typer.Context, json: Json = False) -> None:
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
        for edit in change_set.edits:
            show(f"  {t(f'cli.edit_{edit.status}', path=edit.path)}")
    for conversation in dict.fromkeys(edit.conversation for edit in pending):
        _print_pending(workspace, [edit for edit in pending if edit.conversation == conversation])
    if not pending and not applied:
        tell(t("cli.no_changes"))


def review(workspace: "Workspace", conversation: str) -> "ChangeSet | None":
    """Show the diffs and ask. With no terminal, or no decision, the edits stay pending."""
    if not (edits := workspace.edits.pending(conversation)):
        return None
    if not (sys.stdin.isatty() and err.is_terminal):
        _print_pending(workspace, edits)
        return None
    _print_diffs(workspace, edits)
    shown = [edit.id for edit in edits]
    while True:
        tell(t("cli.review", count=len(edits)), "bold")
        try:
            word, _, rest = (line := err.input("? ").strip()).partition(" ")
        except (EOFError, KeyboardInterrupt):
            line = word = rest = ""
        numbers = re.split(r"[\s,，]+", line)
        if not line:
            tell(t("cli.left_pending", id=conversation))
            return None
        if line.lower() in ("y", "yes", "是"):
            decision = workspace.edits.approve(conversation, shown=shown)
        elif word.lower().rstrip(",:") in ("n", "no", "否"):
            decision = workspace.edits.reject(conversation, rest, shown)
        elif all(number.isdecimal() and 1 <= int(number[:6]) <= len(edits) for number in numbers):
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
    for edit in decision.edits:
        if edit.status == "conflict":
            print_error(f"{t('cli.edit_conflict', path=edit.path)} {edit.problem}")
        else:
            tell(t(f"cli.edit_{edit.status}", path=edit.path), "")


def has_conflict(decision: "ChangeSet | None") -> bool:
    return any(edit.status == "conflict" for edit in decision.edits) if decision else False


def _finish(decision: "ChangeSet", json: bool) -> None:
    from assistant.workspace import documents

    if json:
        print_json(documents.ChangeSet.of(decision).as_dict())
    print_decision(decision)
    raise typer.Exit(int(has_conflict(decision)))


def _print_pending(workspace: "Workspace", edits: Sequence["Edit"]) -> None:
    _print_diffs(workspace, edits)
    tell(t("cli.left_pending", id=edits[0].conversation), "yellow")


def _print_diffs(workspace: "Workspace", edits: Sequence["Edit"]) -> None:
    for number, edit in enumerate(workspace.edits.with_warnings(edits), 1):
        tell(f"\n{number}. {edit.path} ({edit.id})", "bold")
        if edit.makes_private:
            tell(t("privacy.edit_marks", path=edit.path), "yellow")
        for line in edit.diff.rstrip("\n").split("\n"):
            tell(line, _DIFF_STYLES.get(line[:1], "dim"))
        for warning in edit.warnings:
            tell(f"⚠ {warning}", "yellow")
    mark_printed(workspace, edits)
