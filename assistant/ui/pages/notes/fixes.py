"""The fix for one finding of the folder's health: relink, merge or trash. It is reviewed like any edit."""

from collections.abc import Callable

import streamlit as st

from assistant.locales import t
from assistant.ui.html.escaping import tag
from assistant.ui.pages.notes import address
from assistant.ui.widgets import edits
from assistant.workspace import Chore, Workspace


def link(fix: str, paths: list[str], target: str = "") -> str:
    return address.link(
        t(f"notes_page.fix_{fix}"), 'class="fn-way"', health="folder", fix=fix, of=paths, target=target
    )


def draw(workspace: Workspace, fix: str) -> None:
    paths, target = st.query_params.get_all("of"), st.query_params.get("target", "")
    st.html(address.arrival() + address.back_link(t("notes_page.folder_health"), health="folder", page=0))
    st.title(t(f"notes_page.fix_{fix}"), anchor=False)
    st.html(tag("div", "meta", t(f"notes_page.fix_{fix}_lead", paths=", ".join(paths), target=target)))
    key, proposed = (fix, *paths, target), st.session_state.setdefault("fixes", {})
    if (conversation := proposed.get(key)) and not _is_settled(workspace, conversation):
        edits.draw_proposal(workspace, conversation)
        return
    propose = FIXES[fix](workspace, paths, target)
    if st.button(t("notes_page.preview_fix"), type="primary", disabled=propose is None) and propose:
        proposed[key] = propose().conversation
        st.rerun()


def forget_decided(workspace: Workspace) -> None:
    """The same finding may come up again, as another empty `Untitled.md` does."""
    proposed = st.session_state.get("fixes", {})
    st.session_state["fixes"] = {key: own for key, own in proposed.items() if workspace.edits.pending(own)}


def _is_settled(workspace: Workspace, conversation: str) -> bool:
    """With nothing written, so that another choice can be made."""
    decided = (edit for made in workspace.edits.decisions(conversation) for edit in made.edits)
    return not (
        workspace.edits.pending(conversation) or any(e.status in ("applied", "undone") for e in decided)
    )


def _relink(workspace: Workspace, paths: list[str], target: str) -> Callable[[], Chore] | None:
    to = _note(t("notes_page.link_to"), workspace.tidying.likely_targets(target))
    return (lambda: workspace.tidying.relink("".join(paths[:1]), target, to)) if to else None


def _merge(workspace: Workspace, paths: list[str], _target: str) -> Callable[[], Chore] | None:
    related = (tie.note.path for path in paths[:1] for tie in workspace.index.related(path))
    into = _note(t("notes_page.merge_into"), paths if len(paths) > 1 else list(related))
    return (lambda: workspace.tidying.merge(paths, into)) if into else None


def _trash(workspace: Workspace, paths: list[str], _target: str) -> Callable[[], Chore] | None:
    return lambda: workspace.tidying.trash(paths)


def _note(label: str, likely: list[str]) -> str | None:
    return st.selectbox(label, likely, accept_new_options=True, placeholder=t("notes_page.type_a_note"))


FIXES = {"relink": _relink, "merge": _merge, "trash": _trash}
