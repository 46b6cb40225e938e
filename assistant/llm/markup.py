"""Sorts what a model wrote into reasoning, answer and tool calls.

Both functions look only at the text so far, so where a stream was cut into chunks cannot matter.
"""

import re
from dataclasses import dataclass

from assistant.llm.labels import before_labels, read_labels
from assistant.llm.leaks import START, Call, Tools, read_markup
from assistant.llm.quoted import outside_code, unquoted

_CLOSE = r"</think(?:ing)?>|<\|close\|>think<\|sep\|>"
_TAGS = (
    # Tags that prose is talking about.
    r"""(?P<mention>["“「']</?(?:think|tool_call)>["”」']"""
    r"|(?<=[^\n])<(?P<tag>think|tool_call)> ?(?:and|or|和|与|\.\.\.|…+|/) ?</(?P=tag)>)"
    rf"|(?P<open><think(?:ing)?>|<\|open\|>think<\|sep\|>)|(?P<close>{_CLOSE})"
    r"|(?P<frame><\|(?:open|close)\|>response<\|sep\|>)"
    rf"|(?P<call>{START})"
    r"|(?P<stump><(?:/?[|｜‖]|/?tool_|/?think)[^<>\s]*\Z)"
    r"|(?P<unclosed_span>(?<!`)`(?=[^\n]*\Z))"
)
# Reasoning often leaves a code fence open, which must not hide the end of it.
_IN_ANSWER, _IN_REASONING = outside_code(_TAGS), outside_code(_TAGS, blocks=False)
_UNDECIDED_END = re.compile(r"""(?:["“「']</?\w+>)?(?:<\|(?:open|close)\|>\w*)?(?:<[^<>\n]{0,20})?\Z""")


@dataclass(frozen=True)
class Sorted:
    reasoning: str
    content: str
    calls: list[Call]
    # The reasoning had a closing tag only.
    unopened: bool


def sort_whole(text: str, tools: Tools, thinking: bool = False) -> Sorted:
    """With `thinking`, the text starts inside reasoning."""
    tags = _sort_tags(text, tools, thinking, whole=True)
    if tags.calls:
        return tags
    thought, content, calls = read_labels(tags.content, tools)
    return Sorted(_joined([tags.reasoning, thought]), content, calls, tags.unopened)


def sort_unfinished(text: str, thinking: bool = False) -> Sorted:
    """What can already be shown. Anything that may yet prove to be markup waits."""
    text = text.rstrip("`")
    if undecided := _UNDECIDED_END.search(text, max(0, len(text) - 60)):
        text = text[: undecided.start()]
    tags = _sort_tags(text, (), thinking, whole=False)
    return Sorted(tags.reasoning, before_labels(tags.content), [], tags.unopened)


def closes_reasoning(text: str) -> bool:
    return any(tag.lastgroup == "close" for tag in unquoted(_IN_REASONING, text))


def _sort_tags(text: str, tools: Tools, thinking: bool, whole: bool) -> Sorted:
    reasoning: list[str] = []
    content: list[str] = []
    calls: list[Call] = []
    drafted: list[Call] = []
    opened = unopened = False
    while found := _next_markup(text, tools, thinking, whole):
        kind, start, end, written = found
        (reasoning if thinking else content).append(text[:start])
        text = text[end:]
        (drafted if thinking else calls).extend(written)
        if kind == "open":
            thinking = opened = True
        elif kind == "close":
            if not opened and (thinking or _joined(content)):
                reasoning, drafted, content, calls, unopened = (
                    reasoning + content,
                    drafted + calls,
                    [],
                    [],
                    True,
                )
            thinking, opened = False, True
    (reasoning if thinking else content).append(text)
    answer = _joined(content)
    # A call inside reasoning is only a draft, unless the model did nothing else.
    return Sorted(_joined(reasoning), answer, calls or ([] if answer else drafted), unopened)


def _next_markup(
    text: str, tools: Tools, thinking: bool, whole: bool
) -> tuple[str, int, int, list[Call]] | None:
    """Its kind, start, end and calls. In an unfinished text, whatever must wait runs to the end."""
    for tag in unquoted(_IN_REASONING if thinking else _IN_ANSWER, text):
        kind, start = tag.lastgroup or "", tag.start()
        mid_line = kind == "open" and text[:start].rpartition("\n")[2].strip()
        doubtful = kind == "unclosed_span" or (mid_line and not closes_reasoning(text[start:]))
        if not whole and (doubtful or kind in ("call", "stump")):
            return "waiting", start, len(text), []
        if kind == "call":
            calls, length = read_markup(text[start:], tools)
            if length:
                return kind, start, start + length, calls
        elif kind != "mention" and not doubtful:
            return kind, start, tag.end(), []
    return None


def _joined(parts: list[str]) -> str:
    return "\n\n".join(filter(None, map(str.strip, parts)))
