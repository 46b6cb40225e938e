"""`backup` and `restore`. Neither opens the workspace, whose notes or database may be what was lost."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from assistant.cli.options import Json
from assistant.cli.output import print_json, print_notice, show, tell
from assistant.locales import t


def backup(
    context: typer.Context,
    file: Annotated[
        Path, typer.Argument(metavar="[FILE]", help=t("backup.help_file"), show_default=False)
    ] = Path(),
    json: Json = False,
) -> None:
    from assistant.workspace import write_backup

    written = write_backup(context.obj, file.expanduser().absolute())
    if json:
        print_json({"file": written})
    else:
        show(str(written))
        tell(t("backup.written"))


def restore(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", help=t("backup.help_source"))],
    replace: Annotated[bool, typer.Option("--replace", help=t("backup.help_replace"))] = False,
    json: Json = False,
) -> None:
    from assistant.workspace import restore_backup

    done = restore_backup(context.obj, file.expanduser(), replace)
    if json:
        print_json(asdict(done))
        return
    show(
        t("backup.restored", conversations=done.conversations, facts=done.facts, personas=len(done.personas))
    )
    if done.previous:
        show(t("backup.previous", path=done.previous))
    for name in done.skipped_personas:
        print_notice(t("backup.persona_skipped", name=name))
