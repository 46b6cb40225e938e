"""Sorts what a model wrote into reasoning, answer and tool calls.

Both functions look only at the text so far, so where a stream was cut into chunks cannot matter.
"""

import re
from dataclasses import dataclass

from assistant.llm.parsing.tool_calls import START, Call, Tools, before_labels, read_labels, read_markup
from assistant.text.code import outside_code, unquoted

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
_IN_ANSWER, _IN_REASONING = outside_code(_TAGS), outside_code(_TAGS, fenced=False, indented=False)
# A real think tag stands between sentences. These match the end of what comes before one on its line.
_SENTENCE_END = re.compile(r"[.!?。！？]\Z")
_MID_SENTENCE = re.compile(r"[^.!?。！？\s][ \t]+\Z|[:：\u3040-\u30ff\u3400-\u9fff]\Z")
_SET_AS_A_WORD = re.compile(r"[ \t(（*\"“「']\Z")
_NEAR = 40
_UNDECIDED_END = re.compile(r"""(?:["“「']</?\w+>)?(?:<\|(?:open|close)\|>\w*)?(?:<[^<>\n]{0,20})?\Z""")


@dataclass(frozen=True)
class Sorted:
    reasoning: str
    content: str
    calls: list[Call]
    # The reasoning had a closing tag only.
    unopened: bool


def sort_whole(text: str, tools: Tools, thinking: bool = False, reasoned: bool = False) -> Sorted:
    """With `thinking`, the text starts inside reasoning. With `reasoned`, its reasoning came separately."""
    tags = _sort_tags(text, tools, thinking, reasoned, whole=True)
    if tags.calls:
        return tags
    thought, content, calls = read_labels(tags.content, tools)
    return Sorted(_joined([tags.reasoning, thought]), content, calls, tags.unopened)


def sort_unfinished(text: str, thinking: bool = False, reasoned: bool = False) -> Sorted:
    """What can already be shown. Anything that may yet prove to be markup waits."""
    text = text.rstrip("`")
    if undecided := _UNDECIDED_END.search(text, max(0, len(text) - 60)):
        text = text[: undecided.start()]
    tags = _sort_tags(text, (), thinking, reasoned, whole=False)
    return Sorted(tags.reasoning, before_labels(tags.content), [], tags.unopened)


def closes_reasoning(text: str) -> bool:
    return any(tag.lastgroup == "close" and _ends_reasoning(tag) for tag in unquoted(_IN_REASONING, text))


def _around(tag: re.Match[str]) -> tuple[str, str]:
    """What is near it on its line, before and after."""
    before = tag.string[max(tag.start() - _NEAR, 0) : tag.start()].rpartition("\n")[2]
    after = tag.string[tag.end() : tag.end() + _NEAR].partition("\n")[0]
    return before if before.strip() else "", after.rstrip()


def _ends_reasoning(tag: re.Match[str]) -> bool:
    """Inside reasoning, a closing tag is expected. It is a quote only where it is set like a word."""
    before, after = _around(tag)
    return not (after and _SET_AS_A_WORD.search(before))


def _ends_unopened_reasoning(tag: re.Match[str], expected: bool) -> bool:
    """Elsewhere, it is a quote unless it ends its line, or is `expected` and joins the end of a sentence."""
    before, after = _around(tag)
    if not after:
        return not _MID_SENTENCE.search(before)
    if tag.start() == 0:
        return expected and after[0].isascii() and after[0].isalnum()
    return expected and bool(_SENTENCE_END.search(before))


def _sort_tags(text: str, tools: Tools, thinking: bool, reasoned: bool, whole: bool) -> Sorted:
    reasoning: list[str] = []
    content: list[str] = []
    calls: list[Call] = []
    drafted: list[Call] = []
    opened = unopened = False
    while found := _next_markup(text, tools, thinking, opened, reasoned or opened, whole):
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
    text: str, tools: Tools, thinking: bool, opened: bool, reasoned: bool, whole: bool
) -> tuple[str, int, int, list[Call]] | None:
    """Its kind, start, end and calls. In an unfinished text, whatever must wait runs to the end."""
    for tag in unquoted(_IN_REASONING if thinking else _IN_ANSWER, text):
        kind, start = tag.lastgroup or "", tag.start()
        if kind in ("open", "close") and "|" not in tag[0]:
            real = _is_real(tag, thinking, opened, reasoned, whole)
            # Prose that has quoted one tag is likely to quote the next.
            reasoned = True
        elif kind in ("unclosed_span", "call", "stump") and not whole:
            real = None
        else:
            real = kind not in ("mention", "unclosed_span")
        if real is None:
            return "waiting", start, len(text), []
        if kind == "call":
            calls, length = read_markup(text[start:], tools)
            if length:
                return kind, start, start + length, calls
        elif real:
            return kind, start, tag.end(), []
    return None


def _is_real(tag: re.Match[str], thinking: bool, opened: bool, reasoned: bool, whole: bool) -> bool | None:
    """Whether a think tag is markup rather than a quote. None while only the text to come can tell."""
    (before, after), rest = _around(tag), tag.string[tag.end() :]
    if tag.lastgroup == "open":
        if not before:
            return True
        if thinking or not _SENTENCE_END.search(before.rstrip()):
            return False
        if closes_reasoning(rest):
            return True
        return False if whole else None
    if not (whole or after or "\n" in rest):
        return None
    if not thinking:
        return _ends_unopened_reasoning(tag, expected=not reasoned)
    if _ends_reasoning(tag):
        return True
    if not opened or closes_reasoning(rest):
        return False
    # What was opened must end somewhere.
    return True if whole else None


def _joined(parts: list[str]) -> str:
    return "\n\n".join(filter(None, map(str.strip, parts)))
