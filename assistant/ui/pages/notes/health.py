"""The state of the index: what it holds, what it left out, and why a note ranks where it does."""

from collections.abc import Sequence

import streamlit as st

from assistant.locales import t
from assistant.ui.html.escaping import html_text, tag
from assistant.ui.html.figures import headline
from assistant.ui.pages.notes import address, search
from assistant.ui.widgets.status import draw_notice, on_refusal
from assistant.workspace import LeftOut, NoteIndex, Problem, Workspace

_MOST_PROBLEMS = 200


def draw(workspace: Workspace) -> None:
    status, problems = workspace.index.status(), workspace.index.problems()
    st.html(address.arrival() + address.back_link(t("notes_page.back")))
    st.title(t("notes_page.health"), anchor=False)
    totals = {
        "notes": status.notes,
        "passages": status.chunks,
        "skipped": status.skipped,
        "warnings": len(problems.warnings),
    }
    cells = headline({t(f"notes_page.total_{name}"): f"{count:,}" for name, count in totals.items()})
    model = t("notes_page.no_model")
    if status.model:
        total = status.embedded + status.to_embed
        model = t("notes_page.model", model=status.model, done=status.embedded, total=total)
    st.html(cells + tag("div", "value", model))
    for notice in status.notices:
        draw_notice(notice)
    _explain(workspace)
    _left_out(problems.left_out)
    _problems("skipped", problems.skipped)
    _problems("warnings", problems.warnings)


def figures(index: NoteIndex) -> object:
    """What the view shows that changes even while the notes don't."""
    status = index.status()
    return status.model, status.embedded, status.notices, len(index.listing().attachments)


def _explain(workspace: Workspace) -> None:
    """The question is kept in the URL, so that its answer follows the folder."""
    st.subheader(t("notes_page.explain_title"), anchor=False)
    asked, about = (
        st.query_params.get("why") or st.query_params.get("q", ""),
        st.query_params.get("about", ""),
    )
    with st.form("explain", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        query = st.text_input(t("notes_page.explain_query"), asked).strip()
        example = t("notes_page.explain_note_example")
        note = st.text_input(t("notes_page.explain_note"), about, placeholder=example).strip()
        submitted = st.form_submit_button(t("notes_page.explain"))
    if submitted and not (query and note):
        st.error(t("notes_page.explain_blank"))
    elif submitted:
        address.go(health=1, why=query, about=note)
        st.rerun()
    elif about.strip():
        with on_refusal():
            found = workspace.index.explain(asked.strip() or about, about, search.filters())
            indexed = found.verdict in ("filtered", "unmatched", "ranked")
            st.html(entry(found.path, found.reasons, "explanation", linked=indexed))


def _left_out(kinds: Sequence[LeftOut]) -> None:
    st.subheader(t("notes_page.left_out"), anchor=False)
    html = "".join(entry(kind.files, [kind.reason], "flaw", linked=False) for kind in kinds[:_MOST_PROBLEMS])
    st.html(html or tag("div", "empty", t("notes_page.none_left_out")))


def _problems(kind: str, problems: Sequence[Problem]) -> None:
    st.subheader(t(f"notes_page.total_{kind}"), anchor=False)
    html = "".join(
        entry(problem.path, [problem.reason], "flaw", linked=kind == "warnings")
        for problem in problems[:_MOST_PROBLEMS]
    )
    if len(problems) > _MOST_PROBLEMS:
        html += tag("div", "meta", t("notes_page.more", count=len(problems) - _MOST_PROBLEMS))
    st.html(html or tag("div", "empty", t(f"notes_page.no_{kind}")))


def entry(path: str, reasons: Sequence[str], style: str, linked: bool) -> str:
    name = address.link(html_text(path), note=path) if linked else html_text(path)
    said = "".join(f"<div>{html_text(reason)}</div>" for reason in reasons)
    return f'<div class="fn-{style}"><div class="fn-path">{name}</div>{said}</div>'
