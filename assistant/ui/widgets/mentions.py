"""Offering notes, folders and tags after `@` or `#`. Only the few that match reach the browser."""

from pathlib import Path

import streamlit as st

from assistant.errors import FootnoteError
from assistant.locales import t
from assistant.workspace import Offer, Workspace, offers

_SCRIPT = (Path(__file__).parent / "mentions.js").read_text(encoding="utf-8")


@st.fragment
def listen(workspace: Workspace) -> None:
    """A fragment, so that a key press draws nothing else again."""
    typed = st.session_state.get("mentions", {}).get("typed") or ""
    found, note = _offered(workspace, typed) if typed else ([], "")
    st.components.v2.component("mentions", js=_SCRIPT)(
        key="mentions",
        data={"typed": typed, "offers": found, "note": note, "label": t("chat.offers")},
        on_typed_change=lambda: None,
    )


def _offered(workspace: Workspace, typed: str) -> tuple[list[dict[str, str]], str]:
    """The offers, or why there are none yet."""
    try:
        if not workspace.index.status().whole:
            return [], t("chat.offers_later")
        private = workspace.index.private().reasons
        return [_shown(offer, offer.path in private) for offer in offers(workspace.index, typed)], ""
    except FootnoteError as error:
        return [], str(error)


def _shown(offer: Offer, private: bool) -> dict[str, str]:
    where = offer.path.rstrip("/").rpartition("/")[0]
    hint = " · ".join(filter(None, [t(f"chat.offer_{'private' if private else offer.kind}"), where]))
    return vars(offer) | {"hint": hint}
