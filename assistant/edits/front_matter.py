"""Where a change goes in YAML or TOML front matter. None stands for a form that can't be changed in place."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from assistant.edits.splices import NoteText, Refused, Splice
from assistant.locales import t
from assistant.vault.markdown.header import TAG_KEYS, YAML_KEY

if TYPE_CHECKING:
    from tomlkit import TOMLDocument


class Bare(str):
    """A number, a date or a word that is written without quotes."""


Value = str | bool | list[str]

_QUOTED = r"""(?:"(?:[^"\\]|\\[\s\S])*+"|'(?:[^']|'')*+')"""
_QUOTED_VALUE = re.compile(_QUOTED)
_ITEM = re.compile(r"( *-)(?:( +)(.*))?$")
_HASH_TAG = re.compile(r"#[^\s#]")
_GAP = re.compile(r"(?:\s+|#.*)*+")
_COMMENT = re.compile(r"[ \t]#")
NOTHING = ("", "~", "null", "Null", "NULL", '""', "''")
# In `[#a, #b]`, which note apps accept, `#b` is a tag and no comment.
_LIST_TOKEN = re.compile(
    rf"""(?P<comment>(?<=[\s,])#(?:[ \t].*|[^\]\n]*$))|{_QUOTED}|[\[\],]|[^\s\[\],]+""", re.MULTILINE
)
_PLAIN = re.compile(r"[^\W\d][\w/-]*")
_NUMBER_OR_DAY = re.compile(
    r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?|\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])", re.ASCII
)
_KEYWORDS = ("true", "false", "yes", "no", "on", "off", "y", "n", "null")
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


@dataclass(frozen=True, slots=True)
class _Entry:
    # The lines of the key and of the end of its value, and the place after the colon.
    first: int
    last: int
    colon: int


def yaml_with_tags(source: NoteText, tags: list[str]) -> Splice | None:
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
        tokens = _list_tokens(source.text, start, source.end_of(entry.last))
        return _into_list(tokens, [yaml_tag(tag, _last_item(tokens)) for tag in tags]) if tokens else None
    if item := _ITEM.match(source.lines[source.text.count("\n", 0, start)]):
        lead = item[1] + (item[2] if item[3] else " ")
        return source.after(entry.last, "\n".join(lead + yaml_tag(tag, item[3] or "") for tag in tags))
    if value[0] in "|>&*!{" or "\n" in value or YAML_KEY.match(value):
        return None
    if re.search("[,，、]", value):
        end -= value[0] in "\"'"
        return Splice(end, end, "".join(f", {tag}" for tag in tags))
    return Splice(start, end, f"[{value}, {', '.join(yaml_tag(tag, value) for tag in tags)}]")


def yaml_with_property(source: NoteText, name: str, value: Value) -> Splice:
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


def yaml_lines(source: NoteText, name: str) -> range | None:
    """Those of a top-level property, with its value."""
    entry = _entry(source, name)
    return range(entry.first, entry.last + 1) if entry else None


def toml_lines(source: NoteText, name: str) -> range | None:
    """Also of a key under a table, such as `taxonomies.tags`."""
    key = re.compile(rf"""\s*["']?{re.escape(name.rpartition(".")[2])}["']?\s*=\s*(.?)""", re.IGNORECASE)
    for line in _inside(source):
        if found := key.match(source.lines[line]):
            start = source.starts[line] + found.start(1)
            tokens = (
                _list_tokens(source.text, start, source.starts[source.header.end - 1])
                if found[1] == "["
                else []
            )
            end = source.text.index("]", tokens[-1].end()) if tokens else start
            return range(line, source.text.count("\n", 0, end) + 1)
    return None


def toml_with_tags(source: NoteText, tags: list[str]) -> Splice | None:
    import tomlkit
    from tomlkit.items import String

    def add(document: "TOMLDocument") -> None:
        places = filter(None, (_toml_place(document, name) for name in TAG_KEYS))
        table, key = next(places, (document, "tags"))
        if not isinstance(old := table.get(key, ""), list):
            table[key] = [old] if old else []
        quoted = any(tag.as_string().startswith("'") for tag in table[key][-1:] if isinstance(tag, String))
        table[key].extend(tomlkit.string(tag, literal=quoted) for tag in tags)

    return _toml_changed(source, add)


def toml_with_property(source: NoteText, name: str, value: Value) -> Splice | None:
    import tomlkit

    def put(document: "TOMLDocument") -> None:
        table, key = _toml_place(document, name.casefold()) or (document, name)
        is_word = isinstance(value, Bare) and value[0].isalpha()
        table[key] = tomlkit.value(json.dumps(value, ensure_ascii=False) if is_word else literal(value))

    return _toml_changed(source, put)


def literal(value: Value) -> str:
    """JSON's spelling, which YAML 1.1, YAML 1.2 and TOML all read alike."""
    if isinstance(value, Bare):
        return str(value)
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(value, ensure_ascii=False))


def typed(text: str) -> Value:
    """A value as a person or a model types it. Only a list has to be JSON."""
    text = text.strip()
    with suppress(ValueError, RecursionError):
        if isinstance(items := json.loads(text), list) and not text.startswith("[["):
            return [item if isinstance(item, str) else json.dumps(item) for item in items]
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    return Bare(text) if _NUMBER_OR_DAY.fullmatch(text) or (text and yaml_tag(text) == text) else text


def yaml_tag(tag: str, neighbour: str = "") -> str:
    """Quoted like its neighbour, and whenever a parser could take it for a boolean, number or date."""
    if neighbour.startswith("'"):
        return f"'{tag}'"
    bare = _PLAIN.fullmatch(tag) and tag[0] != "_" and tag.lower() not in _KEYWORDS
    return tag if bare and not neighbour.startswith('"') else literal(tag)


def _inside(source: NoteText) -> range:
    return range(source.header.start + 1, source.header.end - 1)


def _is_content(line: str) -> bool:
    return line.lstrip()[:1] not in ("", "#")


def _indent(source: NoteText) -> str:
    first = next(filter(_is_content, (source.lines[number] for number in _inside(source))), "")
    return first[: len(first) - len(first.lstrip())]


def _new_entry(source: NoteText, line: str) -> Splice:
    return source.after(source.header.end - 2, _indent(source) + line)


def _entry(source: NoteText, name: str) -> _Entry | None:
    keys = {key.line: key for key in source.scan.keys}
    named = [number for number, key in keys.items() if key.name == name]
    if not named:
        return None
    if len(named) > 1:
        raise Refused(t("edits.key_twice", path=source.path, name=name, line=named[1] + 1))
    first = named[0]
    stop = next((number for number in keys if number > first), source.header.end - 1)
    # In a block of text, an indented `#` starts no comment.
    is_block = source.lines[first][keys[first].end :].lstrip().startswith(("|", ">"))
    last = max(
        number
        for number in range(first, stop)
        if _is_content(line := source.lines[number]) or (is_block and line[:1] == " " and line.strip())
    )
    return _Entry(first, last, source.starts[first] + keys[first].end)


def _value(source: NoteText, entry: _Entry) -> tuple[int, int]:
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


def _toml_changed(source: NoteText, change: Callable[["TOMLDocument"], None]) -> Splice | None:
    import tomlkit

    start, end = source.starts[source.header.start + 1], source.starts[source.header.end - 1]
    with suppress(tomlkit.exceptions.TOMLKitError):
        # It puts some tables in another order, and no byte may move that was not asked for.
        if (document := tomlkit.parse(old := source.text[start:end])).as_string() == old:
            change(document)
            return Splice(start, end, document.as_string())
    return None


def _toml_place(table: Any, name: str) -> tuple[Any, str] | None:
    """The table that has the dotted `name` in any letter case, and its key there."""
    first, _, rest = name.partition(".")
    key = next((key for key in table if key.casefold() == first), None) if isinstance(table, dict) else None
    return None if key is None else _toml_place(table[key], rest) if rest else (table, key)


def _list_tokens(text: str, start: int, limit: int) -> list[re.Match[str]]:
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


def _last_item(tokens: list[re.Match[str]]) -> str:
    return next((token[0] for token in reversed(tokens[1:]) if token[0] != ","), "")


def _into_list(tokens: list[re.Match[str]], items: list[str]) -> Splice:
    """Straight after the last item, so that a trailing comma and comments stay where they are."""
    last = next(token for token in reversed(tokens) if token[0] != ",")
    return Splice(last.end(), last.end(), ("" if last is tokens[0] else ", ") + ", ".join(items))
