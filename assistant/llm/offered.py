"""Asking a server which models it offers."""

from assistant.errors import FootnoteError
from assistant.llm.presets import Model
from assistant.llm.sdk import keep_plain_headers, open_sdk
from assistant.locales import t
from assistant.outbound.door import Door

_SECONDS = 15
_MOST = 1000


def offered_models(model: Model, door: Door) -> list[str]:
    """At the address of `model`, with its key. Nothing else is sent."""
    import openai

    door.record(model.base_url, "check", {})
    try:
        with open_sdk(model.base_url, model.api_key, keep_plain_headers) as sdk:
            names = {item.id for item in sdk.models.list(timeout=_SECONDS).data or ()}
    except openai.AuthenticationError:
        raise FootnoteError(t("compare.key_refused", host=model.host)) from None
    except openai.APIConnectionError:
        raise FootnoteError(t("compare.unreachable", host=model.host)) from None
    except (openai.OpenAIError, AttributeError, TypeError, ValueError):  # The reply is no such list.
        names = set()
    if not (usable := sorted(name for name in names if isinstance(name, str) and name.isprintable())):
        raise FootnoteError(t("compare.no_list", host=model.host))
    return usable[:_MOST]
