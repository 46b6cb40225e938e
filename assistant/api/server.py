"""The routes put together behind the guard, listening, and stopping cleanly."""

import errno
import socket
from importlib import metadata
from typing import Literal

import uvicorn
from fastapi import Depends, FastAPI
from fastapi.responses import RedirectResponse
from fastapi.security import HTTPBearer
from uvicorn.protocols.http.h11_impl import H11Protocol

from assistant.api import conversations, edits, research, search
from assistant.api.failures import Failure, answer_failures, failure
from assistant.api.guard import Guard
from assistant.api.turns import Turns
from assistant.config.settings import Settings, is_loopback
from assistant.errors import FootnoteError, SettingsError
from assistant.locales import t
from assistant.workspace import Workspace, documents

_GRACE_SECONDS = 5
# The address and the headers. The longest query takes 120,000 bytes, at 12 for an encoded character.
_MAX_HEAD_BYTES = 2**18


class Health(documents.Document):
    status: Literal["ok"]


def create_app(workspace: Workspace, turns: Turns, loopback_only: bool) -> FastAPI:
    token = workspace.settings.token
    app = FastAPI(
        title="Footnote",
        description=t("api.about"),
        version=metadata.version("footnote-notes"),
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.add_middleware(Guard, token=token, loopback_only=loopback_only)
    answer_failures(app, workspace.settings)

    @app.get("/health", summary=t("api.health"))
    async def health() -> Health:
        return Health(status="ok")

    # FastAPI's own pages would run scripts from a CDN next to the notes.
    @app.get("/docs", include_in_schema=False)
    async def docs() -> RedirectResponse:
        return RedirectResponse("openapi.json")

    routers = (
        search.routes(workspace),
        conversations.routes(workspace, turns),
        edits.routes(workspace),
        research.routes(workspace.research),
    )
    for router in routers:
        app.include_router(
            router,
            # The guard checks the token. This only tells the OpenAPI document about it.
            dependencies=[Depends(HTTPBearer(auto_error=False))] if token else [],
            responses={"4XX": _failure_response(), "5XX": _failure_response()},
        )
    return app


def _failure_response() -> dict[str, object]:
    """Spelt out, or the route that streams would claim to fail in its own media type."""
    schema = {"$ref": f"#/components/schemas/{Failure.__name__}"}
    return {"description": t("api.failure"), "content": {"application/json": {"schema": schema}}}


def listen(settings: Settings, host: str, port: int) -> socket.socket:
    """Bound here, since uvicorn would only log a failure."""
    if not (is_loopback(host) or settings.token):
        raise SettingsError(t("api.needs_token", host=host))
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:  # TypeError: a name that can't be encoded.
        if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
            raise FootnoteError(t("api.port_busy", port=port)) from None
        raise SettingsError(t("api.cannot_listen", host=host, port=port, reason=error)) from None


def address_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class _Protocol(H11Protocol):
    """Refuses in JSON what is not HTTP. uvicorn's other parser takes no address over 65,535 bytes."""

    _refused = False

    def data_received(self, data: bytes) -> None:
        if not self._refused:
            super().data_received(data)

    def send_400_response(self, msg: str) -> None:
        self._refused = True
        if self.cycle:  # The fault may be in a body, whose route must not reply as well.
            self.cycle.disconnected = True
        body = bytes(failure(400, t("api.unreadable", limit=_MAX_HEAD_BYTES)).body)
        self.transport.write(
            b"HTTP/1.1 400 Bad Request\r\ncontent-type: application/json\r\nconnection: close\r\n"
            b"content-length: %d\r\n\r\n%b" % (len(body), body)
        )
        # Closing while the client still sends would reset the connection, and lose the reply.
        self.transport.write_eof()
        self.loop.call_later(_GRACE_SECONDS, self.transport.close)


class Server(uvicorn.Server):
    def __init__(self, workspace: Workspace, listener: socket.socket) -> None:
        self._workspace = workspace
        self._listener = listener
        self._turns = Turns(workspace)
        app = create_app(workspace, self._turns, is_loopback(listener.getsockname()[0]))
        # At this level there is no access log, which would hold what was searched for.
        super().__init__(
            uvicorn.Config(
                app,
                http=_Protocol,
                h11_max_incomplete_event_size=_MAX_HEAD_BYTES,
                ws="none",
                proxy_headers=False,
                lifespan="off",
                log_level="warning",
                timeout_graceful_shutdown=_GRACE_SECONDS,
            )
        )

    def serve_until_stopped(self) -> None:
        self._workspace.index.follow()
        self._workspace.notion.follow()
        self._workspace.routines.follow()
        self._workspace.research.resume_interrupted()
        self.run([self._listener])

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._turns.close()
        await super().shutdown(sockets)
