"""The Research page: the list of runs, or the report, evidence and rounds of the one named in the URL."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, get_args

import streamlit as st

from assistant.locales import t
from assistant.ui import place
from assistant.ui.html.escaping import literal, tag
from assistant.ui.html.markdown import link
from assistant.ui.widgets import citations, dialogs, edits, lists, saving, sources, turns
from assistant.ui.widgets.citations import Answer
from assistant.ui.widgets.status import draw_error, in_page_words, on_refusal, redraw_on_change
from assistant.ui.widgets.times import local_time
from assistant.workspace import Actor, Checked, ResearchRun, Source, Stage, UnknownRun, Workspace

_AT_A_TIME = 10
_POLL_SECONDS = 1


def draw(workspace: Workspace) -> None:
    st.html(Path(__file__).with_suffix(".css"))
    if identifier := st.query_params.get("run"):
        try:
            run = workspace.research.get(identifier)
        except UnknownRun:
            st.info(t("research_page.unknown"))
            _go_to(None)
        else:
            with st.container(key="research_run"):
                _draw_run(workspace, run)
            return
    with st.container(key="research_runs"):
        st.title(t("ui.page_research"), anchor=False)
        st.html(tag("div", "lead", t("research_page.lead")))
        if workspace.model:
            _form(workspace)
        else:
            _needs_model("research_page.needs_model")
        _past(workspace)


def _needs_model(text: str) -> None:
    with st.container(gap="xxsmall"):
        st.warning(t(text))
        place.link("settings", t("setup.set_up_model"), ":material/tune:")


def _form(workspace: Workspace) -> None:
    settings = workspace.settings
    reach = t("research_page.notes_and_web" if settings.tavily_key else "research_page.notes_only")
    with st.form("research_form", border=False):
        question = st.text_area(
            t("ui.question"), placeholder=t("research_page.example"), key="research_question"
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            submitted = st.form_submit_button(t("research_page.start"), type="primary")
            st.html(tag("div", "meta", reach))
    if submitted:
        with on_refusal():
            _go_to(workspace.research.start(question))
            st.rerun()


def _past(workspace: Workspace) -> None:
    if runs := workspace.research.recent():
        st.subheader(t("research_page.past"), anchor=False)
    with st.container(gap="xxsmall"):
        for run in lists.shown("runs", runs, _AT_A_TIME):
            _row(run)
    redraw_on_change(lambda: _statuses(workspace.research.recent()), _statuses(runs))


def _statuses(runs: Sequence[ResearchRun]) -> list[tuple[str, str]]:
    return [(run.id, run.status) for run in runs]


def _row(run: ResearchRun) -> None:
    detail = f"{t(f'research_page.{run.status}')} · {local_time(run.created_at)}"
    st.button(
        f"{literal(run.question[:200])} *{literal(detail)}*",
        key=f"resume_run_{run.id}",
        type="tertiary",
        width="stretch",
        on_click=_go_to,
        args=(run.id,),
    )


def _go_to(run: str | None) -> None:
    sources.close()
    if run:
        st.query_params["run"] = run
    else:
        st.query_params.pop("run", None)


def _draw_run(workspace: Workspace, run: ResearchRun) -> None:
    drawn = (run, workspace.research.active)
    report = _checked(workspace, run)
    st.button(
        t("research_page.all"), type="tertiary", icon=":material/arrow_back:", on_click=_go_to, args=(None,)
    )
    status = f"{t(f'research_page.{run.status}')} · {local_time(run.created_at)}"
    st.html(tag("div", "question", run.question) + tag("div", "meta", status))
    with st.container(), on_refusal():
        _actions(workspace, run)
        _proposal(workspace, run)
    with st.container(key=f"run_{run.status}"):
        if run.status == "running":
            _live(workspace, run.id)
        else:
            _body(workspace, run, report)
            redraw_on_change(partial(_revision, workspace, run.id), drawn)
    sources.draw(workspace, lambda _: report)


def _checked(workspace: Workspace, run: ResearchRun) -> Answer:
    body, checked = workspace.research.checked(run.id) if run.report else ("", Checked((), ()))
    found, heading, limits = body.rpartition(f"\n## {t('research.limits')}\n")
    if heading:
        body = found + heading + in_page_words(limits)
    return Answer(0, body, workspace.history.as_now(checked))


def _revision(workspace: Workspace, run: str) -> object:
    """A cancelled run's last rounds are written as its thread ends."""
    try:
        return workspace.research.get(run), workspace.research.active
    except UnknownRun:
        return None


def _actions(workspace: Workspace, run: ResearchRun) -> None:
    research, running = workspace.research, run.status == "running"
    unfinished = run.status in ("interrupted", "cancelled", "failed")
    if unfinished and not workspace.model:
        _needs_model("research_page.resume_needs_model")
    with st.container(horizontal=True, vertical_alignment="center"):
        cancel = running and st.button(t("research_page.cancel"), icon=":material/stop_circle:")
        resume = unfinished and st.button(
            t("research_page.resume"),
            type="primary",
            icon=":material/play_arrow:",
            disabled=not workspace.model,
        )
        save = run.report and st.button(t("ui.save_note"), icon=":material/note_add:")
        export = not running and st.button(t("research_page.export"), icon=":material/download:")
        delete = not running and st.button(t("ui.delete"), type="tertiary", icon=":material/delete:")
    if cancel or resume:
        (research.cancel if cancel else research.resume)(run.id)
        st.rerun()

    def propose(path: str) -> None:
        st.session_state[f"proposal_{run.id}"] = research.save_as_note(run.id, path).conversation

    if save and not workspace.edits.pending(st.session_state.get(f"proposal_{run.id}", "-")):
        saving.ask_where(workspace, run.question, propose)
    if export:
        text = json.dumps(research.evidence(run.id), ensure_ascii=False, indent=2, default=str)
        dialogs.offer_file(t("research_page.export"), f"evidence-{run.id}.json", text.encode())
    if delete:
        warning = t("research_page.delete_warning", question=run.question[:200])
        body = partial(dialogs.confirm, warning, t("ui.delete"), partial(_delete, workspace, run.id))
        dialogs.open_dialog(t("ui.delete"), body)


def _delete(workspace: Workspace, run: str) -> None:
    workspace.research.delete(run)
    _go_to(None)


def _proposal(workspace: Workspace, run: ResearchRun) -> None:
    """After a reload, it waits on the Changes page."""
    if conversation := st.session_state.get(f"proposal_{run.id}"):
        edits.draw_proposal(workspace, conversation)


@st.fragment(run_every=_POLL_SECONDS)
def _live(workspace: Workspace, identifier: str) -> None:
    with suppress(UnknownRun):
        if (run := workspace.research.get(identifier)).status == "running":
            _body(workspace, run, _checked(workspace, run))
            return
    st.rerun()


def _body(workspace: Workspace, run: ResearchRun, report: Answer) -> None:
    if run.error:
        draw_error(run.error)
    if not run.report:
        _progress(run, workspace.settings.research_tokens)
    names = ["report", "evidence", "work"] if run.report else ["work", "evidence"]
    tabs = dict(zip(names, st.tabs([t(f"research_page.tab_{name}") for name in names]), strict=True))
    actors = workspace.research.actors(run.id)
    if run.report:
        with tabs["report"]:
            _report(run, report)
    with tabs["evidence"]:
        titles = {actor.name: actor.title for actor in actors}
        _evidence(workspace.research.evidence(run.id), titles, report)
    with tabs["work"]:
        if run.report:
            _progress(run, workspace.settings.research_tokens)
        if not actors and run.status == "running":
            st.caption(f":shimmer[{t('ui.preparing')}]")
        with st.container(key="actors"):
            for actor in actors:
                _actor(actor, "interrupted" if run.status == "interrupted" else "running")


def _progress(run: ResearchRun, budget: int) -> None:
    stages = get_args(Stage)
    reached = len(stages) if run.report else stages.index(run.stage)
    steps = "".join(
        tag(
            "li",
            "done" if number < reached else "now" if number == reached else "later",
            t(f"research_page.stage_{stage}"),
        )
        for number, stage in enumerate(stages)
    )
    used = run.spent.usage.total
    st.html(
        f'<ol class="fn-stages">{steps}</ol>'
        + tag("div", "meta", t("research_page.budget_used", share=used / budget))
    )


def _report(run: ResearchRun, report: Answer) -> None:
    citations.draw_text(report)
    citations.draw_sources(report)
    st.html(tag("div", "meta fn-closing", run.spent.describe()))


def _actor(actor: Actor, unfinished: str) -> None:
    turn = actor.turn
    with st.container(key=f"rounds_{actor.name}", gap=None, border=True):
        role = t("research_page.researcher") if actor.name.startswith("researcher") else ""
        state = t(f"research_page.actor_{turn.status or unfinished}")
        meta = tag("span", "meta", " · ".join(filter(None, [role, state])))
        st.html(f"{tag('span', 'card-title', actor.title)} {meta}")
        turns.draw_rounds(
            turn, latest=False, live_reasoning="", show_sent=partial(turns.draw_sent, actor.name, actor.sent)
        )
        if turn.error:
            st.html(tag("div", "notice fn-failed", in_page_words(turn.error)))


def _evidence(evidence: Mapping[str, Any], authors: Mapping[str, str], report: Answer) -> None:
    entries = "".join(_finding(finding, authors, report) for finding in evidence["findings"])
    st.markdown(
        f"<div>{entries or tag('div', 'empty', t('research_page.no_findings'))}</div>", unsafe_allow_html=True
    )
    if dropped := evidence["dropped"]:
        with st.expander(t("research_page.dropped", count=len(dropped)), type="compact"):
            st.html("".join(tag("div", "notice", finding["claim"]) for finding in dropped))


def _finding(finding: Mapping[str, Any], authors: Mapping[str, str], report: Answer) -> str:
    source, verdict = Source(**finding["source"]), finding["verdict"] or "unreviewed"
    about = [f"F{finding['id']}", authors.get(finding["author"], "")]
    if finding["against"]:
        about.append(t("research_page.against", number=finding["against"]))
    parts = [
        tag("span", f"verdict fn-{verdict}", t(f"research_page.verdict_{verdict}")),
        tag("span", "meta", " · ".join(filter(None, about))),
        tag("div", "value", finding["claim"]),
        tag("div", "quote", finding["quote"]),
        report.opener(report.place(None, source.id), f"[{report.numbers[source.id]}]", ' class="fn-mark"')
        if source.id in report.numbers
        else "",
        link(source.url or "", tag("span", "where", f"{source.title} · {citations.location(source)}")),
        tag("div", "meta", t("research_page.reviewer_says", reason=finding["reason"]))
        if finding["reason"]
        else "",
    ]
    return f'<div class="fn-finding">{"".join(parts)}</div>'
