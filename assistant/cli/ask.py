"""`ask`, `chat` and `compare`: putting a question to a model."""

import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NoReturn

import click

from assistant.cli import edits
from assistant.cli.options import json_option, open_workspace
from assistant.cli.output import INTERRUPTED, print_json
from assistant.locales import t

if TYPE_CHECKING:
    from assistant.workspace import ChangeSet, Edit, Turn, Workspace

_conversation_option = click.option("--conversation", metavar="ID", help=t("help.conversation"))
_persona_option = click.option("--persona", metavar="NAME", help=t("help.persona"))
yes_option = click.option("--yes", is_flag=True, help=t("help.yes"))


@click.command(help=t("help.ask"))
@click.argument("question", nargs=-1, required=True, help=t("help.question"))
@_conversation_option
@_persona_option
@yes_option
@json_option
@click.pass_context
def ask(
    context: click.Context,
    question: tuple[str, ...],
    conversation: str | None,
    persona: str | None,
    yes: bool,
    json: bool,
) -> None:
    workspace = open_workspace(context)
    text = sys.stdin.read() if question == ("-",) else " ".join(question)
    put(workspace, text, yes, json, conversation, persona)


def put(
    workspace: "Workspace",
    text: str,
    yes: bool,
    json: bool,
    conversation: str | None = None,
    persona: str | None = None,
) -> NoReturn:
    """Runs one turn, shows it, has its edits reviewed, and exits."""
    from assistant.cli.turns import print_answer, watch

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
    if json:
        pending = workspace.edits.pending(conversation)
        print_json(printed(workspace, turn, conversation, pending, decision))
        edits.mark_printed(workspace, pending)
    else:
        decision = edits.review(workspace, conversation) or decision
    if turn.status == "stopped":
        sys.exit(INTERRUPTED)
    sys.exit(int(turn.status not in ("answered", "awaiting_approval") or edits.has_conflict(decision)))


def printed(
    workspace: "Workspace",
    turn: "Turn",
    conversation: str,
    pending: "list[Edit]",
    decision: "ChangeSet | None",
) -> dict[str, Any]:
    from assistant.workspace import documents

    pending = workspace.edits.with_warnings(pending)
    turn = replace(turn, status="answered") if decision and not pending else turn
    own = documents.PrintedTurn.of(turn, conversation=conversation, pending=pending).as_dict()
    return own | {"changes": decision and documents.ChangeSet.of(decision).as_dict()}


@click.command(help=t("help.chat"))
@_conversation_option
@_persona_option
@click.pass_context
def chat(context: click.Context, conversation: str | None, persona: str | None) -> None:
    from assistant.cli.chat import Chat

    Chat(open_workspace(context), conversation, persona).run()


@click.command(help=t("help.compare"))
@click.argument("question")
@click.option(
    "--model", "-m", "models", metavar="PROVIDER/MODEL", multiple=True, required=True, help=t("help.model")
)
@json_option
@click.pass_context
def compare(context: click.Context, question: str, models: tuple[str, ...], json: bool) -> None:
    from assistant.cli.consoles import err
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
    sys.exit(int(any(turn.status != "answered" for _, turn in turns)))
