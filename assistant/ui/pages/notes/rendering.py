"""A note's Markdown and images as HTML. As in an answer, every tag is ours, and nothing remote is loaded."""

import base64
import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

import streamlit as st
from markdown_it.token import Token

from assistant.locales import t
from assistant.ui.html import markdown
from assistant.ui.html.escaping import html_text, tag
from assistant.ui.pages.notes import address
from assistant.ui.pages.notes.dialect import Line, parser
from assistant.workspace import (
    Images,
    Link,
    LinkResolver,
    Note,
    Unreadable,
    is_image,
    percent_decoded,
    tags_in,
)

_SCRIPT = (Path(__file__).parent / "pictures.js").read_text(encoding="utf-8")
_TOTAL_MB = 20
_ATTACHMENT = re.compile(r"[^#|]+\.[a-z][a-z0-9]{1,5}(?=[#|]|$)")
_SCHEME = re.compile(r"[a-zA-Z][\w+.-]*:|//")
_IN_TEXT = re.compile(
    r"(?P<url>https?://[^\s<>\"，。；）]*[^\s<>\"，。；）.,;:!?)\]}])"
    r"|(?<!\S)#(?P<tag>[\w/-]+)"
    r"|(?P<block>\(\([0-9a-f-]{36}\)\))"
    r"|^(?P<property>[\w.-]+)::(?= |$)"
)
_CALLOUT = re.compile(r"\[!([\w-]+)\][+-]? *")
_ALARMING = ("warning", "caution", "danger", "error", "bug", "failure", "important")


class Pictures:
    """A note's images in the page.

    They travel beside the text, because Streamlit's Markdown takes seconds over a few megabytes. And they are
    data URLs, because an SVG file served from this origin could run scripts in a tab of its own.
    """

    def __init__(self, images: Images) -> None:
        self._images = images
        self._urls: dict[str, str] = {}
        self._room = _TOTAL_MB * 1_000_000

    def html(self, source: str, label: str) -> str:
        try:
            key = self._load(source)
        except Unreadable as error:
            return _not_shown(percent_decoded(source), str(error))
        size = re.search(r"(?:^|\|)(\d{1,4})(?:x\d+)?$", label)  # Obsidian's `|300`.
        alt, width = (label[: size.start()], f' width="{size[1]}"') if size else (label, "")
        return f'<img data-picture="{key}" alt="{html_text(alt or source)}"{width}>'

    def send(self) -> None:
        """Fills in those that `html` has named."""
        if self._urls:
            with st.container(key="unseen_pictures"):
                st.components.v2.component("pictures", js=_SCRIPT)(key="pictures", data=self._urls)

    def _load(self, source: str) -> str:
        if self._room <= 0:
            raise Unreadable(t("notes_page.images_too_large", limit=_TOTAL_MB))
        image = self._images.read(source)
        self._room -= len(image.data)
        key = hashlib.sha256(image.data).hexdigest()
        self._urls[key] = f"data:{image.media_type};base64,{base64.b64encode(image.data).decode()}"
        return key


def _not_shown(name: str, reason: str) -> str:
    return tag("span", "no-image", t("notes_page.no_image", name=name, reason=reason))


class Renderer:
    """For one drawing of one note."""

    def __init__(self, note: Note, resolver: LinkResolver, pictures: Pictures) -> None:
        self._path, self._resolver, self._pictures = note.path, resolver, pictures
        self._tasks = {task.line + 1: task.state for task in note.scan.tasks}

    def part(self, lines: Sequence[Line], target: int = 0) -> str:
        """The first block that reaches the line `target` is marked."""
        outline = any(re.match(r"\t+-(?: |$)", line.text) for line in lines)
        tokens = parser(outline).parse("\n".join(line.text for line in lines))
        html = []
        for at, token in enumerate(tokens):
            if target and token.map and not token.nesting and lines[token.map[1] - 1].number >= target:
                html.append('<span class="fn-target"></span>')
                target = 0
            if token.type == "inline":
                container = tokens[at - 2].type if at > 1 else ""
                state = self._tasks.get(lines[token.map[0]].number, "") if token.map else ""
                html.append(self._block_text(token.children or [], container, state))
            else:
                html.append(_plain(token))
        return "".join(html)

    def value(self, text: str) -> str:
        """A property's value, which may hold links."""
        return self._inline(parser(False).parseInline(text)[0].children or [])

    def _block_text(self, tokens: list[Token], container: str, state: str) -> str:
        """`state` is that of the task on its first line, if any."""
        first = tokens[0].content if tokens and tokens[0].type == "text" else ""
        if container == "blockquote_open" and (callout := _CALLOUT.match(first)):
            tokens[0].content = first[callout.end() :]
            end = next((n for n, x in enumerate(tokens) if x.type.endswith("break") and not x.level), None)
            title = self._inline(tokens[:end]) or html_text(callout[1].capitalize())
            style = "fn-callout fn-alarming" if callout[1].lower() in _ALARMING else "fn-callout"
            return f'<div class="{style}">{title}</div>{self._inline(tokens[end + 1 :] if end else [])}'
        # Any other sign in the box stays as text, since each theme gives it a meaning of its own.
        is_task = state[:1].isalpha() or state in ("[ ]", "[x]", "[X]")
        if container == "list_item_open" and is_task and first.startswith(f"{state} "):
            tokens[0].content = first.removeprefix(f"{state} ")
            done = str(state in ("[x]", "[X]", "DONE")).lower()
            box = f'<span class="fn-task" role="checkbox" aria-checked="{done}" aria-disabled="true"></span>'
            keyword = "" if state[0] == "[" else tag("span", "keyword", f"{state} ")
            return box + keyword + self._inline(tokens)
        return self._inline(tokens)

    def _inline(self, tokens: Sequence[Token]) -> str:
        html = []
        remaining = iter(tokens)
        for token in remaining:
            match token.type:
                case "link_open":
                    words = []
                    for inner in remaining:
                        if inner.type == "link_close":
                            break
                        words.append(inner.content or " " * inner.type.endswith("break"))
                    html.append(self._link(str(token.attrs["href"]), "".join(words)))
                case "embed" if is_image(name := token.content.partition("|")[0].strip()):
                    html.append(self._pictures.html(name, token.content.partition("|")[2]))
                case "embed" if (file := _ATTACHMENT.match(token.content)) and not self._resolver.find(
                    file[0]
                ):
                    html.append(_not_shown(file[0], t("notes_page.attachment")))
                case "wikilink" | "embed":
                    html.append(self._wikilink(token.content))
                case "image" if not markdown.host_of(source := str(token.attrs["src"])):
                    html.append(self._pictures.html(source, token.content))
                case "text":
                    html.append(_text(token.content))
                case _:
                    html.append(_plain(token))
        return "".join(html)

    def _link(self, url: str, words: str) -> str:
        if _SCHEME.match(url):
            return markdown.link_with_host(url, words or url)
        target, _, heading = map(percent_decoded, url.partition("#"))
        return self._to_note(Link(target, wiki=False), heading, words or target)

    def _wikilink(self, inside: str) -> str:
        name, _, label = inside.partition("|")
        target, *headings = re.split(r"#(?=[^\s#])", name)
        words = label or " › ".join(filter(None, [target, *headings]))
        link = Link(percent_decoded(target).strip(), wiki=True)
        return self._to_note(link, headings[-1] if headings else "", words)

    def _to_note(self, link: Link, heading: str, words: str) -> str:
        if path := self._resolver.resolve(self._path, link) if link.target else self._path:
            return address.link(html_text(words), f'title="{html_text(path)}"', note=path, heading=heading)
        hint = html_text(t("notes_page.unresolved", name=link.target))
        return f'<span class="fn-unresolved" title="{hint}">{html_text(words)}</span>'


def _plain(token: Token) -> str:
    return markdown.element(token, lambda _: None)


def _text(text: str) -> str:
    html, at = [], 0
    for found in _IN_TEXT.finditer(text):
        if found["url"]:
            shown = markdown.link_with_host(found[0], found[0])
        elif found["block"]:
            shown = tag("span", "unresolved", t("notes_page.block_reference"))
        elif found["property"]:
            shown = tag("span", "keyword", f"{found['property']}:")
        elif tags_in(found[0]):
            shown = tag_link(found["tag"])
        else:
            continue
        html += [html_text(text[at : found.start()]), shown]
        at = found.end()
    return "".join(html) + html_text(text[at:])


def tag_link(name: str) -> str:
    return address.link(html_text(f"#{name}"), 'class="fn-tag"', tag=name)
