"""Who may use the page: its owner or, with FOOTNOTE_TOKEN set, whoever knows it."""

import hmac
import re
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import streamlit as st
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from streamlit import config

from assistant.config.settings import is_loopback, load_settings
from assistant.config.sources import setting_sources
from assistant.errors import FootnoteError, SettingsError
from assistant.locales import t
from assistant.ui.html.escaping import tag
from assistant.workspace import Tries, is_from_another_account

_LOCAL_NAMES = ["127.0.0.1", "localhost"]
_PASS_DAYS = 30
_SCRIPT = (Path(__file__).parent / "pass.js").read_text(encoding="utf-8")
# It stays in force if the setting is removed, or its file breaks, while the page is served.
_token_at_start = ""
# Shared by all, since a tab can claim any address. One that has given the token makes no further try.
_tries = Tries()


def check_address(address: str | None) -> None:
    """With no address, Streamlit listens on all of them."""
    if not (is_loopback(address or "") or _token()):
        raise SettingsError(t("setup.needs_token", host=address or "0.0.0.0"))


def guard(address: str | None) -> None:
    """Call it before anything is served."""
    global _token_at_start
    _token_at_start = _token()
    check_address(address)
    if address not in _LOCAL_NAMES and st.get_option("server.allowedHosts") == _LOCAL_NAMES:
        # Other machines know this one by names that can't be listed here. The token keeps strangers out.
        names = [*_LOCAL_NAMES, address] if is_loopback(address or "") else ["*"]
        config.set_option("server.allowedHosts", names)


def owner_only(app: ASGIApp) -> ASGIApp:
    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if not is_from_another_account(scope) or _token():
            await app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close", "code": 1008})
        else:
            await PlainTextResponse(t("api.other_account"), 403)(scope, receive, send)

    return serve


def admit() -> bool:
    """Asks for the token, unless there is none or this browser has a pass that was made with it."""
    if not (token := _token()):
        return True
    own = st.session_state.get("pass")
    if not (is_in := _is_valid(own or "", token)):
        with suppress(FootnoteError):  # Only the language is wanted. A bad setting is no stranger's business.
            load_settings()
        _hold_address()
    with st.container(key="unseen_pass"):
        kept = st.components.v2.component("pass", js=_SCRIPT)(
            key="kept_pass", data={"pass": own}, default={"kept": None}, on_kept_change=lambda: None
        )["kept"]
    if is_in:
        return True
    if kept is None:  # The browser is about to say.
        return False
    if kept and own is None:  # A made-up pass is a guess at the token too.
        _keep(str(kept) if _judged(_is_valid(str(kept), token)) else "")
    with st.container(key="gate"):
        st.title("Footnote", anchor=False)
        st.html(tag("div", "lead", t("setup.token_lead", days=_PASS_DAYS)))
        with st.form("token_form", border=False, clear_on_submit=True):
            given = st.text_input(t("setup.token"), type="password", autocomplete="current-password").strip()
            submitted = st.form_submit_button(t("setup.unlock"), type="primary")
        if submitted:
            if verdict := _judged(_matches(given, token)):
                _keep(_pass_until(str(int(time.time()) + _PASS_DAYS * 86_400), token))
            st.error(t("api.too_many_tries" if verdict is None else "setup.wrong_token"))
    return False


def draw_sign_out() -> None:
    if _token() and st.button(t("setup.sign_out"), icon=":material/lock:"):
        _keep("")


def _keep(new_pass: str) -> None:
    """An empty one has the browser forget its own."""
    st.session_state["pass"] = new_pass
    st.rerun()


def _judged(is_right: bool) -> bool | None:
    """After the wait that slows guessing. None if too many are waiting."""
    if (wait := _tries.wait_for("", is_right)) is None:
        return None
    time.sleep(wait)
    return is_right


def _pass_until(end: str, token: str) -> str:
    """It opens the page alone, and only while the token stays the same."""
    key, message = token.encode(errors="backslashreplace"), f"page until {end}".encode()
    return f"{end}.{hmac.new(key, message, 'sha256').hexdigest()}"


def _is_valid(given: str, token: str) -> bool:
    end = re.match(r"[0-9]{1,12}", given)
    return end is not None and int(end[0]) > time.time() and _matches(given, _pass_until(end[0], token))


def _hold_address() -> None:
    """Streamlit would send a link to a page that it has not been told of back to the first page."""
    names = re.findall(r"/([a-z]+)/?$", urlsplit(st.context.url or "").path)
    pages = [st.Page(lambda: None, title="Footnote", url_path=name) for name in ("_", *names)]
    st.navigation(pages, position="hidden")


def _token() -> str:
    """Read by itself, so that a mistake in another setting opens no door."""
    with suppress(FootnoteError):
        for source in reversed(setting_sources().values()):
            if "FOOTNOTE_TOKEN" in source:
                return source["FOOTNOTE_TOKEN"].strip() or _token_at_start
    return _token_at_start


def _matches(given: str, token: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), token.encode(errors="backslashreplace"))
