"""Options that several commands share, and opening the workspace for one."""

from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from assistant.cli.output import print_notice
from assistant.config.settings import ModelSettings, Settings
from assistant.locales import t

if TYPE_CHECKING:
    from assistant.workspace import Workspace

Json = Annotated[bool, typer.Option("--json", help=t("help.json"))]
ConversationOption = Annotated[str | None, typer.Option(metavar="ID", help=t("help.conversation"))]
ConversationId = Annotated[str, typer.Argument(metavar="ID", help=t("help.id"))]


def open_workspace(context: typer.Context, *, model: bool = True) -> "Workspace":
    """Closed when the command ends. A command that needs no model isn't held up by the model's settings."""
    from assistant.workspace import Workspace

    settings: Settings = context.obj
    if settings.sample and settings.notes_dir.parent == settings.data_root:
        print_notice(t("cli.sample_notes"))
    return context.with_resource(Workspace(settings if model else replace(settings, llm=ModelSettings())))
