"""Finds markup in Markdown, passing over what is only quoted as code."""

import re
from collections.abc import Iterator

_SPAN = r"(?<!`)(?P<ticks>`++)[^\n]*?(?<!`)(?P=ticks)(?!`)"
_FENCE = (
    r"^[ \t>]*+(?:[-*+] +|\d+[.)] +)?(?P<fence>`{3,}+(?=[^`\n]*\n)|~{3,}+)"
    r"(?s:.*?)(?:^[ \t>]*+(?P=fence)[`~]*[ \t\r]*$|\Z)"
)
_INDENTED = r"(?<=\n\n)(?: {4}|\t)[^\n]*+(?:\n++(?: {4}|\t)[^\n]*+)*"


def outside_code(markup: str, blocks: bool = True) -> re.Pattern[str]:
    """A pattern for `unquoted`. Without `blocks`, only code spans quote."""
    code = f"{_FENCE}|{_INDENTED}|{_SPAN}" if blocks else _SPAN
    return re.compile(f"(?P<code>{code})|{markup}", re.MULTILINE | re.IGNORECASE)


def unquoted(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    return (match for match in pattern.finditer(text) if match["code"] is None)
