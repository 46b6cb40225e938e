"""`approve`, `reject`, `undo` and `changes`, and the review at the end of a turn."""

import re
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from assistant.cli.options import conversation_argument, json_option, open_workspace
from assistant.cli.output import is_terminal, local_time, print_error, print_json, show, tell
from assistant.errors import FootnoteError
from assistant.locales import t

if TYPE_CHECKING:
    from assistant.workspace import ChangeSet, Edit, Workspace

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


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
    _finish(edits.approve(conversation, only or None, list(shown)), json)


@click.command(help=t("help.reject"))
@conversation_argument
@click.option("--reason", metavar="TEXT", default="", help=t("help.reason"))
@json_option
@click.pass_context
def reject(context: click.Context, conversation: str, reason: str, json: bool) -> None:
    _finish(open_workspace(context, model=False).edits.reject(conversation, reason), json)


@click.command(help=t("help.undo"))
@click.argument(
    "change_set", metavar="[SET]", type=click.IntRange(max=2**62), required=False, help=t("help.set")
)
@json_option
@click.pass_context
def undo(context: click.Context, change_set: int | None, json: bool) -> None:
    _finish(open_workspace(context, model=False).edits.undo(change_set), json)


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
    if not (sys.stdin.isatty() and is_terminal(stderr=True)):
        _print_pending(workspace, edits)
        return None
    from assistant.cli.consoles import err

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
    sys.exit(int(has_conflict(decision)))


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
