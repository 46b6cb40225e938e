"""Settings: what they are, where they come from, and saving them."""

from assistant.config.loading import load_settings
from assistant.config.settings import EmbeddingSettings, ModelSettings, Price, Settings
from assistant.config.sources import config_file, setting_sources
from assistant.config.values import checked_key, is_loopback

__all__ = [
    "EmbeddingSettings",
    "ModelSettings",
    "Price",
    "Settings",
    "checked_key",
    "config_file",
    "is_loopback",
    "load_settings",
    "setting_sources",
]
