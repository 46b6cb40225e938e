"""Personas: Markdown files with a name, a voice and instructions. The user's own override those here."""

from dataclasses import dataclass
from pathlib import Path

import frontmatter
import yaml

from assistant.config import config_file
from assistant.decoding import decode
from assistant.errors import SettingsError
from assistant.texts import language, t

DEFAULT = "assistant"
_LARGEST = 20_000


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
    folders = (Path(__file__).parent, config_file().parent / "personas")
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
