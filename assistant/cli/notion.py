"""`notion`: mirroring the shared pages, and sending a journal record."""

import sys
from dataclasses import asdict

import click

from assistant.cli.options import Group, conversation_argument, json_option, open_workspace
from assistant.cli.output import print_error, print_json, print_notice, show, tell
from assistant.errors import FootnoteError
from assistant.locales import t

notion = Group("notion", help=t("help.notion"))


@notion.command("sync", help=t("notion.help_sync"))
@click.option("--restore", metavar="PAGE", multiple=True, help=t("notion.help_restore"))
@json_option
@click.pass_context
def _sync(context: click.Context, restore: tuple[str, ...], json: bool) -> None:
    from assistant.cli.consoles import err

    notion = open_workspace(context, model=False).notion
    with err.status("") as status:
        report = notion.sync(lambda progress: status.update(progress.text), restore)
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
    sys.exit(int(incomplete))


@notion.command("journal", help=t("notion.help_journal"))
@conversation_argument
@click.option("--page", metavar="PAGE", required=True, help=t("notion.help_page"))
@click.option("--yes", is_flag=True, help=t("notion.help_yes"))
@click.pass_context
def _journal(context: click.Context, conversation: str, page: str, yes: bool) -> None:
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
    from assistant.cli.consoles import err

    if not (sys.stdin.isatty() and err.is_terminal and sys.stdout.isatty()):
        raise FootnoteError(t("notion.needs_approval"))
    try:
        return err.input(t("notion.confirm"), markup=False).strip().lower() in ("y", "yes", "是")
    except EOFError:
        return False
