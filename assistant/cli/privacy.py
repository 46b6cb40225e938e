"""`private` and `sent`: what stays on this machine, and what has left it."""

from dataclasses import asdict
from typing import Annotated

import typer

from assistant.cli.options import Json, open_workspace
from assistant.cli.output import print_json, print_notice, show, tell
from assistant.errors import SettingsError
from assistant.locales import t

app = typer.Typer()

Paths = Annotated[list[str], typer.Argument(metavar="PATH...", help=t("privacy.help_path"))]


@app.callback(invoke_without_command=True)
def _default(context: typer.Context, json: Json = False) -> None:
    if context.invoked_subcommand is None:
        _list(context, json)


@app.command("list", help=t("privacy.help_list"))
def _list(context: typer.Context, json: Json = False) -> None:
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


@app.command("add", help=t("privacy.help_add"))
def _add(context: typer.Context, paths: Paths, json: Json = False) -> None:
    private = open_workspace(context, model=False).private
    for path in paths:
        tell(t("privacy.added", path=private.add(path)))
    if json:
        print_json({"list": private.entries()})


@app.command("remove", help=t("privacy.help_remove"))
def _remove(context: typer.Context, paths: Paths, json: Json = False) -> None:
    private = open_workspace(context, model=False).private
    for path in paths:
        private.remove(path)
        tell(t("privacy.removed", path=path))
    if json:
        print_json({"list": private.entries()})


def sent(context: typer.Context, json: Json = False) -> None:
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
