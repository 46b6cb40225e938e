"""What is wrong with the text that an edit adds: invented quotes, stray marks, and links to nowhere."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from assistant.claims.citations import YEARS, markers
from assistant.claims.quotes import has_quote, quotes
from assistant.claims.wording import is_unspaced_text
from assistant.errors import Unreadable
from assistant.locales import t
from assistant.privacy.view import View
from assistant.search.filters import Filters
from assistant.text.decoding import decode
from assistant.text.lines import one_line, split_lines
from assistant.vault.markdown.inline import split_target
from assistant.vault.markdown.scan import Scan
from assistant.vault.names import BY_MODEL, is_markdown

# Fewer words, or twice as many Chinese characters, in quotation marks are a name or a turn of phrase.
_FEW_WORDS = 4
_MOST_CHECKED = 100
_PASSAGES_TRIED = 3
_LISTED = re.compile(r"^[ \t]*(?:[-*+] )?\[\^?(\d+)\]", re.MULTILINE)
_TELLING = re.compile(r"""^\+.*(?:\[[\[\d^]|\]\(|[【"“「『«‘'>])""", re.MULTILINE)
_CALLOUT = re.compile(r"[> ]*\[!")
_QUOTED_LINE = re.compile(r" *> ?(?![-—–*>]|\d+\.)(.+)")


def may_have_flaws(diff: str) -> bool:
    """Quick, for a review of thousands of edits."""
    return bool(_TELLING.search(diff))


def flaws_of(view: View, path: str, before: bytes | None, after: bytes, shown: Iterable[str]) -> list[str]:
    """Only on lines that are new. A quote may be from the notes, or from what the model was `shown`."""
    with suppress(UnicodeError):
        old, scan = decode(before or b""), Scan(split_lines(decode(after)))
        known = set(split_lines(old))
        new = {at for at, line in enumerate(scan.lines) if line not in known}
        flaws = (
            *_marks(scan, new, old),
            *_quotes(view, scan, new, [old, *shown]),
            *_links(view, path, scan, new, old),
        )
        return list(dict.fromkeys(flaws))
    return []


def _marks(scan: Scan, new: set[int], old: str) -> Iterator[str]:
    """A number is no stray if the note lists its source."""
    prose, listed = scan.prose.split("\n"), {int(n[:9]) for n in _LISTED.findall(scan.prose)}
    for line in (prose[at] for at in sorted(new)):
        for marker in markers(line):
            written = line[marker.start : marker.end]
            if not (
                listed.issuperset(marker.ids)
                or written in old
                or written[1] == "["
                or marker.ids[0] >= YEARS.start
            ):
                yield t("claims.stray_mark", mark=written)


def _quotes(view: View, scan: Scan, new: set[int], texts: list[str]) -> Iterator[str]:
    found, in_callout, is_overview = list[str](), False, BY_MODEL in scan.header.properties
    for at, line in enumerate(scan.parsed.split("\n")):
        in_callout = line.lstrip().startswith(">") and (in_callout or bool(_CALLOUT.match(line)))
        block = None if in_callout else _QUOTED_LINE.fullmatch(line)
        if at in new and not (is_overview and line.startswith("[^")):  # Code has copied those quotes.
            found += quotes(line) or ([re.sub(r"\[\^?\d+\]| [—–] .*", "", block[1])] if block else [])
    for quote in found[:_MOST_CHECKED]:
        is_long = (
            len(quote) >= 2 * _FEW_WORDS if is_unspaced_text(quote) else len(quote.split()) >= _FEW_WORDS
        )
        if is_long and not any(has_quote(text, quote) for text in texts) and not _is_in_a_note(view, quote):
            yield t("claims.invented_quote", quote=one_line(quote, 80))


def _is_in_a_note(view: View, quote: str) -> bool:
    hits = view.search(f"“{quote[:1000]}”", _PASSAGES_TRIED, Filters(), _PASSAGES_TRIED).hits
    return any(has_quote(hit.text, quote) for hit in view.widened(hits, _PASSAGES_TRIED))


def _links(view: View, path: str, scan: Scan, new: set[int], old: str) -> Iterator[str]:
    for link in [link for link in scan.links if link.line in new][:_MOST_CHECKED]:
        rest = scan.lines[link.line][link.target_columns.stop :]
        written = re.split(r"\\?\||\]\]" if link.wiki else r"[ )>]", rest)[0] if rest.startswith("#") else ""
        if f"[[{link.target}{written}]]" in old:
            continue
        if not (target := view.resolve_anywhere(path, link)):
            yield t("claims.no_such_note", name=link.target)
        elif spot := split_target(written)[1]:
            with suppress(Unreadable):  # It is an attachment, or is only proposed.
                if (
                    is_markdown(target)
                    and (scan if target == path else view.read(target).scan).lines_at(spot) is None
                ):
                    yield t("claims.no_such_heading", name=link.target, heading=spot)
