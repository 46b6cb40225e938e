"""What surrounds the page: its start and stop, response headers, and messages that come twice or late."""

import os
import sys
import threading
import time
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetStates

from assistant.config.settings import load_settings
from assistant.errors import FootnoteError
from assistant.locales import t
from assistant.ui import access, folders

_HERE = Path(__file__).parent
# The wheel carries app.py and .streamlit/ here. In a checkout they are at the top.
_BUNDLED = _HERE / "bundled" / "app.py"

_DOUBLE_CLICK_SECONDS = 0.5
_PRESSES = ("trigger_value", "string_trigger_value", "json_trigger_value", "chat_input_value")

# Should anything slip through `html/`, the browser still fetches nothing from another origin.
_POLICY = (
    "default-src 'self' data: blob:",
    "script-src 'self' 'unsafe-inline' 'wasm-unsafe-eval' blob:",
    "style-src 'self' 'unsafe-inline'",
    "object-src 'none'",
    "base-uri 'self'",
    "form-action 'self'",
    "frame-ancestors 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Referrer-Policy": "no-referrer",
    "X-DNS-Prefetch-Control": "off",
}


def launch(notes: Path | None, port: int | None, host: str | None = None) -> int:
    """The same `streamlit run app.py`, from a checkout or a wheel. Returns the exit status."""
    from streamlit.web import cli

    script = _BUNDLED if _BUNDLED.is_file() else _HERE.parents[1] / "app.py"
    arguments = ["run", str(script)]
    if host is not None:
        access.check_address(host)
        arguments.append(f"--server.address={host}")
    if port is not None:
        arguments.append(f"--server.port={port}")
    if notes is not None:
        arguments += ["--", f"--notes={notes}"]
    try:
        cli.main(arguments, prog_name="streamlit", standalone_mode=False)
    except SystemExit as end:
        return 1 if end.code else 0
    except RuntimeError as error:  # How click passes Ctrl-C on.
        if not isinstance(error.__cause__, KeyboardInterrupt):
            raise
    return 0


def _pressed_once(app: ASGIApp) -> ASGIApp:
    """One press is one press, for every widget.

    Streamlit's browser code adds a press that it is about to send to any poll that falls due in that moment,
    and it sends both clicks of a double click. Either would start the work twice, so they are taken out here.
    """

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        last, last_time = WidgetStates(), 0.0

        async def receive_once() -> Message:
            nonlocal last, last_time
            while data := (message := await receive()).get("bytes"):
                if not (sent := BackMsg.FromString(data)).HasField("rerun_script"):
                    break
                states = sent.rerun_script.widget_states
                if sent.rerun_script.is_auto_rerun:
                    if not any(widget.WhichOneof("value") in _PRESSES for widget in states.widgets):
                        break
                    continue
                twice = time.monotonic() - last_time < _DOUBLE_CLICK_SECONDS and _is_same_click(last, states)
                last, last_time = states, time.monotonic()
                if not twice:
                    break
            return message

        await app(scope, receive_once if scope["type"] == "websocket" else receive, send)

    return serve


def _no_late_polls(app: ASGIApp) -> ASGIApp:
    """A fragment may run only on the page that it is part of, and a poll only once that is drawn.

    A slow browser polls for a page that the server has already left. Streamlit would go back to that page,
    and draw the fragment alone into an empty one, which the browser can't recover from.
    """

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        page, is_drawn = "", True

        async def send_and_watch(message: Message) -> None:
            nonlocal page, is_drawn
            match (sent := ForwardMsg.FromString(message.get("bytes") or b"")).WhichOneof("type"):
                case "new_session" if not sent.metadata.run.fragment_ids:
                    page, is_drawn = "", False
                case "navigation":
                    page = sent.navigation.page_script_hash
                case "script_finished" if sent.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
                    is_drawn = True
            await send(message)

        async def receive_in_time() -> Message:
            while data := (message := await receive()).get("bytes"):
                asked = BackMsg.FromString(data).rerun_script
                has_left = asked.fragment_id and page not in ("", asked.page_script_hash)
                if not (has_left or (asked.is_auto_rerun and not is_drawn)):
                    break
            return message

        if scope["type"] == "websocket":
            await app(scope, receive_in_time, send_and_watch)
        else:
            await app(scope, receive, send)

    return serve


def _is_same_click(first: WidgetStates, second: WidgetStates) -> bool:
    """The same button, with nothing typed in between."""
    before = {widget.id: widget for widget in first.widgets}
    return any(widget.trigger_value and widget.id in before for widget in second.widgets) and all(
        before.get(widget.id, widget) == widget for widget in second.widgets
    )


def _with_headers(app: ASGIApp) -> ASGIApp:
    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await app(scope, receive, send_with_headers)

    return serve


MIDDLEWARE = [Middleware(each) for each in (_with_headers, access.owner_only, _pressed_once, _no_late_polls)]


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    """Streamlit opens no browser for an app with middleware, so that is done here."""
    with suppress(FootnoteError):  # Only the language is wanted. The page reports a bad setting.
        load_settings()
    address = st.get_option("server.address")
    try:
        access.guard(address)
    except FootnoteError as error:
        print(error, file=sys.stderr, flush=True)
        os._exit(2)  # uvicorn would print a traceback for any exception. Nothing is open yet.
    host = (
        "127.0.0.1"
        if address in (None, "", "0.0.0.0", "::")
        else f"[{address}]"
        if ":" in address
        else address
    )
    url = f"http://{host}:{st.get_option('server.port')}"
    print(t("ui.serving", url=url), flush=True)
    if not st.get_option("server.headless"):
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
    try:
        yield
    finally:
        folders.close_all()
