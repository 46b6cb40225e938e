"""Answering with no chat model: the best sentences from the notes, or their tasks, cited."""

import re
import threading
from collections.abc import Iterator, Sequence
from datetime import datetime

from assistant.claims.citations import Citation, Source
from assistant.locales import t
from assistant.react import events as ev
from assistant.react import transcript
from assistant.react.agent import own_round, search_first
from assistant.react.small_talk import is_small_talk
from assistant.react.task_questions import Asked, asked_for, last_day
from assistant.search.tables.results import Task
from assistant.text.sentences import sentences
from assistant.text.terms import term_set
from assistant.tools.toolbox import Toolbox
from assistant.vault.markdown.inline import prose, readable

_SENTENCES = 3
_TASKS = 20
_SHORTEST = 25
_LONGEST = 600
_PROPERTY = re.compile(r"^[ \t]*[\w-]+::? \S.*$", re.MULTILINE)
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
    best = best_sentences(toolbox.reader.user_data.index.term_weights(question[:2000]), found.sources)
    lead = (
        "react.extract_found"
        if found.status == "ok"
        else "react.extract_near"
        if best
        else "react.extract_none"
    )
    yield _answer(t(lead), best, t("react.extract_no_model"))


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
    # They are copied from their passages, so there is nothing to check.
    cited = {source.id: Citation(source.id, source) for source in (*also_cited, *(item[1] for item in items))}
    return ev.TurnEnded("answered", text, tuple(cited[number] for number in sorted(cited)))


def best_sentences(weights: dict[str, float], passages: Sequence[Source]) -> list[tuple[str, Source]]:
    """By the rarity of the question's terms in each, with a lean towards the better passages."""
    total = sum(weights.values()) or 1

    def share(terms: set[str]) -> float:
        return sum(weight for term, weight in weights.items() if term in terms) / total

    scored: dict[str, tuple[float, Source]] = {}
    for rank, source in enumerate(passages):
        before = place = term_set(f"{source.title} {source.heading}")
        # Properties are quoted only for what they add to the title, as in "rating: 7".
        facts = [line for line in _PROPERTY.findall(source.text) if share(term_set(line) - place)]
        for sentence in (*_sentences(prose(source.text)), *map(readable, facts)):
            terms = term_set(sentence)
            score = share(terms) + 0.5 * share(terms | before | place) + 0.8 / (1 + rank)
            if terms - place:
                scored.setdefault(sentence, (score, source))
            before = terms
    best = sorted(scored, key=lambda sentence: -scored[sentence][0])[:_SENTENCES]
    quoted = [(s if len(s) <= _LONGEST else s[:_LONGEST] + "…", scored[s][1]) for s in best]
    return quoted or [(source.title, source) for source in passages[:1]]


def _sentences(text: str) -> list[str]:
    """Lines wrapped by hand are joined, and so is a fragment to what follows it."""
    text = re.sub(r"(?<=[a-z,;]) *\n(?=[A-Za-z(])", " ", text)
    found: list[str] = []
    for sentence in sentences(readable(text)):
        if found and (len(found[-1].encode()) < _SHORTEST or found[-1].endswith((":", "："))):
            found[-1] += f" {sentence}"
        elif any(char.isalnum() for char in sentence):
            found.append(sentence)
    return found
