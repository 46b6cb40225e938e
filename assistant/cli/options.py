"""Options that several commands share, and opening the workspace for one."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from assistant.cli.output import print_notice
from assistant.config.settings import ModelSettings, Settings
from assistant.locales import t

if TYPE_CHECKING:
    from assistant.workspace import Folder, Workspace

json_option = click.option("--json", is_flag=True, help=t("help.json"))
remote_option = click.option("--remote", is_flag=True, help=t("help.remote"))
conversation_argument = click.argument("conversation", metavar="ID", help=t("help.id"))
_FILTERS = (
    click.option("--tag", "tags", metavar="T", multiple=True, help=t("help.tag")),
    click.option("--folder", metavar="F", help=t("help.folder")),
    click.option("--property", "properties", metavar="NAME[=VALUE]", multiple=True, help=t("help.property")),
    click.option("--since", metavar="D", help=t("help.since")),
    click.option("--until", metavar="D", help=t("help.until")),
)


def filter_options(command: Callable[..., None]) -> Callable[..., None]:
    """The command gets them under the names that `make_filters` takes."""
    for option in reversed(_FILTERS):
        command = option(command)
    return command


def at_home(file: str | Path) -> Path:
    """With `~` for the home folder. `Path.expanduser` would fail on a name such as `~draft.md`."""
    return Path(os.path.expanduser(file))  # noqa: PTH111


class Group(click.Group):
    """Help lists the commands in the order they were declared."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


def open_workspace(context: click.Context, *, model: bool = True) -> "Workspace":
    """Closed when the command ends. A command that needs no model isn't held up by the model's settings."""
    from assistant.workspace import Workspace

    settings = _announced(context.obj)
    return context.with_resource(Workspace(settings if model else replace(settings, llm=ModelSettings())))


def open_folder(context: click.Context) -> "Folder":
    """For a command that needs the index alone."""
    from assistant.workspace import Folder

    return context.with_resource(Folder(_announced(context.obj)))


def _announced(settings: Settings) -> Settings:
    if settings.sample and settings.notes_dir.parent == settings.data_root:
        print_notice(t("cli.sample_notes"))
    return settings
