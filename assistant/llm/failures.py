"""What went wrong with a model call, in words that name the fix."""

import json
import re
from typing import Any

from assistant.errors import FootnoteError
from assistant.llm.messages import Usage
from assistant.llm.presets import Model
from assistant.locales import t
from assistant.text.lines import one_line, without_key


class ModelError(FootnoteError):
    """The model gave no reply."""

    # What the request had used by then.
    usage = Usage()


class ContextOverflow(ModelError):
    """The request is too long. `limit` is the context size, where the provider states it."""

    def __init__(self, message: str, limit: int | None = None) -> None:
        super().__init__(message)
        self.limit = limit


class ToolsUnsupported(ModelError):
    """The same request may succeed without tools."""


class Moderated(ModelError):
    """The provider's content filter refused it, and will again for as long as it is in the request."""


class Transient(ModelError):
    """Worth another try, after `wait` seconds if the provider names a time."""

    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


class Unreachable(Transient):
    """No connection was made, which waiting seldom cures."""


class TooDear(Transient):
    """The balance covers a reply of only so many tokens."""

    def __init__(self, message: str, tokens: int) -> None:
        super().__init__(message)
        self.tokens = tokens


class Stopped(Exception):
    """The user asked to stop."""

    # What a request that was under way had used by then.
    usage = Usage()


# Providers disagree on status codes, so these are matched against the whole error body, in lower case.
_NO_MONEY = (
    r"insufficient.(balance|quota|credits)|accountoverdue|\bquotaexceeded|setlimitexceeded|arrearage"
    r"|freetieronly|credit.balance|spend_limit|usage_limit_exceeded|exceeded_current_quota"
    r"|prepayment credits|spend(ing)? cap"
)
_SHORTEST_REPLY = 1000
_NO_SUCH_PATH = r"not found|invalid url|no route|not allowed|(unknown|unexpected) (path|endpoint|url)"
_OVERFLOW = (
    r"context.length.exceeded|maximum context length|exceed max message tokens|range of input length"
    r"|exceeded model token limit|token length too long|exceeds the maximum number of tokens"
    r"|prompt is too long|exceed_context_size|context size has been exceeded|exceeds the (available )?context"
)
_LIMIT = (
    r"(?:context length is|configured limit of|length should be \[1,|model token limit:|tokens allowed \("
    r"|tokens >|context size \(|\"n_ctx\":) ?(\d[\d,]{2,12})"
)
_NO_TOOLS = (
    r"does not support (tools|function|tool (use|call))|enable-auto-tool-choice|tools param requires --jinja"
    r"|function tools .* not supported|no endpoints found that support tool"
    r"|(tool|function).(use|calls?|calling) (is|are) not (supported|enabled)"
)
_MODERATION = (
    r"content exists risk|data_?inspection_?failed|sensitivecontentdetected|content_filter|moderation"
)
_BAD_KEY = r"api.key.(not.valid|invalid|expired)|(invalid|incorrect|valid).api.key"
_UNKNOWN_MODEL = (
    r"supported api model names|invalidendpointormodel|model_not_found|modelnotopen|not a valid model"
    r"|model.{0,120}(not found|not exist)|not found the model|not_found_error"
)


def failure(model: Model, status: int | None, body: Any, retry_after: str | None = None) -> ModelError:
    """Read a provider's error. `status` is `None` for one that came inside a stream."""
    error = _inner(body)
    text = (error if isinstance(error, str) else json.dumps(error, ensure_ascii=False)).lower()
    status = status or _status_within(error, text)
    facts = {"host": model.host, "model": model.name, "status": status, "detail": detail(model, error)}
    rate_limited = any(sign in text for sign in model.preset.rate_limit_signs)

    if status == 401 or (status in (400, 403) and re.search(_BAD_KEY, text)):
        key = "llm.bad_key" if model.api_key else "llm.key_needed"
        return ModelError(t(key, variable=model.key_variable, **facts))
    if (covered := re.search(r"can only afford (\d{1,9})", text)) and int(covered[1]) >= _SHORTEST_REPLY:
        return TooDear(t("llm.low_balance", **facts), int(covered[1]))
    if status == 402 or (re.search(_NO_MONEY, text) and not rate_limited):
        return ModelError(t("llm.no_money", **facts))
    if status == 413 or re.search(_OVERFLOW, text):
        limit = re.search(_LIMIT, text)
        return ContextOverflow(t("llm.overflow", **facts), int(limit[1].replace(",", "")) if limit else None)
    if re.search(_NO_TOOLS, text):
        return ToolsUnsupported(t("llm.no_tools", **facts))
    if re.search(_MODERATION, text):
        return Moderated(t("llm.moderation", **facts))
    if status == 429 and re.search(r"per.?day|\b[tr]pd\b", text):
        return ModelError(t("llm.daily_quota", **facts))
    if status == 429 or rate_limited:
        least = (wait for word, wait in model.preset.least_waits.items() if word in text)
        return Transient(t("llm.rate_limit", **facts), max([_wait(retry_after, text) or 0, *least]) or None)
    if status in (408, 409) or status >= 500:
        return Transient(t("llm.server_error", **facts), _wait(retry_after, text))
    if re.search(_UNKNOWN_MODEL, text):
        return ModelError(t("llm.unknown_model", **facts))
    has_reason = isinstance(error, dict) and error.get("message") and not re.search(_NO_SUCH_PATH, text)
    if status < 400 or (status in (404, 405) and not has_reason):
        return ModelError(t("llm.not_an_api", **facts))
    return ModelError(t("llm.refused", **facts))


def detail(model: Model, error: Any) -> str:
    """The provider's own words on one short line, without the key, which some of them echo."""
    text = str(error.get("message") or error if isinstance(error, dict) else error or "")
    text = without_key(text, model.api_key)
    if title := re.search(r"<title>([^<]*)", text):
        text = title[1]
    return one_line("".join(char if char.isprintable() else " " for char in text), 300)


def _inner(body: Any) -> Any:
    if isinstance(body, list) and body:
        body = body[0]
    return body.get("error") or body if isinstance(body, dict) else body


def _status_within(error: Any, text: str) -> int:
    code = str(error.get("code")) if isinstance(error, dict) else ""
    if stated := re.fullmatch(r"([45]\d\d)", code) or re.search(r"<([45]\d\d)>", text):
        return int(stated[1])
    if re.search(r"rate.?limit|throttling", text):
        return 429
    return 400 if "invalid_request" in text else 500


def _wait(retry_after: str | None, text: str) -> float | None:
    seconds = re.fullmatch(r"(\d+(?:\.\d+)?)", retry_after or "") or re.search(
        r"retry in (\d+(?:\.\d+)?)s", text
    )
    return float(seconds[1]) if seconds else None
