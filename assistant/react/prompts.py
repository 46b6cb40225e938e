"""What the model is told: the texts in `prompts.toml`, and personas, of which the user's own come first."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import frontmatter
import yaml

from assistant.config.sources import config_file
from assistant.errors import SettingsError
from assistant.locales import language, t
from assistant.text.decoding import decode

DEFAULT_PERSONA = "assistant"
_LARGEST = 20_000


def prompt(name: str, /, **values: object) -> str:
    return _prompts()[name].strip().format(**values)


@dataclass(frozen=True)
class Persona:
    # The file's name, without `.md`.
    id: str
    name: str
    voice: str
    instructions: str
    # What to type first.
    hint: str
    # It keeps a debate's topic, side and verdict.
    debate: bool


def persona_files() -> dict[str, Path]:
    folders = (Path(__file__).parent / "personas", config_file().parent / "personas")
    return {path.stem.lower(): path for folder in folders for path in sorted(folder.glob("*.[mM][dD]"))}


def load_persona(name: str) -> Persona:
    """By its file's name, or the start of one."""
    files, wanted = persona_files(), name.strip().lower().replace(" ", "-").replace("_", "-")
    matches = [key for key in files if key == name.lower()] or [
        key for key in files if key.startswith(wanted)
    ]
    if len(matches) != 1:
        folder = config_file().parent / "personas"
        raise SettingsError(t("workspace.unknown_persona", name=name, known=", ".join(files), folder=folder))
    path = files[matches[0]]
    try:
        if path.stat().st_size > _LARGEST:
            raise ValueError(t("workspace.persona_too_long", limit=_LARGEST))
        header, body = frontmatter.parse(decode(path.read_bytes()))
    except (OSError, ValueError, RecursionError, yaml.YAMLError) as error:
        raise SettingsError(
            t("workspace.bad_persona", path=path, reason=" ".join(str(error).split()))
        ) from None

    def text(key: str) -> str:
        value = header.get(f"{key}_{language()}") or header.get(key)
        return value if isinstance(value, str) else ""

    return Persona(
        matches[0], text("name") or path.stem, text("voice"), body, text("hint"), header.get("debate") is True
    )


@cache
def _prompts() -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
