"""One note taking in another: its text, its tags, its names and its other properties."""

import re

from assistant.edits import body
from assistant.edits.front_matter import typed
from assistant.edits.properties import Marked, opened, property_lines, with_property, with_tags
from assistant.edits.splices import Refused, Source, Splice, with_splices
from assistant.text.terms import folded
from assistant.vault.markdown.header import TAG_KEYS
from assistant.vault.names import clean_name
from assistant.vault.properties import aliases_of, is_private, listed_tags

_ALIAS_KEYS = ("aliases", "alias", "别名")
_FOOTNOTE = re.compile(r"\[\^([^\[\]\s]+)\]")


def merged(into: str, data: bytes, path: str, other: bytes, logseq: bool) -> bytes:
    """Nothing of `other` is lost: a property that can't be taken over is kept as a line under its text."""
    source, note = opened(path, other)
    own_source, own = opened(into, data)
    left_over = []
    if tags := listed_tags(value for key in TAG_KEYS for value in note.properties.get(key, ())):
        try:
            data = with_tags(into, data, tags, logseq)
        except Refused:
            left_over.append(("tags", tuple(tags)))
    names = {
        folded(name): name
        for name in (*aliases_of(own.properties), clean_name(path), *aliases_of(note.properties))
    }
    names.pop(folded(clean_name(into)), None)
    alias_key = next((key for key in _ALIAS_KEYS if key in own.properties), "alias" if logseq else "aliases")
    if set(names) != set(map(folded, aliases_of(own.properties))):
        data = with_property(into, data, alias_key, list(names.values()), logseq)
    for key, values in note.properties.items():
        had = own.properties.get(key, ())
        if key in (*TAG_KEYS, *_ALIAS_KEYS) or set(values) <= set(had):
            continue
        every = list(dict.fromkeys((*had, *values)))
        is_list = len(had) > 1 or len(values) > 1 or _is_list(source, key) or _is_list(own_source, key)
        try:
            if (had and not is_list) or key == "title":
                raise Refused(key)
            data = with_property(into, data, key, every if is_list else typed(values[0]), logseq)
        except Refused:
            left_over.append((key, values))
    text = _text(source, note, set(_FOOTNOTE.findall(own_source.text)))
    parts = [text] * (_words(text) not in ("", _words(_text(own_source, own, set()))))
    parts += ["\n".join(f"- {key}: {', '.join(values)}" for key, values in left_over)] * bool(left_over)
    if parts:
        title = source.scan.title_line
        heading = source.scan.headings[title].text if title is not None else clean_name(path)
        data = body.appended(into, data, "\n\n".join([f"{'- ' * logseq}## {heading}", *parts]))
    if is_private(source.scan) and not is_private(Source(into, data).scan):
        data = with_property(into, data, "private", True, logseq)
    return data


def _text(source: Source, note: Marked, taken: set[str]) -> str:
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


def _is_list(source: Source, key: str) -> bool:
    """Also with one item."""
    found = next((each for each in source.scan.keys if each.name == key), None)
    if found is None or source.header.style == "logseq":
        return False
    value = source.lines[found.line][found.end :].strip() or source.lines[found.line + 1].strip()
    return value.startswith(("[", "- ")) and not value.startswith("[[")


def _words(text: str) -> str:
    return " ".join(_FOOTNOTE.sub("", text).split())
