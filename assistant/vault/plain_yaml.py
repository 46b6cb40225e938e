"""The front matter that most notes have, read several times faster than a YAML parser can."""

import re
from collections.abc import Sequence

_MOST_LINES = 1000
_VALUE = (
    r"""(?: +(?:"([^"\\#]*)"|'([^'#]*)'|(\[\])|([^-?:,\[\]{}#&*!|>'"%@` ](?:[^:#]++|:(?=[^ #]))*+)))? *"""
)
_LINE = re.compile(rf"(?:(\w[\w -]{{0,100}}):|( *-)){_VALUE}")


def plain_properties(lines: Sequence[str]) -> dict[str, tuple[str, ...]] | None:
    """Reads `key: value` lines and lists of one-line items. None if there is anything else."""
    if len(lines) > _MOST_LINES:
        return None
    properties: dict[str, tuple[str, ...]] = {}
    key = ""
    # The indented dash that the open list's items start with: "" before its first, None outside a list.
    dash = None
    for line in filter(None, lines):
        if not (line.isprintable() and (found := _LINE.fullmatch(line))):
            return None
        name, item, double, single, _empty_list, plain = found.groups()
        value = (plain or double or single or "").strip()
        if name:
            if (key := name.rstrip().casefold()) in properties:
                return None
            properties[key] = (value,) if value else ()
            dash = "" if found.lastindex == 1 else None
        elif dash in ("", item):
            dash = item
            properties[key] += (value,) if value else ()
        else:
            return None
    return properties
