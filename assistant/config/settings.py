"""The settings, as frozen records."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from assistant.config.data_folder import locate

# Placeholders such as "ollama" are ordinary words.
_SHORTEST_SECRET = 12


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
    # Every `*_API_KEY` that is set, also for a command that uses no model.
    keys: tuple[str, ...] = field(default=(), repr=False)

    @cached_property
    def data_dir(self) -> Path:
        """This notes folder's own data folder, so that changing folders mixes and rebuilds nothing."""
        return locate(self.data_root, self.notes_dir)

    @property
    def masks(self) -> dict[str, str]:
        """Each configured key, and what is shown in its place."""
        keys = (*self.keys, self.notion_token, self.token)
        return {key: "***" for key in keys if key and len(key) >= _SHORTEST_SECRET}

    def without_keys(self, text: str) -> str:
        """A key pasted into a question or kept in a note must reach no model, trace or export."""
        for key, mask in self.masks.items():
            text = text.replace(key, mask)
        return text
