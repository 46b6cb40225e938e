"""A result as the model reads it: numbered, capped, and with no passage said twice."""

import re
from dataclasses import replace

from assistant.llm.tokens import estimate_tokens
from assistant.tools.sources import Source, SourceBook
from assistant.tools.tool import Result

# A passage's label and frame.
PASSAGE_OVERHEAD = 45


def format_result(
    result: Result, book: SourceBook, shown: set[int], budget: int
) -> tuple[str, tuple[Source, ...]]:
    """Enters the passages that fit in `book` and in `shown`, and returns them with the text."""
    parts = [clip(result.text, budget)]
    left = budget - estimate_tokens(parts[0] + result.footer)
    sources: list[Source] = []
    footer = result.footer
    for passage in result.passages:
        source = book.number(passage)
        if source.id in shown:
            block = f"{_label(source)}\n(Shown above.)"
        else:
            cost = estimate_tokens(source.text) + PASSAGE_OVERHEAD
            if cost > left and sources:
                dropped = len(result.passages) - len(sources)
                footer = (
                    f"{dropped} more passages did not fit. To see them, repeat this call alone in a round."
                )
                break
            if cost > left:
                source = book.number(replace(passage, text=clip(passage.text, max(left, budget // 2))))
            label = _label(
                source, same_note=bool(source.path and sources) and sources[-1].path == source.path
            )
            block = f"{label}\n<passage>\n{_inert(source.text)}\n</passage>"
        left -= estimate_tokens(block)
        parts.append(block)
        sources.append(source)
        book.add(source)
        shown.add(source.id)
    return "\n\n".join(part for part in (*parts, footer) if part), tuple(sources)


def clip(text: str, tokens: int) -> str:
    if (size := estimate_tokens(text)) <= tokens:
        return text
    return text[: len(text) * tokens // size] + "… (cut)"


def one_line(text: str, limit: int = 200) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def _label(source: Source, same_note: bool = False) -> str:
    title = f"{source.title} > {source.heading}" if source.heading else source.title
    lines = source.start_line and f"lines {source.start_line}-{source.end_line}"
    place = source.path or source.url or "earlier chat, not a note"
    where = f"page {source.page}" if source.page else lines
    facts = ("same note", source.heading, where) if same_note else (title, place, where, source.date)
    return f"[{source.id}] " + " | ".join(_inert(one_line(str(fact), 400)) for fact in facts if fact)


def _inert(text: str) -> str:
    """Quoted text can't close its own frame and go on as if it were the tool speaking."""
    return re.sub(r"<(?=\s*/?\s*passage)", "‹", text, flags=re.IGNORECASE)
