"""The table of commands, with `doctor`, `ui`, `serve` and `mcp`. Each imports its heavy parts as it runs."""

import signal
import sys
from collections.abc import Callable
from dataclasses import asdict
from typing import Annotated

import typer

from assistant.cli import (
    ask,
    backup,
    checking,
    edits,
    history,
    memory,
    notion,
    privacy,
    research,
    search,
    tables,
)
from assistant.cli.options import Json, open_workspace
from assistant.cli.output import print_json, show, tell
from assistant.locales import t

_MARKS = {"ok": ("✓", "green"), "warning": ("!", "yellow"), "failed": ("✗", "red")}


def doctor(context: typer.Context, json: Json = False) -> None:
    from assistant.workspace import diagnose

    findings = []
    for finding in diagnose(context.obj):
        findings.append(finding)
        if not json:
            mark, style = _MARKS[finding.status]
            show(f"{mark} {t(f'doctor.part_{finding.part}')}: {finding.text}", style)
    if json:
        print_json({"checks": list(map(asdict, findings))})
    raise typer.Exit(int(any(finding.status == "failed" for finding in findings)))


def ui(
    context: typer.Context,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help=t("help.port"))] = None,
    host: Annotated[str | None, typer.Option(metavar="H", help=t("help.host"))] = None,
) -> None:
    from assistant.ui.server import launch

    raise typer.Exit(launch(context.obj.notes_dir, port, host))


def serve(
    context: typer.Context,
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help=t("help.port"))] = 8000,
    host: Annotated[str, typer.Option(metavar="H", help=t("help.host"))] = "127.0.0.1",
) -> None:
    from assistant.api.server import Server, address_of, listen

    listener = context.with_resource(listen(context.obj, host, port))
    server = Server(open_workspace(context), listener)
    # uvicorn passes the signal on once it has stopped, which would kill us before the workspace closes.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    tell(t("api.serving", url=address_of(listener)), "")
    server.serve_until_stopped()


def mcp(context: typer.Context) -> None:
    workspace = open_workspace(context, model=False)  # First, so that a bad folder is reported at once.

    from assistant.mcp import server as mcp_server

    mcp_server.serve(workspace)


_FUNCTIONS: list[Callable[..., None]] = [
    ask.ask,
    ask.chat,
    edits.approve,
    edits.reject,
    edits.undo,
    edits.changes,
    search.search,
    search.explain,
    search.index,
    tables.grep,
    tables.query,
    tables.tasks,
    tables.health,
    checking.check,
    privacy.sent,
    backup.backup,
    backup.restore,
    research.research,
    doctor,
    ask.compare,
    ui,
    serve,
    mcp,
]
_GROUPS = {"history": history.app, "memory": memory.app, "notion": notion.app, "private": privacy.app}
COMMANDS = (*(function.__name__ for function in _FUNCTIONS), *_GROUPS)

app = typer.Typer(
    help=t("help.program"),
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for function in _FUNCTIONS:
    app.command(help=t(f"help.{function.__name__}"))(function)
for name, group in _GROUPS.items():
    app.add_typer(group, name=name, help=t(f"help.{name}"))


@app.callback(invoke_without_command=True)
def _program(version: Annotated[bool, typer.Option("--version", help=t("help.version"))] = False) -> None:
    if version:
        from importlib import metadata

        show(f"Footnote {metadata.version('footnote-notes')}")
        raise typer.Exit
