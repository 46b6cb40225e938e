"""Conversations as Markdown, for export and for notes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from assistant.memory.conversations import Conversation
from assistant.react.citations import Citation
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
    parts = [f"# {_inert(conversation.title)}"]
    if debate := debate_in(turns):
        parts.append(
            _inert(t("workspace.debate", topic=debate.topic, side=debate.side, verdict=debate.verdict or "-"))
        )
    for turn in turns:
        heading = one_line(turn.question, 120)
        parts += [f"## {_inert(heading)}", f"*{turn.at.astimezone():%Y-%m-%d %H:%M}*"]
        if heading != turn.question:
            parts.append("> " + _inert(turn.question).replace("\n", "\n> "))
        parts.append(answer_markdown(turn) or f"*{t('workspace.no_answer')}*")
    return "\n\n".join(parts) + "\n"


def answer_markdown(turn: Turn) -> str:
    return "\n\n".join(filter(None, [_inert(turn.answer), "\n".join(map(source_markdown, turn.citations))]))


def source_markdown(citation: Citation) -> str:
    line = f"- [{citation.id}]"
    if source := citation.source:
        if source.path:
            lines = f"p. {source.page}" if source.page else f"{source.start_line}-{source.end_line}"
            line += f" [[{source.path.removesuffix('.md')}]] ({lines})"
        else:
            place = f"<{source.url}>" if source.url else t("workspace.earlier_chat", date=source.date)
            line += f" {_inert(one_line(source.title))} {place}"
    return f"{line} ⚠ {_inert(citation.problem)}" if citation.problem else line


def _inert(text: str) -> str:
    """A notes app would fetch a remote image or run HTML that a model wrote. Code is left as it is."""
    pieces = re.split(r"(^```.*?^```|`[^`\n]+`)", text, flags=re.MULTILINE | re.DOTALL)
    pieces[::2] = [
        re.sub(r"(?<!\\)<(?=[A-Za-z/!])(?!https?://)", "&lt;", re.sub(r"!+\[", "[", p)) for p in pieces[::2]
    ]
    return "".join(pieces)
