"""The table of commands, with `doctor`, `ui`, `serve` and `mcp`. Each imports its heavy parts as it runs."""

import signal
import sys
from dataclasses import asdict
from importlib import import_module

import click

from assistant.cli.options import json_option, open_workspace
from assistant.cli.output import INTERRUPTED, print_json, show, tell
from assistant.locales import t

_MARKS = {"ok": ("✓", "green"), "warning": ("!", "yellow"), "failed": ("✗", "red")}
# Each command and the module that has it under that name, in the order of the help.
COMMANDS = {
    "ask": "ask",
    "chat": "ask",
    **dict.fromkeys(("overview", "refresh", "routines", "run"), "routines"),
    "approve": "edits",
    "reject": "edits",
    "undo": "edits",
    "redo": "edits",
    "changes": "edits",
    **dict.fromkeys(("move", "trash", "merge", "retag", "relink", "capture"), "tidying"),
    "search": "search",
    "explain": "search",
    "index": "search",
    "grep": "tables",
    "query": "tables",
    "tasks": "tables",
    "health": "tables",
    "check": "checking",
    "tool": "tool",
    "sent": "privacy",
    "backup": "backup",
    "restore": "backup",
    "research": "research",
    "doctor": "commands",
    "compare": "ask",
    "ui": "commands",
    "serve": "commands",
    "mcp": "commands",
    "history": "history",
    "memory": "memory",
    "notion": "notion",
    "private": "privacy",
}


class _Program(click.Group):
    """Imports a command's module only when that command is wanted."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return getattr(import_module(f"assistant.cli.{COMMANDS[name]}"), name) if name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:  # click would print "Aborted!" and exit with 1.
            sys.exit(INTERRUPTED)


@click.group(cls=_Program, help=t("help.program"), context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="footnote-notes", message="Footnote %(version)s", help=t("help.version"))
def program() -> None:
    pass


@click.command(help=t("help.doctor"))
@json_option
@click.pass_context
def doctor(context: click.Context, json: bool) -> None:
    from assistant.workspace import diagnose

    findings = []
    for finding in diagnose(context.obj):
        findings.append(finding)
        if not json:
            mark, style = _MARKS[finding.status]
            show(f"{mark} {t(f'doctor.part_{finding.part}')}: {finding.text}", style)
    if json:
        print_json({"checks": list(map(asdict, findings))})
    sys.exit(int(any(finding.status == "failed" for finding in findings)))


@click.command(help=t("help.ui"))
@click.option("--port", metavar="N", type=click.IntRange(1, 65535), help=t("help.port"))
@click.option("--host", metavar="H", help=t("help.host"))
@click.pass_context
def ui(context: click.Context, port: int | None, host: str | None) -> None:
    from assistant.ui.server import launch

    sys.exit(launch(context.obj.notes_dir, port, host))


@click.command(help=t("help.serve"))
@click.option(
    "--port", metavar="N", type=click.IntRange(0, 65535), default=8000, show_default=True, help=t("help.port")
)
@click.option("--host", metavar="H", default="127.0.0.1", show_default=True, help=t("help.host"))
@click.pass_context
def serve(context: click.Context, port: int, host: str) -> None:
    from assistant.api.server import Server, address_of, listen

    listener = context.with_resource(listen(context.obj, host, port))
    server = Server(open_workspace(context), listener)
    # uvicorn passes the signal on once it has stopped, which would kill us before the workspace closes.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    tell(t("api.serving", url=address_of(listener)), "")
    server.serve_until_stopped()


@click.command(help=t("help.mcp"))
@click.pass_context
def mcp(context: click.Context) -> None:
    workspace = open_workspace(context, model=False)  # First, so that a bad folder is reported at once.

    from assistant.mcp import server as mcp_server

    mcp_server.serve(workspace)
