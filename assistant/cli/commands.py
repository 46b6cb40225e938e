"""The table of commands. Each imports its heavy parts only when it runs."""

from collections.abc import Callable
from typing import Annotated

import typer

from assistant.cli import (
    asking,
    backups,
    checking,
    editing,
    history,
    memories,
    notion,
    privacy,
    researching,
    searching,
    serving,
)
from assistant.cli.output import show
from assistant.locales import t

_FUNCTIONS: list[Callable[..., None]] = [
    asking.ask,
    asking.chat,
    editing.approve,
    editing.reject,
    editing.undo,
    editing.changes,
    searching.search,
    searching.explain,
    searching.index,
    privacy.sent,
    backups.backup,
    backups.restore,
    researching.research,
    checking.doctor,
    checking.compare,
    serving.ui,
    serving.serve,
    serving.mcp,
]
_GROUPS = {"history": history.app, "memory": memories.app, "notion": notion.app, "private": privacy.app}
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
