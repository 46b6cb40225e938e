"""How a value is spelled in YAML and TOML."""

import json
import re

from assistant.vault.editing.source import Splice

QUOTED = r"""(?:"(?:[^"\\]|\\[\s\S])*+"|'(?:[^']|'')*+')"""
# In `[#a, #b]`, which note apps accept, `#b` is a tag and no comment.
_LIST_TOKEN = re.compile(
    rf"""(?P<comment>(?<=[\s,])#(?:[ \t].*|[^\]\n]*$))|{QUOTED}|[\[\],]|[^\s\[\],]+""", re.MULTILINE
)
_PLAIN = re.compile(r"[^\W\d][\w/-]*")
_KEYWORDS = ("true", "false", "yes", "no", "on", "off", "y", "n", "null")
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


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
