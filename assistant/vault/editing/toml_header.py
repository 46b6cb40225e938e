"""Where a change goes in TOML front matter. None stands for a form that can't be changed in place."""

import re

from assistant.vault.editing.source import Source, Splice
from assistant.vault.editing.values import QUOTED, into_list, last_item, list_tokens, literal
from assistant.vault.header import TAG_KEYS

_TABLE = re.compile(r"""\s*\[\[?([\w."' -]+)\]\]?\s*(?:#.*)?""")
_KEY = re.compile(r"""([\w."' \t-]+)=[ \t]*""")
_SCALAR = re.compile(rf'''"""(?:[^\\]|\\[\s\S])*?"{{3,5}}|'{{3}}[\s\S]*?'{{3,5}}|{QUOTED}|[^\s#\[{{]+''')


def adding_tags(source: Source, tags: list[str]) -> Splice | None:
    places, last = _layout(source)
    items = [literal(tag) for tag in tags]
    start = next(filter(None, map(places.get, TAG_KEYS)), None)
    if start is None:
        return source.after(last, f"tags = [{', '.join(items)}]")
    if scalar := _SCALAR.match(source.text, start):
        kept = [scalar[0]] if scalar[0].strip("\"'") else []
        return Splice(*scalar.span(), f"[{', '.join(kept + items)}]")
    if not (tokens := list_tokens(source.text, start, source.starts[source.header.end - 1])):
        return None
    return into_list(tokens, [f"'{tag}'" for tag in tags] if last_item(tokens).startswith("'") else items)


def setting(source: Source, name: str, value: str | bool) -> Splice | None:
    places, last = _layout(source)
    if (start := places.get(name.casefold())) is None:
        return source.after(last, f"{name if name.isascii() else literal(name)} = {literal(value)}")
    scalar = _SCALAR.match(source.text, start)
    return Splice(*scalar.span(), literal(value)) if scalar else None


def _layout(source: Source) -> tuple[dict[str, int], int]:
    """Where each key's value starts, and the last line before the tables, which a new key must precede."""
    places: dict[str, int] = {}
    table, last, taken = "", source.header.start, 0
    for number in range(source.header.start + 1, source.header.end - 1):
        line = source.lines[number]
        in_string = source.starts[number] < taken
        if not in_string and (found := _TABLE.fullmatch(line)):
            table = f"{_name(found[1])}."
        elif not in_string and (found := _KEY.match(line)):
            start = places[table + _name(found[1])] = source.starts[number] + found.end()
            scalar = _SCALAR.match(source.text, start)
            taken = scalar.end() if scalar else 0
        if not table and (in_string or line.lstrip()[:1] not in ("", "#")):
            last = number
    return places, last


def _name(key: str) -> str:
    return ".".join(part.strip(" \t\"'") for part in key.casefold().split("."))
