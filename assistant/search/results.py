"""What the index returns."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import Literal

from assistant.errors import Problem
from assistant.search.unread import LeftOut
from assistant.vault.formats import Sheet
from assistant.vault.places import place_of

# "other_run" is reading that another process does, while this one waits for it.
Step = Literal["reading", "other_run", "downloading", "embedding", "refining", "pictures"]
Tie = Literal["link", "backlink", "mention", "mentioned_by", "similar"]
_HIT_JSON = (
    "path",
    "title",
    "heading",
    "start_line",
    "end_line",
    "score",
    "text",
    "page",
    "date",
    "place",
    "shown_in",
)


@dataclass(frozen=True)
class Hit:
    path: str
    title: str
    heading: str
    start_line: int
    end_line: int
    score: float
    text: str
    date: date
    date_from_file: bool
    page: int | None
    # Of the note's bytes when it was indexed.
    digest: str
    # False if it has few of the query's words or none, and came up by its meaning or by a link.
    has_words: bool = True
    sheet: Sheet | None = None
    # Words of the query that it lacks, each with the word that it has instead.
    found_as: tuple[tuple[str, str], ...] = ()
    # Of a picture or another file: the notes that embed it or link to it.
    shown_in: tuple[str, ...] = ()

    @property
    def place(self) -> str | None:
        return place_of(self) or None


@dataclass(frozen=True)
class SearchResult:
    query: str
    hits: tuple[Hit, ...]
    # False when the notes seem to have nothing on this. The hits are then only the nearest misses.
    relevant: bool
    ms: float
    # For the user: why this search was less than it could be, and other words that it went by.
    notices: tuple[str, ...]
    # Why the second look was not taken, if it was asked for.
    no_second_look: str | None = None
    # It went by keywords alone, or through part of the notes.
    is_limited: bool = False
    # If nothing is relevant: the kinds of file whose words could not be searched, with their counts.
    not_searched: str = ""

    def as_dict(self) -> dict[str, object]:
        """What `documents.SearchResult` gives, for a command that has no time to import pydantic."""
        hits = [{name: getattr(hit, name) for name in _HIT_JSON} for hit in self.hits]
        found = {"query": self.query, "relevant": self.relevant, "ms": round(self.ms, 1), "hits": hits}
        return found | {"notices": list(self.notices)}


@dataclass(frozen=True)
class NoteSummary:
    path: str
    title: str
    date: date
    # It has no date of its own, so this is when its file last changed.
    date_from_file: bool
    tags: tuple[str, ...]


@dataclass(frozen=True)
class NotePage:
    notes: tuple[NoteSummary, ...]
    total: int


@dataclass(frozen=True)
class Related:
    note: NoteSummary
    how: Tie


@dataclass(frozen=True)
class Problems:
    skipped: tuple[Problem, ...]
    warnings: tuple[Problem, ...]
    # Every file whose words are not in the index, by its kind. `skipped` names the ones to look into.
    left_out: tuple[LeftOut, ...]


@dataclass(frozen=True)
class Progress:
    """Downloading counts bytes, embedding and refining count chunks, and the other steps files."""

    step: Step
    done: int
    total: int
    seconds_left: float | None = None


@dataclass(frozen=True)
class IndexStatus:
    # False until the folder is read to its end. The counts are then of the part that is read.
    whole: bool
    notes: int
    chunks: int
    skipped: int
    model: str | None
    embedded: int
    to_embed: int
    progress: Progress | None
    notices: tuple[str, ...]
    # The English model is in use, and many notes or a recent question were not in English.
    offer_multilingual: bool
    # Why the model for the second look could not be fetched.
    no_second_look: str | None


def other_words(hits: Iterable[Hit]) -> dict[str, list[str]]:
    """For each word of the query that some of them lack, the words that they have instead."""
    found: dict[str, list[str]] = {}
    for typed, other in dict.fromkeys(pair for hit in hits for pair in hit.found_as):
        found.setdefault(typed, []).append(other)
    return found


def dated(note: Hit | NoteSummary) -> str:
    """As a model is told it."""
    return f"{note.date} (file time)" if note.date_from_file else note.date.isoformat()
