"""What the index returns."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from assistant.errors import Problem

# "other_run" is reading that another process does, while this one waits for it.
Step = Literal["reading", "other_run", "downloading", "embedding", "refining"]
Tie = Literal["link", "backlink", "mention", "mentioned_by", "similar"]
_HIT_JSON = ("path", "title", "heading", "start_line", "end_line", "score", "text", "page", "date")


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


@dataclass(frozen=True)
class SearchResult:
    query: str
    hits: tuple[Hit, ...]
    # False when the notes seem to have nothing on this. The hits are then only the nearest misses.
    relevant: bool
    ms: float
    # Why this search was less than it could be: keywords only, or part of the notes.
    notices: tuple[str, ...]
    # Why the second look was not taken, if it was asked for.
    no_second_look: str | None = None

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


@dataclass(frozen=True)
class Progress:
    """Reading counts files, downloading bytes, and the last two steps chunks."""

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


def dated(note: Hit | NoteSummary) -> str:
    """As a model is told it."""
    return f"{note.date} (file time)" if note.date_from_file else note.date.isoformat()
