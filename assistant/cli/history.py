"""`history`: past conversations."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from assistant.cli.options import ConversationId, Json, open_workspace
from assistant.cli.output import local_time, print_json, show, tell
from assistant.texts import t

if TYPE_CHECKING:
    from assistant.memory.conversations import Conversation
    from assistant.workspace.workspace import Workspace

app = typer.Typer()


@app.callback(invoke_without_command=True)
def _default(context: typer.Context, json: Json = False) -> None:
    if context.invoked_subcommand is None:
        _list(context, json)


@app.command("list", help=t("help.history_list"))
def _list(context: typer.Context, json: Json = False) -> None:
    from assistant.workspace.documents import conversation_json

    conversations = open_workspace(context, model=False).conversations.recent()
    if json:
        print_json({"conversations": list(map(conversation_json, conversations))})
    else:
        print_conversations(conversations)


@app.command("show", help=t("help.history_show"))
def _show(context: typer.Context, conversation: ConversationId, json: Json = False) -> None:
    from assistant.workspace.documents import conversation_json, turn_json

    workspace = open_workspace(context, model=False)
    if json:
        turns = [turn_json(conversation, turn) for turn in workspace.turns(conversation)]
        print_json(conversation_json(workspace.conversations.get(conversation)) | {"turns": turns})
    else:
        print_turns(workspace, conversation)


@app.command("rename", help=t("help.history_rename"))
def _rename(
    context: typer.Context, conversation: ConversationId, title: Annotated[str, typer.Argument()]
) -> None:
    open_workspace(context, model=False).conversations.rename(conversation, title)


@app.command("delete", help=t("help.history_delete"))
def _delete(context: typer.Context, conversation: ConversationId) -> None:
    open_workspace(context, model=False).conversations.delete(conversation)
    tell(t("cli.deleted", id=conversation))


def print_conversations(conversations: Sequence["Conversation"]) -> None:
    for conversation in conversations:
        show(f"{conversation.id}  {local_time(conversation.updated_at)}  {conversation.title}")
    if not conversations:
        tell(t("cli.no_conversations"))


def print_turns(workspace: "Workspace", conversation: str, last: int = 0) -> None:
    from assistant.cli.turn_view import print_answer

    for turn in workspace.turns(conversation)[-last:]:
        show(f"\n› {turn.question}  ({local_time(turn.at)})", "bold")
        print_answer(turn)
