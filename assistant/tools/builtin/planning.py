"""A plan's steps, and a debate's topic, side and verdict. The call itself, in the log, is the record."""

import re
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from assistant.text.lines import one_line
from assistant.tools.tool import Result, tool

_BOX = re.compile(r"^\W*?(?:\d+[.)] *)?(?:\[(?P<mark>[ xX✓]?)\]|(?P<tick>[✓✅])) *")


@dataclass(frozen=True)
class Step:
    text: str
    done: bool


@tool()
def update_plan(
    steps: Annotated[
        list[str], Field(min_length=1, max_length=12), "One tool call each; '[x] ' before a done one"
    ],
) -> Result:
    """Show a short plan beside the first calls, only for a request with three or more parts."""
    lines = []
    for step in steps:
        box = _BOX.match(step)
        done = bool(box and (box["tick"] or (box["mark"] or "").strip()))
        lines.append(f"[{'x' if done else ' '}] {one_line(step[box.end() :] if box else step)}")
    return Result("\n".join(["Plan:", *lines]))


def steps_in(result: str) -> tuple[Step, ...]:
    return tuple(Step(line[4:], line[1] == "x") for line in result.split("\n")[1:])


@tool()
def record_debate(
    topic: str,
    side: Annotated[str, "What the user holds, in a few words"],
    verdict: Annotated[str, "Only at the end: who won and why, in a sentence"] = "",
) -> Result:
    """Save the debate's topic and side, and later its verdict."""
    return Result(
        f"Saved, with the verdict: {verdict}" if verdict else f"Saved: {topic}. The user's side: {side}"
    )
