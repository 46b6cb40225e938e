"""The set-up form. A saved key never goes to the browser: its field is empty, and empty means "keep it"."""

from collections.abc import Mapping

import streamlit as st

from assistant.config.settings import Settings
from assistant.config.sources import config_file
from assistant.errors import FootnoteError
from assistant.locales import LANGUAGES, t
from assistant.ui import folders
from assistant.ui.html.escaping import literal, tag, without_password
from assistant.ui.widgets.status import ADVANCED_FIELDS, in_page_words
from assistant.workspace import NO_MODEL, Setup, check_services, preset_for, providers, read_setup


def draw(settings: Settings) -> None:
    # The fields keep what they were drawn with, whatever another tab saves meanwhile.
    if _key("provider") not in st.session_state or "setup_drawn" not in st.session_state:
        st.session_state["setup_drawn"] = read_setup(settings)
    setup: Setup = st.session_state["setup_drawn"]
    wanted = _model(setup)
    _heading("services")
    for name in ("TAVILY_API_KEY", "NOTION_TOKEN"):
        wanted[name] = _secret(setup, name, name, setup.value(name), hint=t(f"setup.{name.lower()}_hint"))
    _heading("general")
    left, right = st.columns(2)
    with left, st.container(gap="xxsmall"):
        private = st.multiselect(
            t("setup.private_folders"),
            list(dict.fromkeys((*setup.private, *setup.folders))),
            setup.private,
            key=_key("private"),
            placeholder=t("setup.private_none"),
            accept_new_options=True,
            select_all=False,
        )
        st.caption(t("setup.private_hint"))
    with right:
        wanted["FOOTNOTE_LANG"] = _language(setup)
    with st.expander(t("setup.heading_advanced"), type="compact"):
        for pair in zip(ADVANCED_FIELDS[::2], ADVANCED_FIELDS[1::2], strict=True):
            for column, name in zip(st.columns(2), pair, strict=True):
                with column:
                    wanted[name] = _text(setup, name, setup.value(name), hint=t(f"setup.{name.lower()}_hint"))
    with st.container(key="setup_actions", gap="xsmall"):
        _actions(setup, wanted, private)


def _heading(name: str) -> None:
    st.subheader(t(f"setup.heading_{name}"), anchor=False)


def _key(*parts: str) -> str:
    """Saving starts a new set of fields, which empties those that held a key."""
    return "_".join(
        ("setup", str(st.session_state.get("setups_saved", 0)), st.query_params.get("folder", ""), *parts)
    )


def _model(setup: Setup) -> dict[str, str]:
    _heading("model")
    left, right = st.columns(2)
    with left:
        provider = _provider(setup)
    if provider == NO_MODEL:
        if setup.provider and setup.settings.llm.api_key:
            st.html(tag("div", "notice", t("setup.key_goes")))
        is_saved = set(setup.provider_keys).difference(setup.overridden)
        removes = bool(is_saved and st.checkbox(t("setup.remove_keys"), key=_key("remove_keys")))
        return setup.no_model(removes) if setup.provider or removes else {}

    def saved(name: str) -> str:
        return setup.value(name) if provider == setup.provider or name in setup.overridden else ""

    with right:
        default = preset_for(provider).model or t("setup.model_example")
        model = _text(setup, "LLM_MODEL", saved("LLM_MODEL"), default, provider)
    preset = preset_for(provider, model or preset_for(provider).model)
    left, right = st.columns(2)
    with left:
        address = _address(setup, saved("LLM_BASE_URL"), provider)
    with right:
        name = "LLM_CONTEXT_TOKENS"
        context = _text(setup, name, saved(name), f"{preset.context_tokens:,}", provider)
    name = setup.key_name(provider, address)
    left_behind = setup.settings.llm.api_key and not setup.is_present(provider, address)
    hint = t("setup.key_stays") if left_behind else t("setup.key_optional") if name == "LLM_API_KEY" else ""
    key = _secret(setup, name, "LLM_API_KEY", setup.saved_key(provider, address), provider, hint)
    return setup.endpoint(provider, address, key) | {
        "LLM_MODEL": model,
        "LLM_CONTEXT_TOKENS": context,
        "LLM_LOCAL": "true" if _local(setup, provider, address) else "",
    }


def _provider(setup: Setup) -> str:
    options = [NO_MODEL, *providers()]
    with st.container(gap="xxsmall"):
        provider: str = st.selectbox(
            t("setup.llm_provider"),
            options,
            options.index(setup.provider or NO_MODEL),
            format_func=lambda name: t(f"setup.provider_{name}"),
            key=_key("provider"),
            disabled="LLM_PROVIDER" in setup.overridden or bool(setup.tied_by),
        )
        _note(setup, "LLM_PROVIDER", _tie(setup))
    return provider


def _address(setup: Setup, saved: str, provider: str) -> str:
    default = preset_for(provider).base_url or "http://localhost:8000/v1"
    return _text(setup, "LLM_BASE_URL", saved, default, provider, _tie(setup), locked=bool(setup.tied_by))


def _tie(setup: Setup) -> str:
    name = setup.tied_by
    return t("setup.tied", name=name, origin=t(f"setup.from_{setup.overridden[name]}")) if name else ""


def _local(setup: Setup, provider: str, address: str) -> bool:
    """It is cleared when the address changes, since it lets private notes go there."""
    with st.container(gap="xxsmall"):
        local = st.checkbox(
            t("setup.llm_local"),
            setup.settings.llm.local and setup.is_present(provider, address),
            key=_key("local", provider, without_password(address)),
            disabled="LLM_LOCAL" in setup.overridden,
        )
        _note(setup, "LLM_LOCAL", t("setup.local_hint"))
    return local


def _language(setup: Setup) -> str:
    options = ["", *LANGUAGES]
    with st.container(gap="xxsmall"):
        language: str = st.selectbox(
            t("setup.footnote_lang"),
            options,
            options.index(setup.settings.lang) if setup.value("FOOTNOTE_LANG") else 0,
            format_func=lambda code: t(f"setup.language_{code or 'system'}"),
            key=_key("language"),
            disabled="FOOTNOTE_LANG" in setup.overridden,
        )
        _note(setup, "FOOTNOTE_LANG")
    return language


def _text(
    setup: Setup,
    name: str,
    saved: str,
    default: str = "",
    scope: str = "",
    hint: str = "",
    *,
    locked: bool = False,
) -> str:
    locked = locked or name in setup.overridden
    with st.container(gap="xxsmall"):
        label = t(f"setup.{name.lower()}")
        shown = without_password(saved)
        typed = st.text_input(
            label, shown, key=_key(name, scope), placeholder=default, disabled=locked
        ).strip()
        _note(setup, name, hint)
    return saved if locked or typed == shown else typed


def _secret(setup: Setup, name: str, field: str, saved: str, scope: str = "", hint: str = "") -> str:
    locked = name in setup.overridden
    with st.container(gap="xxsmall"):
        typed = st.text_input(
            t(f"setup.{field.lower()}"),
            type="password",
            key=_key(field, scope),
            placeholder="" if not saved else "••••••••" if locked else t("setup.key_saved"),
            autocomplete="new-password",
            disabled=locked,
        ).strip()
        _note(setup, name, hint)
        # A provider that needs a key can lose it only with the choice of no model.
        removable = saved and not locked and name == field
        if removable and st.checkbox(t("setup.remove_key"), key=_key("remove", field, scope)):
            saved = ""
    return saved if locked else typed or saved


def _note(setup: Setup, name: str, hint: str = "") -> None:
    if origin := setup.overridden.get(name):
        st.html(tag("div", "notice", t("setup.overridden", name=name, origin=t(f"setup.from_{origin}"))))
    elif hint:
        st.caption(hint)


def _actions(setup: Setup, wanted: Mapping[str, str], private: list[str]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        save, test = st.button(t("ui.save"), type="primary"), st.button(t("setup.test"))
        st.html(tag("div", "meta", t("setup.test_hint")))
    try:
        if save:
            setup.save(wanted, private)
            folders.apply_saved_settings()
            st.session_state.update(setups_saved=st.session_state.get("setups_saved", 0) + 1, just_saved=True)
            st.rerun()
        if test:
            _test(setup.preview(wanted))
    except FootnoteError as error:
        st.error(literal(in_page_words(str(error))))
    if st.session_state.pop("just_saved", False):
        st.success(literal(t("setup.saved", path=config_file())), icon=":material/check:")


def _test(settings: Settings) -> None:
    with st.spinner(t("setup.testing")):
        findings = list(check_services(settings))
    alerts = {"ok": st.success, "warning": st.warning, "failed": st.error}
    for finding in findings:
        unset = (finding.part, finding.status) == ("model", "warning")
        text = t("setup.no_model") if unset else finding.text
        alerts[finding.status](literal(in_page_words(settings.without_keys(text))))
