"""The HTML in a note that is harmless. Each such tag is written anew, and any other stays text."""

import html
import re
from collections.abc import Sequence

from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

_TAG = re.compile(r"<(/?)([a-zA-Z][a-zA-Z0-9]*)((?:\s(?:[^<>\"']|\"[^<\"]*+\"|'[^<']*+')*+)?)/?>")
_ATTRIBUTE = re.compile(r"""(?<![\w-])([\w-]++)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+)))?""")


def _as_they_are(names: str) -> dict[str, str]:
    return {name: name for name in names.split()}


# By a tag's name, the opening tag that is written for it.
_INLINE = _as_they_are("b strong i em u s del ins mark sub sup kbd small code abbr cite q span") | {
    "font": "span",
    "strike": "s",
    "a": "span",
}
_TABLE_PARTS = _as_they_are("thead tbody tfoot tr th td caption")
_BLOCKS = {
    **_as_they_are("div details summary blockquote ul ol li table figure figcaption"),
    **_TABLE_PARTS,
    **{f"h{n}": f'div class="fn-heading" role="heading" aria-level="{min(n + 2, 6)}"' for n in range(1, 7)},
    "p": 'div class="fn-paragraph"',
    "center": 'div class="fn-centred"',
}
_EMPTY = {"br": "hardbreak", "hr": "hr", "img": "image"}
_DEEPEST = 20


def rule(state: StateInline, silent: bool) -> bool:
    """A rule for markdown-it. `<br>`, `<hr>` and `<img>` become the tokens that Markdown has for them."""
    if not (found := _TAG.match(state.src, state.pos, state.posMax)):
        return False
    name, closes = found[2].lower(), bool(found[1])
    given = {m[1].lower(): html.unescape(m[2] or m[3] or m[4] or "") for m in _ATTRIBUTE.finditer(found[3])}
    if not (name in _INLINE or name in _BLOCKS or name in _EMPTY) or (name == "img" and not given.get("src")):
        return False
    if not silent:
        token = state.push(_EMPTY.get(name, "tag_close" if closes else "tag_open"), name, 0)
        token.attrs.update(given)
        token.content = "" if name in _EMPTY else found[0]
        if name == "img":
            width = given.get("width", "").removesuffix("px")
            token.content = given.get("alt", "") + f"|{width}" * bool(re.fullmatch(r"\d{1,4}%?", width))
    state.pos = found.end()
    return True


def is_block(token: Token) -> bool:
    return token.type in ("tag_open", "tag_close") and token.tag in _BLOCKS


def pair(tokens: Sequence[Token]) -> None:
    """Within one block's text. In "Press <q> to quit" the tag is never closed, and is meant as text."""
    # For each open piece of Markdown, such as emphasis, the tags that wait to be closed within it.
    levels: list[dict[str, list[Token]]] = [{}]
    for token in tokens:
        waiting = levels[-1]
        if token.nesting > 0:
            levels.append({})
        elif token.nesting < 0:
            levels.pop()
        elif token.type == "tag_open" and token.tag in _INLINE:
            waiting.setdefault(token.tag, []).append(token)
            token.type = "text"
        elif token.type == "tag_close" and waiting.get(token.tag):
            opening = waiting[token.tag].pop()
            opening.type = "tag_open"
            if token.tag == "a" and opening.attrs.get("href"):
                opening.type, token.type = "link_open", "link_close"
                opening.content = token.content = ""
        elif token.type == "tag_close" and token.tag in _INLINE:
            token.type = "text"


class Nesting:
    """A note's tag closes within the block that it opened in, and closes nothing of the page's."""

    def __init__(self) -> None:
        self._levels: list[list[str]] = [[]]

    def enter(self) -> None:
        self._levels.append([])

    def leave(self) -> str:
        return _closed(self._levels.pop())

    def write(self, token: Token) -> str:
        opened, name = self._levels[-1], token.tag
        if token.type == "tag_close":
            if name not in opened:
                return ""
            at = len(opened) - 1 - opened[::-1].index(name)
            closing, opened[at:] = opened[at:], []
            return _closed(closing)
        if len(opened) >= _DEEPEST or (name in _TABLE_PARTS and "table" not in opened):
            return ""
        opened.append(name)
        spans = ((key, str(token.attrs.get(key))) for key in ("colspan", "rowspan"))
        kept = "".join(f' {key}="{n}"' for key, n in spans if re.fullmatch("[0-9]{1,2}", n))
        return f"<{_written(name)}{kept}{' open' * (name == 'details' and 'open' in token.attrs)}>"


def _written(name: str) -> str:
    return _INLINE.get(name) or _BLOCKS[name]


def _closed(names: list[str]) -> str:
    return "".join(f"</{_written(name).split()[0]}>" for name in reversed(names))
