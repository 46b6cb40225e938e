"""The Compare page: the list of models, and one question to several of them, side by side."""

import hashlib
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import streamlit as st

from assistant.locales import t
from assistant.ui import place
from assistant.ui.html.escaping import literal, tag, without_password
from assistant.ui.widgets import citations, dialogs, sources, turns
from assistant.ui.widgets.status import on_refusal
from assistant.workspace import Choice, Model, Run, Workspace, preset_for, providers

_Comparison = list[tuple[Model, Run]]
_STREAM_SECONDS = 0.4
_COLUMNS = 3
# Each folder's latest. It is the process's rather than a tab's, so that a reload can still stop it.
_latest: dict[Path, _Comparison] = {}


def draw(workspace: Workspace) -> None:
    st.html(Path(__file__).with_suffix(".css"))
    st.title(t("ui.page_compare"), anchor=False)
    st.html(tag("div", "lead", t("compare.lead")))
    comparison = _latest.get(workspace.settings.notes_dir, [])
    running = not all(run.done for _, run in comparison)
    with st.container(key="compare_setup"):
        names = _list(workspace, comparison)
        _ask(workspace, names, running)
    with st.container(key="comparison"):
        if running:
            _stream(comparison)
        elif comparison:
            with st.container():  # A fragment adds one too, so an open card stays open at the end.
                _results(comparison)
    sources.draw(workspace, partial(_answer_at, comparison))


def _list(workspace: Workspace, comparison: _Comparison) -> list[str]:
    """Returns the names that are ticked."""
    choices = workspace.models.choices()
    usable = [choice for choice in choices if choice.model]
    compared = [choice for choice in usable if any(choice.model == model for model, _ in comparison)]
    with st.container(key="models"):
        names = [choice.name for choice in choices if _row(workspace, choice, compared or usable[:2])]
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button(t("compare.add"), icon=":material/add:"):
            _open_form(workspace, None)
        if len(usable) < 2:
            st.html(tag("div", "meta", t("compare.too_few")))
    return names


def _row(workspace: Workspace, choice: Choice, at_first: Sequence[Choice]) -> bool:
    key, model = hashlib.sha256(choice.name.encode(errors="replace")).hexdigest()[:12], choice.model
    about = [t("compare.in_chat")] * choice.configured
    about += [_reach(model), _price(model)] if model else [choice.problem]
    with st.container(key=f"model_row_{key}", horizontal=True, wrap=False, vertical_alignment="center"):
        ticked = st.checkbox(
            f"{literal(choice.name)} *{literal(' · '.join(about))}*",
            choice in at_first,
            key=f"model_ticked_{key}",
            disabled=not model,
            width="stretch",
            persist_state="session",
        )
        if choice.configured:
            place.link("settings", t("ui.page_settings"), ":material/tune:")
        elif st.button(t("compare.edit"), f"model_edit_{key}", type="tertiary"):
            _open_form(workspace, choice)
    return ticked and bool(model)


def _reach(model: Model) -> str:
    return t("compare.local" if model.local else "compare.remote")


def _price(model: Model) -> str:
    if price := model.price:
        amounts = {"input": _number(price.input), "output": _number(price.output), "currency": price.currency}
        return t("compare.price", **amounts) if price.input or price.output else t("compare.free")
    return t("compare.list_price" if model.preset.price_list else "compare.no_price")


def _number(amount: float | None) -> str:
    return "" if amount is None else f"{amount:f}".rstrip("0").removesuffix(".")


def _open_form(workspace: Workspace, choice: Choice | None) -> None:
    st.session_state["model_forms"] = st.session_state.get("model_forms", 0) + 1
    title = t("compare.edit_title" if choice else "compare.add")
    dialogs.open_dialog(title, partial(_form, workspace, choice), drawer=True)


def _form(workspace: Workspace, choice: Choice | None) -> None:
    with st.container(key="model_form"):
        fields = _server(workspace, choice)
        fields["MODEL"] = _name(workspace, choice, fields)
        fields["LOCAL"] = "true" if _is_local(choice, fields) else ""
        fields |= _own_price(choice)
        given = choice.added.context_tokens if choice and choice.added else None
        fields["CONTEXT_TOKENS"] = st.text_input(
            t("compare.field_context_tokens"),
            str(given or ""),
            key=_key("context"),
            placeholder=f"{preset_for(fields['PROVIDER'], fields['MODEL']).context_tokens:,}",
        )
        with st.container(horizontal=True):
            save = st.button(t("ui.save"), type="primary")
            remove = choice and choice.added and st.button(t("compare.remove"))
        if save:
            dialogs.finish_dialog(lambda: workspace.models.save(fields, choice))
        if remove and choice:
            dialogs.finish_dialog(lambda: workspace.models.remove(choice))


def _key(*parts: str) -> str:
    """A field starts afresh in each form, and whenever one of the `parts` changes."""
    digest = hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:12]
    return f"model_field_{st.session_state['model_forms']}_{digest}"


def _endpoint(choice: Choice) -> tuple[str, str, str]:
    """Its provider, its address and the model's name."""
    if model := choice.model:
        return model.provider, model.base_url, model.name
    assert choice.added
    return choice.added.provider or "", choice.added.base_url or "", choice.added.model or ""


def _server(workspace: Workspace, choice: Choice | None) -> dict[str, str]:
    """A saved key never goes to the browser, and neither does a password in an address."""
    own = workspace.model
    was, address, _ = _endpoint(choice) if choice else (own.provider, own.base_url, "") if own else ("",) * 3
    provider = st.selectbox(
        t("compare.field_provider"),
        providers(),
        providers().index(was) if was in providers() else 0,
        format_func=lambda name: t(f"setup.provider_{name}"),
        key=_key("provider"),
        filter_mode=None,
    )
    address = address if provider == was else preset_for(provider).base_url
    shown = without_password(address)
    typed = st.text_input(
        t("compare.field_base_url"),
        shown,
        key=_key("address", provider),
        live=True,
        placeholder=preset_for(provider).base_url or "http://localhost:8000/v1",
    )
    key = st.text_input(
        t("compare.field_api_key"),
        key=_key("key", provider),
        type="password",
        autocomplete="off",
        placeholder=t("compare.key_hint"),
    )
    return {"PROVIDER": provider, "BASE_URL": address if typed == shown else typed, "API_KEY": key}


def _name(workspace: Workspace, choice: Choice | None, fields: dict[str, str]) -> str:
    saved = _endpoint(choice)[2] if choice else ""
    field, listed = _key("name"), _key("offered", fields["PROVIDER"], fields["BASE_URL"])
    st.session_state.setdefault(field, saved)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input(t("compare.field_model"), key=field, live=True)
        look = st.button(t("compare.look_up"), icon=":material/search:")
    with st.container(key="offered"), on_refusal():
        if look:
            with st.spinner(t("compare.looking")):
                st.session_state[listed] = workspace.models.offered(fields, choice)
        if offered := st.session_state.get(listed):
            st.radio(
                t("compare.offered"),
                offered,
                None,
                format_func=literal,
                key=f"{listed}_picked",
                on_change=lambda: st.session_state.update({field: st.session_state[f"{listed}_picked"]}),
            )
    return name


def _is_local(choice: Choice | None, fields: dict[str, str]) -> bool:
    """The tick is cleared when the address or the model changes, since it lets private notes go there."""
    now = (fields["PROVIDER"], fields["BASE_URL"], fields["MODEL"])
    said = bool(choice and choice.added and choice.added.local and _endpoint(choice) == now)
    with st.container(gap="xxsmall"):
        local = st.checkbox(t("compare.field_local"), said, key=_key("local", *now))
        st.html(tag("div", "meta", t("compare.local_hint")))
    return local


def _own_price(choice: Choice | None) -> dict[str, str]:
    known = choice and (choice.model or choice.added)
    price = known.price if known else None
    saved = {
        "PRICE_INPUT": _number(price.input if price else None),
        "PRICE_OUTPUT": _number(price.output if price else None),
        "PRICE_CURRENCY": price.currency if price else "USD",
    }
    with st.container(gap="xxsmall"):
        with st.container(horizontal=True, wrap=False):
            fields = {
                name: st.text_input(t(f"compare.field_{name.lower()}"), value, key=_key(name))
                for name, value in saved.items()
            }
        st.html(tag("div", "meta", t("compare.price_hint")))
    # The form has no field for it, so it lasts as long as the price that it belongs to.
    return fields | {"PRICE_CACHED": _number(price.cached) if price and fields == saved else ""}


def _ask(workspace: Workspace, names: Sequence[str], running: bool) -> None:
    with st.form("compare_form", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        question = st.text_input(t("ui.question"), key="compare_question", persist_state="session")
        submitted = st.form_submit_button(t("compare.start"), type="primary", disabled=running)
    if submitted and not running:
        with on_refusal():
            _latest[workspace.settings.notes_dir] = workspace.compare(question, names)
            sources.close()
            st.rerun()


@st.fragment(run_every=_STREAM_SECONDS)
def _stream(comparison: _Comparison) -> None:
    if all(run.done for _, run in comparison):
        st.rerun()
    _results(comparison)


def _results(comparison: _Comparison) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.html(tag("div", "question", comparison[0][1].turn.question))
        running = [run for _, run in comparison if not run.done]
        if running and st.button(t("ui.stop"), key="stop", icon=":material/stop_circle:"):
            for run in running:
                run.stop()
    across = min(len(comparison), _COLUMNS)
    for first in range(0, len(comparison), across):
        columns = st.columns(across)
        for position, (model, run) in enumerate(comparison[first : first + across], first):
            with columns[position - first].container(border=True, height="stretch"):
                _column(model, run, position)


def _column(model: Model, run: Run, position: int) -> None:
    turn = run.turn
    spent = [t("ui.seconds", seconds=turn.seconds), turn.spent.describe_cost()] if turn.seconds else []
    st.html(
        tag("div", "card-title", model.label)
        + tag("div", "meta", f"{model.host} · {_reach(model)}")
        + tag("div", "meta fn-spent", " · ".join(filter(None, spent)))
    )
    turns.draw_reply(
        turn, position, latest=False, draft="" if run.done else run.draft, reasoning=run.reasoning
    )


def _answer_at(comparison: _Comparison, position: int) -> citations.Answer | None:
    return turns.answer_of(comparison[position][1].turn, position) if position < len(comparison) else None
