"""What the model is handed at the start of an overview, and of a refresh."""

from collections.abc import Sequence
from itertools import zip_longest

from assistant.claims.citations import Source
from assistant.claims.overview import overview_in
from assistant.claims.stale import Notes
from assistant.llm.tokens import clip, estimate_tokens
from assistant.privacy.view import View
from assistant.search.filters import Filters
from assistant.search.results import Hit
from assistant.tools.tool import PASSAGE_OVERHEAD, Budget, Result, ToolError, tool

_SEARCHED = 600
# Of the best hits, so many are read even if they have the topic only in other words.
_BY_MEANING = 8
_UNREAD_NAMED = 30
_MOST_ADDED = 60


@tool(timeout=300)
def gather_notes(view: View, scope: Filters, budget: Budget, /, topic: str) -> Result:
    """What every note says on a topic, oldest first."""
    on_topic = [entry.path for entry in view.inspect(Notes).on_topic(topic, is_private=True)]
    found = view.search(topic, _BY_MEANING, view.without_templates(scope), 0)
    hits = [*found.hits, *view.passages_on(topic, on_topic, scope, _SEARCHED)]
    passages = _fitting(view, hits, budget - 600)
    unread = [path for path in on_topic if path not in {passage.path for passage in passages}]
    view.tell_of(unread[:_UNREAD_NAMED])
    rest = f"These did not fit. Read any that matter: {'; '.join(unread[:_UNREAD_NAMED])}" if unread else ""
    text = f"{len(on_topic)} notes mention it. Here are {len(passages)} passages, oldest first."
    return Result(text, passages, rest, status="ok" if passages else "empty", notices=found.notices)


@tool(timeout=300)
def review_overview(view: View, scope: Filters, budget: Budget, /, filename: str) -> Result:
    """Which sentences of an overview no longer hold, and what their notes and any new ones say now."""
    note = view.read(filename)
    if not (overview := overview_in("\n".join(note.lines), note.scan.app)):
        raise ToolError(f"{filename} is no overview.")
    stale = (notes := view.inspect(Notes)).judged(filename, overview)
    dead = {own.number for own in stale.sentences}
    lines, holding, hits, others = list[str](), list[str](), list[Hit](), list[Hit]()
    for sentence in overview.sentences:
        is_stale = not dead.isdisjoint(sentence.numbers)
        (lines if is_stale else holding).append(f"- {sentence.text}")
        for footnote in filter(None, map(overview.footnotes.get, sentence.numbers)):
            for quote, (path, change, now) in notes.stands(filename, overview, footnote):
                if is_stale:
                    view.tell_of([path])
                    lines.append(f"  {path} {'no longer' if change else 'still'} says “{quote}”")
                found = view.passages_on(now or quote or sentence.text, [path], scope, 1)
                (hits if is_stale else others).extend(found)
    changed = [source.path for source in stale.sources if source.change != "gone"]
    view.tell_of(changed)
    added = [(path, own) for path, said in stale.added.items() for own in said][:_MOST_ADDED]
    for path, own in added:
        hits += view.passages_on(own, [path], scope, 1)
    new = (path for path, change in stale.sources if change == "new" and path not in stale.added)
    hits += *view.passages_on(overview.topic, changed, scope, _SEARCHED), *others
    parts = {
        "Sentences that no longer hold": lines,
        "New notes on the topic": [f"- {path}" for path in new],
        "New sentences in known notes": [f"- {path}: “{own}”" for path, own in added],
        "Sentences that still hold, and stay": holding,
    }
    said = (f"{title}:\n" + "\n".join(own) for title, own in parts.items() if own)
    text = clip("\n\n".join([f"The overview's question: {overview.question}", *said]), budget // 2)
    return Result(
        text,
        _fitting(view, hits, budget - estimate_tokens(text) - 100),
        "These passages are how the notes read now.",
    )


def _fitting(view: View, hits: Sequence[Hit], budget: int) -> tuple[Source, ...]:
    """Each note's best passage before any note's second."""
    by_note: dict[str, dict[tuple[int, str], Hit]] = {}
    for hit in hits:
        by_note.setdefault(hit.path, {}).setdefault((hit.start_line, hit.text), hit)
    chosen = list[Hit]()
    for hit in (
        hit for row in zip_longest(*(own.values() for own in by_note.values())) for hit in row if hit
    ):
        if (
            budget := budget
            - estimate_tokens(f"{hit.path} {hit.title} {hit.heading} {hit.text}")
            - PASSAGE_OVERHEAD
        ) < 0 and chosen:
            break
        chosen.append(hit)
    chosen.sort(key=lambda hit: (hit.date, hit.path, hit.start_line))
    return tuple(map(Source.of, view.widened(chosen, 0)))
