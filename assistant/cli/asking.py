"""`ask` and `chat`."""

import sys
from dataclasses import replace
from typing import Annotated

import typer

from assistant.cli import editing
from assistant.cli.options import ConversationOption, Json, open_workspace
from assistant.cli.output import print_json
from assistant.locales import t

Persona = Annotated[str | None, typer.Option(metavar="NAME", help=t("help.persona"))]
_EXIT = {"answered": 0, "awaiting_approval": 0, "failed": 1, "stopped": 1}


def ask(
    context: typer.Context,
    question: Annotated[list[str], typer.Argument(metavar="QUESTION", help=t("help.question"))],
    conversation: ConversationOption = None,
    persona: Persona = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help=t("help.yes"))] = False,
    json: Json = False,
) -> None:
    from assistant.cli.turn_view import print_answer, watch
    from assistant.workspace import documents

    workspace = open_workspace(context)
    text = sys.stdin.read() if question == ["-"] else " ".join(question)
    earlier = {(edit.conversation, edit.path) for edit in workspace.edits.pending()}
    run = workspace.start(text, conversation, persona=persona)
    watch(run, workspace, live=not json)
    turn, conversation, decision = run.turn, run.conversation, None
    if not json:
        print_answer(turn, conversation, workspace.history.spent(conversation))
    # --yes covers a finished turn's own edits: none that builds on one from before, which nobody approved.
    own = [
        edit.id for edit in workspace.edits.pending(conversation) if (conversation, edit.path) not in earlier
    ]
    if yes and own and turn.status == "awaiting_approval":
        editing.print_decision(decision := workspace.edits.approve(conversation, shown=own))
    if not json:
        decision = editing.review(workspace, conversation) or decision
    if json:
        pending = workspace.edits.pending(conversation)
        turn = replace(turn, status="answered") if decision and not pending else turn
        printed = documents.PrintedTurn.of(turn, conversation=conversation, pending=pending).as_dict()
        print_json(printed | {"changes": decision and documents.ChangeSet.of(decision).as_dict()})
        editing.mark_printed(workspace, pending)
    raise typer.Exit(_EXIT[turn.status or "failed"] or int(editing.has_conflict(decision)))


def chat(context: typer.Context, conversation: ConversationOption = None, persona: Persona = None) -> None:
    from assistant.cli.chat import Chat

    Chat(open_workspace(context), conversation, persona).run()
