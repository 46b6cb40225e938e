"""A debate's topic, side and verdict. The call itself is the record: it is saved with the conversation."""

from typing import Annotated

from assistant.tools.context import ToolContext
from assistant.tools.tool import Result, tool


@tool()
def record_debate(
    _: ToolContext,
    topic: str,
    side: Annotated[str, "What the user holds, in a few words"],
    verdict: Annotated[str, "Only at the end: who won and why, in a sentence"] = "",
) -> Result:
    """Save the debate's topic and side, and later its verdict."""
    return Result(
        f"Saved, with the verdict: {verdict}" if verdict else f"Saved: {topic}. The user's side: {side}"
    )
