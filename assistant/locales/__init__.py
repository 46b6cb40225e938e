"""Interface texts, a file per part and language: `t("cli.stopped")` is `stopped` in `<lang>/cli.toml`."""

import tomllib
from functools import cache
from pathlib import Path

LANGUAGES = ("en", "zh")
_language = "en"


def set_language(code: str) -> None:
    """One person uses one process, so the language is the process's."""
    global _language
    _language = code


def language() -> str:
    return _language


@cache
def catalog(code: str, part: str) -> dict[str, str]:
    return tomllib.loads((Path(__file__).parent / code / f"{part}.toml").read_text(encoding="utf-8"))


def t(key: str, /, **values: object) -> str:
    """A key ending in `_one` takes over when `count` is 1."""
    part, name = key.split(".", 1)
    texts = catalog(_language, part)
    if values.get("count") == 1:
        return texts.get(f"{name}_one", texts[name]).format(**values)
    return texts[name].format(**values)
