"""`check`: a verdict on each sentence of any text."""

import os
import sys
from pathlib import Path

import click

from assistant.cli.options import at_home, json_option, open_workspace, remote_option
from assistant.cli.output import print_json, print_notice, showing_progress, tell
from assistant.errors import SettingsError
from assistant.locales import t

# A character takes four bytes at most.
_WIDEST = 4


@click.command(help=t("help.check"))
@click.argument("file", help=t("help.check_file"))
@remote_option
@json_option
@click.pass_context
def check(context: click.Context, file: str, remote: bool, json: bool) -> None:
    from assistant.workspace import documents

    # A path may also be given from the notes folder, as every command prints it.
    places = (at_home(file), context.obj.notes_dir / file)
    path = None if file == "-" else next(filter(os.path.exists, places), places[0])
    text, workspace = _read(path), open_workspace(context)
    with showing_progress(workspace.index):
        found = workspace.check(text, file=path, remote=remote)
    if json:
        print_json(documents.TextCheck.of(found).as_dict())
    else:
        from assistant.cli.turns import print_claims

        print_claims(found.checked, every=True)
        if spent := found.spent.describe():
            tell(spent)
    for notice in (*found.notices, *[t("claims.none")] * (not found.claims)):
        print_notice(notice)
    sys.exit(int(any(claim.verdict == "doubtful" for claim in found.claims)))


def _read(path: Path | None) -> str:
    from assistant.workspace import MAX_CHARACTERS, decode

    limit = _WIDEST * MAX_CHARACTERS
    try:
        with path.open("rb") if path else sys.stdin.buffer as stream:
            if len(data := stream.read(limit + 1)) > limit:
                raise SettingsError(t("claims.too_long", limit=MAX_CHARACTERS))
        return decode(data)
    except OSError as error:
        raise SettingsError(t("claims.unreadable", path=path, reason=error.strerror)) from None
    except UnicodeError:
        raise SettingsError(t("claims.unreadable", path=path or "-", reason=t("claims.no_text"))) from None
