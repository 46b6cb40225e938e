"""`history`: past conversations."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from assistant.cli.options import Group, conversation_argument, json_option, open_workspace
from assistant.cli.output import local_time, print_json, show, tell
from assistant.locales import t

if TYPE_CHECKING:
    from assistant.workspace import Conversation, Workspace


@click.group(cls=Group, invoke_without_command=True, help=t("help.history"))
@json_option
@click.pass_context
def history(context: click.Context, json: bool) -> None:
    if context.invoked_subcommand is None:
        context.invoke(_list, json=json)


@history.command("list", help=t("help.history_list"))
@json_option
@click.pass_context
def _list(context: click.Context, json: bool) -> None:
    from assistant.workspace import documents

    conversations = open_workspace(context, model=False).conversations.recent()
    if json:
        print_json(documents.Conversations.of(conversations=conversations).as_dict())
    else:
        print_conversations(conversations)


@history.command("show", help=t("help.history_show"))
@conversation_argument
@json_option
@click.pass_context
def _show(context: click.Context, conversation: str, json: bool) -> None:
    from assistant.workspace import debate_in, documents

    workspace = open_workspace(context, model=False)
    if json:
        turns = workspace.turns(conversation)
        pending = workspace.edits.with_warnings(workspace.edits.pending(conversation))
        printed = documents.PrintedTurn.each_of(turns, conversation, pending)
        debate = debate_in(turns)
        rest = {"turns": [turn.as_dict() for turn in printed], "debate": debate and asdict(debate)}
        print_json(documents.Conversation.of(workspace.conversations.get(conversation)).as_dict() | rest)
    else:
        print_turns(workspace, conversation)


@history.command("search", help=t("help.history_search"))
@click.argument("query", nargs=-1, required=True)
@json_option
@click.pass_context
def _search(context: click.Context, query: tuple[str, ...], json: bool) -> None:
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


@history.command("export", help=t("help.history_export"))
@conversation_argument
@click.pass_context
def _export(context: click.Context, conversation: str) -> None:
    show(open_workspace(context, model=False).history.export(conversation).rstrip())


@history.command("rename", help=t("help.history_rename"))
@conversation_argument
@click.argument("title")
@click.pass_context
def _rename(context: click.Context, conversation: str, title: str) -> None:
    open_workspace(context, model=False).conversations.rename(conversation, title)


@history.command("delete", help=t("help.history_delete"))
@conversation_argument
@click.pass_context
def _delete(context: click.Context, conversation: str) -> None:
    open_workspace(context, model=False).conversations.delete(conversation)
    tell(t("cli.deleted", id=conversation))


def print_conversations(conversations: Sequence["Conversation"]) -> None:
    for conversation in conversations:
        mark = f"  ({t('cli.unread')})" * conversation.unread
        show(f"{conversation.id}  {local_time(conversation.updated_at)}  {conversation.title}{mark}")
    if not conversations:
        tell(t("cli.no_conversations"))


def print_turns(workspace: "Workspace", conversation: str, last: int = 0) -> None:
    from assistant.cli.turns import print_answer
    from assistant.workspace import debate_in

    turns = workspace.turns(conversation)
    workspace.conversations.mark_read(conversation)
    if debate := debate_in(turns):
        show(debate.text)
    for turn in turns[-last:]:
        show(f"\n› {turn.question}  ({local_time(turn.at)})", "bold")
        print_answer(turn)
