"""Adds tags and sets properties, in the style that the note's header already has."""

import re
from collections.abc import Collection, Sequence
from itertools import takewhile

from assistant.decoding import decode
from assistant.texts import t
from assistant.vault.editing import toml_header, yaml_header
from assistant.vault.editing.line_header import PropertyLines
from assistant.vault.editing.refusal import Refused
from assistant.vault.editing.source import Source, Splice, writable
from assistant.vault.editing.values import literal, yaml_tag
from assistant.vault.header import TAG_KEYS
from assistant.vault.inline import tags_in
from assistant.vault.names import folded
from assistant.vault.parse import parse_note
from assistant.vault.records import Note

MAX_TAG_LENGTH = 100
_NAME = re.compile(r"[^\W\d][\w-]{0,39}")


def with_tags(path: str, data: bytes, tags: Sequence[str], logseq: bool) -> bytes:
    source, note = _open(path, data)
    lines = _property_lines(source, note, logseq)
    had = {folded(tag) for tag in note.tags}
    wanted: dict[str, str] = {}
    for tag in tags:
        name = writable(tag).strip().lstrip("#").removeprefix("[[").removesuffix("]]")
        if folded(name) not in had:
            wanted.setdefault(folded(name), _checked(name, spaces=lines is not None))
    if not (new := list(wanted.values())):
        return data
    if lines:
        splice: Splice | None = lines.adding_tags(new)
    elif source.header.style == "toml":
        splice = toml_header.adding_tags(source, new)
    elif source.header.style == "yaml":
        splice = yaml_header.adding_tags(source, new)
    else:
        splice = _new_header(f"tags: [{', '.join(map(yaml_tag, new))}]")
    result, after = _apply(source, note, splice, TAG_KEYS)
    has = {folded(tag) for tag in after.tags}
    if has - had != set(wanted) or not had - has <= set(yaml_header.NOTHING):
        raise Refused(t("edits.unusual_header", path=path, name="tags"))
    return result


def with_property(path: str, data: bytes, name: str, value: str | bool, logseq: bool) -> bytes:
    if not _NAME.fullmatch(name):
        raise Refused(t("edits.bad_property", name=name[:100]))
    source, note = _open(path, data)
    lines = _property_lines(source, note, logseq)
    if isinstance(value, str):
        value = " ".join(writable(value).split()) if lines else writable(value).strip()
    if not (text := value if isinstance(value, str) else literal(value)):
        raise Refused(t("edits.no_text"))
    key = name.casefold()
    if note.properties.get(key) == (text,):
        return data
    if lines:
        splice: Splice | None = lines.setting(name, text)
    elif source.header.style == "toml":
        splice = toml_header.setting(source, name, value)
    elif source.header.style == "yaml":
        splice = yaml_header.setting(source, name, value)
    else:
        splice = _new_header(f"{name}: {literal(value)}")
    result, after = _apply(source, note, splice, (key,))
    if after.properties.get(key) != (text,):
        raise Refused(t("edits.unusual_header", path=path, name=name))
    if key == "private" and value is False and after.private:
        raise Refused(t("edits.still_private", path=path))
    return result


def _open(path: str, data: bytes) -> tuple[Source, Note]:
    source = Source(path, data)
    if fault := source.header.fault:
        raise Refused(t("edits.broken_header", path=path, line=fault.line, reason=fault.reason))
    return source, parse_note(path, decode(data), "")


def _property_lines(source: Source, note: Note, logseq: bool) -> PropertyLines | None:
    header = source.header
    if header.style == "logseq" or (logseq and not header.style):
        return PropertyLines(source, header.start, header.end, "::")
    if note.properties and not header.style:
        # A Notion export has them under its title, where front matter would hide them.
        return PropertyLines(source, 2, 2 + len(list(takewhile(str.strip, source.lines[2:]))), ":")
    return None


def _checked(tag: str, spaces: bool) -> str:
    """A tag must also work as `#tag` in a note's text. Logseq and Notion allow several words."""
    word = tag.replace(" ", "-") if spaces and tag == tag.strip() else tag
    if len(tag) > MAX_TAG_LENGTH or tags_in(f"#{word}") != [word]:
        raise Refused(t("edits.bad_tag", tag=tag[:MAX_TAG_LENGTH], limit=MAX_TAG_LENGTH))
    return tag


def _new_header(line: str) -> Splice:
    return Splice(0, 0, f"---\n{line}\n---\n")


def _apply(source: Source, note: Note, splice: Splice | None, keys: Sequence[str]) -> tuple[bytes, Note]:
    """The result is read as the index would read it: only the properties in `keys` may differ."""
    if splice:
        result = source.spliced(splice)
        after = parse_note(source.path, decode(result), "")
        if _others(after, keys) == _others(note, keys) and not Source(source.path, result).header.fault:
            return result, after
    raise Refused(t("edits.unusual_header", path=source.path, name=keys[0]))


def _others(note: Note, keys: Collection[str]) -> list[tuple[str, tuple[str, ...]]]:
    return [(key, values) for key, values in note.properties.items() if key not in keys]
