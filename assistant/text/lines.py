"""Text as lines, and as one line."""


def split_lines(text: str) -> list[str]:
    """Lines as an editor numbers them. `str.splitlines` would also split at form feeds and U+2028."""
    return with_plain_line_ends(text)[:-1].split("\n")


def with_plain_line_ends(text: str) -> str:
    """Every line ends in a line feed, the last one too."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text if text.endswith("\n") else text + "\n"


def plain_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def one_line(text: str, limit: int = 200) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: limit - 1] + "…"
