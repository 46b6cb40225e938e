"""`search`, `explain` and `index`."""

import sys
import textwrap
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

import click

from assistant.cli.options import filter_options, json_option, open_folder, remote_option
from assistant.cli.output import print_json, print_notice, show, showing_progress, tell
from assistant.errors import SettingsError
from assistant.locales import t

if TYPE_CHECKING:
    from assistant.workspace import Filters, Folder, LeftOut, SearchResult

_PROBLEMS_SHOWN = 20

_keyword_only_option = click.option("--keyword-only", is_flag=True, help=t("help.keyword_only"))


@click.command(help=t("help.search"))
@click.argument("query", nargs=-1)
@click.option("-k", metavar="N", default=10, show_default=True, help=t("help.k"))
@_keyword_only_option
@click.option("--rerank", is_flag=True, help=t("help.rerank"))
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
    rerank: bool,
    batch: bool,
    remote: bool,
    json: bool,
    **narrowing: Any,
) -> None:
    from assistant.workspace import make_filters

    if batch == bool(query):
        raise SettingsError(t("cli.query_or_batch"))
    filters = asked = make_filters(**narrowing)
    folder = open_folder(context)
    notes = folder.index
    find = notes.search if batch or remote else notes.search_now
    if batch:
        _caught_up(folder, asked, remote, keyword_only)
    said: set[str] = set()
    for line in sys.stdin if batch else [" ".join(query)]:
        text = line.removeprefix("\ufeff").strip()
        if remote:  # For each query, since a note may become private while a batch waits for its next line.
            filters = _caught_up(folder, asked, remote, keyword_only)
        try:
            with showing_progress(notes):
                result = find(text, k, filters, keyword_only=keyword_only, rerank=rerank)
        except SettingsError as error:
            if not batch:
                raise
            # One line out for each line in, so that a script can pair them.
            print_json({"query": text, "relevant": False, "ms": 0, "hits": [], "error": str(error)})
            continue
        result = folder.privacy.masked(result) if remote else result
        result = replace(result, notices=(*result.notices, *filter(None, [result.no_second_look])))
        leaves_nothing = filters.narrows and not (result.hits or notes.notes(filters, 1).total)
        if json or batch:
            print_json(result.as_dict())
        else:
            _print_hits(result)
        for notice in (*[t("cli.filters_leave_nothing")] * leaves_nothing, *result.notices):
            if notice not in said:
                print_notice(notice)
                said.add(notice)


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
    folder = open_folder(context)
    notes, filters = folder.index, _caught_up(folder, filters, remote)
    explanation = notes.explain(query, path, filters)
    if json:
        print_json(asdict(explanation))
    else:
        show(explanation.path, "bold")
        show("\n".join(explanation.reasons))
        _print_left_out(explanation.left_out)
    for notice in notes.status().notices:
        print_notice(notice)


@click.command(help=t("help.index"))
@_keyword_only_option
@click.option("--multilingual", is_flag=True, help=t("help.multilingual"))
@json_option
@click.pass_context
def index(context: click.Context, keyword_only: bool, multilingual: bool, json: bool) -> None:
    notes = open_folder(context).index
    if multilingual:
        notes.use_multilingual_model()
    with showing_progress(notes):
        embedded = notes.update(keyword_only=keyword_only)
    status, problems = notes.status(), notes.problems()
    notices = [*status.notices, *filter(None, [status.no_second_look])]
    if json:
        counts = {"notes": status.notes, "chunks": status.chunks, "embedded": embedded}
        rest = {"model": status.model, "to_embed": status.to_embed, "notices": notices}
        print_json(counts | asdict(problems) | rest)
    else:
        show(t("cli.indexed", notes=status.notes, chunks=status.chunks, embedded=embedded))
        _print_left_out(problems.left_out)
        for key, found in (("cli.skipped", problems.skipped), ("cli.warning", problems.warnings)):
            for problem in found[:_PROBLEMS_SHOWN]:
                named = problem.reason.startswith(problem.path)
                show(t(key, text=problem.reason if named else f"{problem.path}: {problem.reason}"), "dim")
            if len(found) > _PROBLEMS_SHOWN:
                tell(t("cli.more_problems", count=len(found) - _PROBLEMS_SHOWN))
    for notice in notices:
        print_notice(notice)
    if status.to_embed and not keyword_only:
        sys.exit(1)


def _caught_up(folder: "Folder", filters: "Filters", remote: bool, keyword_only: bool = False) -> "Filters":
    with showing_progress(folder.index):
        folder.index.catch_up(keyword_only=keyword_only, only_if_few=True)
    return folder.privacy.remote_filters(filters) if remote else filters


def _print_left_out(kinds: "Sequence[LeftOut]") -> None:
    for kind in kinds[:_PROBLEMS_SHOWN]:
        show(t("cli.left_out", files=kind.files, reason=kind.reason), "dim")
    if len(kinds) > _PROBLEMS_SHOWN:
        tell(t("cli.more_problems", count=len(kinds) - _PROBLEMS_SHOWN))


def _print_hits(result: "SearchResult") -> None:
    from assistant.workspace import readable

    if not result.relevant:
        tell(t("cli.near_misses" if result.hits else "cli.no_hits"), "yellow")
    for hit in result.hits:
        lines = f"{hit.path}:{hit.start_line}-{hit.end_line}"
        show(t("cli.place_in", path=hit.path, place=hit.place) if hit.place else lines, "cyan")
        show(f"  {' › '.join(filter(None, [hit.title, hit.heading]))} · {hit.date} · {hit.score:.2f}", "bold")
        if hit.shown_in:
            show(f"  {t('cli.shown_in', paths='; '.join(hit.shown_in))}", "dim")
        text = " ".join(readable(hit.text).split())
        show(textwrap.indent(text if len(text) < 300 else f"{text[:300]}…", "  ") + "\n")
