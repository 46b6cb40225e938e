"""`private` and `sent`: what stays on this machine, and what has left it."""

from dataclasses import asdict

import click

from assistant.cli.options import Group, json_option, open_workspace
from assistant.cli.output import print_json, print_notice, show, tell
from assistant.errors import SettingsError
from assistant.locales import t

_paths_argument = click.argument(
    "paths", metavar="PATH...", nargs=-1, required=True, help=t("privacy.help_path")
)


@click.group(cls=Group, invoke_without_command=True, help=t("help.private"))
@json_option
@click.pass_context
def private(context: click.Context, json: bool) -> None:
    if context.invoked_subcommand is None:
        context.invoke(_list, json=json)


@private.command("list", help=t("privacy.help_list"))
@json_option
@click.pass_context
def _list(context: click.Context, json: bool) -> None:
    from assistant.workspace import documents

    workspace = open_workspace(context, model=False)
    notes, entries = workspace.private_notes(), workspace.private.entries()
    if json:
        print_json(documents.private(entries, notes).as_dict())
    else:
        tell(t("privacy.list", paths=", ".join(entries)) if entries else t("privacy.empty_list"), "bold")
        for path, reason in notes.items():
            show(f"{path}: {reason}")
        tell(t("privacy.count", count=len(notes)))
    try:
        workspace.privacy.check()
    except SettingsError as error:
        print_notice(str(error))


@private.command("add", help=t("privacy.help_add"))
@_paths_argument
@json_option
@click.pass_context
def _add(context: click.Context, paths: tuple[str, ...], json: bool) -> None:
    private = open_workspace(context, model=False).private
    for path in paths:
        tell(t("privacy.added", path=private.add(path)))
    if json:
        print_json({"list": private.entries()})


@private.command("remove", help=t("privacy.help_remove"))
@_paths_argument
@json_option
@click.pass_context
def _remove(context: click.Context, paths: tuple[str, ...], json: bool) -> None:
    private = open_workspace(context, model=False).private
    for path in paths:
        private.remove(path)
        tell(t("privacy.removed", path=path))
    if json:
        print_json({"list": private.entries()})


@click.command(help=t("help.sent"))
@json_option
@click.pass_context
def sent(context: click.Context, json: bool) -> None:
    from assistant.workspace import traffic

    rows = traffic(context.obj)
    if json:
        print_json({"sent": [asdict(row) | {"day": row.day.isoformat()} for row in rows]})
        return
    for row in reversed(rows):
        amount = t("privacy.amount", count=row.requests, size=row.bytes / 1000)
        show(f"{row.day}  {row.host}  {t(f'privacy.purpose_{row.purpose}')}  {amount}")
    if not rows:
        tell(t("privacy.nothing_sent"))
