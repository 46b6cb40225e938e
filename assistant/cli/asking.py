"""`ask` and `chat`."""

import sys
from typing import Annotated

import typer

from assistant.cli.options import ConversationOption, Json, open_workspace
from assistant.cli.output import print_json
from assistant.texts import t

_EXIT = {"answered": 0, "awaiting_approval": 0, "failed": 1, "stopped": 1}


def ask(
    context: typer.Context,
    question: Annotated[list[str], typer.Argument(metavar="QUESTION", help=t("help.question"))],
    conversation: ConversationOption = None,
    json: Json = False,
) -> None:
    from assistant.cli.turn_view import print_answer, watch
    from assistant.workspace.documents import turn_json

    workspace = open_workspace(context)
    run = workspace.start(sys.stdin.read() if question == ["-"] else " ".join(question), conversation)
    watch(run, workspace, live=not json)
    turn = run.turn
    if json:
        print_json(turn_json(run.conversation, turn))
    else:
        print_answer(turn, run.conversation, workspace.spent(run.conversation))
    raise typer.Exit(_EXIT[turn.status or "failed"])


def chat(context: typer.Context, conversation: ConversationOption = None) -> None:
    from assistant.cli.chat import Chat

    Chat(open_workspace(context), conversation).run()
