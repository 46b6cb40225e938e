"""Where settings come from, and saving them."""

import io
import os
import re
import threading
from collections.abc import Mapping
from pathlib import Path

import platformdirs
from dotenv.parser import parse_stream

from assistant.config.data_folder import replace_text
from assistant.errors import SettingsError
from assistant.locales import t
from assistant.text.decoding import decode

# A slip in this name would leave notes unprotected, so its near misses count too.
PRIVATE_SETTING = re.compile(r"(?:FOOTNOTE_)?PRIVATE[_-]?FOLDERS?")
_PRIVATE_IN_A_FILE = re.compile(r"(?:FOOTNOTE_)?PRIV[A-Z]{1,5}[_-]?(?:FOL|DIR|NOTE|PATH|FILE)[A-Z]*")

_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r"})
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1f\ud800-\udfff]")
_lock = threading.Lock()


def config_file() -> Path:
    return platformdirs.user_config_path("footnote", appauthor=False) / ".env"


def setting_sources() -> dict[str, Mapping[str, str]]:
    """Later ones win."""
    return {"file": _read_file(config_file()), "dotenv": _read_file(Path(".env")), "environment": os.environ}


def environment() -> Mapping[str, str]:
    return os.environ


def save_settings(values: Mapping[str, str]) -> None:
    """An empty value removes the setting. Every other line is kept, and only the owner can read the file."""
    path = config_file().resolve()  # A link into a dotfiles folder stays a link.
    lines = {name: _line(name, value.strip()) for name, value in values.items()}
    with _lock:
        try:
            before = decode(path.read_bytes()) if path.exists() else ""
            replace_text(path, _merged(before, lines))
        except (OSError, UnicodeError) as error:
            raise SettingsError(t("setup.cannot_save", path=path, reason=error)) from None


def _usual_name(name: str) -> str:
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
            if (name := _usual_name(name)) == "PRIVATE_FOLDERS" and name in values:
                value = f"{values[name]}, {value}"
            values[name] = value
    return values


def _line(name: str, value: str) -> str:
    if _NOT_TEXT.search(value):
        raise SettingsError(t("setup.not_text", name=name))
    # The reader takes `"C:\` for a Windows path with no escapes. It strips the space that prevents this.
    space = " " if re.match(r'[A-Za-z]:["\n\r]', value) else ""
    return f'{name}="{space}{value.translate(_ESCAPES)}"\n' if value else ""


def _merged(text: str, lines: dict[str, str]) -> str:
    """A setting stays where it was first named, and a new one goes at the end."""
    unplaced, kept = dict(lines), ""
    for binding in parse_stream(io.StringIO(text, newline=None)):
        source, name = binding.original.string, _usual_name((binding.key or "").upper())
        if name in lines:
            source = "\n" * source.removesuffix(source.lstrip()).count("\n") + unplaced.pop(name, "")
        kept += source
    if kept and not kept.endswith("\n"):
        kept += "\n"
    return kept + "".join(unplaced.values())
