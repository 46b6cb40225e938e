"""Where a change goes in YAML or TOML front matter. None stands for a form that can't be changed in place."""

import json
import re
from dataclasses import dataclass

from assistant.edits.splices import Refused, Source, Splice
from assistant.locales import t
from assistant.vault.markdown.header import TAG_KEYS

_QUOTED = r"""(?:"(?:[^"\\]|\\[\s\S])*+"|'(?:[^']|'')*+')"""

_YAML_KEY = r"""("[^"]*"|'[^']*'|[^\s#:\[{"'-][^:]{0,200}):(?=\s|$)"""
_QUOTED_VALUE = re.compile(_QUOTED)
_ITEM = re.compile(r"( *-)(?:( +)(.*))?$")
_HASH_TAG = re.compile(r"#[^\s#]")
_GAP = re.compile(r"(?:\s+|#.*)*+")
_COMMENT = re.compile(r"[ \t]#")
NOTHING = ("", "~", "null", "Null", "NULL", '""', "''")

_TABLE = re.compile(r"""\s*\[\[?([\w."' -]+)\]\]?\s*(?:#.*)?""")
_TOML_KEY = re.compile(r"""([\w."' \t-]+)=[ \t]*""")
_SCALAR = re.compile(rf'''"""(?:[^\\]|\\[\s\S])*?"{{3,5}}|'{{3}}[\s\S]*?'{{3,5}}|{_QUOTED}|[^\s#\[{{]+''')
# In `[#a, #b]`, which note apps accept, `#b` is a tag and no comment.
_LIST_TOKEN = re.compile(
    rf"""(?P<comment>(?<=[\s,])#(?:[ \t].*|[^\]\n]*$))|{_QUOTED}|[\[\],]|[^\s\[\],]+""", re.MULTILINE
)
_PLAIN = re.compile(r"[^\W\d][\w/-]*")
_KEYWORDS = ("true", "false", "yes", "no", "on", "off", "y", "n", "null")
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


@dataclass(frozen=True, slots=True)
class _Entry:
    # The lines of the key and of the end of its value, and the place after the colon.
    first: int
    last: int
    colon: int


def yaml_with_tags(source: Source, tags: list[str]) -> Splice | None:
    spelled = ", ".join(map(yaml_tag, tags))
    entry = next(filter(None, (_entry(source, key) for key in TAG_KEYS if "." not in key)), None)
    if entry is None:
        return _new_entry(source, f"tags: [{spelled}]")
    rest = source.text[entry.colon : source.end_of(entry.first)]
    written = rest.partition(" # ")[0].rstrip()
    end = entry.colon + len(written)
    if written.lstrip().startswith("[[") and written.endswith("]]"):
        return Splice(end, end, "".join(f", [[{tag}]]" for tag in tags))
    if _HASH_TAG.search(written) and not written.lstrip().startswith(("[", '"', "'")):
        return Splice(end, end, "".join(f"{',' * (',' in written)} #{tag}" for tag in tags))
    start, end = _value(source, entry)
    value = source.text[start:end]
    if value in NOTHING:
        return Splice(start, end, f"{' ' * (not value)}[{spelled}]")
    if value.startswith("["):
        tokens = list_tokens(source.text, start, source.end_of(entry.last))
        return into_list(tokens, [yaml_tag(tag, last_item(tokens)) for tag in tags]) if tokens else None
    if item := _ITEM.match(source.lines[source.text.count("\n", 0, start)]):
        lead = item[1] + (item[2] if item[3] else " ")
        return source.after(entry.last, "\n".join(lead + yaml_tag(tag, item[3] or "") for tag in tags))
    if value[0] in "|>&*!{" or "\n" in value or re.match(_YAML_KEY, value):
        return None
    if re.search("[,，、]", value):
        end -= value[0] in "\"'"
        return Splice(end, end, "".join(f", {tag}" for tag in tags))
    return Splice(start, end, f"[{value}, {', '.join(yaml_tag(tag, value) for tag in tags)}]")


def yaml_with_property(source: Source, name: str, value: str | bool) -> Splice:
    entry = _entry(source, name.casefold())
    if entry is None:
        return _new_entry(source, f"{name}: {literal(value)}")
    start, end = _value(source, entry)
    opening = source.text[entry.colon : source.end_of(entry.first)]
    if start < end <= source.end_of(entry.first):
        return Splice(start, end, literal(value))
    # A comment beside the key outlives a value that was on the lines below.
    comment = re.fullmatch(r"[ \t]*(?:[|>][-+\d]*)?([ \t]+#.*)", opening) if start < end else None
    return Splice(entry.colon, end, f" {literal(value)}{comment[1] if comment else ''}")


def _inside(source: Source) -> range:
    return range(source.header.start + 1, source.header.end - 1)


def _is_content(line: str) -> bool:
    return line.lstrip()[:1] not in ("", "#")


def _indent(source: Source) -> str:
    first = next(filter(_is_content, (source.lines[number] for number in _inside(source))), "")
    return first[: len(first) - len(first.lstrip())]


def _new_entry(source: Source, line: str) -> Splice:
    return source.after(source.header.end - 2, _indent(source) + line)


def _entry(source: Source, name: str) -> _Entry | None:
    key = re.compile(_indent(source) + _YAML_KEY)
    keys = {number: found for number in _inside(source) if (found := key.match(source.lines[number]))}
    named = [number for number, found in keys.items() if found[1].strip().strip("\"'").casefold() == name]
    if not named:
        return None
    if len(named) > 1:
        raise Refused(t("edits.key_twice", path=source.path, name=name, line=named[1] + 1))
    first = named[0]
    stop = next((number for number in keys if number > first), source.header.end - 1)
    # In a block of text, an indented `#` starts no comment.
    is_block = source.lines[first][keys[first].end() :].lstrip().startswith(("|", ">"))
    last = max(
        number
        for number in range(first, stop)
        if _is_content(line := source.lines[number]) or (is_block and line[:1] == " " and line.strip())
    )
    return _Entry(first, last, source.starts[first] + keys[first].end())


def _value(source: Source, entry: _Entry) -> tuple[int, int]:
    """Where the value starts and ends, without the comments around it."""
    limit = source.end_of(entry.last)
    gap = _GAP.match(source.text, entry.colon, limit)
    start = gap.end() if gap else limit
    if start == limit:
        return entry.colon, entry.colon
    if quoted := _QUOTED_VALUE.match(source.text, start, source.starts[source.header.end - 1]):
        return quoted.span()
    is_block = source.text[start] in "|>" and entry.last > entry.first
    comment = None if is_block else _COMMENT.search(source.text, max(start, source.starts[entry.last]), limit)
    return start, start + len(source.text[start : comment.start() if comment else limit].rstrip())


def toml_with_tags(source: Source, tags: list[str]) -> Splice | None:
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


def toml_with_property(source: Source, name: str, value: str | bool) -> Splice | None:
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
        elif not in_string and (found := _TOML_KEY.match(line)):
            start = places[table + _name(found[1])] = source.starts[number] + found.end()
            scalar = _SCALAR.match(source.text, start)
            taken = scalar.end() if scalar else 0
        if not table and (in_string or line.lstrip()[:1] not in ("", "#")):
            last = number
    return places, last


def _name(key: str) -> str:
    return ".".join(part.strip(" \t\"'") for part in key.casefold().split("."))


def literal(value: str | bool) -> str:
    """JSON's spelling, which YAML 1.1, YAML 1.2 and TOML all read alike."""
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))


def yaml_tag(tag: str, neighbour: str = "") -> str:
    """Quoted like its neighbour, and whenever a parser could take it for a boolean, number or date."""
    if neighbour.startswith("'"):
        return f"'{tag}'"
    bare = _PLAIN.fullmatch(tag) and tag[0] != "_" and tag.lower() not in _KEYWORDS
    return tag if bare and not neighbour.startswith('"') else literal(tag)


def list_tokens(text: str, start: int, limit: int) -> list[re.Match[str]]:
    """Of the list whose `[` is at `start`, without comments and the last `]`. Empty if it never closes."""
    tokens: list[re.Match[str]] = []
    depth = 0
    for token in _LIST_TOKEN.finditer(text, start, limit):
        depth += (token[0] == "[") - (token[0] == "]")
        if depth == 0:
            return tokens
        if not token["comment"]:
            tokens.append(token)
    return []


def last_item(tokens: list[re.Match[str]]) -> str:
    return next((token[0] for token in reversed(tokens[1:]) if token[0] != ","), "")


def into_list(tokens: list[re.Match[str]], items: list[str]) -> Splice:
    """Straight after the last item, so that a trailing comma and comments stay where they are."""
    last = next(token for token in reversed(tokens) if token[0] != ",")
    return Splice(last.end(), last.end(), ("" if last is tokens[0] else ", ") + ", ".join(items))
