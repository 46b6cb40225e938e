"""How a request to Notion fails. Anything else is a plain `FootnoteError`, and ends the whole sync."""

from assistant.errors import FootnoteError


class Rejected(FootnoteError):
    """Notion turned down this one request."""


class NotShared(Rejected):
    """Notion gives the same answer for what is deleted and what is not shared."""


class Unavailable(FootnoteError):
    """No usable answer. With `in_flight`, Notion may still be carrying the request out."""

    def __init__(self, message: str, in_flight: bool) -> None:
        super().__init__(message)
        self.in_flight = in_flight
