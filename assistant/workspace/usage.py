"""Tokens and cost, added up by day and by model over conversations and research runs."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, tzinfo

from pydantic import TypeAdapter

from assistant.llm.cost import Cost, Spent
from assistant.llm.messages import Usage
from assistant.storage.database import Database
from assistant.storage.events import EventStore

# Only these fields leave the database: decoding whole logs would take seconds.
_KINDS = ("ModelReplied", "Compressed", "ToolFinished")
_FIELDS = ("$.at", "$.reply.provider", "$.reply.model", "$.reply.usage", "$.cost", "$.spent")
_ROW = TypeAdapter(tuple[datetime, str | None, str | None, Usage | None, Cost | None, Spent | None])


@dataclass(frozen=True)
class DayOfUse:
    day: date
    # Empty for summaries and for what a tool asked of a model, where the log doesn't name it.
    model: str
    research: bool
    spent: Spent


def by_day(state: Database, zone: tzinfo | None) -> list[DayOfUse]:
    """The oldest first. With no `zone`, days are this machine's."""
    groups = defaultdict(list)
    for research, store in ((False, EventStore(state, "conversation")), (True, EventStore(state, "run"))):
        for at, model, spent in _charges(store.fields(_KINDS, _FIELDS)):
            groups[at.astimezone(zone).date(), model, research].append(spent)
    return [DayOfUse(*key, Spent.total(groups[key])) for key in sorted(groups)]


def tokens(spent: Spent) -> int:
    return spent.usage.prompt_tokens + spent.usage.completion_tokens


def _charges(rows: list[str]) -> Iterator[tuple[datetime, str, Spent]]:
    for at, provider, model, usage, cost, aside in map(_ROW.validate_json, rows):
        spent = Spent.on(usage, cost) if usage else aside
        if spent and tokens(spent):
            yield at, f"{provider}/{model}" if provider else "", spent
