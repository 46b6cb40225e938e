"""The Markdown that an answer may use: CommonMark with tables and maths, without HTML or references."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline

_MATHS = re.compile(
    r"\$\$(?P<display>[^$]+)\$\$"
    r"|\\\[\s(?P<display_brackets>[^$]{1,2000}?)\\\]"
    r"|\\\((?P<brackets>[^$]{1,2000}?)\\\)"
    # Pandoc's rule, which leaves "$5 and $10" and "US$5" as money.
    r"|(?<![0-9A-Za-z])\$(?P<dollars>(?![\s$])(?:\\.|[^$\\\n`])+)(?<!\s)\$(?![0-9A-Za-z])"
)
_FENCES = {"$$": "$$", "\\[": "\\]"}
_CHINESE_BOLD = re.compile(r"\*\*([^*\s`\[][^*\n`\[]*[：。，！？；”）」》]|[“（「《][^*\n`\[]+)\*\*")


def parser() -> MarkdownIt:
    markdown = MarkdownIt("js-default")
    # A definition could turn `[1]` into a link, and joining texts would make a citation of `\[1\]`.
    markdown.disable(["reference", "text_join"])
    markdown.inline.ruler.before("escape", "maths", _inline_maths)
    markdown.inline.ruler.before("emphasis", "chinese_bold", _chinese_bold)
    markdown.block.ruler.before("fence", "maths", _block_maths, {"alt": ["paragraph"]})
    return markdown


def _inline_maths(state: StateInline, silent: bool) -> bool:
    if not (match := _MATHS.match(state.src, state.pos, state.posMax)):
        return False
    kind = match.lastgroup or ""
    if not silent:
        state.push("display_maths" if kind.startswith("display") else "maths", "", 0).content = match[kind]
    state.pos = match.end()
    return True


def _block_maths(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Between fences on lines of their own, a line that starts with `+` or `=` is no list or heading."""

    def line(number: int) -> str:
        return state.src[state.bMarks[number] : state.eMarks[number]].strip()

    if not (closing := _FENCES.get(line(start))):
        return False
    if (last := next((n for n in range(start + 1, end) if line(n) == closing), None)) is None:
        return False
    if not silent:
        state.push("display_maths", "", 0).content = "\n".join(map(line, range(start + 1, last)))
        state.line = last + 1
    return True


def _chinese_bold(state: StateInline, silent: bool) -> bool:
    """CommonMark wants a space after `**注意：**`, and Chinese has none."""
    if silent or not (match := _CHINESE_BOLD.match(state.src, state.pos, state.posMax)):
        return False
    limit = state.posMax
    state.pos, state.posMax = match.span(1)
    state.push("strong_open", "strong", 1)
    state.md.inline.tokenize(state)
    state.push("strong_close", "strong", -1)
    state.pos, state.posMax = match.end(), limit
    return True
