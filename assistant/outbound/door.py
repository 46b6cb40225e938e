"""What leaves is masked here, and entered in a log: when, to which host, what for and how much."""

import hmac
import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import cached_property
from typing import Any, Literal
from urllib.parse import urlsplit

from filelock import FileLock

from assistant.config import Settings
from assistant.config.files import replace_text
from assistant.database import needs_room
from assistant.errors import FootnoteError
from assistant.outbound.secrets import Secrets, each_string
from assistant.texts import t

Purpose = Literal["chat", "summary", "check", "embedding", "web", "weather", "notion", "mcp"]
# Past this size the log starts again, and the one before it is kept.
_LOG_BYTES = 2_000_000


@dataclass(frozen=True)
class Traffic:
    day: date
    host: str
    purpose: str
    requests: int
    bytes: int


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
