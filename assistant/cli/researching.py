"""`research`."""

import time
from typing import TYPE_CHECKING, Annotated

import typer

from assistant.cli import editing
from assistant.cli.options import Json, open_workspace
from assistant.cli.output import local_time, out, print_error, print_json, print_notice, show, tell
from assistant.errors import SettingsError
from assistant.texts import t

if TYPE_CHECKING:
    from assistant.workspace.research import Research

_POLL_SECONDS = 0.5


def research(
    context: typer.Context,
    question: Annotated[list[str] | None, typer.Argument(metavar="[QUESTION]")] = None,
    resume: Annotated[str | None, typer.Option(metavar="ID", help=t("help.resume"))] = None,
    cancel: Annotated[str | None, typer.Option(metavar="ID", help=t("help.cancel"))] = None,
    save: Annotated[bool, typer.Option("--save", help=t("help.save"))] = False,
    json: Json = False,
) -> None:
    from assistant.cli.turn_view import markdown
    from assistant.workspace.documents import study_json

    if sum(map(bool, (question, resume, cancel))) > 1:
        raise SettingsError(t("research.one_thing"))
    workspace = open_workspace(context)
    runs = workspace.research
    if cancel:
        runs.cancel(cancel)
    if not (question or resume):
        if json:
            print_json({"runs": list(map(study_json, runs.recent()))})
        for study in () if json else runs.recent():
            status = t(f"research.status_{study.status}")
            asked = " ".join(study.question.split())[:80]
            show(f"{study.id}  {local_time(study.created_at)}  {status}  {asked}")
        return

    if resume and runs.get(resume).status != "completed":
        runs.resume(resume)
    _watch(runs, run := resume or runs.start(" ".join(question or ())))
    study = runs.get(run)
    if json:
        print_json(study_json(study) | {"report": study.report, "evidence": runs.evidence(run)})
    elif study.report and out.is_terminal:
        out.print(markdown(study.report))
    elif study.report:
        show(study.report.rstrip())
    tell(" · ".join(filter(None, [study.spent.describe(), run])))
    if study.report is None:
        if study.error:
            print_error(study.error)
        print_notice(t("research.how_to_resume", id=run))
        raise typer.Exit(1)
    if save:
        decision = editing.review(workspace, runs.save_as_note(run).conversation)
        raise typer.Exit(int(editing.has_conflict(decision)))


def _watch(runs: "Research", run: str) -> None:
    """A line for each round that any agent finishes. Ctrl-C cancels."""
    printed: set[tuple[str, object, int]] = set()
    running = True
    try:
        while running:
            running = runs.get(run).status == "running"
            for actor in runs.actors(run):
                for trace in actor.turn.rounds:
                    key = (actor.name, actor.turn.at, trace.round_num)
                    if trace.finished and trace.model and key not in printed:
                        printed.add(key)
                        names = ", ".join(dict.fromkeys(call.name for call in trace.tool_calls)) or t(
                            "cli.answer"
                        )
                        thought = trace.thought and f"💭 {' '.join(trace.thought.split())[:160]}"
                        tell(f"{actor.title} · {t('cli.round', number=trace.round_num)} · {names} {thought}")
            time.sleep(_POLL_SECONDS * running)
    except KeyboardInterrupt:
        runs.cancel(run)
