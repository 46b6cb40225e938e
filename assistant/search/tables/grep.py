"""Every line that holds an exact text, or matches a pattern."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterator

from assistant.errors import SettingsError
from assistant.locales import t
from assistant.outbound.secrets import blanked
from assistant.search.tables import sandbox
from assistant.search.tables.copy import Copy, Entry
from assistant.search.tables.results import Match, Matches
from assistant.text.terms import folded

MAX_PATTERN = 2000


def grep(copy: Copy, pattern: str, regex: bool = False, case: bool = False) -> Matches:
    if not pattern.strip():
        raise SettingsError(t("tables.empty_pattern"))
    if len(pattern) > MAX_PATTERN:
        raise SettingsError(t("tables.too_long", length=len(pattern), limit=MAX_PATTERN))
    if "\n" in pattern.strip("\n"):
        raise SettingsError(t("tables.one_line"))
    found = (_by_pattern if regex else _by_text)(copy, _composed(pattern.strip("\n")), case)
    matches = [match for match in found if copy.has_line(copy.entries[match.path], match.line)]
    return Matches(matches, len({match.path for match in matches}))


def _by_text(copy: Copy, wanted: str, case: bool) -> Iterator[Match]:
    plain = _composed if case else folded
    needle, loose, texts = plain(wanted), folded(wanted), copy.snapshot.folded
    for path, entry in copy.entries.items():
        if loose in texts[path]:
            searched = _searched(copy, entry, wanted)
            text = texts[path] if searched is entry.text and not case else plain(searched)
            lines, number, line_start, at = entry.text.split("\n"), 0, 0, text.find(needle)
            while at >= 0:
                number += text.count("\n", line_start, at)
                line_start = text.rfind("\n", 0, at) + 1
                start, end = (_place_in(lines[number], at - line_start + n, plain) for n in (0, len(needle)))
                yield Match(path, number + 1, lines[number], start, end)
                line_end = text.find("\n", at)
                at = text.find(needle, line_end) if line_end >= 0 else -1


def _by_pattern(copy: Copy, pattern: str, case: bool) -> Iterator[Match]:
    entries = list(copy.entries.values())
    texts = [_composed(_searched(copy, entry, pattern)) for entry in entries]
    try:
        found = sandbox.run("grep", texts, pattern, 0 if case else int(re.IGNORECASE))
    except sandbox.Invalid as error:
        raise SettingsError(t("tables.bad_pattern", reason=error)) from None
    last, lines = -1, list[str]()
    for index, number, start, end in found:
        if index != last:
            last, lines = index, entries[index].text.split("\n")
        start, end = (_place_in(lines[number], at, _composed) for at in (start, end))
        yield Match(entries[index].path, number + 1, lines[number], start, end)


def _place_in(line: str, at: int, plain: Callable[[str], str]) -> int:
    """`at` is a place in the plain line, where ß is two letters and an accent is none."""
    if line.isascii() or len(plain(line)) == len(line):
        return at
    return bisect_right(range(len(line) + 1), at, key=lambda end: len(plain(line[:end]))) - 1


def _searched(copy: Copy, entry: Entry, pattern: str) -> str:
    """Else a secret could be spelled out, one letter at a time. Whoever asks for a whole one knows it."""
    secrets = copy.secrets(entry)
    return (
        blanked(entry.text, {secret for secret in secrets if secret not in pattern})
        if secrets
        else entry.text
    )


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)
