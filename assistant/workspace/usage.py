"""Tokens and cost, added up by day, by model and by what they were for."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime, tzinfo

from pydantic import TypeAdapter

from assistant.llm.cost import Cost, Spent
from assistant.llm.messages import Usage
from assistant.storage.database import Database
from assistant.storage.events import Purpose

_CHARGE = TypeAdapter(tuple[datetime, str | None, str | None, Usage | None, Cost | None, Spent | None])


@dataclass(frozen=True)
class DayOfUse:
    day: date
    # Empty for summaries and for what a tool asked of a model, where the log doesn't name it.
    model: str
    purpose: Purpose
    spent: Spent


def by_day(state: Database, zone: tzinfo | None) -> list[DayOfUse]:
    """The oldest first. With no `zone`, days are this machine's."""
    groups = defaultdict(list)
    with state.read() as db, state.decoding():
        for purpose, charge in db.execute("SELECT purpose, charge FROM spending"):
            at, provider, model, usage, cost, aside = _CHARGE.validate_json(charge)
            if spent := Spent.on(usage, cost) if usage else aside:
                name = f"{provider}/{model}" if provider else ""
                groups[at.astimezone(zone).date(), name, purpose].append(spent)
    return [DayOfUse(*key, Spent.total(groups[key])) for key in sorted(groups)]
