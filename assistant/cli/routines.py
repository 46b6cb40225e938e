"""`routines`, `run`, `overview` and `refresh`: requests that Footnote words for you."""

import sys

import click

from assistant.cli.ask import printed, put, yes_option
from assistant.cli.options import json_option, open_workspace
from assistant.cli.output import local_time, print_error, print_json, show, tell
from assistant.errors import SettingsError
from assistant.locales import t


@click.command(help=t("help.overview"))
@click.argument("topic", nargs=-1, required=True)
@yes_option
@json_option
@click.pass_context
def overview(context: click.Context, topic: tuple[str, ...], yes: bool, json: bool) -> None:
    put(open_workspace(context), " ".join(["/overview", *topic]), yes, json)


@click.command(help=t("help.refresh"))
@click.argument("note", nargs=-1, required=True)
@yes_option
@json_option
@click.pass_context
def refresh(context: click.Context, note: tuple[str, ...], yes: bool, json: bool) -> None:
    put(open_workspace(context), " ".join(["/refresh", *note]), yes, json)


@click.command(help=t("help.routines"))
@json_option
@click.pass_context
def routines(context: click.Context, json: bool) -> None:
    from assistant.workspace import documents, one_line

    own = open_workspace(context, model=False).routines
    if json:
        print_json(documents.Routines.of(routines=own.all()).as_dict())
        return
    for routine in own.all():
        when = (
            t("routines.next", schedule=routine.schedule, time=local_time(due))
            if (due := routine.next_run)
            else ""
        )
        show(f"{routine.name}  {when}".rstrip(), "bold")
        show(f"  {routine.problem or one_line(routine.request, 100)}", "yellow" if routine.problem else "")
    tell(t("routines.folder", folder=own.folder))


@click.command(help=t("help.run"))
@click.argument("name", required=False)
@click.argument("text", nargs=-1)
@click.option("--due", is_flag=True, help=t("help.due"))
@yes_option
@json_option
@click.pass_context
def run(
    context: click.Context, name: str | None, text: tuple[str, ...], due: bool, yes: bool, json: bool
) -> None:
    from assistant.cli.turns import print_answer, watch

    if due == bool(name) or (due and yes):
        raise SettingsError(t("routines.name_or_due"))
    workspace = open_workspace(context)
    if name:
        put(workspace, workspace.routines.request(name, " ".join(text)), yes, json)
    problems = [
        routine.problem for routine in workspace.routines.all() if routine.schedule and routine.problem
    ]
    for problem in problems:
        print_error(problem)
    runs = []
    for routine, started in workspace.routines.run_due():
        watch(started, workspace, live=not json)
        pending = workspace.edits.pending(started.conversation)
        runs.append(
            {"routine": routine.name} | printed(workspace, started.turn, started.conversation, pending, None)
        )
        if not json:
            show(routine.name, "bold")
            print_answer(started.turn, started.conversation)
    if json:
        print_json({"runs": runs})
    sys.exit(int(bool(problems) or any(own["status"] in ("failed", "stopped") for own in runs)))
