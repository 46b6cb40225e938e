"""A model's Markdown as HTML that holds only tags of ours.

Streamlit's own Markdown loads images, draws diagrams and obeys `:directives[]`, but leaves an HTML block
alone. So the text is parsed here and sent as one such block, broken only by a fence for each formula.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import urlsplit

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from assistant.locales import t
from assistant.ui.html.escaping import html_text, tag
from assistant.workspace import markers

# The HTML for a cited number, or None if it is not a citation.
Cite = Callable[[int], str | None]


class Sentence(NamedTuple):
    """A span of the Markdown that has marks of its own."""

    start: int
    end: int
    cite: Cite
    # HTML: for the elements that hold its words, and what follows the last of them.
    attributes: str
    after: str


_TARGET = re.compile(r"[*_`~]*\]\([^)\n]*\)")
_MATHS = re.compile(
    r"\$\$(?P<display>[^$]+)\$\$"
    r"|\\\[\s(?!\\\])(?P<display_brackets>[^$]{1,2000}?)\\\]"
    r"|\\\((?P<brackets>[^$]{1,2000}?)\\\)"
    # Pandoc's rule, which leaves "$5 and $10" and "US$5" as money.
    r"|(?<![0-9A-Za-z])\$(?P<dollars>(?![\s$])(?:\\.|[^$\\\n`])+)(?<!\s)\$(?![0-9A-Za-z])"
)
_FENCES = {"$$": "$$", "\\[": "\\]"}
# Without a limit, a text of fences that never close would take quadratic time.
_MOST_FORMULA_LINES = 200
# CommonMark wants a space after `**注意：**`, and Chinese has none.
_CHINESE_BOLD = re.compile(r"\*\*(?P<inner>[^*\s`\[][^*\n`\[]*[：。，！？；”）」》]|[“（「《][^*\n`\[]+)\*\*")
_BOX = re.compile(r"\[[ xX]\](?= |$)")
_TASK_STATES = {
    **dict.fromkeys(("[x]", "[X]", "DONE"), "done"),
    **dict.fromkeys(("[/]", "DOING", "NOW", "STARTED", "IN-PROGRESS"), "doing"),
    **dict.fromkeys(("[-]", "CANCELED", "CANCELLED"), "cancelled"),
}
_BOXES = {"open": "☐", "doing": "◩", "done": "☑", "cancelled": "☒"}
# Chinese leaves no space around an address, so its characters end a host, and its punctuation a path.
_ENDS = r"\s<>\"`()\[\]{}\u2018-\u201d\u2026\u3000-\u303f\uff00-\uffef"
_ADDRESS = re.compile(
    rf"(?<![A-Za-z0-9.@/])(?:https?://|www\.)[^{_ENDS}/?#\u2e80-\ud7ff]++(?:[/?#](?:[^{_ENDS}]|\([^{_ENDS}]*+\))*+)?"
    r"|(?P<email>(?<![A-Za-z0-9_.+/:-])[A-Za-z0-9_.+-]++@(?!\dx\.)(?:[A-Za-z0-9-]++\.)+[A-Za-z]{2,}+(?!:\w))"
)
_REST_OF_ADDRESS = re.compile(rf"(?:(?<=http)|(?<=https))://(?:(?!&\w+;)[^{_ENDS}*\\\u2e80-\ud7ff])++")
_NO_END = ".,;:!?*_~'"
# Streamlit loads KaTeX only for a text that seems to hold a formula.
_LOAD_KATEX = "<!-- $$x$$ -->"


def parser() -> MarkdownIt:
    """CommonMark with tables and maths, without HTML or references."""
    markdown = MarkdownIt("js-default")
    # A definition could turn `[1]` into a link, and joining texts would make a citation of `\[1\]`.
    markdown.disable(["reference", "text_join"])
    markdown.inline.ruler.before("escape", "maths", _inline_maths)
    markdown.inline.ruler.before("escape", "address", _address)
    markdown.inline.ruler.before("emphasis", "chinese_bold", enclosing(_CHINESE_BOLD, "strong"))
    markdown.block.ruler.before("fence", "maths", _block_maths, {"alt": ["paragraph"]})
    markdown.core.ruler.after("block", "tasks", _tasks)
    return markdown


def _tasks(state: StateCore) -> None:
    """Takes the state off the front of each task. For a note, `env` has them by line, from its scan."""
    known = state.env.get("tasks")
    for item, token in zip(state.tokens, state.tokens[2:], strict=False):
        if item.type == "list_item_open" and token.type == "inline" and token.map:
            box = _BOX.match(token.content)
            task = (box and box[0]) if known is None else known.get(token.map[0])
            if task and token.content.startswith(task):
                token.content, token.meta["task"] = token.content.removeprefix(task).lstrip(" "), task
                item.attrs["class"] = f"fn-task-{_TASK_STATES.get(task, 'open')}"
                item.attrs["style"] = "list-style: none"


def task_box(token: Token) -> str:
    """What an `inline` token begins with, if it is a task."""
    if not (task := token.meta.get("task")):
        return ""
    status = _TASK_STATES.get(task, "open")
    checked = {"done": "true", "doing": "mixed"}.get(status, "false")
    # Each theme gives any other sign a meaning of its own, so the sign itself is shown.
    word = task if task[0] != "[" else task[1].strip() if status == "open" else ""
    name = t(f"notes_page.task_{status}")
    box = (
        f'<span class="fn-task" role="checkbox" aria-checked="{checked}" aria-disabled="true"'
        f' aria-label="{name}" title="{name}">{_BOXES[status]} </span>'
    )
    return box + (tag("span", "keyword", f"{word} ") if word else "")


def _inline_maths(state: StateInline, silent: bool) -> bool:
    if not (match := _MATHS.match(state.src, state.pos, state.posMax)):
        return False
    kind = match.lastgroup or ""
    if not silent:
        state.push("display_maths" if kind.startswith("display") else "maths", "", 0).content = match[kind]
    state.pos = match.end()
    return True


def _address(state: StateInline, silent: bool) -> bool:
    """A bare address stays one text, so that the underscores of `/__main__.html` are no emphasis."""
    if not (match := _REST_OF_ADDRESS.match(state.src, state.pos, state.posMax)):
        return False
    rest = match[0].rstrip(_NO_END)
    state.pending += rest * (not silent)
    state.pos += len(rest)
    return True


def _block_maths(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Between fences on lines of their own, a line that starts with `+` or `=` is no list or heading."""

    def line(number: int) -> str:
        return state.src[state.bMarks[number] : state.eMarks[number]].strip()

    if not (closing := _FENCES.get(line(start))):
        return False
    following = range(start + 1, min(end, start + _MOST_FORMULA_LINES))
    if (last := next((n for n in following if line(n) == closing), None)) is None:
        return False
    if not silent:
        state.push("display_maths", "", 0).content = "\n".join(map(line, range(start + 1, last)))
        state.line = last + 1
    return True


def enclosing(pattern: re.Pattern[str], name: str) -> Callable[[StateInline, bool], bool]:
    """An inline rule that puts the pattern's group `inner`, itself Markdown, in the element `name`."""

    def rule(state: StateInline, silent: bool) -> bool:
        if silent or not (match := pattern.match(state.src, state.pos, state.posMax)):
            return False
        limit = state.posMax
        state.pos, state.posMax = match.span("inner")
        state.push(f"{name}_open", name, 1)
        state.md.inline.tokenize(state)
        state.push(f"{name}_close", name, -1)
        state.pos, state.posMax = match.end(), limit
        return True

    return rule


_PARSER = parser()


def to_html(markdown: str, cite: Cite, sentences: Sequence[Sentence] = (), style: str = "prose") -> str:
    """For `st.markdown(..., unsafe_allow_html=True)`. The sentences are in order."""
    tokens = _PARSER.parse(markdown)
    if sentences:
        _find_sentences(tokens, markdown, sentences)
    return f'<div class="fn-{style}">{_render(tokens, cite)}</div>'


def _find_sentences(tokens: Sequence[Token], markdown: str, sentences: Sequence[Sentence]) -> None:
    """Cuts texts where sentences meet, and notes in each token's `meta` which one it is in.

    The parser keeps only line numbers, so each text is looked for in its lines. Signs put into the Markdown
    beforehand would change how it is parsed.
    """
    lines = [0, *(end.end() for end in re.finditer(r"\r\n?|\n", markdown)), len(markdown)]
    edges = [edge for sentence in sentences for edge in (sentence.start, sentence.end)]
    at, last = 0, dict[int, Token]()
    for block in tokens:
        if not (block.children and block.map):
            continue
        at, pieces = max(at, lines[block.map[0]]), list[Token]()
        for token in block.children:
            if token.type == "link_close" and (target := _TARGET.match(markdown, at)):
                at = target.end()
            written = token.markup if token.type == "text_special" else token.content
            if not written:
                pieces.append(token)
                continue
            found = markdown.find(written, at, lines[block.map[1]])
            start, at = (at, at) if found < 0 else (found, found + len(written))
            inside = edges[bisect_right(edges, start) : bisect_left(edges, at)] * (token.type == "text")
            for first, end in pairwise([start, *dict.fromkeys(inside), at]):
                pieces.append(
                    piece := token.copy(content=markdown[first:end] if inside else token.content, meta={})
                )
                number, is_within = divmod(bisect_right(edges, first), 2)
                if is_within:
                    piece.meta["sentence"], last[number] = sentences[number], piece
        block.children = pieces
    for number, piece in last.items():
        piece.meta["after"] = sentences[number].after


def host_of(url: str) -> str | None:
    """Where a web address really leads, with look-alike letters spelled out. None for any other address."""
    try:
        parts = urlsplit(url)
        # A browser reads a backslash as a slash, and would go to another host than the one found here.
        if parts.scheme in ("http", "https") and parts.hostname and "\\" not in parts.netloc:
            return parts.hostname.encode("idna").decode()
    except ValueError:
        pass
    return None


def link(url: str, inner: str, attributes: str = "") -> str:
    """`inner` is HTML. It stays unlinked unless `url` is a web address."""
    if host_of(url) is None:
        return inner
    return f'<a href="{html_text(url)}" target="_blank" rel="noopener noreferrer"{attributes}>{inner}</a>'


def _render(tokens: Sequence[Token], cite: Cite) -> str:
    parts: list[str] = []
    remaining = iter(tokens)
    for token in remaining:
        if token.type == "link_open":
            words, after = [], ""
            while (inner := next(remaining)).type != "link_close":
                words.append(inner.content or " " * inner.type.endswith("break"))
                after += inner.meta.get("after", "")
            parts += link_with_host(str(token.attrs["href"]), "".join(words)), after
        elif (sentence := token.meta.get("sentence")) and token.type.startswith("text"):
            parts += (
                f"<span{sentence.attributes}>{element(token, sentence.cite)}</span>",
                token.meta.get("after", ""),
            )
        else:
            parts += element(token, cite), token.meta.get("after", "")
    return "".join(parts)


def element(token: Token, cite: Cite) -> str:
    match token.type:
        case "inline":
            return task_box(token) + _render(token.children or [], cite)
        case "text":
            return with_addresses(token.content, lambda text: _with_citations(text, cite))
        case "softbreak" | "hardbreak":
            return "<br>"
        case "hr":
            return "<hr>"
        case "image":
            return link_with_host(str(token.attrs["src"]), t("ui.image", alt=token.content).strip(" :："))
        case "code_inline":
            return f"<code>{html_text(token.content)}</code>"
        case "fence" | "code_block":
            return _code(token)
        case "maths" | "display_maths":
            return _maths(token.content, display=token.type == "display_maths")
    return _structure(token) if token.nesting else html_text(token.content)


def _structure(token: Token) -> str:
    if token.hidden:
        return ""
    # A formula may not stand inside a <p>, and Streamlit would make page headings of <h1> to <h6>.
    if token.type == "paragraph_open":
        return '<div class="fn-paragraph">'
    if token.type == "heading_open":
        return f'<div class="fn-heading" role="heading" aria-level="{min(int(token.tag[1]) + 2, 6)}">'
    if token.type in ("paragraph_close", "heading_close"):
        return "</div>"
    if token.nesting < 0:
        return f"</{token.tag}>"
    attributes = "".join(f' {name}="{html_text(str(value))}"' for name, value in token.attrs.items())
    return f"<{token.tag}{attributes}>"


def _with_citations(text: str, cite: Cite) -> str:
    html, at = "", 0
    for marker in markers(text):
        marks = [cite(number) for number in marker.ids]
        if all(marks):
            html += html_text(text[at : marker.start]) + "".join(filter(None, marks))
            at = marker.end
    return html + html_text(text[at:])


def with_addresses(text: str, between: Callable[[str], str]) -> str:
    """Bare web and mail addresses become links. `between` makes HTML of the rest."""
    html, at = list[str](), 0
    for found in _ADDRESS.finditer(text):
        words = found[0].rstrip(_NO_END)
        if found["email"]:
            shown = f'<a href="mailto&#58;{html_text(words)}" target="_blank">{html_text(words)}</a>'
        elif words.startswith("www."):
            url = f"https://{words}"
            shown = (
                link(url, html_text(words))
                if host_of(url) == words.split("/")[0]
                else link_with_host(url, words)
            )
        else:
            shown = link_with_host(words, words)
        html += between(text[at : found.start()]), shown
        at = found.start() + len(words)
    return "".join(html) + between(text[at:])


def link_with_host(url: str, words: str, inner: str = "") -> str:
    """`inner` is the HTML that shows the words, if they are more than text."""
    host = host_of(url)
    shown = link(url, inner or html_text(words))
    return (
        shown
        if host is None or host_of(words) == host == urlsplit(url).netloc
        else f"{shown} {tag('span', 'host', host)}"
    )


def _code(token: Token) -> str:
    language = re.split(r"\W", token.info.strip().lower())[0]
    if language == "math":
        return _maths(token.content, display=True)
    if not language.isascii() or language in ("", "mermaid"):  # A diagram can name a remote image.
        language = "text"
    return f'<pre><code class="language-{language}">{html_text(token.content)}</code></pre>'


def _maths(tex: str, display: bool) -> str:
    """On one line that starts with a command, the formula can't close its fence."""
    style, size = ("display", r"\displaystyle") if display else ("inline", r"\textstyle")
    formula = " ".join(tex.split())
    return f'<span class="fn-{style}-maths">\n\n```math\n{size} {formula}\n```\n\n{_LOAD_KATEX}</span>'
