"""What surrounds the page: starting and stopping it, and its response headers."""

import os
import sys
import threading
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.middleware import Middleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from assistant.config.settings import load_settings
from assistant.errors import FootnoteError
from assistant.locales import t
from assistant.ui import access, folders
from assistant.ui.reruns import sifted

_HERE = Path(__file__).parent
# The wheel carries app.py and .streamlit/ here. In a checkout they are at the top.
_BUNDLED = _HERE / "bundled" / "app.py"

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


def _with_headers(app: ASGIApp) -> ASGIApp:
    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await app(scope, receive, send_with_headers)

    return serve


MIDDLEWARE = [Middleware(each) for each in (_with_headers, access.owner_only, sifted)]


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
    host = "127.0.0.1" if address in (None, "", "0.0.0.0", "::") else address
    url = f"http://{f'[{host}]' if ':' in host else host}:{st.get_option('server.port')}"
    print(t("ui.serving", url=url), flush=True)
    if not st.get_option("server.headless"):
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
    try:
        yield
    finally:
        folders.close_all()
