"""What leaves gets placeholders for its secrets, and is entered in a log: when, where, why and how much."""

import hmac
import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cached_property
from typing import Any, Literal
from urllib.parse import urlsplit

from filelock import FileLock

from assistant.config.data_folder import replace_text
from assistant.config.settings import Settings
from assistant.errors import FootnoteError
from assistant.locales import t
from assistant.outbound.secrets import PLACEHOLDER, any_of, secrets_in
from assistant.storage.database import needs_room

_ADDRESS = r"https?://[^\s<>\"'`)\]]*[^\s<>\"'`)\].,;]"
_SPOTS = re.compile(f"{_ADDRESS}|{PLACEHOLDER.pattern}")

Purpose = Literal["chat", "summary", "claims", "check", "embedding", "web", "weather", "notion", "mcp"]
# Past this size the log starts again, and the one before it is kept.
_LOG_BYTES = 2_000_000


@dataclass(frozen=True)
class Traffic:
    day: date
    host: str
    purpose: str
    requests: int
    bytes: int


class Secrets:
    """Those of one request, or of one MCP client. A secret always gets the same placeholder."""

    def __init__(self, sign: Callable[[str], str], known: Iterable[str], detects: bool) -> None:
        self._sign, self._known, self._detects = sign, set(known), detects
        self._pattern: re.Pattern[str] | None = None
        self._real: dict[str, str] = {}
        self._addresses: set[str] = set()

    def __bool__(self) -> bool:
        """Whether anything has been swapped."""
        return bool(self._real)

    def add(self, known: Iterable[str]) -> None:
        if new := set(known) - self._known:
            self._known, self._pattern = self._known | new, None

    def learn(self, value: Any) -> None:
        """First call it on all that is to leave: a password is masked also where it has no label."""
        if self._detects:
            self.add(secret for text in _strings(value) for secret in secrets_in(text))

    def masked(self, text: str) -> str:
        if not self._known:
            return text
        pattern = self._pattern = self._pattern or any_of(self._known)
        text, count = pattern.subn(lambda found: self._placeholder(found[0]), text)
        self._addresses.update(re.findall(_ADDRESS, text) if count else ())
        return text

    def restored(self, text: str) -> str:
        """But not into a web address of the model's own making, where a click would carry it off."""

        def real(spot: re.Match[str]) -> str:
            if spot[0].startswith("http") and spot[0] not in self._addresses:
                return spot[0]
            return PLACEHOLDER.sub(lambda found: self._real.get(found[0], found[0]), spot[0])

        return _SPOTS.sub(real, text) if self._real else text

    def _placeholder(self, secret: str) -> str:
        self._real[placeholder := f"SECRET_{self._sign(secret)[:8]}"] = secret
        return placeholder


def each_string(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {name: each_string(item, change) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [each_string(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def in_json(text: str, change: Callable[[str], str]) -> str:
    """JSON spells a quote or a line end otherwise. Text that is not JSON is changed as it stands."""
    try:
        new = each_string(old := json.loads(text, strict=False), change)
    except (ValueError, RecursionError):
        return change(text)
    return text if new == old else json.dumps(new, ensure_ascii=False)


class Door:
    def __init__(self, settings: Settings) -> None:
        self._keys = tuple(settings.masks)
        self._folder = settings.data_root
        self._logs = (self._folder / "sent.old.jsonl", self._folder / "sent.jsonl")

    def secrets(self, known: Iterable[str] = (), remote: bool = True) -> Secrets:
        """A local model may read the secrets in the notes, but not Footnote's own keys."""
        return Secrets(self._sign, (*self._keys, *(known if remote else ())), detects=remote)

    def send(self, url: str, purpose: Purpose, payload: Any) -> Any:
        """Returns the payload as it may leave."""
        (secrets := self.secrets()).learn(payload)
        masked = each_string(payload, secrets.masked)
        self.record(url, purpose, masked)
        return masked

    def record(self, url: str, purpose: Purpose, payload: Any) -> None:
        size = len(json.dumps(payload, ensure_ascii=False).encode(errors="replace"))
        line = json.dumps([datetime.now(UTC).isoformat(timespec="seconds"), host_of(url), purpose, size])
        old, log = self._logs
        with self._writing():
            if log.exists() and log.stat().st_size > _LOG_BYTES:
                log.replace(old)
            with open(log, "a", encoding="utf-8", opener=lambda p, flags: os.open(p, flags, 0o600)) as file:
                file.write(line + "\n")

    def traffic(self) -> list[Traffic]:
        """Of every notes folder, the latest day first."""
        requests, sizes = Counter[tuple[date, str, str]](), Counter[tuple[date, str, str]]()
        for log in filter(os.path.exists, self._logs):
            for line in log.read_bytes().splitlines():
                with suppress(ValueError, TypeError):  # A kill can leave half a line.
                    at, host, purpose, size = json.loads(line)
                    requests[key := (datetime.fromisoformat(at).astimezone().date(), host, purpose)] += 1
                    sizes[key] += size
        ordered = sorted(requests, key=lambda key: (-key[0].toordinal(), key))
        return [Traffic(*key, requests[key], sizes[key]) for key in ordered]

    def _sign(self, secret: str) -> str:
        return hmac.new(self._salt, secret.encode(errors="replace"), "sha256").hexdigest()

    @cached_property
    def _salt(self) -> bytes:
        """Without it, a short password could be guessed from its placeholder."""
        with self._writing():
            if not (file := self._folder / "placeholder-salt").exists():
                replace_text(file, os.urandom(16).hex())
            return file.read_bytes()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            with needs_room(self._folder):
                self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                with FileLock(self._folder / "sent.lock"):
                    yield
        except OSError as error:
            raise FootnoteError(t("setup.cannot_save", path=self._folder, reason=error)) from None


def host_of(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[2] or url


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
