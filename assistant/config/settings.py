"""The settings: their records, their variables and defaults, and a clear refusal of a bad value."""

import ipaddress
import locale
import logging
import re
import shutil
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

import platformdirs

from assistant.config.data_folder import locate
from assistant.config.sources import PRIVATE_SETTING, environment, setting_sources
from assistant.errors import SettingsError
from assistant.locales import LANGUAGES, set_language, t

# A stand-in such as "ollama", "lm-studio" or "123456" is also ordinary text.
_REAL_KEY = re.compile(r".{12,}|(?=.*[A-Za-z])(?=.*[0-9!@#$%^&*+]).{6,}")

_SWITCHES = {"1": True, "true": True, "yes": True, "on": True}
_SWITCHES |= {"0": False, "false": False, "no": False, "off": False}
_LOG_LEVELS = {"debug": logging.DEBUG, "info": logging.INFO, "warning": logging.WARNING}
_LOG_LEVELS |= {"error": logging.ERROR, "off": logging.CRITICAL + 1}

# An added model's settings, each named `COMPARE_<number>_<field>`.
ADDED_FIELDS: tuple[str, ...] = ("PROVIDER", "MODEL", "BASE_URL", "API_KEY", "CONTEXT_TOKENS", "LOCAL")
ADDED_FIELDS += ("PRICE_INPUT", "PRICE_OUTPUT", "PRICE_CACHED", "PRICE_CURRENCY")

SAMPLES_IN_CHECKOUT = Path(__file__).resolve().parents[2] / "notes"
_SAMPLES_IN_WHEEL = Path(__file__).parents[1] / "sample_notes"


@dataclass(frozen=True)
class Price:
    """Per million tokens. With no `cached` price, cached tokens cost as much as other input."""

    input: float
    output: float
    cached: float | None
    currency: str


@dataclass(frozen=True)
class ModelSettings:
    """What the user set for the chat model. `None` leaves a value to the provider's preset."""

    provider: str | None = None
    model: str | None = None
    base_url: str | None = None
    api_key: str | None = field(default=None, repr=False)
    temperature: float | None = None
    context_tokens: int | None = None
    reply_seconds: int | None = None
    local: bool = False
    price: Price | None = None
    # Every `*_API_KEY` that is set, by variable name.
    keys: Mapping[str, str] = field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class EmbeddingSettings:
    model: str = "auto"
    rerank_model: str = "auto"
    hub_url: str | None = None
    base_url: str | None = None
    api_key: str | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Service:
    """An outside service that needs no key. With no `url`, its public address is used."""

    on: bool = True
    url: str | None = None


@dataclass(frozen=True)
class Settings:
    notes_dir: Path
    data_root: Path
    cache_dir: Path
    # The notes are the samples that come with Footnote.
    sample: bool = False
    lang: str = "en"
    log_level: int = logging.WARNING
    llm: ModelSettings = ModelSettings()
    # Those that were added for comparisons, each with its number in the config file.
    added_models: tuple[tuple[int, ModelSettings], ...] = ()
    embedding: EmbeddingSettings = EmbeddingSettings()
    max_rounds: int = 8
    # "code" or "model".
    claim_check: str | None = None
    research_tokens: int = 400_000
    routine_tokens: int = 100_000
    # A path in the notes folder, or "off".
    house_rules: str | None = None
    tavily_key: str | None = field(default=None, repr=False)
    tavily_url: str | None = None
    chroma_url: str | None = None
    notion_token: str | None = field(default=None, repr=False)
    notion_url: str | None = None
    notion_folder: str = "Notion"
    notion_minutes: int | None = None
    token: str | None = field(default=None, repr=False)
    vocabulary: Service = Service()
    weather: Service = Service()
    geocoding: Service = Service()
    private_folders: tuple[str, ...] = ()
    # Every `*_API_KEY` that is set, also for a command that uses no model.
    keys: tuple[str, ...] = field(default=(), repr=False)

    @cached_property
    def data_dir(self) -> Path:
        """This notes folder's own data folder, so that changing folders mixes and rebuilds nothing."""
        return locate(self.data_root, self.notes_dir)

    def reads_again(self, is_local: bool) -> bool:
        """Whether the chat model is the second reader. Unless it is set, only a remote one is."""
        return self.claim_check == "model" if self.claim_check else not is_local

    @property
    def masks(self) -> dict[str, str]:
        """Each configured key, and what is shown in its place."""
        keys = (*self.keys, self.notion_token, self.token)
        return {key: "***" for key in keys if key and _REAL_KEY.fullmatch(key)}

    def without_keys(self, text: str) -> str:
        """A key pasted into a question or kept in a note must reach no model, trace or export."""
        for key, mask in self.masks.items():
            text = text.replace(key, mask)
        return text


class Values:
    """The merged sources, later ones winning. An empty value switches an earlier one off."""

    def __init__(self, *sources: Mapping[str, str]) -> None:
        self.all = {name.upper(): str(value).strip() for source in sources for name, value in source.items()}
        self.asked: set[str] = set()

    def text(self, name: str) -> str | None:
        self.asked.add(name)
        return self.all.get(name) or None

    def key(self, name: str) -> str | None:
        value = self.text(name)
        return value and checked_key(name, value)

    def number(self, name: str, low: float, high: float) -> float | None:
        if (value := self.text(name)) is None:
            return None
        try:
            if low <= (number := float(value)) <= high:
                return number
        except ValueError:
            pass
        raise SettingsError(t("config.bad_number", name=name, value=value, low=low, high=high))

    def whole(self, name: str, low: int, high: int) -> int | None:
        if (value := self.text(name)) is None:
            return None
        digits = re.sub(r"[,_ ](?=\d{3}\b)", "", value)
        if not (digits.isdecimal() and len(digits) < 20 and low <= int(digits) <= high):
            raise SettingsError(t("config.bad_whole", name=name, value=value, low=low, high=high))
        return int(digits)

    def switch(self, name: str, default: bool) -> bool:
        if (value := self.text(name)) is None:
            return default
        if value.lower() not in _SWITCHES:
            raise SettingsError(t("config.bad_switch", name=name, value=value))
        return _SWITCHES[value.lower()]

    def url(self, name: str) -> str | None:
        if (value := self.text(name)) is None:
            return None
        try:
            parts = urlsplit(value)
            if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
                return value.rstrip("/")
        except ValueError:
            pass
        raise SettingsError(t("config.bad_url", name=name))

    def service(self, name: str) -> Service:
        return Service(on=False) if (self.text(name) or "").lower() == "off" else Service(url=self.url(name))

    def language(self) -> str:
        if (value := self.text("FOOTNOTE_LANG")) is None:
            return system_language(self.all)
        if (code := re.split(r"[-_.]", value.lower())[0]) not in LANGUAGES:
            raise SettingsError(t("config.bad_language", value=value))
        return code

    def claim_check(self) -> str | None:
        if (value := self.text("CLAIM_CHECK")) and value.lower() not in ("code", "model"):
            raise SettingsError(t("config.bad_claim_check", value=value))
        return value and value.lower()

    def log_level(self) -> int:
        value = self.text("FOOTNOTE_LOG_LEVEL") or "warning"
        if value.lower() not in _LOG_LEVELS:
            raise SettingsError(t("config.bad_log_level", value=value))
        return _LOG_LEVELS[value.lower()]


def load_settings(notes: str | Path | None = None, overrides: Mapping[str, str] | None = None) -> Settings:
    """Read arguments, then the environment, then `./.env`, then the user's config file."""
    set_language(system_language(environment()))
    for name, value in (overrides or {}).items():
        if not isinstance(value, str | int | float | Path):
            raise SettingsError(t("config.not_text", name=name))
    sources = (*setting_sources().values(), overrides or {})
    values = Values(*sources)
    lang = values.language()
    set_language(lang)
    data_root = as_path(values.text("FOOTNOTE_DATA_DIR") or default_data_root())
    default = "notes" if Path("notes").exists() else samples_in(data_root)
    notes_dir = as_path(next(filter(None, (notes, values.text("NOTES_DIR"))), default))
    keys = {name: value for name, value in values.all.items() if name.endswith("_API_KEY") and value}
    settings = Settings(
        notes_dir=notes_dir,
        sample=notes_dir in (SAMPLES_IN_CHECKOUT, samples_in(data_root)),
        data_root=data_root,
        cache_dir=as_path(
            values.text("FOOTNOTE_CACHE_DIR") or platformdirs.user_cache_dir("footnote", False)
        ),
        lang=lang,
        log_level=values.log_level(),
        llm=ModelSettings(
            provider=(values.text("LLM_PROVIDER") or "").lower() or None,
            model=values.text("LLM_MODEL"),
            base_url=values.url("LLM_BASE_URL"),
            api_key=values.key("LLM_API_KEY"),
            temperature=values.number("LLM_TEMPERATURE", 0, 2),
            context_tokens=values.whole("LLM_CONTEXT_TOKENS", 1000, 100_000_000),
            reply_seconds=values.whole("LLM_REPLY_SECONDS", 1, 86_400),
            local=values.switch("LLM_LOCAL", default=False) and _is_meant_as_local(*sources),
            price=_price(values, "LLM_"),
            keys=keys,
        ),
        added_models=_added_models(sources[0]),
        embedding=EmbeddingSettings(
            model=values.text("EMBEDDING_MODEL") or "auto",
            rerank_model=values.text("RERANK_MODEL") or "auto",
            hub_url=values.url("HF_ENDPOINT"),
            base_url=values.url("EMBEDDING_BASE_URL"),
            api_key=values.key("EMBEDDING_API_KEY"),
        ),
        claim_check=values.claim_check(),
        max_rounds=values.whole("AGENT_MAX_ITERATIONS", 1, 100) or 8,
        tavily_key=values.key("TAVILY_API_KEY"),
        tavily_url=values.url("TAVILY_BASE_URL"),
        private_folders=tuple(name for source in sources for name in private_folders_in(source, notes_dir)),
        notion_token=values.key("NOTION_TOKEN"),
        notion_url=values.url("NOTION_BASE_URL"),
        notion_folder=values.text("NOTION_FOLDER") or "Notion",
        notion_minutes=values.whole("NOTION_SYNC_MINUTES", 1, 100_000),
        research_tokens=values.whole("RESEARCH_MAX_TOKENS", 1000, 10**9) or 400_000,
        routine_tokens=values.whole("ROUTINE_MAX_TOKENS", 1000, 10**9) or 100_000,
        house_rules=_unquoted(values.text("HOUSE_RULES") or "").replace("\\", "/").removeprefix("./") or None,
        token=values.key("FOOTNOTE_TOKEN"),
        chroma_url=values.url("CHROMA_URL"),
        weather=values.service("OPEN_METEO_BASE_URL"),
        geocoding=Service(url=values.url("OPEN_METEO_GEOCODING_URL")),
        keys=tuple(keys.values()),
        vocabulary=values.service("TIKTOKEN_VOCABULARY_URL"),
    )

    for name in overrides or ():
        if name.upper() not in (*values.asked, "PRIVATE_FOLDERS") and not name.upper().endswith("_API_KEY"):
            raise SettingsError(t("config.unknown", name=name))
    return settings


def default_data_root() -> Path:
    return as_path(platformdirs.user_data_dir("footnote", False))


def private_folders_in(source: Mapping[str, str], notes_dir: Path) -> list[str]:
    texts = (str(source[name]) for name in source if PRIVATE_SETTING.fullmatch(name.upper()))
    return [private_path(name, notes_dir) for text in texts for name in listed_names(text)]


def listed_names(text: str) -> list[str]:
    return [name for part in re.split("[,;，；、]", text) if (name := part.strip().strip("\"'"))]


def private_path(name: str, notes_dir: Path) -> str:
    """Relative to the notes folder. A full path is accepted, since missing it would expose the notes."""
    name = re.sub(r"[/\\]\*+$", "", name)
    if (name.startswith("~") or Path(name).is_absolute()) and as_path(name).is_relative_to(notes_dir):
        name = as_path(name).relative_to(notes_dir).as_posix()
    if "*" in name or ".." in name.split("/") or not name.strip("./\\"):
        raise SettingsError(t("config.bad_private_folder", value=name))
    return name


def _is_meant_as_local(*sources: Mapping[str, str]) -> bool:
    """LLM_LOCAL vouches for the address that held where it was set, and not for one that replaces that."""

    def address(*some: Mapping[str, str]) -> str:
        values = Values(*some)
        return (values.text("LLM_BASE_URL") or values.text("LLM_PROVIDER") or "").rstrip("/").lower()

    _config, dotenv, *_ = sources
    said = max(at for at, source in enumerate(sources) if "LLM_LOCAL" in map(str.upper, source))
    elsewhere = address(*(source for source in sources if source is not dotenv))
    # The environment follows the user into every directory, whatever its `.env` holds.
    replaced_here = sources[said] is environment() and elsewhere not in ("", address(*sources))
    return address(*sources[: said + 1]) == address(*sources) and not replaced_here


def added_model(source: Mapping[str, str], prefix: str) -> ModelSettings:
    """From `ADDED_FIELDS`. "Local" counts only beside the provider, model and address that it is said of."""
    values = Values(source)
    provider, model = values.text(f"{prefix}PROVIDER"), values.text(f"{prefix}MODEL")
    address = values.url(f"{prefix}BASE_URL")
    if not (provider and model and address):
        raise SettingsError(t("compare.incomplete", prefix=prefix))
    return ModelSettings(
        provider=provider.lower(),
        model=model,
        base_url=address,
        api_key=values.key(f"{prefix}API_KEY"),
        context_tokens=values.whole(f"{prefix}CONTEXT_TOKENS", 1000, 100_000_000),
        local=values.switch(f"{prefix}LOCAL", default=False),
        price=_price(values, prefix),
    )


def _added_models(config: Mapping[str, str]) -> tuple[tuple[int, ModelSettings], ...]:
    """From the config file alone, so that no other source can put an address under a key or a "local"."""
    found = (re.fullmatch(r"COMPARE_([1-9]\d{0,5})_MODEL", name) for name in config if config[name])
    numbers = sorted(int(name[1]) for name in found if name)
    return tuple((number, added_model(config, f"COMPARE_{number}_")) for number in numbers)


def _price(values: Values, prefix: str) -> Price | None:
    given, made, cached = (
        values.number(f"{prefix}PRICE_{kind}", 0, 10**6) for kind in ("INPUT", "OUTPUT", "CACHED")
    )
    currency = (values.text(f"{prefix}PRICE_CURRENCY") or "USD").upper()
    if given is not None and made is not None:
        return Price(given, made, cached, currency)
    if (given, made, cached) != (None, None, None):
        raise SettingsError(t("config.half_a_price").replace("LLM_", prefix))
    return None


def checked_key(name: str, key: str) -> str:
    """A key travels in a header. Refusing it here keeps it out of an HTTP library's error message."""
    if not re.fullmatch(r"[!-~]+", key):
        raise SettingsError(t("config.bad_key", name=name))
    return key


def is_loopback(name: str) -> bool:
    """By its spelling alone: what a name resolves to is up to whoever owns it."""
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name.lower() == "localhost"


def system_language(env: Mapping[str, str]) -> str:
    name = env.get("LC_ALL") or env.get("LC_MESSAGES") or env.get("LANG") or locale.getlocale()[0] or ""
    return "zh" if name.lower().startswith(("zh", "chinese")) else "en"


def _unquoted(path: str) -> str:
    """Quotes come along when a path is copied from a file manager. A lone apostrophe is part of a name."""
    return path[1:-1] if len(path) > 1 and path[0] == path[-1] == "'" else path.strip('"')


def as_path(value: str | Path) -> Path:
    text = _unquoted(value) if isinstance(value, str) else value
    try:
        if re.search(r"[\x00-\x1f]", str(text)):
            raise ValueError
        return Path(text).expanduser().resolve()
    except (OSError, RuntimeError, ValueError):
        raise SettingsError(t("config.bad_path", value=repr(str(value)))) from None


def samples_in(data_root: Path) -> Path:
    """They are used as a copy, because they can be edited, and an upgrade must not undo that."""
    return data_root / "Sample notes"


def copy_samples(folder: Path) -> None:
    """All or nothing. If it fails, the folder is reported as missing, with the fix."""
    with suppress(OSError):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            shutil.copytree(
                _SAMPLES_IN_WHEEL if _SAMPLES_IN_WHEEL.exists() else SAMPLES_IN_CHECKOUT,
                Path(scratch, "notes"),
            ).rename(folder)
