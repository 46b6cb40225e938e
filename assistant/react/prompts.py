"""What the model is told. The texts are in `prompts.toml`."""

import tomllib
from functools import cache
from pathlib import Path


def prompt(name: str, /, **values: object) -> str:
    return _prompts()[name].strip().format(**values)


@cache
def _prompts() -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
