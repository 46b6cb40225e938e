"""The only user of tavily-python."""

from collections.abc import Callable
from typing import Any

from assistant.config import Settings
from assistant.errors import FootnoteError
from assistant.outbound.door import Purpose
from assistant.texts import t
from assistant.tools.formatting import one_line

_TIMEOUT = 20


class TavilyFailure(FootnoteError):
    def __init__(self, message: str, passing: bool) -> None:
        super().__init__(message)
        self.passing = passing


def ask_tavily(
    settings: Settings, send: Callable[[str, Purpose, Any], Any], method: str, **arguments: Any
) -> dict[str, Any]:
    """`send` is the door out."""
    import requests
    from tavily import TavilyClient, errors

    # Given no key, the client would still send the query.
    key = settings.tavily_key
    assert key
    causes = {
        errors.InvalidAPIKeyError: "key",
        errors.ForbiddenError: "credits",
        errors.BadRequestError: "request",
        errors.UsageLimitExceededError: "rate",
        errors.TimeoutError: "down",
        requests.RequestException: "down",
    }
    arguments = send(settings.tavily_url or "https://api.tavily.com", "web", arguments)
    try:
        with TavilyClient(api_key=key, api_base_url=settings.tavily_url) as client:
            reply = getattr(client, method)(timeout=_TIMEOUT, **arguments)
    except tuple(causes) as error:
        cause = next(name for kind, name in causes.items() if isinstance(error, kind))
        message = t(f"tools.tavily_{cause}", detail=one_line(str(error).replace(key, "***")))
        raise TavilyFailure(message, passing=cause in ("rate", "down")) from None
    if not isinstance(reply, dict):
        raise TavilyFailure(t("tools.tavily_down", detail=type(reply).__name__), passing=False)
    return reply
