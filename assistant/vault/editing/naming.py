"""Which names a new note may have. They must work on every system that the folder is synced to."""

import re
import unicodedata

from assistant.texts import t
from assistant.vault.editing.refusal import Refused
from assistant.vault.names import is_note

MAX_NAME_BYTES = 255
# Windows allows 260 characters, the notes folder's own path included.
MAX_PATH_LENGTH = 200
_TITLE_LENGTH = 60
_ABSOLUTE = re.compile(r"/|~/|[A-Za-z]:/")
_ILLEGAL = re.compile(r'[<>:"|?*\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]')
_DEVICE = re.compile(r"(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[\d¹²³]) *(?:\.|$)", re.IGNORECASE)


def name_from(title: str) -> str:
    """A name that works as a file's and in a link, from any text."""
    words = re.sub(r"[\\/#^\[\]？]", " ", _ILLEGAL.sub(" ", title)).split()
    name = " ".join(words)[:_TITLE_LENGTH].strip(" .")
    return f"Footnote {name}".strip() if not name or _DEVICE.match(name) else name


def name_parts(name: str) -> list[str]:
    """The folders and the file name that `name` stands for."""
    name = unicodedata.normalize("NFC", name.strip()).replace("\\", "/")
    parts = [part.strip() for part in name.split("/") if part != "."]
    if _ABSOLUTE.match(name) or ".." in parts:
        raise Refused(t("edits.not_relative", name=name[:MAX_PATH_LENGTH]))
    if not parts or not parts[-1]:
        raise Refused(t("edits.no_name"))
    if found := _ILLEGAL.search(name):
        raise Refused(t("edits.illegal_character", sign=ascii(found[0])[1:-1]))
    parts = [*filter(None, parts[:-1]), parts[-1] if is_note(parts[-1]) else f"{parts[-1]}.md"]
    if len("/".join(parts)) > MAX_PATH_LENGTH or any(len(part.encode()) > MAX_NAME_BYTES for part in parts):
        raise Refused(t("edits.long_name", length=MAX_PATH_LENGTH, size=MAX_NAME_BYTES))
    for part in parts:
        if part.endswith(".") or _DEVICE.match(part):
            raise Refused(t("edits.reserved_name", name=part))
    return parts
