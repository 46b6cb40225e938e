"""Where settings come from. This is the only reader of the environment."""

import io
import os
import re
from collections.abc import Mapping
from pathlib import Path

import platformdirs
from dotenv.parser import parse_stream

from assistant.decoding import decode
from assistant.errors import SettingsError
from assistant.texts import t

# A slip in this name would leave notes unprotected, so its near misses count too.
PRIVATE_SETTING = re.compile(r"(?:FOOTNOTE_)?PRIVATE[_-]?FOLDERS?")
_PRIVATE_IN_A_FILE = re.compile(r"(?:FOOTNOTE_)?PRIV[A-Z]{1,5}[_-]?(?:FOL|DIR|NOTE|PATH|FILE)[A-Z]*")


def config_file() -> Path:
    return platformdirs.user_config_path("footnote", appauthor=False) / ".env"


def setting_sources() -> dict[str, Mapping[str, str]]:
    """Later ones win."""
    return {"file": _read_file(config_file()), "dotenv": _read_file(Path(".env")), "environment": os.environ}


def environment() -> Mapping[str, str]:
    return os.environ


def usual_name(name: str) -> str:
    """Of a line in a settings file."""
    return "PRIVATE_FOLDERS" if _PRIVATE_IN_A_FILE.fullmatch(name) else name


def _read_file(path: Path) -> dict[str, str]:
    if not path.is_file():
        return {}
    try:
        text = decode(path.read_bytes())
    except (OSError, UnicodeError) as error:
        raise SettingsError(t("config.unreadable", path=path, reason=error)) from None
    values: dict[str, str] = {}
    for binding in parse_stream(io.StringIO(text, newline=None)):
        source = binding.original.string
        if binding.error or (binding.key and binding.value is None):
            blank_lines = source[: len(source) - len(source.lstrip())].count("\n")
            raise SettingsError(t("config.bad_line", path=path, line=binding.original.line + blank_lines))
        if binding.key and binding.value is not None:
            # In double quotes dotenv would read the `\n` of "C:\notes" as a new line.
            windows_path = re.search(r'=\s*"([A-Za-z]:\\(?!\\)[^"]*)"', source)
            name, value = binding.key.upper(), windows_path[1] if windows_path else binding.value
            if (name := usual_name(name)) == "PRIVATE_FOLDERS" and name in values:
                value = f"{values[name]}, {value}"
            values[name] = value
    return values
