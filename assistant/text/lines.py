"""Text as lines, and as one line."""


def plain_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def split_lines(text: str) -> list[str]:
    """Lines as an editor numbers them. `str.splitlines` would also split at form feeds and U+2028."""
    return plain_ends(text).removesuffix("\n").split("\n")


def one_line(text: str, limit: int = 200) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: limit - 1] + "…"
