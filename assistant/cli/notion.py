"""`notion`: mirroring the shared pages, and sending a journal record."""

import sys
from dataclasses import asdict
from typing import Annotated

import typer

from assistant.cli.options import ConversationId, Json, open_workspace
from assistant.cli.output import err, print_error, print_json, print_notice, show, tell
from assistant.errors import FootnoteError
from assistant.locales import t

app = typer.Typer(no_args_is_help=True)


@app.command("sync", help=t("notion.help_sync"))
def _sync(
    context: typer.Context,
    restore: Annotated[list[str] | None, typer.Option(metavar="PAGE", help=t("notion.help_restore"))] = None,
    json: Json = False,
) -> None:
    notion = open_workspace(context, model=False).notion
    with err.status("") as status:
        report = notion.sync(lambda progress: status.update(progress.text), restore or ())
    incomplete = bool(report.conflicts or report.failed)
    if json:
        print_json({"status": "incomplete" if incomplete else "completed", **asdict(report)})
    else:
        show(report.summary)
    for path in report.gone:
        tell(t("notion.gone", path=path))
    if report.removed:
        tell(t("notion.removed"))
    for problem in report.conflicts:
        print_notice(problem.text)
    for problem in report.failed:
        print_error(problem.text)
    raise typer.Exit(int(incomplete))


@app.command("journal", help=t("notion.help_journal"))
def _journal(
    context: typer.Context,
    conversation: ConversationId,
    page: Annotated[str, typer.Option("--page", metavar="PAGE", help=t("notion.help_page"))],
    yes: Annotated[bool, typer.Option("--yes", help=t("notion.help_yes"))] = False,
) -> None:
    notion = open_workspace(context, model=False).notion
    title, text = notion.journal_preview(conversation)
    target = notion.page(page)
    show(title, "bold")
    show(text)
    tell(t("notion.target", title=target.title, url=target.url), "bold")
    if not (yes or _approved()):
        tell(t("notion.declined"))
        return
    written = notion.write_journal(conversation, target.id, text)
    show(t("notion.written" if written.created else "notion.written_before", url=written.url))


def _approved() -> bool:
    if not (sys.stdin.isatty() and err.is_terminal and sys.stdout.isatty()):
        raise FootnoteError(t("notion.needs_approval"))
    try:
        return err.input(t("notion.confirm"), markup=False).strip().lower() in ("y", "yes", "是")
    except EOFError:
        return False
