"""The only user of tavily-python."""

from typing import Any

from assistant.config import Settings
from assistant.tools.formatting import one_line
from assistant.tools.tool import ToolError, TryAgain

_TIMEOUT = 20
_HONESTY = "Tell the user that you could not look on the web."


def ask_tavily(settings: Settings, method: str, **arguments: Any) -> dict[str, Any]:
    import requests
    from tavily import TavilyClient, errors

    # Given no key, the client would still send the query.
    key = settings.tavily_key
    assert key

    def failed(cause: str, error: Exception) -> str:
        return f"{cause} ({one_line(str(error).replace(key, '***'))}). {_HONESTY}"

    try:
        with TavilyClient(api_key=key, api_base_url=settings.tavily_url) as client:
            reply = getattr(client, method)(timeout=_TIMEOUT, **arguments)
    except errors.InvalidAPIKeyError as error:
        raise ToolError(
            failed("Tavily refused the key; the user should check TAVILY_API_KEY", error)
        ) from None
    except errors.ForbiddenError as error:
        raise ToolError(failed("Tavily's credits are used up, or the key may not do this", error)) from None
    except errors.BadRequestError as error:
        raise ToolError(failed("Tavily refused the request", error)) from None
    except errors.UsageLimitExceededError as error:
        raise TryAgain(failed("Tavily's rate limit was reached", error)) from None
    except (errors.TimeoutError, requests.RequestException) as error:
        raise TryAgain(failed("Tavily could not be reached, or failed", error)) from None
    if not isinstance(reply, dict):
        raise ToolError(f"TAVILY_BASE_URL did not answer as Tavily does. {_HONESTY}")
    return reply
