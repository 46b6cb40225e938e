"""`grep`, `query`, `tasks` and `health`: going through the whole folder."""

import sys
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import groupby
from typing import TYPE_CHECKING, Any

import click

from assistant.cli.options import filter_options, json_option, open_workspace, remote_option
from assistant.cli.output import is_terminal, print_json, print_notice, safe, show, showing_progress, tell
from assistant.errors import SettingsError
from assistant.locales import t

if TYPE_CHECKING:
    from assistant.workspace import Filters, Stale, Table, Workspace

# Beyond this, laying out a table takes longer than the query did.
_MOST_LAID_OUT = 2000


@click.command(help=t("help.grep"))
@click.argument("pattern")
@click.option("--regex", is_flag=True, help=t("help.regex"))
@click.option("--case", is_flag=True, help=t("help.case"))
@filter_options
@remote_option
@json_option
@click.pass_context
def grep(
    context: click.Context,
    /,
    pattern: str,
    regex: bool,
    case: bool,
    remote: bool,
    json: bool,
    **narrowing: Any,
) -> None:
    from assistant.workspace import documents, make_filters

    filters = make_filters(**narrowing)
    found = _opened(context, filters, remote).grep(pattern, filters, regex=regex, case=case, remote=remote)
    if json:
        print_json(documents.Matches.of(found).as_dict())
        return
    if is_terminal() and found.total <= _MOST_LAID_OUT:
        from rich.text import Text

        from assistant.cli.consoles import out

        for match in found.matches:
            (text := Text(safe(match.text))).stylize("bold red", match.start, match.end)
            out.print(Text(safe(f"{match.path}:{match.line}:"), "cyan"), text, soft_wrap=True)
    else:
        _print_lines(f"{match.path}:{match.line}: {match.text}" for match in found.matches)
    tell(
        t(
            "tables.found",
            lines=t("tables.lines", count=found.total),
            notes=t("tables.notes", count=found.notes),
        )
    )


@click.command(help=t("help.query"))
@click.argument("sql", help=t("help.sql"))
@click.option("--csv", is_flag=True, help=t("help.csv"))
@remote_option
@json_option
@click.pass_context
def query(context: click.Context, sql: str, csv: bool, remote: bool, json: bool) -> None:
    from assistant.workspace import documents

    if csv and json:
        raise SettingsError(t("tables.csv_or_json"))
    table = _opened(context).query(sys.stdin.read() if sql == "-" else sql, remote=remote)
    if json:
        print_json(documents.Table.of(table).as_dict())
    elif csv:
        sys.stdout.write(safe(table.csv()))
    else:
        _print_table(table)
        tell(t("tables.rows", count=table.total))
    for notice in table.notices:
        print_notice(notice)


@click.command(help=t("help.tasks"))
@click.option("--status", metavar="S", default="open", show_default=True, help=t("help.status"))
@click.option("--due-until", metavar="D", help=t("help.due_until"))
@filter_options
@remote_option
@json_option
@click.pass_context
def tasks(
    context: click.Context, /, status: str, due_until: str | None, remote: bool, json: bool, **narrowing: Any
) -> None:
    from assistant.workspace import WHEN, documents, make_filters

    filters = make_filters(**narrowing)
    found = _opened(context, filters, remote).tasks(status, due_until, filters, remote=remote)
    if json:
        print_json(documents.Tasks.of(found).as_dict())
    else:
        today, order = datetime.now().astimezone().date(), (*WHEN, "done", "cancelled")
        placed = [(task.when(today) if task.status == "open" else task.status, task) for task in found.tasks]
        for group, own in groupby(
            sorted(placed, key=lambda pair: order.index(pair[0])), lambda pair: pair[0]
        ):
            lines = [
                "  " + "  ".join(filter(None, [task.day, task.text, f"({task.path}:{task.line})"]))
                for _, task in own
            ]
            show(f"{t(f'tables.when_{group}')} ({len(lines)})", "bold red" if group == "overdue" else "bold")
            _print_lines(lines)
        tell(t("tables.tasks", count=len(found.tasks)))
    for notice in found.notices:
        print_notice(notice)


@click.command(help=t("help.health"))
@remote_option
@json_option
@click.pass_context
def health(context: click.Context, remote: bool, json: bool) -> None:
    from assistant.workspace import documents

    found = _opened(context).health(remote=remote)
    if json:
        print_json(documents.FolderHealth.of(found).as_dict())
        return
    lists = {
        "broken_links": [f"{link.path}:{link.line} → {link.target}" for link in found.broken_links],
        "orphans": found.orphans,
        "duplicates": [" = ".join(paths) for paths in found.duplicates],
        "empty": found.empty,
    }
    lists["stale"] = [line for own in found.stale for line in _stale_lines(own)]
    for kind, lines in lists.items():
        show(f"{t(f'tables.health_{kind}')} ({len(getattr(found, kind))})", "bold")
        _print_lines(f"  {line}" for line in lines)
        if lines:
            tell(f"  {t(f'cli.fix_{kind}')}")
    for notice in found.notices:
        print_notice(notice)


def _stale_lines(stale: "Stale") -> Iterator[str]:
    yield stale.path
    for head, own in groupby(stale.sentences, lambda sentence: f"  {sentence.line}: {sentence.text}"):
        yield from (head, *(f"    {sentence.reason}" for sentence in own))
    explained = {sentence.path for sentence in stale.sentences}
    yield from (
        f"  {t(f'overviews.source_{change}', path=path)}"
        for path, change in stale.sources
        if path not in explained
    )


def _opened(context: click.Context, filters: "Filters | None" = None, remote: bool = False) -> "Workspace":
    """A first reading of the folder shows its progress."""
    workspace = open_workspace(context, model=False)
    context.with_resource(showing_progress(workspace.index))
    if filters and filters.narrows:
        workspace.index.catch_up(keyword_only=True)
        if not workspace.index.notes(
            workspace.privacy.remote_filters(filters) if remote else filters, 0
        ).total:
            print_notice(t("cli.filters_leave_nothing"))
    return workspace


def _print_lines(lines: Iterable[str]) -> None:
    sys.stdout.writelines(f"{safe(line)}\n" for line in lines)
    sys.stdout.flush()


def _print_table(table: "Table") -> None:
    """Piped, or long, it is a line for each row, with tabs between the cells."""
    rows = [[" ".join(str("" if value is None else value).split()) for value in row] for row in table.rows]
    if not is_terminal() or len(rows) > _MOST_LAID_OUT:
        _print_lines("\t".join(row) for row in (table.columns, *rows))
        return
    from rich.box import SIMPLE_HEAD
    from rich.table import Table as Grid
    from rich.text import Text

    from assistant.cli.consoles import out

    grid = Grid(box=SIMPLE_HEAD)
    for at, name in enumerate(table.columns):
        is_text = any(isinstance(row[at], str) for row in table.rows)
        grid.add_column(Text(safe(name)), justify="left" if is_text else "right", overflow="fold")
    for row in rows:
        grid.add_row(*(Text(safe(cell)) for cell in row))
    out.print(grid)
