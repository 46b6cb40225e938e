"""Why a file can't be read."""

from dataclasses import dataclass

from assistant.errors import FootnoteError


class Unreadable(FootnoteError):
    """A note can't be read. `temporary` says that trying again may work with the file unchanged."""

    def __init__(self, reason: str, temporary: bool = False) -> None:
        super().__init__(reason)
        self.temporary = temporary


@dataclass(frozen=True, slots=True)
class Problem:
    path: str
    reason: str
