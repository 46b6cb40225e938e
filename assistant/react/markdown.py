"""A model's text and its sources, made fit to keep as a Markdown file."""

import re

from assistant.react.citations import Citation
from assistant.texts import t
from assistant.tools.formatting import one_line

# An escape comes first, so that it takes the character after it.
_LIVE = re.compile(r"\\.|!+\[|<(?=[A-Za-z/!])(?!https?://)")


def source_markdown(citation: Citation) -> str:
    line = f"- [{citation.id}]"
    if source := citation.source:
        if source.path:
            lines = f"p. {source.page}" if source.page else f"{source.start_line}-{source.end_line}"
            line += f" [[{source.path.removesuffix('.md')}]] ({lines})"
        else:
            place = f"<{source.url}>" if source.url else t("workspace.earlier_chat", date=source.date)
            line += f" {inert(one_line(source.title))} {place}"
    return f"{line} ⚠ {inert(citation.problem)}" if citation.problem else line


def inert(text: str) -> str:
    """A notes app would fetch a remote image or run HTML that a model wrote. Code is left as it is."""
    pieces = re.split(r"(^```.*?^```|`[^`\n]+`)", text, flags=re.MULTILINE | re.DOTALL)
    pieces[::2] = [_LIVE.sub(_defused, piece) for piece in pieces[::2]]
    return "".join(pieces)


def _defused(match: re.Match[str]) -> str:
    return {"!": "[", "<": "&lt;"}.get(match[0][0], match[0])
