"""One note taking in another: its text, its tags, its names and its other properties."""

import re
from collections.abc import Iterator, Set

from assistant.edits import body
from assistant.edits.front_matter import typed
from assistant.edits.properties import (
    Marked,
    as_written,
    is_list,
    opened,
    property_lines,
    with_property,
    with_tags,
)
from assistant.edits.relink import spot_key
from assistant.edits.splices import NoteText, Refused, Splice, with_splices
from assistant.locales import t
from assistant.text.terms import folded
from assistant.vault.markdown.header import TAG_KEYS
from assistant.vault.names import clean_name
from assistant.vault.properties import ALIAS_KEYS, aliases_of, header_tags, is_private

_FOOTNOTE = re.compile(r"\[\^([^\[\]\s]+)\]")
_BLOCK_ID = re.compile(r"(?<!\S)\^[\w-]+$", re.MULTILINE)
_DEFINITION = re.compile(r"^ {0,3}(\[[^^\]][^\]\n]*\]):[ \t]*(\S+)", re.MULTILINE)


def merged(into: str, data: bytes, path: str, other: bytes, logseq: bool, linked: Set[str]) -> bytes:
    """Nothing of `other` is lost: a property that can't be taken over is kept as a line under its text.

    `linked` are its headings and blocks that links lead to.
    """
    source, note = opened(path, other)
    own_source, own = opened(into, data)
    left_over = []
    if tags := header_tags(note.properties):
        try:
            data = with_tags(into, data, tags, logseq)
        except Refused:
            left_over.append(("tags", tuple(tags)))
    names = {
        folded(name): name for name in (*_aliases(own_source, own), clean_name(path), *_aliases(source, note))
    }
    names.pop(folded(clean_name(into)), None)
    alias_key = next((key for key in ALIAS_KEYS if key in own.properties), "alias" if logseq else "aliases")
    if set(names) != set(map(folded, _aliases(own_source, own))):
        data = with_property(into, data, alias_key, list(names.values()), logseq)
    for key, values in note.properties.items():
        had = own.properties.get(key, ())
        if key in (*TAG_KEYS, *ALIAS_KEYS) or set(values) <= set(had):
            continue
        every = list(dict.fromkeys((*had, *values)))
        has_several = len(had) > 1 or len(values) > 1 or is_list(source, key) or is_list(own_source, key)
        try:
            if (had and not has_several) or key == "title":
                raise Refused(key)
            name, written = as_written(source, key)
            single = values[0] if written.startswith(('"', "'")) else typed(values[0])
            data = with_property(into, data, name, every if has_several else single, logseq)
        except Refused:
            left_over.append((key, values))
    text = _text(source, note, set(_FOOTNOTE.findall(own_source.text)))
    parts = [text] * (_words(text) not in ("", _words(_text(own_source, own, set()))))
    if parts and (clash := min(_clashes(own_source, source, linked), default=None)):
        raise Refused(t("edits.merge_clash", path=path, into=into, name=clash))
    parts += ["\n".join(f"- {key}: {', '.join(values)}" for key, values in left_over)] * bool(left_over)
    if parts or _title(source) not in (clean_name(path), _title(own_source)):
        data = body.appended(into, data, "\n\n".join([f"{'- ' * logseq}## {_title(source)}", *parts]))
        if len(NoteText(into, data).scan.headings) == len(own_source.scan.headings):
            raise Refused(t("edits.open_fence", path=into))
    if is_private(source.scan) and not is_private(NoteText(into, data).scan):
        data = with_property(into, data, "private", True, logseq)
    return data


def _title(source: NoteText) -> str:
    """As it is written, with its links and tags."""
    line = source.scan.title_line
    return clean_name(source.path) if line is None else re.sub(r"^[-\s]*#+\s", "", source.lines[line]).strip()


def _clashes(own: NoteText, other: NoteText, linked: Set[str]) -> set[str]:
    """Of two headings, blocks or link definitions with one name, a link finds the first."""

    def spots(source: NoteText) -> dict[str, str]:
        headings = (
            each.text for line, each in source.scan.headings.items() if line != source.scan.title_line
        )
        return {spot_key(name): name for name in (*headings, *_BLOCK_ID.findall(source.scan.prose))}

    ours, theirs = (
        {folded(label): url for label, url in _DEFINITION.findall(s.scan.prose)} for s in (own, other)
    )
    shared = linked & spots(own).keys()
    return {name for key, name in spots(other).items() if key in shared} | {
        label for label, url in theirs.items() if ours.get(label, url) != url
    }


def _text(source: NoteText, note: Marked, taken: set[str]) -> str:
    """Below its header and its title, with footnotes renamed that the other note has too."""
    lines, title = property_lines(source, note, logseq=False), source.scan.title_line
    start = max(
        source.header.end,
        lines.end if lines else 0,
        0 if title is None else title + source.scan.headings[title].height,
    )
    used = {*taken, *_FOOTNOTE.findall(source.text)}
    new = {
        name: next(f"{name}-{n}" for n in range(2, len(used) + 3) if f"{name}-{n}" not in used)
        for name in taken
    }

    splices = [
        Splice(source.starts[line] + found.start(1), source.starts[line] + found.end(1), new[found[1]])
        for line, prose in enumerate(source.scan.prose.split("\n"))
        for found in _FOOTNOTE.finditer(prose)
        if found[1] in new
    ]
    return "\n".join(with_splices(source.text, splices).split("\n")[start:]).strip("\n")


def _aliases(source: NoteText, note: Marked) -> Iterator[str]:
    """The comma in a list's only item belongs to it: "Smith, Jo"."""
    for key in ALIAS_KEYS:
        values = note.properties.get(key, ())
        yield from values if len(values) == 1 and is_list(source, key) else aliases_of({key: values})


def _words(text: str) -> str:
    return " ".join(_FOOTNOTE.sub("", text).split())
