"""Swapping secrets for placeholders on the way out, and back on the way in."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from assistant.outbound.patterns import PLACEHOLDER, secrets_in

# A shorter secret could be part of an ordinary word. A longer one is also known by its start, if it was cut.
_WORD, _START = 12, 20
_ADDRESS = r"https?://[^\s<>\"'`)\]]*[^\s<>\"'`)\].,;]"
_SPOTS = re.compile(f"{_ADDRESS}|{PLACEHOLDER.pattern}")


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
        pattern = self._pattern = self._pattern or _any_of(self._known)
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


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _any_of(secrets: Iterable[str]) -> re.Pattern[str]:
    ordered = sorted(secrets, key=lambda secret: (-len(secret), secret))
    whole = (
        re.escape(s) if len(s) >= _WORD else rf"(?<![A-Za-z0-9]){re.escape(s)}(?![A-Za-z0-9])"
        for s in ordered
    )
    cut = (rf"{re.escape(s[:_START])}[A-Za-z0-9_+/=-]*" for s in ordered if len(s) > _START and "//" not in s)
    return re.compile("|".join([*whole, *cut]))
