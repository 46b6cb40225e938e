"""Opening the openai SDK so that it talks to one address, with one key, and nothing else."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from assistant.config.settings import is_loopback
from assistant.llm.failures import ModelError
from assistant.locales import t

if TYPE_CHECKING:
    from openai import OpenAI

_CONNECT_SECONDS = 5
_PLAIN_HEADERS = ("host", "accept", "accept-encoding", "content-type", "content-length", "user-agent")


def open_sdk(base_url: str, api_key: str, before_request: Callable[[Any], None]) -> "OpenAI":
    # The SDK uses httpx if it is in `sys.modules`, even while another thread is still importing it.
    import httpx  # noqa: F401
    import openai

    # Given no key, the SDK would take OPENAI_API_KEY, whatever the address.
    key = api_key or "none"
    try:
        http = openai.DefaultHttpxClient(
            event_hooks={"request": [before_request]},
            # A redirect would take the user's notes to an address they never chose.
            follow_redirects=False,
            # A system proxy can't reach this machine's loopback.
            trust_env=not is_loopback(urlsplit(base_url).hostname or ""),
        )
    except (ImportError, OSError, ValueError) as error:
        raise ModelError(t("llm.bad_proxy", detail=error)) from None
    return openai.OpenAI(
        api_key=key,
        base_url=base_url,
        default_headers={"Authorization": f"Bearer {key}"},
        max_retries=0,
        timeout=openai.Timeout(None, connect=_CONNECT_SECONDS),
        http_client=http,
    )


def keep_plain_headers(request: Any) -> None:
    """The SDK turns OPENAI_* variables into headers, whatever the address."""
    for name in set(request.headers) - {"authorization", *_PLAIN_HEADERS}:
        del request.headers[name]
