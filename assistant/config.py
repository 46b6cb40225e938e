"""Settings, and the only reader of the environment."""

import hashlib
import io
import locale
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

import platformdirs
from dotenv.parser import parse_stream

from assistant import samples
from assistant.decoding import decode
from assistant.errors import SettingsError
from assistant.texts import LANGUAGES, set_language, t

# Placeholders such as "ollama" are ordinary words.
_SHORTEST_SECRET = 12
_SWITCHES = {"1": True, "true": True, "yes": True, "on": True}
_SWITCHES |= {"0": False, "false": False, "no": False, "off": False}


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
    local: bool = False
    price: Price | None = None
    # Every `*_API_KEY` that is set, by variable name.
    keys: Mapping[str, str] = field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class EmbeddingSettings:
    model: str = "auto"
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
    llm: ModelSettings = ModelSettings()
    embedding: EmbeddingSettings = EmbeddingSettings()
    max_rounds: int = 8
    research_tokens: int = 400_000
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

    @property
    def data_dir(self) -> Path:
        """This notes folder's own data folder, so that changing folders mixes and rebuilds nothing."""
        digest = hashlib.sha256(os.fsencode(self.notes_dir)).hexdigest()[:12]
        name = re.sub(r"\W+", "-", self.notes_dir.name)[:40].strip("-") or "notes"
        return self.data_root / f"{name}-{digest}"

    def without_keys(self, text: str) -> str:
        """A key pasted into a question or kept in a note must reach no model, trace or export."""
        for key in (*self.llm.keys.values(), self.notion_token, self.token):
            if key and len(key) >= _SHORTEST_SECRET:
                text = text.replace(key, "***")
        return text


def config_file() -> Path:
    return platformdirs.user_config_path("footnote", appauthor=False) / ".env"


def setting_sources() -> dict[str, Mapping[str, str]]:
    """Later ones win."""
    return {"file": _read_file(config_file()), "dotenv": _read_file(Path(".env")), "environment": os.environ}


def load_settings(notes: str | Path | None = None, overrides: Mapping[str, str] | None = None) -> Settings:
    """Read arguments, then the environment, then `./.env`, then the user's config file."""
    set_language(_system_language(os.environ))
    for name, value in (overrides or {}).items():
        if not isinstance(value, str | int | float | Path):
            raise SettingsError(t("config.not_text", name=name))
    values = _Values(*setting_sources().values(), overrides or {})
    lang = values.language()
    set_language(lang)
    data_root = _path(values.text("FOOTNOTE_DATA_DIR") or platformdirs.user_data_dir("footnote", False))
    default = "notes" if Path("notes").exists() else samples.copy_in(data_root)
    notes_dir = _path(next(filter(None, (notes, values.text("NOTES_DIR"))), default))
    settings = Settings(
        notes_dir=notes_dir,
        sample=notes_dir in (samples.IN_CHECKOUT, samples.copy_in(data_root)),
        data_root=data_root,
        cache_dir=_path(values.text("FOOTNOTE_CACHE_DIR") or platformdirs.user_cache_dir("footnote", False)),
        lang=lang,
        llm=ModelSettings(
            provider=(values.text("LLM_PROVIDER") or "").lower() or None,
            model=values.text("LLM_MODEL"),
            base_url=values.url("LLM_BASE_URL"),
            api_key=values.key("LLM_API_KEY"),
            temperature=values.number("LLM_TEMPERATURE", 0, 2),
            context_tokens=values.whole("LLM_CONTEXT_TOKENS", 1000, 100_000_000),
            local=values.switch("LLM_LOCAL", default=False),
            price=_price(values),
            keys={name: value for name, value in values.all.items() if name.endswith("_API_KEY") and value},
        ),
        embedding=EmbeddingSettings(
            model=values.text("EMBEDDING_MODEL") or "auto",
            hub_url=values.url("HF_ENDPOINT"),
            base_url=values.url("EMBEDDING_BASE_URL"),
            api_key=values.key("EMBEDDING_API_KEY"),
        ),
        max_rounds=values.whole("AGENT_MAX_ITERATIONS", 1, 100) or 8,
        tavily_key=values.key("TAVILY_API_KEY"),
        tavily_url=values.url("TAVILY_BASE_URL"),
        private_folders=_private_folders(values.text("PRIVATE_FOLDERS") or "", notes_dir),
        notion_token=values.key("NOTION_TOKEN"),
        notion_url=values.url("NOTION_BASE_URL"),
        notion_folder=values.text("NOTION_FOLDER") or "Notion",
        notion_minutes=values.whole("NOTION_SYNC_MINUTES", 1, 100_000),
        research_tokens=values.whole("RESEARCH_MAX_TOKENS", 1000, 10**9) or 400_000,
        token=values.key("FOOTNOTE_TOKEN"),
        chroma_url=values.url("CHROMA_URL"),
        weather=values.service("OPEN_METEO_BASE_URL"),
        geocoding=Service(url=values.url("OPEN_METEO_GEOCODING_URL")),
        vocabulary=values.service("TIKTOKEN_VOCABULARY_URL"),
    )

    for name in overrides or ():
        if name.upper() not in values.asked and not name.upper().endswith("_API_KEY"):
            raise SettingsError(t("config.unknown", name=name))
    return settings


def checked_key(name: str, key: str) -> str:
    """A key travels in a header. Refusing it here keeps it out of an HTTP library's error message."""
    if not re.fullmatch(r"[!-~]+", key):
        raise SettingsError(t("config.bad_key", name=name))
    return key


class _Values:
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
            return _system_language(self.all)
        if (code := re.split(r"[-_.]", value.lower())[0]) not in LANGUAGES:
            raise SettingsError(t("config.bad_language", value=value))
        return code


def _private_folders(text: str, notes_dir: Path) -> tuple[str, ...]:
    """Relative to the notes folder. A full path is accepted, since missing it would expose the notes."""
    folders = []
    for name in filter(None, (part.strip(" \"'") for part in re.split("[,;，；、]", text))):
        name = re.sub(r"[/\\]\*+$", "", name)
        if (name.startswith("~") or Path(name).is_absolute()) and _path(name).is_relative_to(notes_dir):
            name = _path(name).relative_to(notes_dir).as_posix()
        if "*" in name or ".." in name.split("/") or not name.strip("./\\"):
            raise SettingsError(t("config.bad_private_folder", value=name))
        folders.append(name)
    return tuple(folders)


def _price(values: _Values) -> Price | None:
    given, made, cached = (
        values.number(f"LLM_PRICE_{kind}", 0, 10**6) for kind in ("INPUT", "OUTPUT", "CACHED")
    )
    currency = (values.text("LLM_PRICE_CURRENCY") or "USD").upper()
    if given is not None and made is not None:
        return Price(given, made, cached, currency)
    if (given, made, cached) != (None, None, None):
        raise SettingsError(t("config.half_a_price"))
    return None


def _system_language(env: Mapping[str, str]) -> str:
    name = env.get("LC_ALL") or env.get("LC_MESSAGES") or env.get("LANG") or locale.getlocale()[0] or ""
    return "zh" if name.lower().startswith(("zh", "chinese")) else "en"


def _path(value: str | Path) -> Path:
    """Quotes come along when a path is copied from a file manager."""
    text = str(value).strip("\"'") if isinstance(value, str) else value
    try:
        if re.search(r"[\x00-\x1f]", str(text)):
            raise ValueError
        return Path(text).expanduser().resolve()
    except (OSError, RuntimeError, ValueError):
        raise SettingsError(t("config.bad_path", value=repr(str(value)))) from None


def _read_file(path: Path) -> dict[str, str]:
    if not path.is_file():
        return {}
    try:
        text = decode(path.read_bytes())
    except (OSError, UnicodeError) as error:
        raise SettingsError(t("config.unreadable", path=path, reason=error)) from None
    values = {}
    for binding in parse_stream(io.StringIO(text, newline=None)):
        source = binding.original.string
        if binding.error or (binding.key and binding.value is None):
            blank_lines = source[: len(source) - len(source.lstrip())].count("\n")
            raise SettingsError(t("config.bad_line", path=path, line=binding.original.line + blank_lines))
        if binding.key and binding.value is not None:
            # In double quotes dotenv would read the `\n` of "C:\notes" as a new line.
            windows_path = re.search(r'=\s*"([A-Za-z]:\\(?!\\)[^"]*)"', source)
            values[binding.key.upper()] = windows_path[1] if windows_path else binding.value
    return values
