"""`backup` and `restore`. Neither opens the workspace, whose notes or database may be what was lost."""

from dataclasses import asdict
from pathlib import Path

import click

from assistant.cli.options import at_home, json_option
from assistant.cli.output import print_json, print_notice, show, tell
from assistant.locales import t


@click.command(help=t("help.backup"))
@click.argument("file", type=click.Path(path_type=Path), default=".", help=t("backup.help_file"))
@json_option
@click.pass_context
def backup(context: click.Context, file: Path, json: bool) -> None:
    from assistant.workspace import write_backup

    written = write_backup(context.obj, at_home(file).absolute())
    if json:
        print_json({"file": written})
    else:
        show(str(written))
        tell(t("backup.written"))


@click.command(help=t("help.restore"))
@click.argument("file", type=click.Path(path_type=Path), help=t("backup.help_source"))
@click.option("--replace", is_flag=True, help=t("backup.help_replace"))
@json_option
@click.pass_context
def restore(context: click.Context, file: Path, replace: bool, json: bool) -> None:
    from assistant.workspace import restore_backup

    done = restore_backup(context.obj, at_home(file), replace)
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
