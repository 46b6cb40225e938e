"""Where a tab is: its folder and conversation, kept in the URL."""

from collections.abc import Mapping

import streamlit as st


def folder() -> str | None:
    """Streamlit empties the query on a change of page, so the session backs it up."""
    if not st.query_params and (kept := st.session_state.get("folder")):
        st.query_params["folder"] = kept
    st.session_state["folder"] = key = st.query_params.get("folder") or None
    return key


def conversation() -> str | None:
    return st.query_params.get("c") or None


def query(**where: str | int) -> dict[str, str]:
    """For another address in this folder."""
    key = st.query_params.get("folder", "")
    return {name: str(value) for name, value in {"folder": key, **where}.items() if value}


def go_to_folder(key: str) -> None:
    st.query_params.from_dict({"folder": key})
    st.session_state["conversation"] = None


def go_to_conversation(identifier: str | None) -> None:
    st.session_state["conversation"] = identifier
    st.query_params.pop("cited", None)
    if identifier:
        st.query_params["c"] = identifier
    else:
        st.query_params.pop("c", None)


def leave(identifier: str) -> None:
    """Don't come back to a conversation that is gone."""
    if st.session_state.get("conversation") == identifier:
        go_to_conversation(None)


def open_chat(identifier: str | None) -> None:
    """From any page. It takes effect in the next run, so call it in a callback or before `st.rerun`."""
    go_to_conversation(identifier)
    st.session_state["to_chat"] = True


def begin_question(words: str) -> None:
    """Like `open_chat`, for a new conversation with `words` in its input."""
    open_chat(None)
    st.session_state["first_words"] = words


def open_page(page: str, /, **where: str | int) -> None:
    """Like `open_chat`, for an address on any other page."""
    st.session_state["to_page"] = page, query(**where)


def know(pages: Mapping[str, st.Page], current: str) -> None:
    """With no pages while the notes can't be opened."""
    st.session_state.update(pages=pages, page=current)


def can_go_to(page: str) -> bool:
    return page in st.session_state.get("pages", ()) and page != st.session_state["page"]


def link(page: str, label: str, icon: str | None = None, **where: str | int) -> None:
    st.page_link(st.session_state["pages"][page], label=label, icon=icon, query_params=query(**where))


def away_from_chat() -> bool:
    return bool(st.session_state.get("away"))


def arrive(page: st.Page, pages: Mapping[str, st.Page]) -> None:
    """Go to the page that was asked for, and find the chat's conversation again after a visit to another."""
    if wanted := st.session_state.pop("to_page", None):
        st.switch_page(pages[wanted[0]], query_params=wanted[1])
    chat = pages["chat"]
    at_chat = page.url_path == chat.url_path
    if st.session_state.pop("to_chat", False) and not at_chat:
        st.switch_page(chat, query_params=st.query_params.to_dict())
    if at_chat:
        if words := st.session_state.pop("first_words", None):
            st.session_state["question"] = words
        kept = st.session_state.get("conversation") if away_from_chat() else None
        if kept and not conversation():
            go_to_conversation(kept)
        st.session_state["conversation"] = conversation()
    st.session_state["away"] = not at_chat
