"""`research`."""

import sys
import time
from typing import TYPE_CHECKING

import click

from assistant.cli import edits
from assistant.cli.options import json_option, open_workspace
from assistant.cli.output import INTERRUPTED, local_time, print_error, print_json, print_notice, show, tell
from assistant.errors import SettingsError
from assistant.locales import t

if TYPE_CHECKING:
    from assistant.workspace import Research

_POLL_SECONDS = 0.5


@click.command(help=t("help.research"))
@click.argument("question", nargs=-1)
@click.option("--resume", metavar="ID", help=t("help.resume"))
@click.option("--cancel", metavar="ID", help=t("help.cancel"))
@click.option("--save", is_flag=True, help=t("help.save"))
@json_option
@click.pass_context
def research(
    context: click.Context,
    question: tuple[str, ...],
    resume: str | None,
    cancel: str | None,
    save: bool,
    json: bool,
) -> None:
    from assistant.cli.consoles import out
    from assistant.cli.turns import markdown
    from assistant.workspace import documents

    if sum(map(bool, (question, resume, cancel))) > 1:
        raise SettingsError(t("research.one_thing"))
    workspace = open_workspace(context)
    runs = workspace.research
    if cancel:
        runs.cancel(cancel)
    if not (question or resume):
        if json:
            print_json(documents.ResearchRuns.of(runs=runs.recent()).as_dict())
        for run in () if json else runs.recent():
            status = t(f"research.status_{run.status}")
            asked = " ".join(run.question.split())[:80]
            show(f"{run.id}  {local_time(run.created_at)}  {status}  {asked}")
        return

    if resume and runs.get(resume).status != "completed":
        runs.resume(resume)
    is_interrupted = _watch(runs, run_id := resume or runs.start(" ".join(question)))
    run = runs.get(run_id)
    if json:
        found = {"report": run.report, "evidence": runs.evidence(run_id)}
        print_json(documents.ResearchRun.of(run).as_dict() | found)
    elif run.report and out.is_terminal:
        out.print(markdown(run.report))
    elif run.report:
        show(run.report.rstrip())
    tell(" · ".join(filter(None, [run.spent.describe(), run_id])))
    if run.report is None:
        if run.error:
            print_error(run.error)
        print_notice(t("research.how_to_resume", id=run_id))
        sys.exit(INTERRUPTED if is_interrupted else 1)
    if save:
        decision = edits.review(workspace, runs.save_as_note(run_id).conversation)
        sys.exit(int(edits.has_conflict(decision)))


def _watch(runs: "Research", run_id: str) -> bool:
    """A line for each round that any agent finishes. Returns whether Ctrl-C cancelled the run."""
    from assistant.cli.turns import what_was_done

    printed: set[tuple[str, object, int]] = set()
    running = True
    try:
        while running:
            running = runs.get(run_id).status == "running"
            for actor in runs.actors(run_id):
                for trace in actor.turn.rounds:
                    key = (actor.name, actor.turn.at, trace.round_num)
                    if trace.finished and trace.model and key not in printed:
                        printed.add(key)
                        names = what_was_done(call.name for call in trace.tool_calls)
                        thought = trace.thought and f"💭 {' '.join(trace.thought.split())[:160]}"
                        tell(f"{actor.title} · {t('cli.round', number=trace.round_num)} · {names} {thought}")
            time.sleep(_POLL_SECONDS * running)
    except KeyboardInterrupt:
        runs.cancel(run_id)
        return True
    return False
