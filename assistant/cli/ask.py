"""`ask`, `chat` and `compare`: putting a question to a model."""

import sys
from dataclasses import replace
from typing import Annotated

import typer

from assistant.cli import edits
from assistant.cli.options import ConversationOption, Json, open_workspace
from assistant.cli.output import err, print_json
from assistant.locales import t

Persona = Annotated[str | None, typer.Option(metavar="NAME", help=t("help.persona"))]
_EXIT = {"answered": 0, "awaiting_approval": 0, "failed": 1, "stopped": 1}


def ask(
    context: typer.Context,
    question: Annotated[list[str], typer.Argument(metavar="QUESTION", help=t("help.question"))],
    conversation: ConversationOption = None,
    persona: Persona = None,
    yes: Annotated[bool, typer.Option("--yes", help=t("help.yes"))] = False,
    json: Json = False,
) -> None:
    from assistant.cli.turns import print_answer, watch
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
        edits.print_decision(decision := workspace.edits.approve(conversation, shown=own))
    if not json:
        decision = edits.review(workspace, conversation) or decision
    if json:
        pending = workspace.edits.with_warnings(workspace.edits.pending(conversation))
        turn = replace(turn, status="answered") if decision and not pending else turn
        printed = documents.PrintedTurn.of(turn, conversation=conversation, pending=pending).as_dict()
        print_json(printed | {"changes": decision and documents.ChangeSet.of(decision).as_dict()})
        edits.mark_printed(workspace, pending)
    raise typer.Exit(_EXIT[turn.status or "failed"] or int(edits.has_conflict(decision)))


def chat(context: typer.Context, conversation: ConversationOption = None, persona: Persona = None) -> None:
    from assistant.cli.chat import Chat

    Chat(open_workspace(context), conversation, persona).run()


def compare(
    context: typer.Context,
    question: Annotated[str, typer.Argument(metavar="QUESTION")],
    models: Annotated[
        list[str], typer.Option("--model", "-m", metavar="PROVIDER/MODEL", help=t("help.model"))
    ],
    json: Json = False,
) -> None:
    from assistant.cli.turns import print_side_by_side
    from assistant.workspace import documents

    runs = open_workspace(context).compare(question, [name for given in models for name in given.split(",")])
    with err.status(t("cli.working")):
        for _, run in runs:
            while not run.wait(0.5):
                pass
    turns = [(model.label, run.turn) for model, run in runs]
    if json:
        results = [
            {"model": label} | documents.PrintedTurn.of(turn, conversation=None, pending=()).as_dict()
            for label, turn in turns
        ]
        print_json({"question": question, "results": results})
    else:
        print_side_by_side(turns)
    raise typer.Exit(int(any(turn.status != "answered" for _, turn in turns)))
