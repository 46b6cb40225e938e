"""Tools that read the web. Both go through Tavily, so this machine never opens a page itself."""

import re
import textwrap
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import Field

from assistant.claims.citations import Source
from assistant.config.settings import Settings
from assistant.errors import FootnoteError
from assistant.llm.tokens import estimate_tokens
from assistant.locales import t
from assistant.outbound.door import Purpose
from assistant.privacy.view import View
from assistant.text.lines import one_line, without_key
from assistant.tools.tool import (
    PASSAGE_OVERHEAD,
    Denied,
    PageSize,
    Result,
    Sources,
    ToolError,
    TryAgain,
    Web,
    tool,
)

# A result has up to three passages of about 500 characters.
_SNIPPET = 1600
_LONGEST_QUERY = 400
_MOST_RESULTS = 10
_PASSAGE = 1200
_ADDRESS = re.compile(
    r"(?:https?://|(?<![\w@./-])(?=[a-z0-9-]+\.[a-z]))[^\s<>\"“”，。；！？、）]+", re.IGNORECASE
)
_NO_KEY = (
    "Web search is off, and nothing was sent: TAVILY_API_KEY is not set. The user can get a free key at"
    " https://app.tavily.com, and save it on the Settings page, or as TAVILY_API_KEY in .env."
    " Tell the user plainly that you could not look on the web, and how to turn it on."
    " Do not present anything as a web result."
)

_TIMEOUT = 20


@tool(timeout=45, sends=True)
def web_search(
    settings: Settings, web: Web, /, query: str, max_results: Annotated[int, Field(ge=1)] = 3
) -> Result:
    """Search the web. The fallback: only if the notes don't answer, or the user asks for it."""
    if not settings.tavily_key:
        return _switched_off()
    if not (query := query.strip()[:_LONGEST_QUERY]):
        raise ToolError("The query is empty.")
    count = min(max_results, _MOST_RESULTS)
    reply = _ask(
        settings, web, "search", query=query, search_depth="basic", include_answer=True, max_results=count
    )
    passages = tuple(
        Source(
            str(item.get("title") or item["url"]), str(item.get("content") or "")[:_SNIPPET], url=item["url"]
        )
        for item in _web_items(reply)[:count]
    )
    if not passages:
        return Result("The web search found nothing. Try other words, or say so.", status="empty")
    answer = one_line(str(reply.get("answer") or ""), _SNIPPET)
    lead = f"Tavily's short answer (not a source; cite the results): {answer}" if answer else "Web results:"
    return Result(lead, passages)


@tool(timeout=45)
def read_web_page(
    settings: Settings,
    web: Web,
    view: View,
    sources: Sources,
    budget: PageSize,
    /,
    url: str,
    page: Annotated[int, Field(ge=1)] = 1,
) -> Result:
    """Read a web page whose address the user or web_search gave."""
    _check_given(view, sources, url)
    if not settings.tavily_key:
        return _switched_off()
    url = url.strip().partition("#")[0]
    url = url if re.match("https?://", url, re.IGNORECASE) else f"https://{url}"
    reply = _ask(settings, web, "extract", urls=[url], format="text")
    item = next(iter(_web_items(reply)), {})
    if not (text := str(item.get("raw_content") or "").strip()):
        why = "; ".join(str(failed.get("error")) for failed in reply.get("failed_results") or ())
        raise ToolError(f"The page could not be read ({one_line(why) or 'it has no text'}).")
    parts = textwrap.wrap(text[:1_000_000], _PASSAGE, replace_whitespace=False, break_on_hyphens=False)
    each = max(map(estimate_tokens, parts)) + 2 * PASSAGE_OVERHEAD
    step = max(budget // each, 1)
    pages = -(-len(parts) // step)
    if page > pages:
        raise ToolError(f"The text ends at page {pages}.")
    title = str(item.get("title") or url)
    passages = tuple(Source(title, part, url=url) for part in parts[(page - 1) * step : page * step])
    return Result(f"Page {page} of {pages}.", passages)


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
        message = t(f"tools.tavily_{cause}", detail=one_line(without_key(str(error), key)))
        raise TavilyFailure(message, passing=cause in ("rate", "down")) from None
    if not isinstance(reply, dict):
        raise TavilyFailure(t("tools.tavily_down", detail=type(reply).__name__), passing=False)
    return reply


def _check_given(view: View, sources: Sources, url: str) -> None:
    """An address that a model made up, or that a note or page planted, could carry the notes out."""
    typed = [address for words in view.exposure.seen.typed for address in _ADDRESS.findall(words)]
    given = [
        *typed,
        *(address.rstrip(".,;:!?'" + brackets) for address in typed for brackets in ("", ")]")),
        *(re.sub(r"[^\x00-\x7f]+$", "", address) for address in typed),
        *(source.url for source in sources.values() if source.url),
    ]
    if _bare(url) not in map(_bare, given):
        raise Denied("only an address that the user typed or that web_search returned can be opened.")


def _ask(settings: Settings, web: Web, method: str, **arguments: Any) -> dict[str, Any]:
    try:
        return ask_tavily(settings, web.send, method, **arguments)
    except TavilyFailure as error:
        message = f"{error} Tell the user that you could not look on the web."
        raise (TryAgain if error.passing else ToolError)(message, notices=(str(error),)) from None


def _switched_off() -> Result:
    return Result(_NO_KEY, status="error", notices=(t("tools.no_tavily"),))


def _web_items(reply: dict[str, Any]) -> list[dict[str, Any]]:
    items = reply.get("results") or ()
    return [i for i in items if isinstance(i, dict) and re.match(r"https?://\S+$", str(i.get("url")))]


def _bare(address: str) -> str:
    return re.sub(r"^https?://", "", address.strip().partition("#")[0], flags=re.IGNORECASE).rstrip("/")
