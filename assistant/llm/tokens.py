"""Token counts before a request is sent: tiktoken's once its vocabulary is here, an estimate until then."""

import base64
import hashlib
import math
import os
import re
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tiktoken import Encoding

VOCABULARY_URL = "https://openaipublic.blob.core.windows.net/encodings/o200k_base.tiktoken"
VOCABULARY_SHA256 = "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"
_DOWNLOAD_SECONDS = 120
_MAX_BYTES = 8_000_000

# How o200k_base splits text. tiktoken gives it out only together with a download that has no time-out.
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_LEAD, _SUFFIX = r"[^\r\n\p{L}\p{N}]?", r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
_SPLIT = (
    rf"{_LEAD}{_UPPER}*{_LOWER}+{_SUFFIX}|{_LEAD}{_UPPER}+{_LOWER}*{_SUFFIX}"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
# tiktoken overflows its stack on one very long run of a character.
_SLICE = 20_000

# Tokens for each match, fitted to o200k_base on English and Chinese Markdown.
_WEIGHTS = (
    (re.compile(r"[A-Z]{0,4}[a-z]{1,9}|[A-Z]{1,4}"), 1.0),
    (re.compile(r"[0-9]{1,3}"), 1.7),
    (re.compile(r"[!-/:-@\[-`{-~]{1,3}"), 0.95),
    (re.compile(r"\n\s{0,15}|[ \t]{2,16}"), 1.0),
    (re.compile("[\u0080-\u1fff]"), 0.4),
    (re.compile("[\u2000-\uffff]"), 0.85),
    (re.compile("[\U00010000-\U0010ffff]"), 2.0),
)


def estimate_tokens(text: str) -> int:
    return math.ceil(sum(weight * len(pattern.findall(text)) for pattern, weight in _WEIGHTS))


def with_margin(estimate: int) -> int:
    """A provider's own count can be higher."""
    return estimate * 4 // 3


class TokenCounter:
    def __init__(self, cache_dir: Path, url: str | None = None) -> None:
        self._file = cache_dir / "o200k_base.tiktoken"
        self._url = url or VOCABULARY_URL
        self._encoding: Encoding | None = None
        self._loader = threading.Thread(target=self._load, name="vocabulary", daemon=True)
        self._lock = threading.Lock()

    @property
    def exact(self) -> bool:
        """Whether counts are tiktoken's. A provider with its own vocabulary will still differ a little."""
        return self._encoding is not None

    def count(self, text: str) -> int:
        if (encoding := self._encoding) is None:
            return estimate_tokens(text)
        return sum(
            len(encoding.encode_ordinary(text[at : at + _SLICE])) for at in range(0, len(text), _SLICE)
        )

    def load_in_background(self) -> threading.Thread:
        """Try once. If the vocabulary can't be had, `exact` stays false."""
        with self._lock:
            if self._loader.ident is None:
                self._loader.start()
        return self._loader

    def _load(self) -> None:
        if (data := self._cached() or self._download()) is None:
            return
        import tiktoken

        ranks = {base64.b64decode(token): int(rank) for token, rank in map(bytes.split, data.splitlines())}
        self._encoding = tiktoken.Encoding(
            "o200k_base", pat_str=_SPLIT, mergeable_ranks=ranks, special_tokens={}
        )

    def _cached(self) -> bytes | None:
        try:
            return _verified(self._file.read_bytes())
        except OSError:
            return None

    def _download(self) -> bytes | None:
        import requests

        received, deadline = bytearray(), time.monotonic() + _DOWNLOAD_SECONDS
        try:
            with requests.get(self._url, stream=True, timeout=10) as response:
                for block in response.iter_content(16_384):
                    received += block
                    if len(received) > _MAX_BYTES or time.monotonic() > deadline:
                        return None
        except (requests.RequestException, ValueError):
            return None
        if data := _verified(bytes(received)):
            # A cache that can't be written only costs another download.
            with suppress(OSError):
                self._file.parent.mkdir(parents=True, exist_ok=True)
                partial = self._file.with_suffix(f".{os.getpid()}.part")
                partial.write_bytes(data)
                partial.replace(self._file)
        return data


def _verified(data: bytes) -> bytes | None:
    return data if hashlib.sha256(data).hexdigest() == VOCABULARY_SHA256 else None


def clip(text: str, tokens: int) -> str:
    if (size := estimate_tokens(text)) <= tokens:
        return text
    return text[: len(text) * tokens // size] + "… (cut)"
