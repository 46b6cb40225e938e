"""What a note's properties mean: its aliases, tags and privacy."""

import re
from collections.abc import Iterable, Iterator

from assistant.text.terms import folded
from assistant.vault.markdown.header import TAG_KEYS, Properties
from assistant.vault.markdown.inline import tags_in
from assistant.vault.markdown.scan import Scan
from assistant.vault.names import is_from_notion

_ITEM = re.compile(r"\[\[([^\[\]]+)\]\]|([^,，、;；\[\]]+)")
_PRIVATE_WORDS = ("private", "私密", "隐私", "隱私")
_PRIVATE = "|".join(_PRIVATE_WORDS)
_ACCESS_KEYS = ("visibility", "privacy", "access", "可见性", "可見性")
# A field opens a line, after any bullet, quote or comment sign, or it stands in brackets or a comment.
_PRIVATE_FIELD = re.compile(
    rf"""(?:^[ \t>*+#%-]*+|[\[(]|%%|<!--|\[!\w{{1,20}}\][+-]?)[ \t"'*_]*+
    (?: (?:is[_-]?)?(?:{_PRIVATE}) ["'*_ ]*+ [:：=]{{1,2}} [ \t"'*_]*+ (?:true|yes|y|on|1|是)
      | (?:{"|".join(_ACCESS_KEYS)}) ["'*_ ]*+ [:：=]{{1,2}} [ \t"'*_\[]*+ (?:{_PRIVATE})
    ) ["'*_ \t.。]*+ (?:$|[\#,}}\])]|%%|-->|<!--)
    | (?:%%|<!--)[ \t]*+ \#?(?:{_PRIVATE}) [ \t]*+ (?:%%|-->)
    # A tag with no space before it is none to an app, but is meant as one. A link to a heading is not.
    | (?<![A-Za-z0-9/.&=\[\#])(?<!\]\() \#(?:{_PRIVATE}) (?![\w|-]|\]\])""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_TAG_LINE = re.compile(r"(?:^[ \t>*-]*+|%% ?|<!-- ?)(?:tags?|标签)[:：]{1,2}((?:(?!%%|-->).)*)", re.I | re.M)
_SPACED_TAGS = re.compile(r"^tags?: ([\w /-]+)$", re.IGNORECASE | re.MULTILINE)
_NO = ("false", "no", "n", "off", "0", "null", "~", "否")
ALIAS_KEYS = ("aliases", "alias", "别名")
_NOTION_PROPERTY = re.compile(r"([^\s:][^:]{0,40}): (.+)")


def properties_of(path: str, scan: Scan) -> Properties:
    """Notion exports a page's properties as one paragraph of `Name: value` lines under the title."""
    if scan.title_line != 0 or not is_from_notion(path):
        return scan.header.properties
    properties: Properties = {}
    for line in scan.lines[2:]:
        if not line.strip():
            break
        if not (found := _NOTION_PROPERTY.fullmatch(line)):
            return {}
        properties[found[1].casefold()] = (found[2].strip(),)
    return properties


def aliases_of(properties: Properties) -> tuple[str, ...]:
    aliases = list(_items(properties.get("alias", ())))
    for key in ("aliases", "别名"):
        # In a list of several, a comma belongs to the alias: "Smith, Jo".
        values = properties.get(key, ())
        aliases += _items(values) if len(values) == 1 else (value.strip("[]") for value in values)
    return _distinct(aliases)


def header_tags(properties: Properties) -> list[str]:
    return listed_tags(value for key in TAG_KEYS for value in properties.get(key, ()))


def tags_of(properties: Properties, scan: Scan) -> tuple[str, ...]:
    return _distinct([*header_tags(properties), *(tag.name for tag in scan.tags)])


def listed_tags(values: Iterable[str]) -> list[str]:
    return [tag for item in _items(values) for part in re.split(r"(?:^|\s)#", item) if (tag := part.strip())]


def is_private(scan: Scan) -> bool:
    """Fails closed: a misspelt value, a broken header or a misplaced line all keep the note private."""
    header, lines, prose, properties = scan.header, scan.lines, scan.prose, scan.header.properties
    if any(value.casefold() not in _NO for key in _PRIVATE_WORDS for value in properties.get(key, ())):
        return True
    head = "\n".join(lines if header.fault else lines[: header.end])
    if not any(map(f"{head}\n{prose}".lower().__contains__, _PRIVATE_WORDS)):
        return False
    # A header may hold several properties on one line: {a: 1, private: true}.
    if _PRIVATE_FIELD.search(head.replace("{", "\n").replace(",", "\n") + "\n" + prose):
        return True
    # Tags may also be listed out of place: under a title, as Notion exports them, or in a block.
    strays = [found[1].strip("[] ").replace('"', "") for found in _TAG_LINE.finditer(prose)]
    labels = (
        *" ".join(_SPACED_TAGS.findall(head)).split(),
        *listed_tags(strays),
        *header_tags(properties),
        *(tag.name for tag in tags_in(prose)),  # Also where an app would see none.
        *(value for key in _ACCESS_KEYS for value in properties.get(key, ())),
    )
    return any(folded(label).partition("/")[0] in _PRIVATE_WORDS for label in labels)


def _items(values: Iterable[str]) -> Iterator[str]:
    return ((link or plain).strip() for value in values for link, plain in _ITEM.findall(value))


def _distinct(names: Iterable[str]) -> tuple[str, ...]:
    first: dict[str, str] = {}
    for name in filter(None, names):
        first.setdefault(folded(name), name)
    return tuple(first.values())
