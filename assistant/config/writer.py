"""Saving settings in the user's config file."""

import io
import re
import threading
from collections.abc import Mapping

from dotenv.parser import parse_stream

from assistant.config import config_file
from assistant.config.files import replace_text
from assistant.config.sources import usual_name
from assistant.decoding import decode
from assistant.errors import SettingsError
from assistant.texts import t

_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r"})
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1f\ud800-\udfff]")
_lock = threading.Lock()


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
        source, name = binding.original.string, usual_name((binding.key or "").upper())
        if name in lines:
            source = "\n" * source.removesuffix(source.lstrip()).count("\n") + unplaced.pop(name, "")
        kept += source
    if kept and not kept.endswith("\n"):
        kept += "\n"
    return kept + "".join(unplaced.values())
