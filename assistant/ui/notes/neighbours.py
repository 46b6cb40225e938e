"""The notes around one: a small graph of its links, and lists of them."""

from collections.abc import Sequence

import streamlit as st

from assistant.locales import t
from assistant.ui.literal import html_text, tag
from assistant.ui.notes import address
from assistant.workspace import Note, NoteIndex, NoteSummary

_NODES_A_SIDE = 7
_LISTED = 8
_MOST_LISTED = 200


def draw(index: NoteIndex, note: Note) -> None:
    related, backlinks = index.related(note.path), index.backlinks(note.path)
    links = [tie.note for tie in related if tie.how == "link"]
    others = [(tie.note, t(f"library.tie_{tie.how}")) for tie in related if tie.how != "backlink"]
    others.sort(key=lambda other: other[0] in links)  # Its own links are in the text already.
    graph = _graph(note.title, backlinks, links) if backlinks or links else ""
    lists = _list("backlinks", [(source, "") for source in backlinks]) + _list("related", others)
    # `st.html` would drop the graph's lines.
    st.markdown(
        f'<div class="fn-around">{graph}<div class="fn-lists">{lists}</div></div>', unsafe_allow_html=True
    )


def _graph(title: str, backlinks: Sequence[NoteSummary], links: Sequence[NoteSummary]) -> str:
    """Links run from left to right. Each side spreads its nodes evenly over the height."""
    sides, curves = [], ""
    for name, notes, edge in (("inbound", backlinks, 0), ("outbound", links, 100)):
        shown = notes[:_NODES_A_SIDE]
        nodes = list(map(_link, shown))
        if len(notes) > len(shown):
            nodes.append(tag("span", "meta", t("library.more", count=len(notes) - len(shown))))
        for place in range(len(nodes)):
            y, bend = round(100 * (place + 0.5) / len(nodes), 1), (edge + 50) / 2
            curves += f"M{edge} {y}C{bend} {y} {bend} 50 50 50"
        sides.append(f'<div class="fn-{name}">{"".join(nodes)}</div>')
    lines = f'<svg viewBox="0 0 100 100" preserveAspectRatio="none"><path d="{curves}"></path></svg>'
    middle = f'<div class="fn-hub">{lines}{tag("span", "centre", title)}</div>'
    return f'{tag("div", "section", t("library.graph"))}<div class="fn-graph">{middle.join(sides)}</div>'


def _list(kind: str, notes: Sequence[tuple[NoteSummary, str]]) -> str:
    rows = [f"<div>{_link(note)} {tag('span', 'meta', how)}</div>" for note, how in notes[:_MOST_LISTED]]
    html = "".join(rows[:_LISTED]) or tag("div", "meta", t(f"library.no_{kind}"))
    if rest := rows[_LISTED:]:
        summary = tag("summary", "meta", t("library.more", count=len(rest)))
        html += f"<details>{summary}{''.join(rest)}</details>"
    heading = tag("div", "section", t(f"library.{kind}", count=len(notes)))
    return f'<div class="fn-{kind}">{heading}{html}</div>'


def _link(note: NoteSummary) -> str:
    return address.link(html_text(note.title), f'title="{html_text(note.path)}"', note=note.path)
