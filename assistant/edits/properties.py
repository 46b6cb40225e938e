"""Adds tags, and sets and removes properties, in the style that the note's header already has."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from assistant.edits import front_matter
from assistant.edits.front_matter import Value, literal, yaml_tag
from assistant.edits.splices import NoteText, Refused, Splice, writable
from assistant.locales import t
from assistant.text.terms import folded
from assistant.vault.context import App
from assistant.vault.markdown.header import TAG_KEYS, Properties
from assistant.vault.markdown.inline import is_tag
from assistant.vault.properties import is_private, properties_of, tags_of

MAX_TAG_LENGTH = 100
_NAME = re.compile(r"[^\W\d][\w-]{0,39}")


class Marked(NamedTuple):
    """What the index would read of a note's properties and tags."""

    properties: Properties
    tags: tuple[str, ...]

    @classmethod
    def of(cls, source: NoteText) -> "Marked":
        properties = properties_of(source.path, source.scan)
        return cls(properties, tags_of(properties, source.scan))


@dataclass(frozen=True, slots=True)
class PropertyLines:
    """Logseq's `key:: value`, or Notion's `Key: value`, in `source.lines[start:end]`, which may be empty."""

    source: NoteText
    start: int
    end: int
    mark: str

    def adding_tags(self, tags: list[str], logseq: bool) -> Splice:
        span = next(filter(None, map(self._value, TAG_KEYS)), None)
        if span is None and self.mark == "::" and not logseq and " " not in "".join(tags):
            # The lines may be Dataview's, and Obsidian sees a tag there only by its sign.
            return self._new_line("tags", " ".join(f"#{tag}" for tag in tags))
        if span is None:
            return self._new_line("Tags" if self.mark == ":" else "tags", ", ".join(tags))
        value, end = self.source.text[slice(*span)].strip(), span[1]
        if not value:
            return Splice(end, end, f" {', '.join(tags)}")
        last = value.rpartition(",")[2].strip()
        form = "[[{}]]" if last.endswith("]]") else "#{}" if last.startswith("#") else "{}"
        items = [f"[[{tag}]]" if " " in tag and form != "{}" else form.format(tag) for tag in tags]
        between = " " if form == "#{}" and "," not in value else ", "
        return Splice(end, end, (between if last else " ") + between.join(items))

    def setting(self, name: str, value: str) -> Splice:
        span = self._value(name.casefold())
        return Splice(*span, f" {value}") if span else self._new_line(name, value)

    def line_of(self, name: str) -> int | None:
        """Of two lines with one name, the last counts."""
        keys = {n: self.source.lines[n].partition(self.mark)[0] for n in range(self.start, self.end)}
        return max(
            (n for n, key in keys.items() if key.removeprefix("- ").strip().casefold() == name), default=None
        )

    def _value(self, name: str) -> tuple[int, int] | None:
        """From the colons to the end of the value."""
        if (number := self.line_of(name)) is None:
            return None
        line, start = self.source.lines[number], self.source.starts[number]
        return start + line.index(self.mark) + len(self.mark), start + len(line.rstrip())

    def _new_line(self, name: str, value: str) -> Splice:
        line = f"{name}{self.mark} {value}"
        if self.start == self.end:
            # Text straight under the properties would join their block.
            gap = "" if re.match(r"-(?: |$)|\s*$", self.source.lines[0]) else "\n"
            return Splice(0, 0, f"{line}\n{gap}")
        above = self.source.lines[self.end - 1]
        indent = "  " if above.startswith("- ") else above[: len(above) - len(above.lstrip())]
        return self.source.after(self.end - 1, indent + line)


def with_tags(path: str, data: bytes, tags: Sequence[str], logseq: bool) -> bytes:
    source, note = opened(path, data)
    lines = property_lines(source, note, logseq)
    had = {folded(tag) for tag in note.tags}
    wanted: dict[str, str] = {}
    for tag in tags:
        name = writable(tag).strip().lstrip("#").removeprefix("[[").removesuffix("]]")
        if folded(name) not in had:
            wanted.setdefault(folded(name), checked_tag(name, spaces=lines is not None))
    if not (new := list(wanted.values())):
        return data
    if lines:
        splice: Splice | None = lines.adding_tags(new, logseq)
    elif source.header.style == "toml":
        splice = front_matter.toml_with_tags(source, new)
    elif source.header.style == "yaml":
        splice = front_matter.yaml_with_tags(source, new)
    else:
        splice = _new_header(f"tags: [{', '.join(map(yaml_tag, new))}]")
    result, after = _apply(source, note, splice, TAG_KEYS)
    has = {folded(tag) for tag in after.tags}
    if has - had != set(wanted) or not had - has <= set(front_matter.NOTHING):
        raise Refused(t("edits.unusual_header", path=path, name="tags"))
    return result


def with_property(path: str, data: bytes, name: str, value: Value, logseq: bool) -> bytes:
    source, note = opened(path, data)
    if not (_NAME.fullmatch(name) or name.casefold() in note.properties):
        raise Refused(t("edits.bad_property", name=name[:100]))
    lines = property_lines(source, note, logseq)
    if isinstance(value, list):
        value = [item for item in map(str.strip, map(writable, value)) if item]
        value = ", ".join(value) if lines else value
    if type(value) is str:
        value = " ".join(writable(value).split()) if lines else writable(value).strip()
    if not value and value is not False:
        raise Refused(t("edits.no_text"))
    key = name.casefold()
    texts = (
        tuple(value) if isinstance(value, list) else (value if isinstance(value, str) else literal(value),)
    )
    if note.properties.get(key) == texts:
        return data
    if lines:
        splice: Splice | None = lines.setting(name, texts[0])
    elif source.header.style == "toml":
        splice = front_matter.toml_with_property(source, name, value)
    elif source.header.style == "yaml":
        splice = front_matter.yaml_with_property(source, name, value)
    else:
        splice = _new_header(f"{name}: {literal(value)}")
    result, after = _apply(source, note, splice, (key,))
    if after.properties.get(key) != texts:
        raise Refused(t("edits.unusual_header", path=path, name=name))
    if key == "private" and value is False and is_private(NoteText(path, result).scan):
        raise Refused(t("edits.still_private", path=path))
    return result


def without_property(path: str, data: bytes, name: str) -> bytes:
    """With the properties under it. A header that is left empty goes too."""
    source, note = opened(path, data)
    keys = [key for key in note.properties if f"{key}.".startswith(f"{name.casefold()}.")]
    if not keys:
        return data
    header, splice = source.header, None
    if own := lines_of_property(source, note, name.casefold()):
        is_all = header.style in ("yaml", "toml") and own == range(header.start + 1, header.end - 1)
        splice = (
            source.without_lines(header.start, header.end - 1)
            if is_all
            else source.without_lines(own[0], own[-1])
        )
        # Logseq's first block may have its bullet on this line.
        if source.lines[own[0]].startswith("- ") and own.stop < header.end:
            following = source.lines[own.stop]
            splice = Splice(splice.start + 2, splice.end + len(following) - len(following.lstrip()), "")
    result, after = _apply(source, note, splice, keys)
    if not after.properties.keys().isdisjoint(keys):
        raise Refused(t("edits.unusual_header", path=path, name=name))
    return result


def lines_of_property(source: NoteText, note: Marked, key: str) -> range | None:
    if lines := property_lines(source, note, logseq=False):
        return None if (line := lines.line_of(key)) is None else range(line, line + 1)
    return (front_matter.toml_lines if source.header.style == "toml" else front_matter.yaml_lines)(
        source, key
    )


def opened(path: str, data: bytes, app: App = "other") -> tuple[NoteText, Marked]:
    source = NoteText(path, data, app)
    if fault := source.header.fault:
        raise Refused(t("edits.broken_header", path=path, line=fault.line, reason=fault.reason))
    return source, Marked.of(source)


def as_written(source: NoteText, key: str) -> tuple[str, str]:
    """A property's name in its own letter case, and the first line of its value."""
    found = next((each for each in source.scan.keys if each.name == key), None)
    if found is None or source.header.style == "logseq":
        return key, ""
    line = source.lines[found.line]
    name = line[found.column : found.end].strip("\"':= \t")
    return name if name.casefold() == key else key, line[found.end :].strip() or source.lines[
        found.line + 1
    ].strip()


def is_list(source: NoteText, key: str) -> bool:
    """Also with one item."""
    _, value = as_written(source, key)
    return value.startswith(("[", "- ")) and not value.startswith("[[")


def property_lines(source: NoteText, note: Marked, logseq: bool) -> PropertyLines | None:
    header = source.header
    if header.style == "logseq" or (logseq and not header.style):
        return PropertyLines(source, header.start, header.end, "::")
    if note.properties and not header.style:
        # A Notion export has them under its title, where front matter would hide them.
        return PropertyLines(source, 2, 2 + len(list(takewhile(str.strip, source.lines[2:]))), ":")
    return None


def checked_tag(tag: str, spaces: bool) -> str:
    """A tag must also work as `#tag` in a note's text. Logseq and Notion allow several words."""
    word = tag.replace(" ", "-") if spaces and tag == tag.strip() else tag
    if len(tag) > MAX_TAG_LENGTH or not is_tag(word):
        raise Refused(t("edits.bad_tag", tag=tag[:MAX_TAG_LENGTH], limit=MAX_TAG_LENGTH))
    return tag


def _new_header(line: str) -> Splice:
    return Splice(0, 0, f"---\n{line}\n---\n")


def _apply(
    source: NoteText, note: Marked, splice: Splice | None, keys: Sequence[str]
) -> tuple[bytes, Marked]:
    """The result is read as the index would read it: only the properties in `keys` may differ."""
    if splice:
        changed = NoteText(source.path, result := source.spliced(splice))
        if others(after := Marked.of(changed), keys) == others(note, keys) and not changed.header.fault:
            return result, after
    raise Refused(t("edits.unusual_header", path=source.path, name=keys[0]))


def others(note: Marked, keys: Collection[str]) -> list[tuple[str, tuple[str, ...]]]:
    return [(key, values) for key, values in note.properties.items() if key not in keys]
