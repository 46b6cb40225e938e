"""The planner's reply as four assignments."""

import re
from dataclasses import dataclass

import json_repair

from assistant.react.prompts import prompt
from assistant.texts import t
from assistant.tools.formatting import one_line

RESEARCHERS = 4
_STOCK = ("facts", "history", "doubts", "practice")


@dataclass(frozen=True)
class Angle:
    perspective: str
    task: str


def angles_from(reply: str) -> list[Angle]:
    """Stock perspectives stand in for whatever is missing or malformed."""
    found = re.search(r"\[.*\]", reply[:20_000], re.DOTALL)
    items = json_repair.loads(found[0]) if found and sum(map(found[0].count, "[{")) < 60 else []
    angles = [
        Angle(one_line(item["perspective"], 60), one_line(item["task"], 500))
        for item in (items if isinstance(items, list) else ())
        if isinstance(item, dict)
        and all(isinstance(item.get(k), str) and item[k] for k in ("perspective", "task"))
    ]
    stock = [Angle(t(f"research.angle_{name}"), prompt(f"angle_{name}")) for name in _STOCK]
    return [*dict.fromkeys(angles), *stock][:RESEARCHERS]
