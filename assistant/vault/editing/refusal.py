"""The errors of a change that is not made."""

from assistant.errors import FootnoteError
from assistant.texts import t


class Refused(FootnoteError):
    """The change can't be made safely. The message names the cause and the fix."""


class Exists(Refused):
    """A new note's name is taken, by the note at `path`."""

    def __init__(self, path: str) -> None:
        super().__init__(t("edits.exists", path=path))
        self.path = path
