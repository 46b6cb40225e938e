"""Citations: the marks in an answer, the list under it, and the click that opens one."""

from collections.abc import Callable, Sequence
from pathlib import Path

import streamlit as st

from assistant.locales import t
from assistant.ui.literal import html_text, tag
from assistant.ui.markup import Cite, host_of, link
from assistant.workspace import Citation, Source

_SCRIPT = (Path(__file__).parent / "citations.js").read_text(encoding="utf-8")


def listen(on_open: Callable[[int, int], None]) -> None:
    """`on_open` gets the turn's position and the cited number. A plain link would reload the page."""

    def clicked() -> None:
        if target := st.session_state["citation_clicks"].get("opened"):
            on_open(*map(int, target.split("-")))

    listener = st.components.v2.component("citation_clicks", js=_SCRIPT)
    listener(key="citation_clicks", on_opened_change=clicked)


def marks(turn: int, citations: Sequence[Citation]) -> Cite:
    return {citation.id: _mark(turn, citation) for citation in citations}.get


def unchecked_mark(number: int) -> str:
    """While the answer streams."""
    return tag("span", "mark fn-unchecked", f"[{number}]")


def source_list(turn: int, citations: Sequence[Citation]) -> str:
    entries = "".join(f"<li>{_entry(turn, citation)}</li>" for citation in citations)
    return f'<ul class="fn-sources" aria-label="{t("ui.sources")}">{entries}</ul>'


def location(source: Source) -> str:
    if source.conversation:
        return t("ui.at_chat", date=source.date)
    if source.path is None:
        return host_of(source.url or "") or source.url or ""
    if source.page:
        return t("ui.at_page", path=source.path, page=source.page)
    if source.start_line == source.end_line:
        return t("ui.at_line", path=source.path, line=source.start_line)
    return t("ui.at_lines", path=source.path, start=source.start_line, end=source.end_line)


def _mark(turn: int, citation: Citation) -> str:
    source = citation.source
    origin = [source.title, location(source)] if source else []
    hint = " · ".join(filter(None, [*origin, citation.problem]))
    style = "fn-mark" if citation.verified else "fn-mark fn-failed"
    return _opener(turn, citation, f"[{citation.id}]", f' class="{style}" title="{html_text(hint)}"')


def _entry(turn: int, citation: Citation) -> str:
    details = ""
    if source := citation.source:
        details = f"{tag('span', 'title', source.title)} {tag('span', 'where', location(source))}"
    if citation.problem:
        details += tag("span", "problem", t("ui.unverified", problem=citation.problem))
    number = tag("span", "mark" if citation.verified else "mark fn-failed", f"[{citation.id}]")
    return _opener(turn, citation, f"{number}<span>{details}</span>", ' class="fn-source"')


def _opener(turn: int, citation: Citation, inner: str, attributes: str) -> str:
    source = citation.source
    if source and (source.path or source.conversation):
        return f'<button type="button" data-citation="{turn}-{citation.id}"{attributes}>{inner}</button>'
    if source and source.url and host_of(source.url):
        return link(source.url, inner, attributes)
    return f"<span{attributes}>{inner}</span>"
