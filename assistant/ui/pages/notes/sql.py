"""Asking the notes in SQL, which needs no model."""

import streamlit as st

from assistant.locales import t
from assistant.ui.html.escaping import html_text, tag
from assistant.ui.pages.notes import address
from assistant.ui.widgets import results
from assistant.workspace import COLUMNS, Place, Table, Workspace

# They give a result in most folders.
_EXAMPLES = {
    "tags": "SELECT tag, count(DISTINCT path) AS notes\nFROM tags GROUP BY tag ORDER BY notes DESC",
    "months": "SELECT substr(date, 1, 7) AS month, count(*) AS notes\n"
    "FROM notes WHERE date IS NOT NULL GROUP BY month",
    "properties": "SELECT name, count(DISTINCT path) AS notes\n"
    "FROM properties GROUP BY name ORDER BY notes DESC",
}


def draw(workspace: Workspace) -> None:
    sql = st.query_params.get("sql", "")
    with st.form("sql_form", border=False), st.container(gap="xsmall"):
        st.text_area(
            t("results.query"),
            sql,
            key="notes_sql",
            placeholder="SELECT path, line, text, due FROM tasks WHERE status = 'open'",
            label_visibility="collapsed",
            height="content",
        )
        st.form_submit_button(t("results.run"), type="primary", on_click=_run)
    st.html(address.arrival() + _guide(is_open=not sql.strip()))
    if sql.strip():
        results.draw(_result(workspace, sql), "sql", sql, _open)


def _run() -> None:
    st.session_state.pop("sql_result", None)
    address.go(sql=st.session_state["notes_sql"])


def _guide(is_open: bool) -> str:
    examples = "".join(
        address.link(t(f"results.example_{name}"), 'class="fn-way"', sql=sql)
        for name, sql in _EXAMPLES.items()
    )
    tables = "".join(f"<dt>{name}</dt><dd>{', '.join(columns)}</dd>" for name, columns in COLUMNS.items())
    return (
        f'<details class="fn-properties fn-guide"{" open" * is_open}>'
        f'{tag("summary", "section", t("results.guide"))}<div class="fn-examples">{examples}</div>'
        f'<dl>{tables}</dl><div class="fn-meta">{html_text(t("results.guide_hint"))}</div></details>'
    )


def _result(workspace: Workspace, sql: str) -> Table:
    """Kept, so that sorting and leafing don't run the query again."""
    asked = workspace.settings.notes_dir, workspace.index.revision(), sql
    if (kept := st.session_state.get("sql_result")) is None or kept[0] != asked:
        with st.spinner(t("results.running")):
            kept = st.session_state["sql_result"] = asked, workspace.query(sql, traced=True)
    table: Table = kept[1]
    return table


def _open(place: Place) -> None:
    address.go(note=place.path, line=place.line or 0)
