"""Where a change goes in YAML front matter. None stands for a form that can't be changed in place."""

import re
from dataclasses import dataclass

from assistant.texts import t
from assistant.vault.editing.refusal import Refused
from assistant.vault.editing.source import Source, Splice
from assistant.vault.editing.values import QUOTED, into_list, last_item, list_tokens, literal, yaml_tag
from assistant.vault.header import TAG_KEYS

_KEY = r"""("[^"]*"|'[^']*'|[^\s#:\[{"'-][^:]{0,200}):(?=\s|$)"""
_QUOTED = re.compile(QUOTED)
_ITEM = re.compile(r"( *-)(?:( +)(.*))?$")
_HASH_TAG = re.compile(r"#[^\s#]")
_GAP = re.compile(r"(?:\s+|#.*)*+")
_COMMENT = re.compile(r"[ \t]#")
NOTHING = ("", "~", "null", "Null", "NULL", '""', "''")


@dataclass(frozen=True, slots=True)
class _Entry:
    # The lines of the key and of the end of its value, and the place after the colon.
    first: int
    last: int
    colon: int


def adding_tags(source: Source, tags: list[str]) -> Splice | None:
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
    if value[0] in "|>&*!{" or "\n" in value or re.match(_KEY, value):
        return None
    if re.search("[,，、]", value):
        end -= value[0] in "\"'"
        return Splice(end, end, "".join(f", {tag}" for tag in tags))
    return Splice(start, end, f"[{value}, {', '.join(yaml_tag(tag, value) for tag in tags)}]")


def setting(source: Source, name: str, value: str | bool) -> Splice:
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
    key = re.compile(_indent(source) + _KEY)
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
    if quoted := _QUOTED.match(source.text, start, source.starts[source.header.end - 1]):
        return quoted.span()
    is_block = source.text[start] in "|>" and entry.last > entry.first
    comment = None if is_block else _COMMENT.search(source.text, max(start, source.starts[entry.last]), limit)
    return start, start + len(source.text[start : comment.start() if comment else limit].rstrip())
