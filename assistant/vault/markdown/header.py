"""A note's properties: YAML or TOML front matter, or Logseq's `key:: value` lines."""

import datetime
import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from assistant.locales import t

MAX_CHARACTERS = 200_000
MAX_DEPTH = 30
MAX_VALUES = 20_000
TAG_KEYS = ("tags", "tag", "标签", "標籤", "taxonomies.tags")

Properties = dict[str, tuple[str, ...]]
Style = Literal["yaml", "toml", "logseq"]

_LOGSEQ = re.compile(r"(?:- |[ \t]{0,4})([^\s:]+)::(?:\s+|$)(.*)")
YAML_KEY = re.compile(r"""("[^"]*"|'[^']*'|[^\s#:\[{"'-][^:]{0,200}):(?:\s+|$)(.*)""")
_YAML_ITEM = re.compile(r"(\s*-\s+)(.*)")
_TOML_DEEP_KEY = re.compile(rf"""(?:\. *+(?:[\w-]++|"[^".]*+"|'[^'.]*+') *+){{{MAX_DEPTH}}}""")
_TOML_KEY = re.compile(r"""\s*["']?([\w-]+)["']?\s*=(.*)""")


@dataclass(frozen=True, slots=True)
class Fault:
    line: int
    reason: str


@dataclass(frozen=True, slots=True)
class Header:
    """`lines[start:end]` is the header with its delimiters. With a fault, properties are a best effort."""

    style: Style | None = None
    start: int = 0
    end: int = 0
    properties: Properties = field(default_factory=dict)
    fault: Fault | None = None


class Key(NamedTuple):
    """Where a top-level property is named. `end` is the column after its colon or its equals sign."""

    name: str
    line: int
    column: int
    end: int


class _TooComplex(Exception):
    pass


def parse_header(lines: Sequence[str]) -> Header:
    start = next((number for number, line in enumerate(lines) if line.strip()), None)
    if start is None:
        return Header()
    opening = lines[start].rstrip()
    if opening not in ("---", "+++"):
        return _logseq_header(lines, start)
    closings = ("---", "...") if opening == "---" else ("+++",)
    last = next((n for n in range(start + 1, len(lines)) if lines[n].rstrip() in closings), None)
    if last is None:
        return Header(fault=Fault(start + 1, t("vault.header_open", mark=opening)))
    style: Style = "yaml" if opening == "---" else "toml"
    inside = lines[start + 1 : last]
    try:
        if sum(map(len, inside)) > MAX_CHARACTERS:
            raise _TooComplex
        properties, fault = (_yaml if style == "yaml" else _toml)(inside, start + 2)
    except (_TooComplex, RecursionError):
        reason = t("vault.header_limit", size=MAX_CHARACTERS, depth=MAX_DEPTH, values=MAX_VALUES)
        return Header(style, start, last + 1, {}, Fault(start + 1, reason))
    if fault and not properties:
        return Header(fault=fault)
    return Header(style, start, last + 1, properties, fault)


def keys_in(lines: Sequence[str], header: Header) -> Iterator[Key]:
    inside = range(header.start, header.end)[slice(None) if header.style == "logseq" else slice(1, -1)]
    # All of a YAML header may be indented.
    first = next((lines[n] for n in inside if lines[n].lstrip()[:1] not in ("", "#")), "")
    indent = first.removesuffix(first.lstrip()) if header.style == "yaml" else ""
    pattern, sign = {"logseq": (_LOGSEQ, "::"), "toml": (_TOML_KEY, "=")}.get(
        header.style or "", (YAML_KEY, ":")
    )
    for number in inside:
        line = lines[number]
        if header.style == "toml" and line.startswith("["):
            return
        if line.startswith(indent) and (found := pattern.match(line, len(indent))):
            yield Key(_key(found[1]), number, found.start(1), line.index(sign, found.end(1)) + len(sign))


def _logseq_header(lines: Sequence[str], start: int) -> Header:
    properties: Properties = {}
    end = start
    while end < len(lines) and (found := _LOGSEQ.match(lines[end])):
        if end > start and lines[end].startswith("- "):
            break
        properties[found[1].casefold()] = _as_written(found[2])
        end += 1
    return Header("logseq", start, end, properties) if properties else Header()


def _yaml(lines: Sequence[str], first_line: int) -> tuple[Properties, Fault | None]:
    # Loaded on first use: many commands never need it.
    import yaml
    from frontmatter.default_handlers import YAMLHandler

    # The base loader keeps `no`, `1.10` and `12:30` as written.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    source = "\n".join(lines)
    if "[[" in source or "#" in source:
        source = "\n".join(_quote_note_syntax(lines))
    try:
        # Loading recurses in C, where a header long enough to nest very deeply would crash the process.
        depth = 0
        for event in yaml.parse(source, loader) if len(source) > 1000 else ():
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise _TooComplex
        loaded = YAMLHandler().load(source, Loader=loader)
    except (yaml.YAMLError, ValueError) as error:
        # A missing bracket, quote or colon is only noticed later, so there the start is the place to fix.
        unclosed = re.search("flow|quoted|simple key", getattr(error, "context", None) or "")
        mark = getattr(error, "context_mark" if unclosed else "problem_mark", None)
        line = first_line + (min(mark.line, len(lines) - 1) if mark else 0)
        return _salvage_yaml(lines), Fault(line, t("vault.header_invalid", style="YAML"))
    if loaded and not isinstance(loaded, dict):
        return {}, Fault(first_line, t("vault.header_prose"))
    return _flatten(loaded or {}), None


def _quote_note_syntax(lines: Sequence[str]) -> Iterator[str]:
    """YAML would read `[[Note]]` as nested lists, and `#tag` as a comment."""
    key, literal = "", False
    for line in lines:
        if found := YAML_KEY.match(line):
            key, literal = _key(found[1]), found[2].startswith(("|", ">"))
        elif not literal:
            found = _YAML_ITEM.match(line)
        if found and ("[[" in found[2] or "#" in found[2]):
            value = found[2].partition(" # ")[0].rstrip()
            is_link = value.startswith("[[") and value.endswith("]]")
            is_tag = key in TAG_KEYS and re.match(r"\[?#[^\s#]|[^\[\"'#]+#[^\s#]", value)
            if is_link or is_tag:
                value = value if is_link else value.strip("[]")
                line = line[: found.start(2)] + "'" + value.replace("'", "''") + "'"
        yield line


def _salvage_yaml(lines: Sequence[str]) -> Properties:
    """One bad line should not cost a note its title, tags and date."""
    values: dict[str, list[str]] = {}
    current: list[str] = []
    for line in lines:
        if found := YAML_KEY.match(line):
            current = values.setdefault(_key(found[1]), [])
        if found := found or _YAML_ITEM.match(line):
            current.extend(_loose_values(found[2]))
    return {key: tuple(items) for key, items in values.items()}


def _toml(lines: Sequence[str], first_line: int) -> tuple[Properties, Fault | None]:
    # tomllib takes quadratic time over a long dotted key.
    if any(map(_TOML_DEEP_KEY.search, lines)):
        raise _TooComplex
    try:
        return _flatten(tomllib.loads("\n".join(lines), parse_float=str)), None
    except ValueError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = first_line + (int(place[1]) if place else len(lines)) - 1
        pairs = filter(None, map(_TOML_KEY.match, lines))
        salvaged = {_key(pair[1]): _loose_values(pair[2]) for pair in pairs}
        return salvaged, Fault(line, t("vault.header_invalid", style="TOML"))


def _loose_values(text: str) -> tuple[str, ...]:
    text = text.partition(" # ")[0].strip()
    items = text.strip("[]").split(",") if text.startswith("[") and not text.startswith("[[") else [text]
    return tuple(value for item in items for value in _as_written(item.strip().strip("\"'")))


def _flatten(loaded: dict[str, object]) -> Properties:
    """Nested keys are joined with a dot. The counts bound what YAML aliases can expand to."""
    values: dict[str, list[str]] = {}
    count = size = 0

    def visit(key: str, value: object, depth: int) -> None:
        nonlocal count, size
        count += 1
        size += len(key) + (len(value) if isinstance(value, str) else 0)
        if depth > MAX_DEPTH or count > MAX_VALUES or size > 10 * MAX_CHARACTERS:
            raise _TooComplex
        if isinstance(value, dict):
            for name, item in value.items():
                visit(f"{key}.{_key(name)}" if key else _key(name), item, depth + 1)
        elif isinstance(value, list):
            values.setdefault(key, [])
            for item in value:
                visit(key, item, depth + 1)
        else:
            values.setdefault(key, []).extend(_as_written(value))

    visit("", loaded, 0)
    return {key: tuple(items) for key, items in values.items()}


def _key(name: str) -> str:
    return name.strip().strip("\"'").casefold()


def _as_written(value: object) -> tuple[str, ...]:
    """TOML's dates, numbers and booleans come back typed."""
    if isinstance(value, str):
        text = value.strip()
    else:
        text = value.isoformat() if isinstance(value, datetime.date) else str(value).lower()
    return (text,) if text else ()
