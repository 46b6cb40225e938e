"""What every request passes before any route sees it: Host, Origin, the caller and the size of its body."""

import asyncio
import hmac
import re
from dataclasses import dataclass, field

from pydantic import BaseModel, ConfigDict
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from assistant.api.failures import Refusal, failure
from assistant.config.settings import is_loopback
from assistant.locales import t
from assistant.workspace import Tries, is_from_another_account

MAX_BODY_BYTES = 2**20
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([^:]+))(?::\d+)?")
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


class Asked(BaseModel):
    # A misspelt `only` must not approve everything. With a length set, half a character is refused too.
    model_config = ConfigDict(extra="forbid", str_max_length=MAX_BODY_BYTES)


@dataclass(frozen=True)
class Guard:
    app: ASGIApp
    token: str | None
    loopback_only: bool
    tries: Tries = field(default_factory=Tries)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        request = Request(scope, receive)
        try:
            self._check_source(request.headers)
            if scope["path"] != "/health":
                await self._check_caller(request)
            unread: list[Message] = [{"type": "http.request", "body": await _body(request)}]
        except Refusal as refusal:
            await failure(refusal.status, str(refusal))(scope, receive, send_with_headers)
        except ClientDisconnect:
            return
        else:
            await self.app(scope, replay, send_with_headers)

    def _check_source(self, headers: Headers) -> None:
        """A web page can reach loopback too: directly, or by pointing its own name at it."""
        host = headers.get("host", "").lower()
        named = _HOST.fullmatch(host)
        if self.loopback_only and not (named and is_loopback(named[1] or named[2])):
            raise Refusal(403, t("api.bad_host"))
        if (origin := headers.get("origin")) is not None:
            is_foreign = origin.lower() not in (f"http://{host}", f"https://{host}")
        else:  # Browsers send no Origin for an image or a script. Following a link is harmless.
            is_foreign = (
                headers.get("sec-fetch-site") in ("cross-site", "same-site")
                and headers.get("sec-fetch-dest") != "document"
            )
        if is_foreign:
            raise Refusal(403, t("api.bad_origin"))

    async def _check_caller(self, request: Request) -> None:
        if self.token is None:
            if is_from_another_account(request.scope):
                raise Refusal(403, t("api.other_account"))
            return
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            raise Refusal(401, t("api.bad_token"))
        is_right = hmac.compare_digest(given.strip().encode(), self.token.encode())
        # One machine has many loopback addresses, and one home many in IPv6.
        host = request.client.host if request.client else ""
        client = "" if is_loopback(host) else ":".join(host.split(":")[:4])
        if (wait := self.tries.wait_for(client, is_right)) is None:
            raise Refusal(429, t("api.too_many_tries"))
        await asyncio.sleep(wait)
        if not is_right:
            raise Refusal(401, t("api.bad_token"))


async def _body(request: Request) -> bytes:
    too_large = Refusal(413, t("api.too_large", limit=MAX_BODY_BYTES))
    if int(request.headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    body = bytearray()
    async for piece in request.stream():  # A chunked body states no length.
        body += piece
        if len(body) > MAX_BODY_BYTES:
            raise too_large
    return bytes(body)
