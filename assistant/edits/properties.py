"""Adds tags and sets properties, in the style that the note's header already has."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import takewhile

from assistant.edits import front_matter
from assistant.edits.front_matter import literal, yaml_tag
from assistant.edits.splices import Refused, Source, Splice, writable
from assistant.locales import t
from assistant.text.decoding import decode
from assistant.text.terms import folded
from assistant.vault.markdown.header import TAG_KEYS
from assistant.vault.markdown.inline import is_tag
from assistant.vault.notes import Note, parse_note

MAX_TAG_LENGTH = 100
_NAME = re.compile(r"[^\W\d][\w-]{0,39}")


@dataclass(frozen=True, slots=True)
class _PropertyLines:
    """Logseq's `key:: value`, or Notion's `Key: value`, in `source.lines[start:end]`, which may be empty."""

    source: Source
    start: int
    end: int
    mark: str

    def adding_tags(self, tags: list[str]) -> Splice:
        span = next(filter(None, map(self._value, TAG_KEYS)), None)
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

    def _value(self, name: str) -> tuple[int, int] | None:
        """From the colons to the end of the value. Of two lines with one name, the last counts."""
        for number in reversed(range(self.start, self.end)):
            line, start = self.source.lines[number], self.source.starts[number]
            key, mark, _ = line.partition(self.mark)
            if key.removeprefix("- ").strip().casefold() == name:
                return start + len(key + mark), start + len(line.rstrip())
        return None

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
        splice = front_matter.toml_with_property(source, name, value)
    elif source.header.style == "yaml":
        splice = front_matter.yaml_with_property(source, name, value)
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


def _property_lines(source: Source, note: Note, logseq: bool) -> _PropertyLines | None:
    header = source.header
    if header.style == "logseq" or (logseq and not header.style):
        return _PropertyLines(source, header.start, header.end, "::")
    if note.properties and not header.style:
        # A Notion export has them under its title, where front matter would hide them.
        return _PropertyLines(source, 2, 2 + len(list(takewhile(str.strip, source.lines[2:]))), ":")
    return None


def _checked(tag: str, spaces: bool) -> str:
    """A tag must also work as `#tag` in a note's text. Logseq and Notion allow several words."""
    word = tag.replace(" ", "-") if spaces and tag == tag.strip() else tag
    if len(tag) > MAX_TAG_LENGTH or not is_tag(word):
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
