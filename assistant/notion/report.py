"""What a sync tells its caller."""

from dataclasses import dataclass, field
from typing import Literal

from assistant.texts import t


@dataclass(frozen=True)
class Progress:
    step: Literal["waiting", "listing", "copying"]
    done: int = 0
    total: int = 0

    @property
    def text(self) -> str:
        return t(f"notion.{self.step}", done=self.done, total=self.total)


@dataclass(frozen=True)
class Problem:
    """`path` is None for a page that has no file."""

    id: str
    title: str
    path: str | None
    reason: str

    @property
    def text(self) -> str:
        return f"{self.path or self.title or self.id}: {self.reason}"


@dataclass
class Report:
    created: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    unchanged: int = 0
    # Changed both here and in Notion. The file, or its absence, is kept.
    conflicts: list[Problem] = field(default_factory=list)
    # Deleted or moved here.
    removed: list[str] = field(default_factory=list)
    # In Notion's trash, or no longer shared. The file is kept.
    gone: list[str] = field(default_factory=list)
    failed: list[Problem] = field(default_factory=list)

    @property
    def summary(self) -> str:
        counts = {"created": len(self.created), "updated": len(self.updated), "unchanged": self.unchanged}
        others = {name: len(getattr(self, name)) for name in ("conflicts", "removed", "gone", "failed")}
        counts |= {name: count for name, count in others.items() if count}
        return " · ".join(t(f"notion.count_{name}", count=count) for name, count in counts.items())
