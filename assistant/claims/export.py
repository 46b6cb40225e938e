"""A model's text and its sources, made fit to keep as a Markdown file."""

import re
from collections.abc import Sequence
from itertools import pairwise
from urllib.parse import quote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from assistant.claims.citations import Citation, Source, markers
from assistant.claims.verdicts import Claim, tally
from assistant.locales import t
from assistant.text.code import outside_code, unquoted
from assistant.text.lines import one_line
from assistant.vault.chunks import columns_in

_LIVE = r"!\[|<(?=[A-Za-z/!?])(?!https?://[^\s<>]*>)"
# An escape comes first, so that it takes the character after it.
_ANYWHERE = re.compile(rf"\\.|{_LIVE}")
_OUTSIDE_SPANS = re.compile(rf"\\.|(`++)(?:(?:[^`]++|(?!\1(?!`))`++)*+\1)?|{_LIVE}")
_LISTED = outside_code(r"^- \[(?P<number>\d{1,5})\] (?P<source>.*\n?)", indented=False)
_NOT_IN_A_LINK = re.compile(r"[#^|\[\]]")
_LIVE_TOKENS = ("image", "html_block", "html_inline")
_CONTROL_PICTURES = {code: 0x2400 + code for code in range(32) if chr(code) not in "\t\n"} | {0x7F: "␡"}
_WITHOUT_HTML, _WITH_HTML = (MarkdownIt("js-default", {"html": html}) for html in (False, True))


def verdicts_markdown(claims: Sequence[Claim]) -> str:
    """Only where there is a doubt, which must not be lost with the page's marks."""
    doubts = [f"- ⚠ {one_line(c.text, 160)} ({c.reason})" for c in claims if c.verdict == "doubtful"]
    return inert("\n".join([f"*{tally(claims)}*\n", *doubts])) if doubts else ""


def source_markdown(citation: Citation) -> str:
    line = f"- [{citation.id}] {source_text(citation.source) if citation.source else ''}".rstrip()
    return inert(f"{line} ⚠ {citation.problem}" if citation.problem else line)


def source_text(source: Source, named_first: bool = False) -> str:
    """With `named_first`, a note that a model wrote has its title before its link."""
    if source.path:
        lines = source.place or "-".join(map(str, dict.fromkeys([source.start_line, source.end_line])))
        own = f"{link_to(source)} ({lines})"
        return f"{one_line(source.title)}: {own}" if named_first else f"{own} {source.by_model}".rstrip()
    if source.table:
        return f"{source.title} ({t('tables.rows', count=source.table.total)})"
    place = f"<{source.url}>" if source.url else t("workspace.earlier_chat", date=source.date)
    return f"{one_line(source.title)} {place}"


def with_footnotes(text: str) -> str:
    """For a note. Each `[1]` becomes a footnote, whose text is the first line that lists its source."""
    listed: set[int] = set()

    def defined(line: re.Match[str]) -> str:
        is_new = int(line["number"]) not in listed
        listed.add(int(line["number"]))
        return f"[^{line['number']}]: {line['source']}" * is_new

    parts, at = list[str](), 0
    for line in unquoted(_LISTED, text):
        parts += text[at : line.start()], defined(line)
        at = line.end()
    text, parts, at = "".join([*parts, text[at:]]), [], 0
    for marker in markers(text):
        if listed.issuperset(marker.ids):
            parts += text[at : marker.start], "".join(f"[^{number}]" for number in marker.ids)
            at = marker.end
    return "".join([*parts, text[at:]])


def link_to(source: Source) -> str:
    """It opens the passage's page or heading, in Footnote and in Obsidian."""
    path = source.path or ""
    heading = " ".join(_NOT_IN_A_LINK.sub(" ", columns_in(source.heading)[0].rpartition(" > ")[2]).split())
    spot = f"#page={source.page}" if source.page else f"#{heading}" * bool(heading)
    if _NOT_IN_A_LINK.search(path):
        return f"[{_NOT_IN_A_LINK.sub(' ', path)}]({quote(path)}{quote(spot, '#=')})"
    return f"[[{path.removesuffix('.md')}{spot}]]"


def inert(text: str) -> str:
    """A notes app would fetch a remote image or run HTML that a model wrote. Code is left as it is."""
    lines = re.sub(r"\r\n?", "\n", text).translate(_CONTROL_PICTURES).split("\n")
    tokens = _WITHOUT_HTML.parse("\n".join(lines))
    code = {n for token in tokens if token.type in ("fence", "code_block") for n in range(*token.map or (0,))}
    starts = sorted({0, len(lines), *(line for token in tokens for line in token.map or ())})
    blocks = [(start in code, "\n".join(lines[start:end])) for start, end in pairwise(starts)]
    # A table's bar or a link's address can break what looks like a code span, so the result is read again.
    for live in (_OUTSIDE_SPANS, _ANYWHERE):
        text = "\n".join(block if is_code else live.sub(_defused, block) for is_code, block in blocks)
        if not _is_live(_WITH_HTML.parse(text)):
            break
    return text + _missing_fence(text)


def _defused(match: re.Match[str]) -> str:
    return {"![": "!\\[", "<": "&lt;"}.get(match[0], match[0])


def _is_live(tokens: Sequence[Token]) -> bool:
    return any(token.type in _LIVE_TOKENS or _is_live(token.children or ()) for token in tokens)


def _missing_fence(text: str) -> str:
    """Left open, a fence would swallow what follows, and turn the next answer's code into live text."""
    last = _WITHOUT_HTML.parse(f"{text}\n\nend")[-1]
    return f"\n{last.markup}" if last.type == "fence" else ""
