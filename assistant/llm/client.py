"""The streaming chat client."""

import json
import queue
import socket
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from assistant.llm.cost import Cost, Spent, cost_of
from assistant.llm.failures import (
    ModelError,
    Moderated,
    Stopped,
    TooDear,
    Transient,
    Unreachable,
    detail,
    failure,
)
from assistant.llm.messages import Message, Piece, Reply, Retry, Usage
from assistant.llm.parsing.stream import Draft, ReplyReader
from assistant.llm.presets import Model
from assistant.llm.request import Json, masked, prompt_tokens, request_body, restored
from assistant.llm.responses import as_chunk, as_response_request
from assistant.llm.sdk import keep_plain_headers, open_sdk
from assistant.llm.tokens import with_margin
from assistant.locales import t
from assistant.outbound.door import Door, Purpose

if TYPE_CHECKING:
    from openai import OpenAI, Stream

# Text, reasoning and calls together. It is more than the 65,536 tokens that the most generous preset expects.
MAX_REPLY_CHARACTERS = 300_000

_POLL_SECONDS = 0.05
# With room for fewer tokens than this, a reply is not worth its request.
_SHORTEST_REPLY = 300
# A reply is weighed against its allowance each time it has grown by so many characters.
_WEIGHED_EVERY = 500


@dataclass(frozen=True)
class Clearance:
    """On what terms a request leaves."""

    purpose: Purpose = "chat"
    # Secrets that the request may hold with nothing around them to show it.
    secrets: frozenset[str] = frozenset()
    # Called before a retry. It raises if the request may no longer leave as it is.
    renew: Callable[[], None] = lambda: None


_PLAIN = Clearance()


@dataclass
class Allowance:
    """The tokens that a turn's requests may use together, one after the other."""

    limit: int
    used: int = 0

    def reply_room(self, prompt: int) -> int:
        return self.limit - self.used - with_margin(prompt)

    def covers(self, prompt: int, requests: int = 1) -> bool:
        return self.reply_room(prompt * requests) >= _SHORTEST_REPLY * requests

    def require(self, prompt: int) -> None:
        if not self.covers(prompt):
            raise ModelError(t("react.over_tokens", limit=self.limit))


class ChatClient:
    """Threads may share one client.

    `backoff` holds the wait before each retry. No retry starts later than `deadline` seconds after the
    first failure, and a model that writes nothing for `patience` seconds is given up.
    """

    def __init__(
        self,
        model: Model,
        door: Door,
        backoff: Sequence[float] = (1, 2, 4, 8),
        deadline: float = 90,
        patience: float = 300,
    ) -> None:
        self.model, self._door = model, door
        self.allowance: Allowance | None = None
        self._backoff, self._deadline, self._patience = backoff, deadline, patience
        self._starts_thinking = model.preset.starts_thinking
        self._sdk: OpenAI | None = None
        self._lock = threading.Lock()
        self._closed = threading.Event()

    def close(self) -> None:
        """Streams that are still running raise `Stopped`."""
        self._closed.set()
        if self._sdk:
            self._sdk.close()

    def within(self, tokens: int) -> "ChatClient":
        """For a turn that nobody watches. It shares this one's connection, and is closed with it."""
        self._connect()
        limited = copy(self)
        limited.allowance = Allowance(tokens)
        return limited

    def learn_context(self) -> None:
        """From Ollama, if it has the model loaded. Until then, the least that it gives is planned for."""
        if not self.model.asks_context:
            return
        import openai

        url, name = f"{self.model.base_url.rstrip('/').removesuffix('/v1')}/api/ps", self.model.name
        # Whatever is wrong with the server, the request that follows reports it.
        with suppress(openai.APIError, LookupError, TypeError, ValueError):
            reply: Any = self._connect().get(url, cast_to=object, options={"timeout": 2})
            for loaded in reply["models"]:
                if loaded["name"] in (name, f"{name}:latest") and loaded["context_length"] > 0:
                    self.model = replace(self.model, context_tokens=int(loaded["context_length"]))

    def unfinished(self, error: Stopped | ModelError) -> Reply:
        """It has no text, and stands for the tokens that the request had used."""
        return Reply(
            "", "", (), error.usage, self.model.provider, self.model.name, finish_reason="unfinished"
        )

    def spent(self, reply: Reply) -> Spent:
        return Spent.on(reply.usage, self.cost(reply)) if reply.usage.total else Spent()

    def cost(self, reply: Reply) -> Cost | None:
        return cost_of(reply, datetime.now(UTC), self.model.price)

    def complete(
        self,
        system: str,
        messages: Sequence[Message],
        stop: threading.Event | None = None,
        tools: Sequence[Json] = (),
        clearance: Clearance = _PLAIN,
    ) -> Reply:
        pieces = self.stream(system, messages, tools, stop=stop, clearance=clearance)
        while True:
            try:
                next(pieces)
            except StopIteration as end:
                reply: Reply = end.value
                return reply

    def stream(
        self,
        system: str,
        messages: Sequence[Message],
        tools: Sequence[Json] = (),
        *,
        allow_calls: bool = True,
        stop: threading.Event | None = None,
        clearance: Clearance = _PLAIN,
    ) -> Generator[Piece, None, Reply]:
        """Yield the reply as it arrives, then return it whole."""
        secrets = self._door.secrets(clearance.secrets, remote=not self.model.local)
        body = request_body(self.model, system, masked(messages, secrets), tools, allow_calls)
        pieces = self._attempts(body, tools, allow_calls, stop, clearance)
        return (yield from restored(pieces, secrets) if secrets else pieces)

    def _attempts(
        self,
        body: Json,
        tools: Sequence[Json],
        allow_calls: bool,
        stop: threading.Event | None,
        clearance: Clearance,
    ) -> Generator[Piece, None, Reply]:
        def stopped() -> bool:
            return self._closed.is_set() or (stop is not None and stop.is_set())

        failures: list[float] = []
        ends = time.monotonic() + self.model.reply_seconds
        used = Usage()
        try:
            while not stopped():
                if failures:
                    clearance.renew()
                body = self._affordable(body)
                self._door.record(self.model.base_url, clearance.purpose, body)
                reader = ReplyReader(self.model, body, tools, allow_calls, self._starts_thinking)
                try:
                    reply = yield from self._attempt(body, reader, stopped, ends)
                    return replace(reply, usage=reply.usage + used)
                except Transient as error:
                    failures.append(time.monotonic())
                    used += error.usage
                    wait, reason = self._wait_after(error, failures), str(error)
                    if isinstance(error, TooDear):
                        body = body | {self.model.preset.limit_field: error.tokens * 9 // 10}
                yield Retry(len(failures), wait, reason)
                resume = time.monotonic() + wait
                while not stopped() and (left := resume - time.monotonic()) > 0:
                    time.sleep(min(left, 0.05))
            raise Stopped
        except (ModelError, Stopped) as error:
            error.usage += used
            raise

    def _affordable(self, body: Json) -> Json:
        if not self.allowance:
            return body
        self.allowance.require(prompt := prompt_tokens(body))
        field = self.model.preset.limit_field
        return body | {
            field: min(body.get(field, self.model.reply_tokens), self.allowance.reply_room(prompt))
        }

    def _wait_after(self, error: Transient, failures: list[float]) -> float:
        waits = self._backoff[:1] if isinstance(error, Unreachable) else self._backoff
        if len(failures) <= len(waits):
            wait = max(waits[len(failures) - 1], error.wait or 0)
            if failures[-1] + wait <= failures[0] + self._deadline:
                return wait
        advice = "llm.check_connection" if isinstance(error, Unreachable) else "llm.gave_up"
        raise ModelError(t(advice, reason=error, count=len(failures))) from None

    def _attempt(
        self, body: Json, reader: ReplyReader, stopped: Callable[[], bool], ends: float
    ) -> Generator[Piece, None, Reply]:
        draft = Draft()
        try:
            yield from self._read(body, draft, reader, stopped, ends)
            if draft.finish_reason in ("", "error", "insufficient_system_resource"):
                raise Transient(t("llm.cut", host=self.model.host))
            # Gemini adds the cause to each of its filters' names.
            if draft.finish_reason.startswith("function_call_filter"):
                raise Transient(t("llm.bad_call", host=self.model.host))
        except Stopped as error:
            error.usage = reader.usage(draft)
            raise
        except ModelError as error:
            if draft.size:  # A request that was turned away is not charged for.
                error.usage = reader.usage(draft)
            yield from reader.break_off(draft)
            raise
        finally:
            if self.allowance and (draft.size or draft.usage):
                self.allowance.used += reader.usage(draft).total
        if draft.finish_reason.startswith("content_filter"):
            refusal = Moderated(t("llm.moderation", host=self.model.host, detail=draft.finish_reason))
            refusal.usage = reader.usage(draft)
            raise refusal
        reply = yield from reader.finish(draft)
        self._starts_thinking = reader.starts_thinking
        return reply

    def _read(
        self, body: Json, draft: Draft, reader: ReplyReader, stopped: Callable[[], bool], ends: float
    ) -> Iterator[Piece]:
        """Fill `draft` until the stream ends or meets a limit. Once it has finished, no fault matters."""
        host, exchange = self.model.host, Exchange(lambda: self._chunks(body))
        size, weighed, quiet_until = 0, 0, time.monotonic() + self._patience
        try:
            exchange.start()
            for chunk in exchange.chunks(stopped):
                draft.add(chunk)
                if draft.size > MAX_REPLY_CHARACTERS:
                    raise ModelError(t("llm.too_long", host=host, limit=MAX_REPLY_CHARACTERS))
                if draft.size > size:
                    yield from reader.advance(draft)
                    size, quiet_until = draft.size, time.monotonic() + self._patience
                # Some servers leave the reasoning out of the limit that they are sent.
                if self.allowance and size > weighed + _WEIGHED_EVERY and not draft.finish_reason:
                    weighed, usage = size, reader.usage(draft)
                    if usage.completion_tokens >= self.allowance.reply_room(usage.prompt_tokens):
                        draft.finish_reason = "length"
                        return
                if time.monotonic() > min(quiet_until, ends):
                    if draft.finish_reason:
                        return
                    if quiet_until < ends:
                        raise ModelError(t("llm.silent", host=host, seconds=self._patience))
                    raise ModelError(t("llm.too_slow", host=host, seconds=self.model.reply_seconds))
        except Transient:
            if not draft.finish_reason:
                raise
        finally:
            exchange.hang_up()

    def _chunks(self, body: Json) -> Iterator[Json]:
        """Runs in the exchange's thread, so even the SDK's slow import can be stopped."""
        import openai

        model = self.model
        try:
            with self._open_stream(body) as stream:
                kind = stream.response.headers.get("content-type", "")
                if "html" in kind or kind.startswith("application/json"):
                    yield self._whole_reply(stream.response.read())
                    return
                for chunk in stream:
                    if isinstance(chunk, openai.BaseModel):
                        event = chunk.to_dict(warnings=False)
                        yield as_chunk(model, event) if model.preset.uses_responses else event
        except openai.APIStatusError as error:
            retry_after = error.response.headers.get("retry-after")
            raise failure(model, error.status_code, error.body, retry_after) from None
        except openai.APIConnectionError as error:
            cause = error.__cause__
            if type(cause).__name__ in ("ConnectError", "ConnectTimeout", "ProxyError"):
                raise Unreachable(
                    t("llm.unreachable", host=model.host, detail=detail(model, cause))
                ) from None
            raise Transient(t("llm.cut", host=model.host)) from None
        except openai.APIError as error:
            raise failure(model, None, error.body) from None
        except (json.JSONDecodeError, UnicodeDecodeError):
            raise Transient(t("llm.cut", host=model.host)) from None

    def _open_stream(self, body: Json) -> "Stream[Any]":
        sdk, name = self._connect(), self.model.name
        if self.model.preset.uses_responses:
            return sdk.responses.create(model=name, stream=True, extra_body=as_response_request(body))
        return sdk.chat.completions.create(model=name, messages=[], stream=True, extra_body=body)

    def _whole_reply(self, content: bytes) -> Json:
        """A 200 that is no stream: a server that ignores `stream`, an error, or somebody's home page."""
        try:
            body = json.loads(content)
        except ValueError:
            body = None
        if isinstance(body, dict) and body.get("choices"):
            return body
        raise failure(self.model, None if isinstance(body, dict) and body.get("error") else 200, body)

    def _connect(self) -> "OpenAI":
        with self._lock:
            self._sdk = self._sdk or open_sdk(self.model.base_url, self.model.api_key, self._prepare)
            return self._sdk

    def _prepare(self, request: Any) -> None:
        if not (self.model.provider == "openai" and self.model.preset.owns(self.model.base_url)):
            keep_plain_headers(request)
        # With a connection of its own, a request can be hung up on without harm to another.
        request.headers["Connection"] = "close"
        if isinstance(exchange := threading.current_thread(), Exchange):
            request.extensions["trace"] = exchange.trace


class Exchange(threading.Thread):
    """One request, read on a thread of its own, so that the caller can leave while the server is silent."""

    def __init__(self, source: Callable[[], Iterator[Json]]) -> None:
        super().__init__(name="chat-request", daemon=True)
        self._source = source
        self._received: queue.SimpleQueue[Json | BaseException | None] = queue.SimpleQueue()
        self._socket: socket.socket | None = None
        self._abandoned = False

    def run(self) -> None:
        try:
            for chunk in self._source():
                self._received.put(chunk)
            self._received.put(None)
        except BaseException as error:
            self._received.put(error)

    def chunks(self, stopped: Callable[[], bool]) -> Iterator[Json]:
        """Empty ones come while the server is silent, so that the caller can watch the clock."""
        while not stopped():
            try:
                item = self._received.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                item = {}
            if item is None:
                return
            if isinstance(item, BaseException):
                raise Stopped if stopped() else item
            yield item
        raise Stopped

    def trace(self, event: str, info: Json) -> None:
        """The HTTP library's trace hook is the only way to the socket before the headers arrive."""
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._socket = info["return_value"].get_extra_info("socket")
            if self._abandoned:
                self.hang_up()

    def hang_up(self) -> None:
        """Unlike closing, a shutdown wakes a blocked read, and tells the server to stop generating."""
        self._abandoned = True
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)
