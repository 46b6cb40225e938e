"""Which parts of Markdown are code, in a note or in a model's reply. Markup there is only quoted."""

import re
from collections.abc import Iterator

# The bound keeps a line of backticks that never close from taking quadratic time.
_SPAN = r"(?P<ticks>`(?<!``)`*+)[^\n]{0,2000}?(?<!`)(?P=ticks)(?!`)"
# Also in a quote or a list item. One that is never closed runs to the end.
_FENCE = (
    r"^[ \t>]*+(?:[-*+] +|\d+[.)] +)?(?P<fence>`{3,}+(?=[^`\n]*\n)|~{3,}+)"
    r"(?s:.*?)(?:^[ \t>]*+(?P=fence)[`~]*+[^\S\n]*+$|\Z)"
)
_INDENTED = r"(?<=\n\n)(?: {4}|\t)[^\n]*+(?:\n++(?: {4}|\t)[^\n]*+)*"
_SPANS, _FENCES = re.compile(_SPAN), re.compile(_FENCE, re.MULTILINE)


def fences_in(text: str) -> Iterator[range]:
    """The lines of each fenced block, from 0, with its fences."""
    line = at = 0
    for found in _FENCES.finditer(f"{text}\n") if "```" in text or "~~~" in text else ():
        first = line + text.count("\n", at, found.start())
        line, at = first + text.count("\n", *found.span()), found.end()
        yield range(first, line + 1)


def without_spans(text: str) -> str:
    """With backticks over each code span, so that all else keeps its place."""
    return _SPANS.sub(lambda span: "`" * len(span[0]), text) if "`" in text else text


def outside_code(markup: str, fenced: bool = True, indented: bool = True) -> re.Pattern[str]:
    """A pattern for `unquoted`. Code spans always quote."""
    code = "|".join([*[_FENCE] * fenced, *[_INDENTED] * indented, _SPAN])
    return re.compile(f"(?P<code>{code})|{markup}", re.MULTILINE | re.IGNORECASE)


def unquoted(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    return (match for match in pattern.finditer(text) if match["code"] is None)
