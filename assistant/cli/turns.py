"""A turn in the terminal: its rounds as they happen, then the answer and its sources."""

import json
from collections.abc import Iterable, Iterator
from contextlib import nullcontext

from markdown_it import MarkdownIt
from rich.box import SIMPLE_HEAD
from rich.console import Console, ConsoleOptions, Group, RenderResult
from rich.live import Live
from rich.markdown import Markdown
from rich.segment import Segment
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from assistant.cli.consoles import err, out
from assistant.cli.output import describe, print_error, print_notice, safe, show, tell
from assistant.locales import t
from assistant.workspace import (
    Checked,
    Citation,
    Run,
    Spent,
    Turn,
    Workspace,
    markers,
    one_line,
    steps_in,
    tally,
)
from assistant.workspace import events as ev

_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_MEMORIES_LISTED = 8
_VERDICTS = {"backed": ("✓", "green"), "doubtful": ("⚠", "yellow"), "uncited": ("·", "")}
_MARKS = {"ok": ("✓", "green"), "empty": ("∅", "yellow")}


def watch(run: Run, workspace: Workspace, live: bool = True) -> None:
    """Until the turn ends. Ctrl-C stops the turn, not the program."""
    live = live and out.is_terminal and err.is_terminal
    seen = 0
    with (
        Live(_Now(run, workspace), console=err, transient=True, refresh_per_second=10)
        if live
        else nullcontext()
    ):
        while True:
            try:
                for event in run.events(seen):
                    seen += 1
                    _print_event(event)
                return
            except KeyboardInterrupt:
                if run.stopping:
                    raise
                run.stop()


def print_answer(turn: Turn, conversation: str | None = None, in_all: Spent | None = None) -> None:
    if turn.answer:
        if out.is_terminal:
            out.print()
            out.print(markdown(_flagged(turn)))
        else:
            show(_flagged(turn))
    for caveat in turn.caveats:  # With the answer, so that it is kept when that is piped to a file.
        show(f"\n⚠ {caveat}", "yellow")
    if turn.citations:
        show(f"\n{t('cli.sources')}", "bold")
    for citation in turn.citations:
        show(_source_line(citation), "cyan" if citation.verified else "yellow")
    if turn.citations:
        print_claims(turn.checked)
    if turn.error:
        print_error(turn.error)
    elif turn.status == "stopped":
        print_notice(t("cli.stopped"))
    tell(
        _facts(
            turn.spent.describe(),
            f"{turn.seconds:.1f} s",
            t("cli.conversation", id=conversation) if conversation else "",
        )
    )
    if in_all and in_all != turn.spent:
        tell(t("cli.in_all", spent=in_all.describe()))


def print_claims(checked: Checked, every: bool = False) -> None:
    """The doubtful sentences, or `every` one, each with its reason and its lines."""
    # After an answer they go to standard error, since a pipe gets only the answer and its sources.
    write = show if every else tell
    for claim in checked.claims:
        if every or claim.verdict == "doubtful":
            mark, style = _VERDICTS[claim.verdict]
            write(f"{mark} {claim.text}" if every else f"\n{mark} {claim.text}", style)
            if claim.verdict != "backed":
                write(f"  {claim.reason}", "dim")
            for line in claim.evidence:
                place = f"{line.path}:{line.start_line}" if line.path else line.url or f"[{line.source}]"
                place = t("cli.place_in", path=line.path, place=line.place) if line.place else place
                write(f"  {place}  {one_line(checked.text_of(line), 160)}", "dim")
    if checked.claims:
        write(f"\n{tally(checked.claims)}", "bold")


def print_side_by_side(turns: list[tuple[str, Turn]]) -> None:
    table = Table(box=SIMPLE_HEAD, expand=True, leading=1)
    for label, _ in turns:
        table.add_column(Text(safe(label)), ratio=1, overflow="fold")
    table.add_row(*(Text(safe("\n".join(_trace_lines(turn))), "dim") for _, turn in turns))
    table.add_row(*(Group(markdown(_flagged(turn)), Text(safe(_problems(turn)))) for _, turn in turns))
    table.add_row(*(Text(safe("\n".join(map(_source_line, turn.citations))), "cyan") for _, turn in turns))
    table.add_row(*(Text(safe(_facts(f"{turn.seconds:.1f} s", turn.spent.describe()))) for _, turn in turns))
    out.print(table)


def _problems(turn: Turn) -> str:
    doubts = (f"⚠ {claim.reason}" for claim in turn.claims if claim.verdict == "doubtful")
    return "\n".join(filter(None, [tally(turn.claims), *doubts, *turn.caveats, turn.error]))


def what_was_done(tools: Iterable[str]) -> str:
    """In a round that called these."""
    return ", ".join(dict.fromkeys(tools)) or t("cli.answer")


def _trace_lines(turn: Turn) -> Iterator[str]:
    for trace in turn.rounds:
        names = what_was_done(call.name for call in trace.tool_calls)
        yield _facts(t("cli.round", number=trace.round_num), names, trace.thought and f"💭 {trace.thought}")


def markdown(text: str) -> Markdown:
    """Addresses are shown rather than hidden behind a link, and `<tags>` stay text."""
    rendered = Markdown("", hyperlinks=False, code_theme="ansi_dark")
    rendered.parsed = _PARSER.parse(safe(text))
    return rendered


class _Now:
    """The end of the streamed text, or else what is being waited for."""

    def __init__(self, run: Run, workspace: Workspace) -> None:
        self._run = run
        self._index = workspace.index
        self._spinner = Spinner("dots", style="dim")

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        if self._run.draft and not self._run.done:
            lines = console.render_lines(markdown(self._run.draft), options.update(height=None), pad=False)
            for line in lines[-max(console.height - 3, 1) :]:
                yield from (*line, Segment.line())
            return
        progress = self._index.progress
        waiting = describe(progress) if progress and not self._run.turn.rounds else t("cli.working")
        thinking = " ".join(safe(self._run.reasoning).split())[-max(console.width // 2 - 4, 10) :]
        self._spinner.update(text=Text(thinking or waiting, "dim"))
        yield self._spinner


def _print_event(event: ev.Event) -> None:
    match event:
        case ev.ModelReplied() if not event.reply.is_unfinished:
            names = what_was_done(call.name for call in event.reply.tool_calls)
            title = t("cli.round", number=event.round_num)
            tell(
                _facts(title, one_line(names), Spent.on(event.reply.usage, event.cost).describe()), "bold dim"
            )
            if event.thought:
                tell(f"  💭 {one_line(event.thought, 600)}", "italic")
        case ev.ToolFinished(name="update_plan", status="ok"):
            tell("\n".join(f"  {'☑' if step.done else '☐'} {step.text}" for step in steps_in(event.result)))
        case ev.Reminded():
            for memory in event.memories[:_MEMORIES_LISTED]:
                tell(f"🧠 {one_line(memory)}")
            if more := event.memories[_MEMORIES_LISTED:]:
                tell(f"🧠 {t('cli.more_memories', count=len(more))}")
        case ev.Advised():
            tell(f"  ↻ {one_line(event.text)}")
        case ev.ToolStarted() if event.name != "update_plan":
            pairs = (
                f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in event.arguments.items()
            )
            tell(f"  → {one_line(event.name)}({one_line(', '.join(pairs))})")
        case ev.ToolFinished():
            mark, style = _MARKS.get(event.status, ("✗", "red"))
            titles = "; ".join(dict.fromkeys(source.title for source in event.sources))
            gist = titles if titles and event.status == "ok" else event.result.partition("\n")[0]
            tell(f"  {mark} {one_line(gist, 160)} ({event.seconds:.1f} s)", f"dim {style}")
        case ev.Retrying() if event.attempt:
            print_notice(t("cli.retrying", reason=event.reason, seconds=round(event.wait)))
        case ev.CheckRequested():
            tell(t("claims.reading", count=len(event.claims)))
        case ev.Compressed():
            tell(t("cli.compressed", count=event.turns) if event.turns else t("cli.cleared"))
        case ev.Noticed():
            print_notice(event.text)


def _facts(*facts: str) -> str:
    return " · ".join(filter(None, facts))


def _flagged(turn: Turn) -> str:
    """With a ⚠ after each doubtful sentence, and after each number that is no source."""
    doubts = [claim for claim in turn.claims if claim.verdict == "doubtful"]
    ends = {claim.end for claim in doubts}
    unknown = {citation.id for citation in turn.citations if not citation.source}
    answer = turn.answer
    for marker in markers(answer):
        if unknown.intersection(marker.ids) and not any(c.start <= marker.start < c.end for c in doubts):
            ends.add(marker.end)
    for end in sorted(ends, reverse=True):
        # Beside the last mark, and inside the last cell of a row.
        end = len(answer[:end].rstrip(" |.。"))
        answer = f"{answer[:end]}⚠{answer[end:]}"
    return answer


def _source_line(citation: Citation) -> str:
    parts = [f"[{citation.id}]"]
    if source := citation.source:
        if source.url:
            parts.append(f"{one_line(source.title)} <{source.url}>")
        elif source.conversation:
            parts.append(f"{source.title} {t('workspace.earlier_chat', date=source.date)}")
        elif source.table:
            rows = t("tables.rows", count=source.table.total)
            parts.append(f"{source.title} ({rows}): {one_line(source.query, 100)}")
        elif source.place:
            parts.append(t("cli.place_in", path=source.path, place=source.place))
        else:
            parts.append(f"{source.path}:{source.start_line}-{source.end_line} {source.by_model}".rstrip())
    return one_line(" ".join([*parts, f"⚠ {citation.problem}"] if citation.problem else parts), 2000)
