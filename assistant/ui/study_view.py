"""One research run: its progress, its report, its evidence and everyone's rounds."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import get_args

import streamlit as st

from assistant.locales import t
from assistant.ui import (
    alerts,
    citations,
    decisions,
    dialogs,
    downloads,
    evidence,
    reader,
    review,
    rounds,
    sent,
    watching,
)
from assistant.ui.literal import literal, tag
from assistant.ui.markup import to_html
from assistant.ui.times import local_time
from assistant.workspace import Actor, Citation, ResearchRun, Stage, UnknownRun, Workspace

_POLL_SECONDS = 1


def go_to(study: str | None) -> None:
    if study:
        st.query_params["run"] = study
    else:
        st.query_params.pop("run", None)


def draw(workspace: Workspace, study: ResearchRun) -> None:
    drawn = (study, workspace.research.active)
    cited = workspace.research.citations(study.id) if study.report else ()
    st.button(t("studies.all"), type="tertiary", icon=":material/arrow_back:", on_click=go_to, args=(None,))
    status = f"{t(f'studies.{study.status}')} · {local_time(study.created_at)}"
    st.html(tag("div", "question", study.question) + tag("div", "meta", status))
    with st.container(), alerts.on_refusal():
        _actions(workspace, study)
        _proposal(workspace, study)
    with st.container(key=f"study_{study.status}"):
        if study.status == "running":
            _live(workspace, study.id)
        else:
            _body(workspace, study, cited)
            watching.redraw_on_change(partial(_revision, workspace, study.id), drawn)
    with st.container(key="unseen"):
        citations.listen(partial(_open_citation, workspace, study.id, cited))


def _open_citation(
    workspace: Workspace, study: str, cited: tuple[Citation, ...], _: int, number: int
) -> None:
    with suppress(UnknownRun):  # Deleted in another tab, as the redrawn page will say.
        last = workspace.research.actors(study)[-1].turn
        reader.open_citation(workspace, replace(last, citations=cited), number)


def _revision(workspace: Workspace, study: str) -> object:
    """A cancelled run's last rounds are written as its thread ends."""
    try:
        return workspace.research.get(study), workspace.research.active
    except UnknownRun:
        return None


def _actions(workspace: Workspace, study: ResearchRun) -> None:
    research, running = workspace.research, study.status == "running"
    with st.container(horizontal=True, vertical_alignment="center"):
        cancel = running and st.button(t("studies.cancel"), icon=":material/stop_circle:")
        resume = study.status in ("interrupted", "cancelled", "failed") and st.button(
            t("studies.resume"), type="primary", icon=":material/play_arrow:"
        )
        save = study.report and st.button(t("ui.save_note"), icon=":material/note_add:")
        export = not running and st.button(t("studies.export"), icon=":material/download:")
        delete = not running and st.button(t("ui.delete"), type="tertiary", icon=":material/delete:")
    if cancel or resume:
        (research.cancel if cancel else research.resume)(study.id)
        st.rerun()
    if save and not workspace.edits.pending(st.session_state.get(f"proposal_{study.id}", "-")):
        st.session_state[f"proposal_{study.id}"] = research.save_as_note(study.id).conversation
        st.rerun()
    if export:
        text = json.dumps(research.evidence(study.id), ensure_ascii=False, indent=2, default=str)
        downloads.offer(t("studies.export"), f"evidence-{study.id}.json", text.encode())
    if delete:
        warning = t("studies.delete_warning", question=study.question[:200])
        body = partial(dialogs.confirm, warning, t("ui.delete"), partial(_delete, workspace, study.id))
        dialogs.open_dialog(t("ui.delete"), body)


def _delete(workspace: Workspace, study: str) -> None:
    workspace.research.delete(study)
    go_to(None)


def _proposal(workspace: Workspace, study: ResearchRun) -> None:
    """After a reload, it waits on the Changes page."""
    if conversation := st.session_state.get(f"proposal_{study.id}"):
        if pending := workspace.edits.pending(conversation):
            review.draw(workspace, conversation, pending)
        for made in workspace.edits.decisions(conversation)[:1]:
            decisions.draw(workspace, made)


@st.fragment(run_every=_POLL_SECONDS)
def _live(workspace: Workspace, identifier: str) -> None:
    with suppress(UnknownRun):
        if (study := workspace.research.get(identifier)).status == "running":
            _body(workspace, study, ())
            return
    st.rerun()


def _body(workspace: Workspace, study: ResearchRun, cited: Sequence[Citation]) -> None:
    if study.error:
        st.error(literal(study.error))
    if not study.report:
        _progress(study, workspace.settings.research_tokens)
    names = ["report", "evidence", "work"] if study.report else ["work", "evidence"]
    tabs = dict(zip(names, st.tabs([t(f"studies.tab_{name}") for name in names]), strict=True))
    actors = workspace.research.actors(study.id)
    if study.report:
        with tabs["report"]:
            _report(study, study.report, cited)
    with tabs["evidence"]:
        titles = {actor.name: actor.title for actor in actors}
        evidence.draw(workspace.research.evidence(study.id), titles, cited)
    with tabs["work"]:
        if study.report:
            _progress(study, workspace.settings.research_tokens)
        if not actors and study.status == "running":
            st.caption(f":shimmer[{t('ui.preparing')}]")
        with st.container(key="actors"):
            for actor in actors:
                _actor(actor, "interrupted" if study.status == "interrupted" else "running")


def _progress(study: ResearchRun, budget: int) -> None:
    stages = get_args(Stage)
    reached = len(stages) if study.report else stages.index(study.stage)
    steps = "".join(
        tag(
            "li",
            "done" if number < reached else "now" if number == reached else "later",
            t(f"studies.stage_{stage}"),
        )
        for number, stage in enumerate(stages)
    )
    used = study.spent.usage.prompt_tokens + study.spent.usage.completion_tokens
    st.html(
        f'<ol class="fn-stages">{steps}</ol>'
        + tag("div", "meta", t("studies.tokens", used=used, budget=budget))
    )


def _report(study: ResearchRun, report: str, cited: Sequence[Citation]) -> None:
    """The page has its own title and list of sources."""
    body = report.partition("\n")[2]
    body = body.rsplit("\n## ", 1)[0] if cited else body
    st.markdown(to_html(body, citations.marks(0, cited)), unsafe_allow_html=True)
    if cited:
        st.html(citations.source_list(0, cited))
    st.html(tag("div", "meta fn-closing", study.spent.describe()))


def _actor(actor: Actor, unfinished: str) -> None:
    turn = actor.turn
    with st.container(key=f"rounds_{actor.name}", gap=None, border=True):
        role = t("studies.researcher") if actor.name.startswith("researcher") else ""
        state = t(f"studies.actor_{turn.status or unfinished}")
        meta = tag("span", "meta", " · ".join(filter(None, [role, state])))
        st.html(f"{tag('span', 'card-title', actor.title)} {meta}")
        rounds.draw(
            turn, latest=False, live_reasoning="", show_sent=partial(sent.draw, actor.name, actor.sent)
        )
        if turn.error:
            st.html(tag("div", "notice fn-failed", turn.error))
