"""One note, rendered, with the notes around it."""

from bisect import bisect_right
from collections.abc import Sequence
from urllib.parse import quote

import streamlit as st

from assistant.locales import t
from assistant.ui import place
from assistant.ui.html.escaping import html_text, literal, tag
from assistant.ui.pages.notes import address, dialect, documents, search, stale
from assistant.ui.pages.notes.rendering import Reading, Renderer, tag_link
from assistant.workspace import (
    TAG_KEYS,
    Attachments,
    Note,
    NoteIndex,
    NoteSummary,
    Reason,
    Unreadable,
    Workspace,
    format_of,
    is_markdown,
    is_picture,
)

_MOST_PROPERTIES = 100
_PROPERTIES_OPEN = 15
_LONGEST_VALUE = 2000
_NODES_A_SIDE = 7
_LISTED = 8
_MOST_LISTED = 200


def draw(workspace: Workspace, files: Attachments, path: str) -> Note:
    st.html(address.back_link(t("notes_page.back")))
    files.watch(path)
    note = _read(workspace, path)
    reading = Reading(workspace, files, note)
    renderer = Renderer(reading, note)
    private = Reason("marked") if note.private else workspace.index.private().reasons.get(path)
    where = tag("span", "meta", " · ".join(filter(None, [path, str(note.date or "")])))
    why = " " + tag("span", "meta", str(private)) if private else ""
    st.html(f"{tag('h1', 'note-title', note.title)}{where}{search.private_badge(private)}{why}")
    _actions(workspace, note, private)
    stale.draw(workspace, path)
    target, lost = _target(note)
    warnings = "".join(tag("div", "notice", warning) for warning in (*note.warnings, *lost))
    properties = _properties(note, renderer)
    stretches = documents.stretches_of(note, renderer)
    text = _document(note, stretches, target) if stretches else _markdown(note, renderer, target)
    if is_picture(path):
        picture = reading.delivery.picture(files.beside(""), path, "", linked=False)
        text = f'<div class="fn-file">{picture}</div>{text}'
    st.markdown(
        f'<div class="fn-reading">{address.arrival()}{warnings}{properties}{text}</div>',
        unsafe_allow_html=True,
    )
    _neighbours(workspace.index, note)
    reading.delivery.send()
    return note


def _read(workspace: Workspace, path: str) -> Note:
    """A note that this tab has shown is followed to its new name, by its content."""
    index, shown = workspace.index, st.session_state.setdefault("notes_shown", {})
    try:
        note = workspace.read(path)
    except Unreadable as error:
        if path in shown:
            index.refresh()
            digest, copies = shown[path]
            if path not in index.paths() and len(moved := set(index.paths_with(digest)) - copies) == 1:
                st.query_params["note"] = moved.pop()
                st.rerun()
        # It may have no text to read, but the file itself can be had.
        if format_of(path) and not error.temporary:
            st.html(address.link(t("notes_page.original"), 'class="fn-way"', file=path))
        raise Unreadable(t("notes_page.cannot_read", path=path, reason=error)) from None
    shown[path] = note.digest, {path, *index.paths_with(note.digest)}
    return note


def _actions(workspace: Workspace, note: Note, private: Reason | None) -> None:
    path, obstacle = note.path, ""
    is_withheld = private and workspace.model and not workspace.model.local
    if is_withheld:
        obstacle = t("notes_page.ask_private", reason=private)
    elif path not in workspace.index.paths():
        obstacle = t("notes_page.ask_left_out")
    obsidian = f"obsidian://open?path={quote(str(workspace.settings.notes_dir / path), safe='')}"
    with st.container(key="note_actions", horizontal=True, gap="medium", vertical_alignment="center"):
        asked = st.button(
            t("notes_page.ask"),
            type="tertiary",
            icon=":material/chat_bubble:",
            on_click=None if obstacle else _ask,
            args=(path,),
        )
        st.link_button(t("notes_page.obsidian"), obsidian, type="tertiary", icon=":material/open_in_new:")
        if not is_markdown(path):
            where = {"file": path, "from": path}
            st.html(address.link(t("notes_page.original"), 'class="fn-way"', **where), width="content")
    with st.container(key="note_obstacle"):
        if asked and obstacle:
            st.info(literal(obstacle), icon=":material/lock:")
            if is_withheld:
                place.link("settings", t("setup.open_settings"), ":material/tune:")
            else:
                st.html(address.link(t("notes_page.health"), 'class="fn-way"', health=1, about=path))


def _ask(path: str) -> None:
    address.go(**address.NEW_SEARCH)
    place.begin_question(f'@"{path}" ' if "]]" in path else f"@[[{path}]] ")


def _properties(note: Note, renderer: Renderer) -> str:
    values = {
        name: renderer.value(", ".join(values)[:_LONGEST_VALUE])
        for name, values in list(note.properties.items())[:_MOST_PROPERTIES]
        if values and name not in TAG_KEYS and values != (note.title,)
    }
    if note.tags:
        values[t("notes_page.tags")] = " ".join(map(tag_link, note.tags[:_MOST_PROPERTIES]))
    if not values:
        return ""
    rows = "".join(f"{tag('dt', 'meta', name)}<dd>{value}</dd>" for name, value in values.items())
    summary = tag("summary", "section", t("notes_page.properties", count=len(values)))
    state = " open" * (len(values) <= _PROPERTIES_OPEN)
    return f'<details class="fn-properties"{state}>{summary}<dl>{rows}</dl></details>'


def _markdown(note: Note, renderer: Renderer, target: int) -> str:
    parts = list(dialect.parts_of(note))
    starts = [part[0].number if part else 1 for part in parts]
    current = _current(starts, target)
    marked = target if target > starts[0] else 0  # The top of a note needs no pointing out.
    html = renderer.part(parts[current - 1], marked) or tag("div", "empty", t("notes_page.empty_note"))
    return _paged(note, html, current, len(parts))


def _document(note: Note, stretches: list[documents.Stretch], target: int) -> str:
    current = _current([stretch.first_line for stretch in stretches], target)
    return _paged(note, stretches[current - 1].html(target), current, len(stretches))


def _paged(note: Note, html: str, current: int, total: int) -> str:
    pager = address.pager("part", current, total, note=note.path)
    return f'{pager}<div class="fn-prose">{html}</div>{pager}'


def _current(starts: list[int], target: int) -> int:
    """The part that the URL names, or else the one with the line `target`."""
    return min(address.number("part") or bisect_right(starts, target) or 1, len(starts))


def _target(note: Note) -> tuple[int, list[str]]:
    """The line that the URL points to, or 0 and a notice that the note has no such place."""
    block = st.query_params.get("block", "")
    if page := address.number("pdf_page"):
        name = t("notes_page.page", page=page)
        line = next((chunk.start_line for chunk in note.chunks if chunk.page == page), 0)
    elif name := f"^{block}" if block else st.query_params.get("heading", ""):
        line = lines.start + 1 if (lines := note.scan.lines_at(name)) else 0
    else:
        return address.number("line"), []
    return line, [] if line else [t("notes_page.spot_missing", name=name)]


def _neighbours(index: NoteIndex, note: Note) -> None:
    related, backlinks = index.related(note.path), index.backlinks(note.path)
    links = [tie.note for tie in related if tie.how == "link"]
    others = [(tie.note, t(f"notes_page.tie_{tie.how}")) for tie in related if tie.how != "backlink"]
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
            nodes.append(tag("span", "meta", t("notes_page.more", count=len(notes) - len(shown))))
        for row in range(len(nodes)):
            y, bend = round(100 * (row + 0.5) / len(nodes), 1), (edge + 50) / 2
            curves += f"M{edge} {y}C{bend} {y} {bend} 50 50 50"
        sides.append(f'<div class="fn-{name}">{"".join(nodes)}</div>')
    lines = f'<svg viewBox="0 0 100 100" preserveAspectRatio="none"><path d="{curves}"></path></svg>'
    middle = f'<div class="fn-hub">{lines}{tag("span", "centre", title)}</div>'
    return f'{tag("div", "section", t("notes_page.graph"))}<div class="fn-graph">{middle.join(sides)}</div>'


def _list(kind: str, notes: Sequence[tuple[NoteSummary, str]]) -> str:
    rows = [f"<div>{_link(note)} {tag('span', 'meta', how)}</div>" for note, how in notes[:_MOST_LISTED]]
    html = "".join(rows[:_LISTED]) or tag("div", "meta", t(f"notes_page.no_{kind}"))
    if rest := rows[_LISTED:]:
        summary = tag("summary", "meta", t("notes_page.more", count=len(notes) - _LISTED))
        if unlisted := len(notes) - len(rows):
            rest.append(tag("div", "meta", t("notes_page.unlisted", count=unlisted)))
        html += f"<details>{summary}{''.join(rest)}</details>"
    heading = tag("div", "section", t(f"notes_page.{kind}", count=len(notes)))
    return f'<div class="fn-{kind}">{heading}{html}</div>'


def _link(note: NoteSummary) -> str:
    return address.link(html_text(note.title), f'title="{html_text(note.path)}"', note=note.path)
