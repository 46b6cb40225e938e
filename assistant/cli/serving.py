"""Commands that keep running for another program to talk to."""

import signal
import sys
from typing import Annotated

import typer

from assistant.cli.options import open_workspace
from assistant.cli.output import tell
from assistant.locales import t


def ui(
    context: typer.Context,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help=t("help.port"))] = None,
    host: Annotated[str | None, typer.Option(metavar="H", help=t("help.host"))] = None,
) -> None:
    from assistant.ui.launch import launch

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
