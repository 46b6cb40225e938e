"""Passages that an answer may cite, and their numbers."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Source:
    """Lines of a note, or part of a web page or of an earlier chat, exactly as the model saw them."""

    title: str
    text: str
    id: int = 0
    path: str | None = None
    url: str | None = None
    conversation: str | None = None
    heading: str = ""
    start_line: int | None = None
    end_line: int | None = None
    page: int | None = None
    date: str = ""
    digest: str = ""


class SourceBook:
    """Numbers start at 1 and stay fixed for a whole conversation."""

    def __init__(self, sources: Iterable[Source] = ()) -> None:
        # Researchers share one book. Hold this from `number` to `add`.
        self.lock = threading.Lock()
        self.by_id = {source.id: source for source in sources}
        self._ids = {_identity(source): source.id for source in self.by_id.values()}

    def number(self, source: Source) -> Source:
        return replace(source, id=self._ids.get(_identity(source)) or max(self.by_id, default=0) + 1)

    def add(self, source: Source) -> None:
        self.by_id[source.id] = source
        self._ids[_identity(source)] = source.id


def _identity(source: Source) -> tuple[object, ...]:
    return source.path, source.url, source.conversation, source.start_line, source.text
