"""A setting's text as a value, or a clear refusal."""

import ipaddress
import locale
import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import urlsplit

from assistant.config.settings import Service
from assistant.errors import SettingsError
from assistant.texts import LANGUAGES, t

_SWITCHES = {"1": True, "true": True, "yes": True, "on": True}
_SWITCHES |= {"0": False, "false": False, "no": False, "off": False}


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


def system_language(env: Mapping[str, str]) -> str:
    name = env.get("LC_ALL") or env.get("LC_MESSAGES") or env.get("LANG") or locale.getlocale()[0] or ""
    return "zh" if name.lower().startswith(("zh", "chinese")) else "en"


def as_path(value: str | Path) -> Path:
    """Quotes come along when a path is copied from a file manager."""
    text = str(value).strip("\"'") if isinstance(value, str) else value
    try:
        if re.search(r"[\x00-\x1f]", str(text)):
            raise ValueError
        return Path(text).expanduser().resolve()
    except (OSError, RuntimeError, ValueError):
        raise SettingsError(t("config.bad_path", value=repr(str(value)))) from None
