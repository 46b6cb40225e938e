"""`history`: past conversations."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from assistant.cli.options import ConversationId, Json, open_workspace
from assistant.cli.output import local_time, print_json, show, tell
from assistant.locales import t

if TYPE_CHECKING:
    from assistant.workspace import Conversation, Workspace

app = typer.Typer()


@app.callback(invoke_without_command=True)
def _default(context: typer.Context, json: Json = False) -> None:
    if context.invoked_subcommand is None:
        _list(context, json)


@app.command("list", help=t("help.history_list"))
def _list(context: typer.Context, json: Json = False) -> None:
    from assistant.workspace import documents

    conversations = open_workspace(context, model=False).conversations.recent()
    if json:
        print_json(documents.Conversations.of(conversations=conversations).as_dict())
    else:
        print_conversations(conversations)


@app.command("show", help=t("help.history_show"))
def _show(context: typer.Context, conversation: ConversationId, json: Json = False) -> None:
    from assistant.workspace import debate_in, documents

    workspace = open_workspace(context, model=False)
    if json:
        turns = workspace.turns(conversation)
        printed = [documents.PrintedTurn.of(turn, conversation=conversation, pending=()) for turn in turns]
        debate = debate_in(turns)
        rest = {"turns": [turn.as_dict() for turn in printed], "debate": debate and asdict(debate)}
        print_json(documents.Conversation.of(workspace.conversations.get(conversation)).as_dict() | rest)
    else:
        print_turns(workspace, conversation)


@app.command("search", help=t("help.history_search"))
def _search(
    context: typer.Context, query: Annotated[list[str], typer.Argument()], json: Json = False
) -> None:
    workspace = open_workspace(context, model=False)
    workspace.index.catch_up(keyword_only=True)
    found = workspace.recall.conversations(" ".join(query))
    if json:
        matches = [
            {"id": m.conversation, "title": m.title, "at": m.at.isoformat(), "text": m.text} for m in found
        ]
        print_json({"conversations": matches})
        return
    for match in found:
        show(f"{match.conversation}  {local_time(match.at)}  {match.title}", "bold")
        show(f"  {' '.join(match.text.split())}")
    if not found:
        tell(t("cli.no_matches"))


@app.command("export", help=t("help.history_export"))
def _export(context: typer.Context, conversation: ConversationId) -> None:
    show(open_workspace(context, model=False).history.export(conversation).rstrip())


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
    from assistant.cli.turns import print_answer
    from assistant.workspace import debate_in

    turns = workspace.turns(conversation)
    if debate := debate_in(turns):
        show(t("workspace.debate", topic=debate.topic, side=debate.side, verdict=debate.verdict or "-"))
    for turn in turns[-last:]:
        show(f"\n› {turn.question}  ({local_time(turn.at)})", "bold")
        print_answer(turn)
