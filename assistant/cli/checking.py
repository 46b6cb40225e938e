"""`doctor` and `compare`."""

from dataclasses import asdict
from typing import Annotated

import typer

from assistant.cli.options import Json, open_workspace
from assistant.cli.output import err, print_json, show
from assistant.locales import t

_MARKS = {"ok": ("✓", "green"), "warning": ("!", "yellow"), "failed": ("✗", "red")}


def doctor(context: typer.Context, json: Json = False) -> None:
    from assistant.workspace import diagnose

    findings = []
    for finding in diagnose(context.obj):
        findings.append(finding)
        if not json:
            mark, style = _MARKS[finding.status]
            show(f"{mark} {t(f'doctor.part_{finding.part}')}: {finding.text}", style)
    if json:
        print_json({"checks": list(map(asdict, findings))})
    raise typer.Exit(int(any(finding.status == "failed" for finding in findings)))


def compare(
    context: typer.Context,
    question: Annotated[str, typer.Argument(metavar="QUESTION")],
    models: Annotated[
        list[str], typer.Option("--model", "-m", metavar="PROVIDER/MODEL", help=t("help.model"))
    ],
    json: Json = False,
) -> None:
    from assistant.cli.turn_view import print_side_by_side
    from assistant.workspace import documents

    runs = open_workspace(context).compare(question, [name for given in models for name in given.split(",")])
    with err.status(t("cli.working")):
        for _, run in runs:
            while not run.wait(0.5):
                pass
    turns = [(model.label, run.turn) for model, run in runs]
    if json:
        results = [
            {"model": label} | documents.PrintedTurn.of(turn, conversation=None, pending=()).as_dict()
            for label, turn in turns
        ]
        print_json({"question": question, "results": results})
    else:
        print_side_by_side(turns)
    raise typer.Exit(int(any(turn.status != "answered" for _, turn in turns)))
