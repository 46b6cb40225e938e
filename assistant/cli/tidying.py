"""`move`, `trash`, `merge`, `retag`, `relink` and `capture`. Each shows what it would do, and asks."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from assistant.cli import edits
from assistant.cli.options import json_option, open_workspace
from assistant.cli.output import print_json, print_notice, showing_progress
from assistant.errors import SettingsError
from assistant.locales import t

if TYPE_CHECKING:
    from assistant.workspace import Chore, Tidying


def _chore(function: Callable[..., None]) -> click.Command:
    yes_option = click.option("--yes", is_flag=True, help=t("help.yes_chore"))
    return click.command(help=t(f"help.{function.__name__}"))(yes_option(json_option(function)))


@_chore
@click.argument("old")
@click.argument("new")
def move(old: str, new: str, **options: bool) -> None:
    _run(lambda tidying: tidying.move(old, new), **options)


@_chore
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
def trash(paths: tuple[str, ...], **options: bool) -> None:
    _run(lambda tidying: tidying.trash(paths), **options)


@_chore
@click.argument("notes", metavar="NOTE...", nargs=-1, required=True)
@click.option("--into", metavar="NOTE", help=t("help.into"))
def merge(notes: tuple[str, ...], into: str | None, **options: bool) -> None:
    _run(lambda tidying: tidying.merge(notes, into or notes[0]), **options)


@_chore
@click.argument("old")
@click.argument("new", required=False)
@click.option("--remove", is_flag=True, help=t("help.remove_tag"))
def retag(old: str, new: str | None, remove: bool, **options: bool) -> None:
    if bool(new and new.strip()) == remove:
        raise SettingsError(t("cli.new_or_remove"))
    _run(lambda tidying: tidying.retag(old, new or ""), **options)


@_chore
@click.argument("note")
@click.argument("target")
@click.argument("new")
def relink(note: str, target: str, new: str, **options: bool) -> None:
    _run(lambda tidying: tidying.relink(note, target, new), **options)


@_chore
@click.argument("text", nargs=-1, required=True)
def capture(text: tuple[str, ...], **options: bool) -> None:
    words = sys.stdin.read() if text == ("-",) else " ".join(text)
    _run(lambda tidying: tidying.capture(words), **options)


def _run(propose: Callable[["Tidying"], "Chore"], yes: bool, json: bool) -> None:
    from assistant.workspace import documents

    workspace = open_workspace(click.get_current_context(), model=False)
    with showing_progress(workspace.index):
        conversation, left_out = propose(workspace.tidying)
    for notice in left_out:
        print_notice(notice)
    pending, decision = workspace.edits.pending(conversation), None
    if yes:
        edits.print_edits(workspace, pending, fold=True)
        edits.print_decision(decision := workspace.edits.approve(conversation))
    elif not json:
        decision = edits.review(workspace, conversation)
    if json:
        pending = workspace.edits.with_warnings(workspace.edits.pending(conversation))
        print_json(
            documents.Chore.of(
                conversation=conversation, pending=pending, changes=decision, left_out=left_out
            ).as_dict()
        )
        edits.mark_printed(workspace, pending)
    sys.exit(int(edits.has_conflict(decision)))
