"""Conversations as Markdown, for export and for notes."""

from collections.abc import Sequence
from dataclasses import dataclass

from assistant.memory.conversations import Conversation
from assistant.react.markdown import inert, source_markdown
from assistant.react.trace import Turn
from assistant.texts import t
from assistant.tools.debate import record_debate
from assistant.tools.formatting import one_line


@dataclass(frozen=True)
class Debate:
    topic: str
    side: str
    # Empty while it goes on.
    verdict: str


def debate_in(turns: Sequence[Turn]) -> Debate | None:
    saved: dict[str, str] = {}
    for call in (call for turn in turns for trace in turn.rounds for call in trace.tool_calls):
        if call.name == record_debate.name and call.status == "ok":
            saved |= {name.lower(): str(value) for name, value in call.arguments.items() if value}
    return Debate(saved.get("topic", ""), saved.get("side", ""), saved.get("verdict", "")) if saved else None


def conversation_markdown(conversation: Conversation, turns: Sequence[Turn]) -> str:
    parts = [inert(f"# {conversation.title}")]
    if debate := debate_in(turns):
        parts.append(
            inert(t("workspace.debate", topic=debate.topic, side=debate.side, verdict=debate.verdict or "-"))
        )
    for turn in turns:
        heading = one_line(turn.question, 120)
        parts += [inert(f"## {heading}"), f"*{turn.at.astimezone():%Y-%m-%d %H:%M}*"]
        if heading != turn.question:
            parts.append(inert("\n".join(f"> {line}" for line in turn.question.splitlines())))
        parts.append(answer_markdown(turn) or f"*{t('workspace.no_answer')}*")
    return "\n\n".join(parts) + "\n"


def answer_markdown(turn: Turn) -> str:
    mark = f"*{t('react.unfinished')}*" if turn.is_cut_off else ""
    sources = "\n".join(map(source_markdown, turn.citations))
    return "\n\n".join(filter(None, [inert(turn.answer), mark, sources]))
