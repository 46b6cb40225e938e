"""Text as lines, and as one line."""

import re

_WORD_PART = re.compile(r"[!-~]*")


def plain_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def split_lines(text: str) -> list[str]:
    """Lines as an editor numbers them. `str.splitlines` would also split at form feeds and U+2028."""
    return plain_ends(text).removesuffix("\n").split("\n")


def storable(text: str) -> str:
    """Half of a surrogate pair can be neither stored nor sent."""
    return text.encode(errors="replace").decode()


def one_line(text: str, limit: int = 200) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def part_around(line: str, at: int, limit: int) -> str:
    """About so much of a long line. It is cut between words: half a password would escape its mask."""
    start = max(min(at - limit // 3, len(line) - limit), 0)
    end = start + limit + len(_word_part(line[start + limit : start + limit + 200]))
    start -= len(_word_part(line[max(start - 200, 0) : start][::-1]))
    return "…" * bool(start) + line[start:end].strip() + "…" * (end < len(line))


def _word_part(text: str) -> str:
    return found[0] if (found := _WORD_PART.match(text)) else ""


def without_key(text: str, key: str) -> str:
    """For a service's error, which may echo it. A local server's stand-in key may be a single letter."""
    pattern = re.escape(key) if len(key) > 7 else rf"(?<!\w){re.escape(key)}(?!\w)"
    return re.sub(pattern, "***", text) if key else text
