"""A note's Markdown as HTML. As in an answer, every tag is ours, and nothing remote is loaded."""

import re
from collections.abc import Iterator, Sequence
from itertools import count

from markdown_it.token import Token

from assistant.locales import t
from assistant.ui.html import markdown
from assistant.ui.html.escaping import html_text, tag
from assistant.ui.pages.notes import address, dialect, tags
from assistant.ui.pages.notes.attachments import Delivery, not_shown
from assistant.ui.pages.notes.dialect import Line, parser
from assistant.workspace import (
    Attachments,
    Link,
    Note,
    Unreadable,
    Workspace,
    is_image,
    is_markdown,
    name_and_label,
    percent_decoded,
    readable,
    split_target,
    tags_in,
)

_HAS_SUFFIX = re.compile(r"\.[a-zA-Z0-9]{1,10}$")
_SCHEME = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]*):|//")
# These run code or carry a document of their own, or the browser refuses them. The rest are other apps'.
_NEVER_LINKED = re.compile(r".?|https?|javascript|vbscript|data|blob|file(?:system)?|about|view-source|jar")
_BLOCK_REFERENCE = r"\(\((?P<block>[0-9a-f-]{36})\)\)"
_IN_TEXT = re.compile(rf"(?<!\S)#[\w/-]+|{_BLOCK_REFERENCE}|^(?P<property>[\w.-]+)::(?= |$)")
_TARGET = '<span class="fn-target"></span>'

# Limits on what one drawing takes in from elsewhere: embeds, quoted blocks and footnotes.
_DEEPEST = 4
_MOST_EMBEDS = 50
_MOST_CHARACTERS = 150_000
_MOST_CHARACTERS_READ = 5_000_000
_LONGEST_QUOTE = 300


class Reading:
    """What one drawing of a note shares with the notes that it embeds."""

    def __init__(self, workspace: Workspace, files: Attachments, note: Note) -> None:
        self.files, self.delivery = files, Delivery()
        self.index, self.resolver = workspace.index, workspace.index.resolver()
        self.embeds_left, self.room, self.spots = _MOST_EMBEDS, _MOST_CHARACTERS, count()
        self._workspace, self._notes, self._to_read = workspace, {note.path: note}, _MOST_CHARACTERS_READ

    def note(self, path: str) -> Note:
        if path not in self._notes:
            if self._to_read <= 0:
                raise Unreadable(t("notes_page.embed_limit"))
            self.files.watch(path)
            self._notes[path] = self._workspace.read(path)
            self._to_read -= sum(map(len, self._notes[path].lines))
        return self._notes[path]


class Renderer:
    """For one note, or the lines of one that are embedded. `trail` leads from the page's note to it."""

    def __init__(self, reading: Reading, note: Note, trail: Sequence[tuple[str, range | None]] = ()) -> None:
        self._reading, self._note, self._trail = reading, note, trail or [(note.path, None)]
        self._files = reading.files.beside(note.path)
        self._tasks = {task.line + 1: task.state for task in note.scan.tasks}
        self._nesting = tags.Nesting()
        self._linked = False
        # In the order of their first mention: the name of each one's spot in the page, and its text.
        self._footnotes: list[tuple[int, Sequence[Line]]] = []
        self._numbers: dict[str, int] = {}

    def part(self, lines: Sequence[Line], target: int = 0) -> str:
        """The first block that reaches the line `target` is marked."""
        html, entries = self._blocks(lines, target), ""
        for spot, text in self._footnotes:  # One may mention another, which lengthens the list.
            label = t("notes_page.to_text")
            back = f'<button type="button" data-jump="{spot}-mention" aria-label="{label}">↩</button>'
            entries += f'<li data-spot="{spot}" tabindex="-1">{self._blocks(text)}{back}</li>'
        return html + f'<ol class="fn-footnotes">{entries}</ol>' * bool(entries)

    def value(self, text: str) -> str:
        """A property's value, which may hold links."""
        return self._enclosed(parser(dialect.NOT_IN_A_VALUE).parseInline(text)[0].children or [])

    def _blocks(self, lines: Sequence[Line], target: int = 0) -> str:
        # Obsidian indents lists with tabs too, but has other text between them.
        tops = "".join(line.text[0] for line in lines if re.match(r"[^#\s]", line.text))
        has_tabs = any(re.match(r"\t+-(?: |$)", line.text) for line in lines)
        outline = has_tabs and (not tops or 2 * tops.count("-") > len(tops))
        tasks = {at: self._tasks.get(line.number) for at, line in enumerate(lines)}
        text = "\n".join(line.text for line in lines)
        tokens = parser(dialect.NOT_IN_AN_OUTLINE * outline).parse(text, {"tasks": tasks})
        html, bare = [], False
        self._nesting.enter()
        for at, token in enumerate(tokens):
            if token.type == "paragraph_open":
                # HTML such as <details> may span paragraphs, so one with such a tag is no block of its own.
                bare = any(map(tags.is_block, tokens[at + 1].children or []))
            if bare and token.tag == "p":
                continue
            if target and token.map and not token.nesting and lines[token.map[1] - 1].number >= target:
                html.append(_TARGET)
                target = 0
            if token.type == "inline":
                html += markdown.task_box(token), self._inline(token.children or [])
            else:
                html.append(self._plain(token))
        return "".join(html) + self._nesting.leave()

    def _enclosed(self, tokens: Sequence[Token]) -> str:
        self._nesting.enter()
        return self._inline(tokens) + self._nesting.leave()

    def _inline(self, tokens: Sequence[Token]) -> str:
        if not self._linked:
            tags.pair(tokens)
        html = []
        remaining = iter(enumerate(tokens))
        for at, token in remaining:
            match token.type:
                case "link_open" if not self._linked:
                    html.append(self._link(str(token.attrs["href"]), _until_closed(remaining)))
                case "link_open" | "link_close":
                    pass
                case "wikilink" | "embed" | "footnote" | "aside" if self._linked and not is_image(
                    token.content.partition("|")[0]
                ):
                    html.append(html_text(token.content))
                case "wikilink":
                    html.append(self._wikilink(token.content))
                case "embed":
                    name, _, label = token.content.partition("|")
                    html.append(self._embed(name.strip(), label, wiki=True))
                case "image" if not markdown.host_of(source := str(token.attrs["src"])):
                    html.append(self._embed(source, token.content, wiki=False))
                case "image" if self._linked:
                    html.append(html_text(t("ui.image", alt=token.content).strip(" :：")))
                case "footnote" | "aside":
                    html.append(self._footnote(token))
                case "tag_open" | "tag_close":
                    html.append(self._nesting.write(token))
                case "softbreak" if any(map(tags.is_block, tokens[max(at - 1, 0) : at + 2])):
                    html.append(" ")
                case "text" if not self._linked:
                    html.append(markdown.with_addresses(token.content, self._text))
                case "text":
                    html.append(html_text(token.content))
                case _:
                    html.append(self._plain(token))
        return "".join(html)

    def _plain(self, token: Token) -> str:
        if token.nesting > 0:
            self._nesting.enter()
        return (self._nesting.leave() if token.nesting < 0 else "") + markdown.element(token, lambda _: None)

    def _text(self, text: str) -> str:
        html, at = [], 0
        in_text = () if self._note.is_document else tags_in(text.replace("\n", "\t"), self._note.scan.app)
        own_tags = {own.column: own.name for own in in_text}
        for found in _IN_TEXT.finditer(text):
            end = found.end()
            if found["block"]:
                shown = self._block_reference(found["block"])
            elif found["property"]:
                shown = tag("span", "keyword", f"{found['property']}:")
            elif named := own_tags.get(found.start()):
                shown, end = tag_link(named), found.start() + 1 + len(named) + (" " in named)
            else:
                continue
            html += [html_text(text[at : found.start()]), shown]
            at = end
        return "".join(html) + html_text(text[at:])

    def _link(self, url: str, tokens: list[Token]) -> str:
        words = "".join(token.content for token in tokens)
        self._linked = True
        inner = self._enclosed(tokens)
        self._linked = False
        if markdown.host_of(url):
            return markdown.link_with_host(url, words or url, inner)
        if scheme := _SCHEME.match(url):
            if _NEVER_LINKED.fullmatch(app := (scheme[1] or "").lower()):
                return f"{inner} {tag('span', 'host', url[:200])}"
            # Like a web link's host, the address shows where it leads before it is clicked.
            where = (
                percent_decoded(url[scheme.end() :].partition("?")[0]) if app in ("mailto", "tel") else app
            )
            attributes = f'href="{html_text(url)}" title="{html_text(url)}" target="_blank" rel="noreferrer"'
            hint = f" {tag('span', 'host', where)}" * (where not in words)
            return f"<a {attributes}>{inner or html_text(url)}</a>{hint}"
        if block := re.fullmatch(_BLOCK_REFERENCE, url):
            return self._block_reference(block["block"], inner)
        target, _, spot = map(percent_decoded, url.partition("#"))
        return self._to_note(Link(target, wiki=False), spot, inner or html_text(target))

    def _wikilink(self, inside: str) -> str:
        name, label = name_and_label(inside, self._note.scan.app)
        link, spot = _split(name, wiki=True)
        return self._to_note(link, spot, html_text(label or _trail_of(link.target, spot)))

    def _to_note(self, link: Link, spot: str, inner: str) -> str:
        """`spot` is what follows the `#`."""
        if path := self._resolve(link):
            return _to_spot(inner, path, spot)
        if _HAS_SUFFIX.search(link.target) and (path := self._files.find(link.target)):
            if path.lower().endswith(".md"):  # One that the index leaves out.
                return _to_spot(inner, path, spot)
            attributes = f'class="fn-attachment" title="{html_text(path)}"'
            return address.link(inner, attributes, **{"file": path, "from": self._trail[0][0]})
        hint = html_text(t("notes_page.unresolved", name=link.target))
        return f'<span class="fn-unresolved" title="{hint}">{inner}</span>'

    def _resolve(self, link: Link) -> str | None:
        return self._reading.resolver.resolve(self._note.path, link) if link.target else self._note.path

    def _embed(self, name: str, label: str, wiki: bool) -> str:
        if is_image(name) or self._linked:
            return self._reading.delivery.picture(self._files, name, label, self._linked)
        if block := re.fullmatch(_BLOCK_REFERENCE, name):
            if not (home := self._home_of(block["block"])):
                return self._block_reference(block["block"])
            return self._in_place(home, f"^{block['block']}")
        link, spot = _split(name, wiki)
        if (path := self._resolve(link)) and is_markdown(path):
            return self._in_place(path, spot)
        if path or (_HAS_SUFFIX.search(link.target) and self._files.find(link.target)):
            return self._to_note(link, spot, html_text(_trail_of(link.target, spot)))
        return not_shown(link.target, t("notes_page.file_missing"))

    def _in_place(self, path: str, spot: str) -> str:
        reading = self._reading
        title = _trail_of(path.rpartition("/")[2].removesuffix(".md"), "" if spot[:1] == "^" else spot)
        try:
            if len(self._trail) > _DEEPEST or reading.embeds_left <= 0 or reading.room <= 0:
                raise Unreadable(t("notes_page.embed_limit"))
            reading.embeds_left -= 1
            note = reading.note(path)
            if spot and note.scan.lines_at(spot) is None:
                raise Unreadable(t("notes_page.spot_missing", name=spot))
            if (here := (path, note.scan.lines_at(spot) if spot else None)) in self._trail:
                raise Unreadable(t("notes_page.embed_circle"))
        except Unreadable as error:
            html = tag("div", "meta", str(error))
        else:
            parts = dialect.parts_of(note, here[1])
            lines = next(parts)
            reading.room -= sum(len(line.text) for line in lines)
            html = Renderer(reading, note, [*self._trail, here]).part(lines)
            if rest := next(parts, None):
                html += address.link(t("notes_page.read_on"), note=path, line=rest[0].number)
        source = f'<div class="fn-embed-source">{_to_spot(html_text(title), path, spot)}</div>'
        return f'<div class="fn-embed">{source}{html}</div>'

    def _home_of(self, block: str) -> str | None:
        return (
            self._note.path
            if block in self._note.scan.named_blocks
            else self._reading.index.block_homes().get(block)
        )

    def _block_reference(self, block: str, inner: str = "") -> str:
        """Logseq shows the first line of the block that it leads to."""
        unknown = html_text(t("notes_page.block_reference"))
        if not (path := self._home_of(block)):
            return f'<span class="fn-unresolved">{inner or unknown}</span>'
        if not inner and self._reading.room > 0:
            try:
                note = self._reading.note(path)
            except Unreadable:  # The link says why, when it is followed.
                return _to_spot(unknown, path, f"^{block}")
            if lines := note.scan.named_blocks.get(block):
                first = note.scan.uncommented.get(lines.start, note.lines[lines.start])[:_LONGEST_QUOTE]
                inner = html_text(readable(re.sub(_BLOCK_REFERENCE, "…", first.lstrip("\t -"))))
                self._reading.room -= len(inner)
        return _to_spot(inner or unknown, path, f"^{block}")

    def _footnote(self, token: Token) -> str:
        """An aside is one that is written in place, as `^[text]`."""
        name = token.content.lower() if token.type == "footnote" else f" {len(self._footnotes)}"
        if is_first := name not in self._numbers:
            if token.type == "aside":
                text = [Line(0, token.content)]
            elif lines := self._note.scan.footnotes.get(name):
                text = dialect.footnote(self._note, lines)
            else:
                return html_text(f"[^{token.content}]")
            self._reading.room -= sum(len(line.text) for line in text)
            if self._reading.room <= 0:
                text = [Line(0, t("notes_page.embed_limit"))]
            self._footnotes.append((next(self._reading.spots), text))
            self._numbers[name] = len(self._footnotes)
        spot, text_lines = self._footnotes[(number := self._numbers[name]) - 1]
        hint = html_text(
            readable(" ".join(line.text[:_LONGEST_QUOTE] for line in text_lines[:5])[:_LONGEST_QUOTE])
        )
        own = f' data-spot="{spot}-mention"' * is_first
        return f'<sup><button type="button" data-jump="{spot}"{own} title="{hint}">{number}</button></sup>'


def _until_closed(remaining: Iterator[tuple[int, Token]]) -> list[Token]:
    """A link's tokens. With `<a>`, one link may stand in another."""
    tokens, depth = [], 1
    for _, token in remaining:
        if not (depth := depth + (token.type == "link_open") - (token.type == "link_close")):
            break
        tokens.append(token)
    return tokens


def _split(name: str, wiki: bool) -> tuple[Link, str]:
    target, spot = split_target(name)
    return Link(target, wiki), spot


def _trail_of(target: str, spot: str) -> str:
    if page := re.match(r"page=(\d+)", spot):
        spot = t("notes_page.page", page=page[1])
    return " › ".join(filter(None, [target, *re.split(r"#(?=[^\s#])", spot)]))


def _to_spot(inner: str, path: str, spot: str) -> str:
    if page := re.match(r"page=(\d+)", spot):
        where = {"pdf_page": page[1]}
    else:
        where = {"block": spot[1:]} if spot.startswith("^") else {"heading": spot}
    return address.link(inner, f'title="{html_text(path)}"', note=path, **where)


def tag_link(name: str) -> str:
    return address.link(html_text(f"#{name}"), 'class="fn-tag"', **address.NEW_SEARCH | {"tag": name})
