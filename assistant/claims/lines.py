"""A source as the lines that a sentence can be pinned to. A long line is taken a sentence at a time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from assistant.claims.citations import Source
from assistant.claims.figures import Figure, figures_in
from assistant.claims.wording import words_in
from assistant.text.dates import with_weekday
from assistant.text.sentences import split_sentences, unwrapped
from assistant.vault.markdown.scan import LIST_ITEM

HEADING = re.compile(r"[ \t-]*#{1,6} ")
_DASHES = re.compile(r"[ \t>]*+(?=.*\|)[-:| ]++")
# As in `- Amount: 500`. Such items describe one thing together.
_FIELD = re.compile(r"[ \t]*[-*+] (?!\[.\])[^:：]{1,30}[:：]++(?: *+\S++){0,4} *")


@dataclass(frozen=True, eq=False)
class Line:
    source: Source
    # Its place in the source's text.
    start: int
    end: int
    # What it stands under: the note's title and date, its headings, its table's head, its parent item, and
    # the rest of its line up to a colon, such as who is speaking.
    setting: str
    # Rows of one table share it, and so do items of one list: each is about something else.
    series: str = ""

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @cached_property
    def words(self) -> frozenset[str]:
        return words_in(self.text)

    @cached_property
    def figures(self) -> list[Figure]:
        item = LIST_ITEM.match(self.text)
        return figures_in(self.text[item.end() :] if item else self.text)

    @cached_property
    def words_around(self) -> frozenset[str]:
        return self.words | words_in(self.setting)

    @cached_property
    def figures_around(self) -> list[Figure]:
        return _figures(self.setting)

    def is_beside(self, other: "Line") -> bool:
        """It is another row of the same table, or another item of the same list."""
        is_same_line = (
            "\n" not in self.source.text[min(self.start, other.start) : max(self.start, other.start)]
        )
        return (
            self.source is other.source
            and bool(self.series)
            and self.series == other.series
            and not is_same_line
        )


@lru_cache(maxsize=512)
def lines_of(source: Source) -> list[Line]:
    return list(_lines(source)) or [Line(source, 0, len(source.text), _origin(source))]


def _lines(source: Source) -> Iterator[Line]:
    rows, at, heading, head = unwrapped(source.text).split("\n"), 0, "", ""
    origin = _origin(source)
    parents: list[tuple[int, str]] = []
    for number, row in enumerate(rows):
        item, series = LIST_ITEM.match(row), ""
        indent = len(row) - len(row.lstrip())
        if row.strip():
            parents = [parent for parent in parents if parent[0] < indent + bool(item and parent[0] < 0)]
        if HEADING.match(row):
            heading = row
        elif number + 1 < len(rows) and _DASHES.fullmatch(rows[number + 1]):
            head = row
        elif row.count("|") > 3:
            series = f"table {head}"
        elif item and not _FIELD.fullmatch(row[:200]):
            series = f"list {indent} {heading}"
        speaker = re.match(r"[^:：\n]{1,40}[:：](?<!\d:(?=\d))", row)
        above = [
            heading,
            head * ("|" in row),
            *(parent for _, parent in parents),
            speaker[0] if speaker else "",
        ]
        setting = "\n".join([origin, *(part[:300] for part in above)])
        start = at
        for sentence in [row] if "|" in row or (item and len(row) < 200) else split_sentences(row):
            # The note's title is in every line's setting.
            if re.search(r"\w", sentence) and sentence.strip() != f"# {source.title}":
                yield Line(source, start, start + len(sentence.rstrip()), setting, series)
            start += len(sentence)
        if item or row.rstrip("* ").endswith((":", "：")):
            parents.append((indent if item else -1, row))
        elif row.strip() and not indent:
            parents = []
        at += len(row) + 1


def _origin(source: Source) -> str:
    facts = (source.title, source.heading, source.path, source.url, with_weekday(source.date), source.query)
    return "\n".join(filter(None, facts))


_figures = lru_cache(maxsize=1024)(figures_in)
