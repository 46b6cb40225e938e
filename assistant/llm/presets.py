"""Turns the user's settings and a provider's preset into the model to call."""

import ipaddress
import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from assistant.config.settings import ModelSettings, Price, checked_key
from assistant.errors import SettingsError
from assistant.locales import t
from assistant.outbound.door import host_of

# As a provider. It outranks any key that is set.
NO_MODEL = "none"
# One reply, with its retries, is ended after this long.
_REPLY_SECONDS = 900


@dataclass(frozen=True)
class Preset:
    base_url: str = ""
    # Patterns for the provider's other regions, which may also receive its key.
    other_hosts: Sequence[str] = ()
    # A server on this port is taken for the provider's.
    port: int | None = None
    # Its models take tools only on OpenAI's Responses API.
    uses_responses: bool = False
    key_variable: str = ""
    model: str = ""
    # More of its models, to offer in a comparison.
    others: Sequence[str] = ()
    context_tokens: int = 128_000
    # Ollama's /api/ps has the real one.
    states_context: bool = False
    reply_tokens: int = 16_384
    # The name of the output limit, and whether to send one where the provider could be left to choose.
    limit_field: str = "max_tokens"
    always_limited: bool = False
    accepts_temperature: bool = True
    max_temperature: float = 2.0
    honours_tool_choice: bool = True
    # Where reasoning goes back, and what stands in when a message has none from this model.
    reasoning_field: str = ""
    missing_reasoning: str | None = None
    # The `extra_content` for a call that this model did not sign.
    missing_signature: Mapping[str, Any] | None = None
    names_tool_results: bool = False
    # Some chat templates refuse two user messages in a row.
    alternating_roles: bool = False
    # The template opens `<think>` in the prompt, so the output may start inside it.
    starts_thinking: bool = False
    # Wordings that mean an empty balance elsewhere, but a rate limit here.
    rate_limit_signs: Sequence[str] = ()
    # The seconds to wait after a rate limit whose message has such a word.
    least_waits: Mapping[str, float] = field(default_factory=dict)
    # A reply's usage has its charge in USD.
    states_cost: bool = False
    # The provider's id in genai-prices.
    price_list: str = ""
    # That list knows the peak hours, but not that a weekend has none.
    off_peak_on_weekends: bool = False
    extra: Mapping[str, Any] = field(default_factory=dict)

    def owns(self, url: str) -> bool:
        """Whether the provider's own key may go to this address."""
        parts = urlsplit(url)
        hosts = [urlsplit(self.base_url).hostname or "", *self.other_hosts]
        return parts.scheme == "https" and any(fnmatchcase(parts.hostname or "", host) for host in hosts)


@dataclass(frozen=True)
class Model:
    provider: str
    name: str
    base_url: str
    api_key: str = field(repr=False)
    context_tokens: int
    temperature: float | None
    local: bool
    preset: Preset = field(repr=False, hash=False)
    # Where the key came from, or where to put one.
    key_variable: str = "LLM_API_KEY"
    price: Price | None = None
    reply_seconds: int = _REPLY_SECONDS
    # The user has set no size, and the server can be asked for it.
    asks_context: bool = False

    @property
    def label(self) -> str:
        return f"{self.provider}/{self.name}"

    @property
    def host(self) -> str:
        return host_of(self.base_url)

    @property
    def reply_tokens(self) -> int:
        """The part of the context to keep free for the reply."""
        return min(self.preset.reply_tokens, self.context_tokens // 4)


@cache
def _tables() -> dict[str, dict[str, Any]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def providers() -> tuple[str, ...]:
    return tuple(_tables())


def preset_for(provider: str, model: str = "") -> Preset:
    fields = dict(_tables()[provider])
    for pattern, overrides in fields.pop("models", {}).items():
        if fnmatchcase(model.lower(), pattern):
            fields |= overrides
    return Preset(**fields)


def resolve_model(settings: ModelSettings) -> Model | None:
    """`None` when no chat model is configured."""
    provider = settings.provider or _implied_provider(settings)
    if provider is None or provider == NO_MODEL:
        return None
    if provider not in providers():
        raise SettingsError(t("llm.unknown_provider", value=provider, known=", ".join(providers())))
    name = settings.model or preset_for(provider).model
    preset = preset_for(provider, name)
    # The whole endpoint is often pasted from a provider's example.
    base_url = (settings.base_url or preset.base_url).removesuffix("/chat/completions")
    if not base_url:
        raise SettingsError(t("llm.no_base_url", provider=provider))
    if not _is_usable(base_url):
        raise SettingsError(t("config.bad_url", name="LLM_BASE_URL"))
    if not name:
        raise SettingsError(t("llm.no_model", provider=provider))
    variable, key = "LLM_API_KEY", settings.api_key or ""
    if not key and preset.owns(base_url):
        variable, key = preset.key_variable, settings.keys.get(preset.key_variable, "")
        if not key:
            raise SettingsError(t("llm.no_key", provider=provider, variable=variable))
    return Model(
        provider=provider,
        name=name,
        base_url=base_url,
        api_key=key and checked_key(variable, key),
        context_tokens=settings.context_tokens or preset.context_tokens,
        temperature=settings.temperature,
        local=settings.local and not _is_hosted(base_url, name),
        price=settings.price,
        reply_seconds=settings.reply_seconds or _REPLY_SECONDS,
        preset=preset,
        key_variable=variable,
        asks_context=preset.states_context and not settings.context_tokens,
    )


def _is_hosted(url: str, model: str) -> bool:
    """A setting left over from a local model must not open private notes to a provider's cloud."""
    hosted = (preset for preset in map(preset_for, providers()) if preset.key_variable)
    secure = urlsplit(url)._replace(scheme="https")
    # Ollama passes these models on to its own servers, also when it is asked on this machine.
    return (
        re.search(r"[:-]cloud(?::latest)?$", model, re.IGNORECASE) is not None
        or f".{secure.hostname}".endswith(".ollama.com")
        or any(preset.owns(secure.geturl()) for preset in hosted)
    )


def _is_usable(url: str) -> bool:
    """Typing slips that the HTTP library would meet with a traceback."""
    host = urlsplit(url).hostname or ""
    try:
        host.encode("idna")
        if re.fullmatch(r"(\d+\.){3}\d+", host):
            ipaddress.ip_address(host)
    except ValueError:
        return False
    return url.isprintable() and not re.search(r"[\s：，。]", url)


def _implied_provider(settings: ModelSettings) -> str | None:
    presets = {provider: preset_for(provider) for provider in providers()}
    for provider, preset in presets.items():
        url = settings.base_url
        if url and (preset.owns(url) or urlsplit(url).netloc.endswith(f":{preset.port}")):
            return provider
    for provider, preset in presets.items():
        if settings.keys.get(preset.key_variable):
            return provider
    if settings.base_url:
        return "custom"
    if settings.api_key:
        raise SettingsError(t("llm.key_without_provider", known=", ".join(providers())))
    return None
