"""A conversation as Markdown, for export and for notes, and the debates that it records."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from assistant.claims.export import inert, source_markdown, verdicts_markdown
from assistant.locales import t
from assistant.memory.conversations import Conversation
from assistant.react.trace import Turn
from assistant.text.lines import one_line
from assistant.tools.builtin.planning import record_debate
from assistant.tools.tool import validate


@dataclass(frozen=True)
class Debate:
    topic: str
    side: str
    # Empty while it goes on.
    verdict: str

    @property
    def text(self) -> str:
        return t("workspace.debate", topic=self.topic, side=self.side, verdict=self.verdict or "-")


def debates_in(turns: Sequence[Turn]) -> list[tuple[int, Debate]]:
    """Each with the position of the turn that last added to it. A verdict closes a debate."""
    debates: list[tuple[int, Debate]] = []
    for position, turn in enumerate(turns):
        for call in () if turn.replaced else (call for each in turn.rounds for call in each.tool_calls):
            if call.name != record_debate.name or call.status != "ok":
                continue
            given = validate(record_debate, json.dumps(call.arguments))
            debate, last = Debate(**given), debates[-1][1] if debates else None
            if last and not last.verdict:
                debate = Debate(debate.topic or last.topic, debate.side or last.side, debate.verdict)
                debates.pop()
            elif last and debate.verdict and (debate.topic, debate.side) == (last.topic, last.side):
                debates.pop()  # The verdict was corrected.
            debates.append((position, debate))
    return debates


def debate_in(turns: Sequence[Turn]) -> Debate | None:
    """The latest."""
    return next((debate for _, debate in reversed(debates_in(turns))), None)


def conversation_markdown(conversation: Conversation, turns: Sequence[Turn]) -> str:
    parts = [inert(f"# {conversation.title}"), *(inert(debate.text) for _, debate in debates_in(turns))]
    for turn in (turn for turn in turns if not turn.replaced):
        heading = one_line(turn.question, 120)
        parts += [inert(f"## {heading}"), f"*{turn.at.astimezone():%Y-%m-%d %H:%M}*"]
        if heading != turn.question:
            parts.append(inert("\n".join(f"> {line}" for line in turn.question.splitlines())))
        parts.append(answer_markdown(turn) or f"*{t('workspace.no_answer')}*")
        if turn.status in ("stopped", "failed"):
            ending = t(f"workspace.turn_{turn.status}", seconds=turn.seconds)
            parts.append(f"*{' · '.join(filter(None, [ending, turn.spent.describe()]))}*")
    return "\n\n".join(parts) + "\n"


def answer_markdown(turn: Turn) -> str:
    sources = "\n".join(map(source_markdown, turn.citations))
    parts = [inert(turn.answer), *caveats_markdown(turn), sources, verdicts_markdown(turn.claims)]
    return "\n\n".join(filter(None, parts))


def caveats_markdown(turn: Turn) -> list[str]:
    return [f"*{mark}*" for mark in (*[t("react.unfinished")] * turn.is_cut_off, *turn.caveats)]
