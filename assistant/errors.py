"""Errors meant for the user: the message names the cause and the fix, and is shown with no traceback."""

from dataclasses import dataclass


class FootnoteError(Exception):
    """Something failed. The command line exits with 1."""


class SettingsError(FootnoteError):
    """A setting or an argument is wrong. The command line exits with 2."""


class Unreadable(FootnoteError):
    """A note can't be read. `temporary` says that trying again may work with the file unchanged."""

    def __init__(self, reason: str, temporary: bool = False) -> None:
        super().__init__(reason)
        self.temporary = temporary


class Untranscribed(Unreadable):
    """Its words are all in pictures, which have not been read yet."""


class NoWords(Unreadable):
    """Its pictures have been read, and hold no writing."""


@dataclass(frozen=True, slots=True)
class Problem:
    path: str
    reason: str
