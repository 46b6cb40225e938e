"""Answering with no chat model: the best lines from the notes, or their tasks, cited."""

import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime

from assistant.claims.citations import Source
from assistant.claims.verdicts import as_copied
from assistant.errors import Unreadable
from assistant.locales import t
from assistant.react import events as ev
from assistant.react import transcript
from assistant.react.agent import own_round, search_first
from assistant.react.best_lines import Quote, best_lines
from assistant.react.small_talk import is_small_talk
from assistant.react.task_questions import Asked, asked_for, last_day
from assistant.search.tables.results import Task
from assistant.text.lines import one_line
from assistant.text.terms import FILLER, term_set
from assistant.tools.toolbox import Toolbox
from assistant.vault.markdown.inline import readable
from assistant.vault.names import is_markdown

_TASKS = 20
_LONGEST = 600
_MARKDOWN = re.compile(r"[\\`*\[\]<>$~]|(?<![^\W_])_|_(?![^\W_])")


def answer_without_model(
    toolbox: Toolbox, question: str, log: transcript.Log, stop: threading.Event
) -> Iterator[ev.Event]:
    if is_small_talk(question):
        yield ev.TurnEnded("answered", t("react.extract_courtesy"))
        return
    yield ev.RoundStarted(1)
    if asked := asked_for(question):
        due_until = last_day(asked, datetime.now().astimezone().date())
        yield from own_round(toolbox, [("tasks", {"due_until": due_until})], log, stop, 1, "")
    else:
        yield from search_first(toolbox, question, log, stop, 1, "")
    found = transcript.of_kind(log, ev.ToolFinished)[-1]
    if found.status == "error":
        yield ev.TurnEnded("failed", error=found.result.removeprefix("Error: "))
        return
    if asked:
        yield _listing_tasks(asked, *found.sources)
        return
    weights = toolbox.reader.user_data.index.term_weights(question[:2000])
    passages = found.sources
    best = best_lines(weights, passages, question[:2000])
    is_settled = best and best[0].answers and not best[0].line.lacks_names
    if passages and not is_settled and (path := _partly_read(toolbox, passages)):
        yield ev.RoundStarted(2)
        yield from own_round(toolbox, [("read_full_note", {"filename": path})], log, stop, 2, "")
        passages += transcript.of_kind(log, ev.ToolFinished)[-1].sources
        best = best_lines(weights, passages, question[:2000])
    yield _quoting(best, weights, found)


def _partly_read(toolbox: Toolbox, passages: Sequence[Source]) -> str | None:
    """The best hit's note, if it has more than was found, such as its properties or the head of a table."""
    if not (path := passages[0].path) or not is_markdown(path):
        return None
    shown = "\n".join(source.text for source in passages if source.path == path)
    with suppress(Unreadable):
        if any(chunk.text not in shown for chunk in toolbox.reader.view().read(path).chunks):
            return path
    return None


def _quoting(best: list[Quote], weights: dict[str, float], found: ev.ToolFinished) -> ev.TurnEnded:
    """The search guesses whether the notes have something, and the best line is a second opinion."""
    closing, is_found = t("react.extract_no_model"), found.status == "ok"
    if not best or not (is_found or any(quote.may_answer for quote in best)):
        return _answer(t("extract.nothing" if found.sources else "react.extract_none"), [], closing)
    is_sure = best[0].answers or (is_found and best[0].may_answer)
    items = _items(best, weights, found.sources)
    return _answer(t("react.extract_found" if is_sure else "extract.unsure"), items, closing)


def _items(
    best: list[Quote], weights: dict[str, float], passages: Sequence[Source]
) -> list[tuple[str, Source]]:
    """A property says whose it is, unless the question names its note."""
    items = []
    for line in (quote.line for quote in best):
        text, title = one_line(line.text, _LONGEST), term_set(line.source.title) - FILLER
        is_named = line.source.path == passages[0].path and 2 * len(title & weights.keys()) > len(title)
        items.append(
            (text if line.form != "property" or is_named else f"{text} ({line.source.title})", line.source)
        )
    return items


def _listing_tasks(asked: Asked, total: Source, *rows: Source) -> ev.TurnEnded:
    assert total.table
    items = []
    for task, source in zip(map(Task._make, total.table.rows[:_TASKS]), rows, strict=False):
        text = readable(task.text) or "…"
        items.append((t("react.task_due", text=text, day=task.due) if task.due else text, source))
    more = [t("react.tasks_more", count=len(items))] * (len(items) < total.table.total)
    lead = t(f"react.tasks_{asked}", count=total.table.total, id=total.id)
    return _answer(lead, items, " ".join([*more, *total.table.notices]), total)


def _answer(lead: str, items: list[tuple[str, Source]], closing: str, *also_cited: Source) -> ev.TurnEnded:
    lines = (f"- {_MARKDOWN.sub(lambda m: chr(92) + m[0], text)} [{source.id}]" for text, source in items)
    text = "\n\n".join(filter(None, [lead, "\n".join(lines), closing]))
    citations, claims = as_copied(text, (*also_cited, *(source for _, source in items)))
    return ev.TurnEnded("answered", text, citations, claims=claims)


def best_sentences(weights: dict[str, float], passages: Sequence[Source]) -> list[tuple[str, Source]]:
    """The lines that are quoted for a question that asks for no kind of value."""
    return _items(best_lines(weights, passages), weights, passages)
