"""`search`, `explain` and `index`."""

import sys
import textwrap
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from assistant.cli.options import filter_options, json_option, open_workspace, remote_option
from assistant.cli.output import print_json, print_notice, show, showing_progress, tell
from assistant.errors import SettingsError
from assistant.locales import t

if TYPE_CHECKING:
    from assistant.workspace import Filters, SearchResult, Workspace

_PROBLEMS_SHOWN = 20

_keyword_only_option = click.option("--keyword-only", is_flag=True, help=t("help.keyword_only"))


@click.command(help=t("help.search"))
@click.argument("query", nargs=-1)
@click.option("-k", metavar="N", default=10, show_default=True, help=t("help.k"))
@_keyword_only_option
@filter_options
@click.option("--batch", is_flag=True, help=t("help.batch"))
@remote_option
@json_option
@click.pass_context
def search(
    context: click.Context,
    /,
    query: tuple[str, ...],
    k: int,
    keyword_only: bool,
    batch: bool,
    remote: bool,
    json: bool,
    **narrowing: Any,
) -> None:
    from assistant.workspace import documents, make_filters

    if batch == bool(query):
        raise SettingsError(t("cli.query_or_batch"))
    filters = make_filters(**narrowing)
    workspace, filters = _opened(context, filters, remote, keyword_only)
    notes = workspace.index
    if filters.narrows and not notes.notes(filters, 1).total:
        print_notice(t("cli.filters_leave_nothing"))
    said: set[str] = set()
    for line in sys.stdin if batch else [" ".join(query)]:
        text = line.removeprefix("\ufeff").strip()
        try:
            result = notes.search(text, k, filters, keyword_only=keyword_only)
        except SettingsError as error:
            if not batch:
                raise
            # One line out for each line in, so that a script can pair them.
            print_json({"query": text, "relevant": False, "ms": 0, "hits": [], "error": str(error)})
            continue
        result = workspace.privacy.masked(result) if remote else result
        if json or batch:
            print_json(documents.SearchResult.of(result).as_dict())
        else:
            _print_hits(result)
        for notice in result.notices:
            if notice not in said:
                print_notice(notice)
        said.update(result.notices)


@click.command(help=t("help.explain"))
@click.argument("query")
@click.argument("path")
@filter_options
@remote_option
@json_option
@click.pass_context
def explain(
    context: click.Context, /, query: str, path: str, remote: bool, json: bool, **narrowing: Any
) -> None:
    from assistant.workspace import make_filters

    filters = make_filters(**narrowing)
    workspace, filters = _opened(context, filters, remote)
    notes = workspace.index
    explanation = notes.explain(query, path, filters)
    if json:
        print_json(asdict(explanation))
    else:
        show(explanation.path, "bold")
        show("\n".join(explanation.reasons))
    for notice in notes.status().notices:
        print_notice(notice)


@click.command(help=t("help.index"))
@_keyword_only_option
@click.option("--multilingual", is_flag=True, help=t("help.multilingual"))
@json_option
@click.pass_context
def index(context: click.Context, keyword_only: bool, multilingual: bool, json: bool) -> None:
    notes = open_workspace(context, model=False).index
    if multilingual:
        notes.use_multilingual_model()
    with showing_progress(notes):
        embedded = notes.update(keyword_only=keyword_only)
    status, problems = notes.status(), notes.problems()
    if json:
        counts = {"notes": status.notes, "chunks": status.chunks, "embedded": embedded}
        rest = {"model": status.model, "to_embed": status.to_embed, "notices": status.notices}
        print_json(counts | asdict(problems) | rest)
    else:
        show(t("cli.indexed", notes=status.notes, chunks=status.chunks, embedded=embedded))
        for key, found in (("cli.skipped", problems.skipped), ("cli.warning", problems.warnings)):
            for problem in found[:_PROBLEMS_SHOWN]:
                named = problem.reason.startswith(problem.path)
                show(t(key, text=problem.reason if named else f"{problem.path}: {problem.reason}"), "dim")
            if len(found) > _PROBLEMS_SHOWN:
                tell(t("cli.more_problems", count=len(found) - _PROBLEMS_SHOWN))
    for notice in status.notices:
        print_notice(notice)
    if status.to_embed and not keyword_only:
        sys.exit(1)


def _opened(
    context: click.Context, filters: "Filters", remote: bool, keyword_only: bool = False
) -> tuple["Workspace", "Filters"]:
    workspace = open_workspace(context, model=False)
    with showing_progress(workspace.index):
        workspace.index.catch_up(keyword_only=keyword_only)
    return workspace, workspace.privacy.remote_filters(filters) if remote else filters


def _print_hits(result: "SearchResult") -> None:
    from assistant.workspace import readable

    if not result.relevant:
        tell(t("cli.near_misses" if result.hits else "cli.no_hits"), "yellow")
    for hit in result.hits:
        lines = f"{hit.path}:{hit.start_line}-{hit.end_line}"
        show(t("cli.page_of", path=hit.path, page=hit.page) if hit.page else lines, "cyan")
        show(f"  {' › '.join(filter(None, [hit.title, hit.heading]))} · {hit.date} · {hit.score:.2f}", "bold")
        text = " ".join(readable(hit.text).split())
        show(textwrap.indent(text if len(text) < 300 else f"{text[:300]}…", "  ") + "\n")
