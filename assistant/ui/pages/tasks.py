"""The Tasks page: every open task in the notes, by when it is due, by note or by tag."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date, datetime
from functools import partial
from pathlib import Path

import streamlit as st

from assistant.locales import catalog, language, t
from assistant.ui.html.escaping import tag
from assistant.ui.pages.notes import address, groups, page, search
from assistant.ui.widgets.status import on_refusal, redraw_on_change
from assistant.ui.widgets.times import browser_zone
from assistant.workspace import WHEN, Reason, Task, Workspace, one_line, tags_in, task_words

_GROUPINGS = ("date", "note", "tag")
# No tag is spelled so.
_UNTAGGED = "#"


def draw(workspace: Workspace) -> None:
    st.html(Path(page.__file__).with_name("style.css"))
    address.listen()
    with st.container(key="tasks_page"), on_refusal():
        st.title(t("ui.page_tasks"), anchor=False)
        if page.being_read(workspace):
            page.wait_for_reading(workspace)
        else:
            _draw_tasks(workspace)


def _today() -> date:
    return datetime.now(browser_zone()).date()


def _draw_tasks(workspace: Workspace) -> None:
    def state() -> object:
        return workspace.index.revision(), _today()

    redraw_on_change(state, state())
    found, today = workspace.tasks(), _today()
    notices = "".join(tag("div", "notice", notice) for notice in found.notices)
    if not found.tasks:
        example = tag("div", "verbatim fn-code", f"- [ ] {t('tasks_page.example')} 📅 {today}")
        st.html(tag("div", "empty", t("tasks_page.none")) + example)
        st.html(tag("div", "meta", t("tasks_page.dialects")) + notices)
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        notes = t("tables.notes", count=len({task.path for task in found.tasks}))
        st.html(tag("div", "meta", t("tasks_page.total", count=len(found.tasks), notes=notes)))
        by = _grouping()
    row = partial(_row, today=today, private=workspace.index.private().reasons)
    lists = groups.html(_grouped(found.tasks, by, today), partial(_title, by), row, by=by)
    st.html(address.arrival() + notices + lists)


def _grouping() -> str:
    by = wanted if (wanted := st.query_params.get("by", "")) in _GROUPINGS else _GROUPINGS[0]
    if st.session_state.get("tasks_by") != by:
        st.session_state["tasks_by"] = by
    st.segmented_control(
        t("tasks_page.group"),
        _GROUPINGS,
        default=by,
        key="tasks_by",
        required=True,
        format_func=lambda name: t(f"tasks_page.by_{name}"),
        label_visibility="collapsed",
        on_change=lambda: address.go(by=st.session_state["tasks_by"], page=0),
    )
    return by


def _grouped(tasks: Sequence[Task], by: str, today: date) -> dict[str, list[Task]]:
    """The note with the most pressing task comes first. A task stands under each of its own tags."""
    grouped = defaultdict[str, list[Task]](list)
    for task in tasks:
        if by == "tag":
            outside_code = re.sub("`[^`]*`", " ", task.text)
            for name in {found.name.casefold() for found in tags_in(outside_code)} or {_UNTAGGED}:
                grouped[name].append(task)
        else:
            grouped[task.path if by == "note" else task.when(today)].append(task)
    if by == "note":
        return dict(grouped)
    names = WHEN if by == "date" else sorted(grouped, key=lambda name: (name == _UNTAGGED, name))
    return {name: grouped[name] for name in names if name in grouped}


def _title(by: str, name: str) -> str:
    if by == "tag":
        return t("tasks_page.untagged") if name == _UNTAGGED else f"#{name}"
    return name.removesuffix(".md") if by == "note" else t(f"tables.when_{name}")


def _row(task: Task, today: date, private: Mapping[str, Reason]) -> str:
    facts = []
    if day := task.day:
        style = "failed" if task.when(today) == "overdue" else "day"
        facts.append(tag("span", style, t("tasks_page.due" if task.due else "tasks_page.scheduled", day=day)))
    if task.priority:
        level = catalog(language(), "tasks_page").get(f"level_{task.priority}", one_line(task.priority, 40))
        facts.append(tag("span", "day", t("tasks_page.priority", level=level)))
    note, heading = task.path.removesuffix(".md"), task_words(task.heading or "")
    within = f" › {heading}" if heading and heading != note.rpartition("/")[2] else ""
    facts.append(tag("span", "where", note + within))
    text = tag("span", "row-text", task_words(task.text) or "…") + search.private_badge(
        private.get(task.path)
    )
    inner = f'<div>{text}</div><div class="fn-meta">{" · ".join(facts)}</div>'
    return address.note_link(inner, 'class="fn-row fn-to-do"', task.path, task.line)
