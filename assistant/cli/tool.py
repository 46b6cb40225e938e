"""`tool`: one of the tools that an MCP client has, for a coding agent that works in a terminal."""

import json as json_text
import sys

import click

from assistant.cli.options import json_option, open_workspace
from assistant.cli.output import print_json, show
from assistant.errors import SettingsError
from assistant.locales import t


@click.command(help=t("help.tool"))
@click.argument("name", required=False)
@click.argument("arguments", metavar="[NAME=VALUE]...", nargs=-1)
@click.option("--remote", is_flag=True, expose_value=False, help=t("help.always_remote"))
@json_option
@click.pass_context
def tool(context: click.Context, name: str | None, arguments: tuple[str, ...], json: bool) -> None:
    from assistant.workspace import MCP_TOOLS, McpCalls

    if name is None:
        if json:
            print_json({"tools": [own.schema["function"] for own in MCP_TOOLS]})
        for own in () if json else MCP_TOOLS:
            show(f"{own.name}({', '.join(own.arguments.model_fields)})\n  {own.description}")
        return
    pairs = [argument.partition("=") for argument in arguments]
    if wrong := next((key for key, sign, _ in pairs if not sign), None):
        raise SettingsError(t("cli.not_a_pair", word=wrong))
    given = {key: sys.stdin.read() if value == "-" else value for key, _, value in pairs}
    status, text = McpCalls(open_workspace(context, model=False)).answer(name, json_text.dumps(given))
    if json:
        print_json({"status": status, "result": text})
    else:
        show(text)
    sys.exit(int(status not in ("ok", "empty")))
