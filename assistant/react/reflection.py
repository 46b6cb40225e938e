"""Looking back over this turn, by code: is the model going in circles, or leaving steps undone?"""

import json
from collections import Counter
from collections.abc import Set
from dataclasses import dataclass

from assistant.react.prompts import prompt
from assistant.react.trace import ToolTrace, Turn

_GIVE_UP_AT = 3


@dataclass(frozen=True)
class Advice:
    text: str
    # The next call is the last, with tools off.
    final: bool = False


def on_repeats(turn: Turn, writing: Set[str]) -> Advice | None:
    """Counted by rounds, since several tries at once are a fair way to search.

    `writing` names the tools that may say the same of each new thing that they do.
    """
    *earlier, latest = turn.rounds
    rounds_with = Counter(
        mark for trace in earlier for mark in {mark for call in trace.tool_calls for mark in _marks(call)}
    )
    known = {source.id for trace in earlier for call in trace.tool_calls for source in call.sources}

    def times_before(call: ToolTrace) -> int:
        asked, got = (rounds_with[mark] for mark in _marks(call))
        if any(source.id not in known for source in call.sources):
            return 0
        return asked if call.name in writing and call.status == "ok" else max(asked, got)

    times = [1 + times_before(call) for call in latest.tool_calls]
    if min(times) > 1 and max(times) >= _GIVE_UP_AT:
        return Advice(f"{prompt('stuck')} {prompt('last_call')}", final=True)
    repeated = dict.fromkeys(
        call.name for call, count in zip(latest.tool_calls, times, strict=True) if count > 1
    )
    hints = (prompt("repeat_search" if name == "search_notes" else "repeat", tool=name) for name in repeated)
    return Advice("\n".join(hints)) if repeated else None


def on_answer(turn: Turn) -> Advice | None:
    """Said once. Models often do a step and forget to tick it, so each call since the plan counts as one."""
    reminder = prompt("undone", steps="")
    if any(trace.advice.startswith(reminder) for trace in turn.rounds):
        return None
    calls_since = 0
    for trace in reversed(turn.rounds):
        calls_since += sum(call.name != "update_plan" for call in trace.tool_calls)
        if any(call.name == "update_plan" and call.status == "ok" for call in trace.tool_calls):
            break
    undone = [step.text for step in turn.plan if not step.done]
    return Advice(prompt("undone", steps="; ".join(undone))) if len(undone) > calls_since else None


def _marks(call: ToolTrace) -> tuple[object, ...]:
    """What it asked, and what it got."""
    asked = json.dumps(call.arguments, sort_keys=True, ensure_ascii=False).casefold()
    got = frozenset(source.id for source in call.sources) or call.result
    return (call.name, "asked", " ".join(asked.split())), (call.name, "got", got)
