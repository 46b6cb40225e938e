"""Beside a note or a list: the note's outline, and the tree of folders."""

import re
from collections import deque
from collections.abc import Iterable, Set
from dataclasses import dataclass, field
from itertools import islice

import streamlit as st

from assistant.locales import t
from assistant.ui.html.escaping import html_text, tag
from assistant.ui.pages.notes import address
from assistant.workspace import Note

_MOST_HEADINGS = 300
_A_FOLDER = 100
# Folders beyond this many rows are links, which open the tree there.
_ROWS = 1000


@dataclass
class _Folder:
    path: str
    folders: dict[str, "_Folder"] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    count: int = 0


def draw(paths: Set[str], here: str, note: Note | None) -> None:
    """`here` is the path of the note or the folder that is open."""
    outline = _outline(note) if note else ""
    folders = _fold("tree", tree(paths, here)) if paths else ""
    st.html(f'<nav class="fn-rail">{outline}{folders}</nav>')


def _fold(name: str, rows: str) -> str:
    summary = tag("summary", "section", t(f"notes_page.{name}"))
    return f'<details class="fn-{name}">{summary}<div>{rows}</div></details>'


def _outline(note: Note) -> str:
    scan = note.scan
    shown = (
        (at, heading)
        for at, heading in scan.headings.items()
        if at != scan.title_line and heading.text and scan.uncommented.get(at, "#").strip()
    )
    headings = list(islice(shown, _MOST_HEADINGS + 1))
    top = min((heading.level for _, heading in headings), default=0)
    rows = ""
    for at, heading in headings[:_MOST_HEADINGS]:
        # A name outlasts edits, and a line tells namesakes apart.
        by_name = (section := scan.section(heading.text)) and section.start == at
        where: dict[str, address.Value] = {"heading": heading.text} if by_name else {"line": at + 1}
        indent = f'style="margin-left: {(heading.level - top) * 0.75}rem"'
        rows += address.link(html_text(heading.text), indent, note=note.path, **where)
    if len(headings) > _MOST_HEADINGS:
        rows += tag("div", "meta", t("notes_page.outline_cut", limit=_MOST_HEADINGS))
    return _fold("outline", rows) if rows else ""


def tree(paths: Set[str], here: str) -> str:
    root = _Folder("")
    for path in paths:
        folder = root
        for name in path.split("/")[:-1]:
            folder = folder.folders.get(name) or folder.folders.setdefault(
                name, _Folder(f"{folder.path}{name}/")
            )
            folder.count += 1
        folder.notes.append(path)
    unfolded, waiting, room = set(), deque([root]), _ROWS
    while waiting and room > 0:
        unfolded.add((folder := waiting.popleft()).path)
        room -= min(len(folder.folders), _A_FOLDER) + min(len(folder.notes), _A_FOLDER)
        waiting += map(folder.folders.__getitem__, _in_order(folder.folders))
    return _rows(root, f"{here}/", unfolded)


def _rows(folder: _Folder, here: str, unfolded: Set[str]) -> str:
    """`here` ends in a slash. Of a very full folder, the rows around it are shown."""
    rows, names, notes = [], _in_order(folder.folders), _in_order(folder.notes)
    step = here.removeprefix(folder.path).partition("/")[0] if here.startswith(folder.path) else ""
    for name in _around(names, step):
        child = folder.folders[name]
        label = f"{html_text(name)} {tag('span', 'meta', f'{child.count:,}')}"
        if name == step or child.path in unfolded:
            current = ' aria-current="true"' * (child.path == here)
            rows.append(
                f'<details data-folder="{html_text(child.path)}"{" open" * (name == step)}>'
                f"<summary{current}>{label}</summary><div>{_rows(child, here, unfolded)}</div></details>"
            )
        else:
            rows.append(_to_list(label, "fn-far-folder", child))
    for path in _around(notes, here[:-1]):
        name = path.removeprefix(folder.path).removesuffix(".md")
        current = ' aria-current="page"' * (path == here[:-1])
        rows.append(
            address.link(
                html_text(name), f'title="{html_text(path)}"{current}', note=path, **address.NEW_SEARCH
            )
        )
    if more := len(names) + len(notes) - len(rows):
        rows.append(_to_list(t("notes_page.more", count=more), "fn-meta", folder))
    return "".join(rows)


def _to_list(label: str, style: str, folder: _Folder) -> str:
    return address.link(label, f'class="{style}"', **address.NEW_SEARCH | {"within": folder.path[:-1]})


def _around(names: list[str], current: str) -> list[str]:
    at = names.index(current) if current in names else 0
    return names[max(min(at - _A_FOLDER // 2, len(names) - _A_FOLDER), 0) :][:_A_FOLDER]


def _in_order(names: Iterable[str]) -> list[str]:
    """`Day 2` comes before `Day 10`."""
    return sorted(names, key=lambda name: (re.sub(r"\d+", lambda n: n[0].zfill(12), name.casefold()), name))
