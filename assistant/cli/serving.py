"""Commands that keep running for another program to talk to."""

from typing import Annotated

import typer

from assistant.texts import t


def ui(
    context: typer.Context,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help=t("help.port"))] = None,
) -> None:
    from assistant.ui.launch import launch

    raise typer.Exit(launch(context.obj.notes_dir, port))
