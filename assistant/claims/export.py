"""A model's text and its sources, made fit to keep as a Markdown file."""

import re
from collections.abc import Sequence
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token

from assistant.claims.citations import Citation
from assistant.claims.verdicts import Claim, tally
from assistant.locales import t
from assistant.text.lines import one_line

_LIVE = r"!\[|<(?=[A-Za-z/!?])(?!https?://[^\s<>]*>)"
# An escape comes first, so that it takes the character after it.
_ANYWHERE = re.compile(rf"\\.|{_LIVE}")
_OUTSIDE_SPANS = re.compile(rf"\\.|(`++)(?:(?:[^`]++|(?!\1(?!`))`++)*+\1)?|{_LIVE}")
_LIVE_TOKENS = ("image", "html_block", "html_inline")
_CONTROL_PICTURES = {code: 0x2400 + code for code in range(32) if chr(code) not in "\t\n"} | {0x7F: "␡"}
_WITHOUT_HTML, _WITH_HTML = (MarkdownIt("js-default", {"html": html}) for html in (False, True))


def verdicts_markdown(claims: Sequence[Claim]) -> str:
    """Only where there is a doubt, which must not be lost with the page's marks."""
    doubts = [f"- ⚠ {one_line(c.text, 160)} ({c.reason})" for c in claims if c.verdict == "doubtful"]
    return inert("\n".join([f"*{tally(claims)}*\n", *doubts])) if doubts else ""


def source_markdown(citation: Citation) -> str:
    line = f"- [{citation.id}]"
    if source := citation.source:
        if source.path:
            lines = (
                f"p. {source.page}"
                if source.page
                else "-".join(map(str, dict.fromkeys([source.start_line, source.end_line])))
            )
            line += f" [[{source.path.removesuffix('.md')}]] ({lines})"
        elif source.table:
            line += f" {source.title} ({t('tables.rows', count=source.table.total)})"
        else:
            place = f"<{source.url}>" if source.url else t("workspace.earlier_chat", date=source.date)
            line += f" {one_line(source.title)} {place}"
    return inert(f"{line} ⚠ {citation.problem}" if citation.problem else line)


def inert(text: str) -> str:
    """A notes app would fetch a remote image or run HTML that a model wrote. Code is left as it is."""
    lines = re.sub(r"\r\n?", "\n", text).translate(_CONTROL_PICTURES).split("\n")
    tokens = _WITHOUT_HTML.parse("\n".join(lines))
    code = {n for token in tokens if token.type in ("fence", "code_block") for n in range(*token.map or (0,))}
    starts = sorted({0, len(lines), *(line for token in tokens for line in token.map or ())})
    blocks = [(start in code, "\n".join(lines[start:end])) for start, end in pairwise(starts)]
    # A table's bar or a link's address can break what looks like a code span, so the result is read again.
    for live in (_OUTSIDE_SPANS, _ANYWHERE):
        text = "\n".join(block if is_code else live.sub(_defused, block) for is_code, block in blocks)
        if not _is_live(_WITH_HTML.parse(text)):
            break
    return text + _missing_fence(text)


def _defused(match: re.Match[str]) -> str:
    return {"![": "!\\[", "<": "&lt;"}.get(match[0], match[0])


def _is_live(tokens: Sequence[Token]) -> bool:
    return any(token.type in _LIVE_TOKENS or _is_live(token.children or ()) for token in tokens)


def _missing_fence(text: str) -> str:
    """Left open, a fence would swallow what follows, and turn the next answer's code into live text."""
    last = _WITHOUT_HTML.parse(f"{text}\n\nend")[-1]
    return f"\n{last.markup}" if last.type == "fence" else ""
