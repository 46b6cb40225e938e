"""What may be sent to an outside service."""

from urllib.parse import urlsplit

from assistant.search.query import FILLER
from assistant.search.terms import terms_of
from assistant.tools.context import ToolContext
from assistant.tools.tool import Denied


def share_typed(context: ToolContext, text: str) -> float:
    """How many of a text's words the user typed in this conversation, from 0 to 1."""
    words = set(terms_of(text).all.split()) - FILLER
    return len(words & set(terms_of(" ".join(context.user_words)).all.split())) / len(words) if words else 0


def nothing_private(context: ToolContext, query: str = "", location: str = "", **_: object) -> None:
    """A local model that has read a private note could repeat it in a query."""
    if context.holds_private and share_typed(context, query + location) < 1:
        raise Denied(
            "this conversation has drawn on private notes, so only words that the user typed may leave the"
            " machine. Use just those words, or ask the user for them."
        )


def contacting(context: ToolContext, url: str) -> str:
    """Notes the host for the trace."""
    context.footprint.hosts.add(urlsplit(url).netloc.rpartition("@")[2])
    return url
