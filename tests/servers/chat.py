"""The one chat server of the tests. It follows a script, streams as a provider does, and refuses as it does.

with ChatServer("gemini") as chat:
    chat.script(call("search_notes", {"query": "tea"}, thought="I'll look."), say("Green tea [1]."))
"""

import json
import re
import select
import threading
import uuid
from collections import deque
from dataclasses import dataclass, field, replace
from itertools import takewhile

from tests.servers import errors, rules, shapes
from tests.servers.loopback import LoopbackServer

MODELS = {
    "deepseek": "deepseek-flash",
    "ark": "doubao-seed-2-1-pro-260915",
    "dashscope": "qwen3.8-flash",
    "openai": "gpt-6-luna",
    "openrouter": "deepseek/deepseek-v4.1-flash",
    "moonshot": "kimi-k3",
    "gemini": "gemini-3.8-flash",
    "anthropic": "claude-sonnet-5-5",
    "ollama": "llama3.2",
    "llamacpp": "local-model",
    "vllm": "local-model",
    "custom": "local-model",
}
PROVIDERS = tuple(MODELS)


@dataclass(frozen=True)
class Say:
    text: str = ""
    reasoning: str = ""
    calls: tuple = ()
    # Stream half of the text, then wait for this.
    hold: threading.Event | None = None
    # Send not even the headers until this is set.
    silent: threading.Event | None = None
    # End with no finish reason: "clean", "reset", "garbage", or an error inside the stream, as in `fail`.
    cut: str | int | None = None
    finish: str | None = None
    usage: bool = True
    # Characters in each chunk.
    size: int = 7
    # After the text, send this delta again and again, until the client leaves.
    forever: dict | None = None


@dataclass(frozen=True)
class Fail:
    what: int | str
    message: str = ""
    retry_after: float | None = None


@dataclass(frozen=True)
class Raw:
    """A response that no provider should send."""

    body: bytes
    status: int = 200
    headers: dict = field(default_factory=lambda: {"Content-Type": "text/event-stream"})


def say(text, reasoning="", **options):
    return Say(text, reasoning, **options)


def call(name, arguments, thought="", reasoning="", **options):
    return calls((name, arguments), thought=thought, reasoning=reasoning, **options)


def calls(*pairs, thought="", reasoning="", **options):
    written = [(name, a if isinstance(a, str) else json.dumps(a, ensure_ascii=False)) for name, a in pairs]
    return Say(thought, reasoning, tuple(written), **options)


def citing(text):
    """A reply in which `[path]` becomes the number of that note's passage."""

    def reply(body):
        shown = "\n".join(message["content"] or "" for message in body["messages"])
        numbers = {path: n for n, path in re.findall(r"^\[(\d+)\] .*? \| ([^|]+\.md)", shown, re.MULTILINE)}
        return say(re.sub(r"\[([^\]]+\.md)\]", lambda found: f"[{numbers[found[1]]}]", text))

    return reply


def without_ids(sent):
    """As JSON, for a test that looks for a short number, which a random id or placeholder may have too."""
    return re.sub(r"(?<=_)[0-9a-f]{8,}", "", json.dumps(sent))


def cut(text, how="clean"):
    return Say(text, cut=how)


def fail(what, message="", retry_after=None):
    """A status, or "key", "balance", "rate", "overflow", "model", "moderation" or "tools"."""
    return Fail(what, message, retry_after)


def events(*chunks):
    """A stream of exactly these chunks."""
    return Raw("".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks).encode() + b"data: [DONE]\n\n")


class ChatServer(LoopbackServer):
    """A wrong key, `context_tokens` and `tools=False` bring refusals that use up no step and fail no test."""

    key = "sk-test-0123456789"
    # The reply, in tokens, that the balance at OpenRouter covers.
    affordable = 20_000

    def __init__(self, provider="deepseek", context_tokens=None, tools=True):
        super().__init__()
        self.provider, self.context_tokens, self.tools = provider, context_tokens, tools
        self.model = MODELS[provider]
        self.url = f"{self.origin}/v1"
        self.requests, self.headers, self.refusals = [], [], []
        # Set when a step starts to wait at its gate, and when the client leaves during that wait.
        self.holding, self.hung_up = threading.Event(), threading.Event()
        self._steps, self._responder, self._issued, self._previous = deque(), None, {}, []
        self._lock = threading.Lock()

    @property
    def env(self):
        return {
            "LLM_PROVIDER": "custom" if self.provider in ("llamacpp", "vllm") else self.provider,
            "LLM_BASE_URL": self.url,
            "LLM_API_KEY": self.key,
            "LLM_MODEL": self.model,
        }

    def script(self, *steps):
        self._steps.extend(steps)
        return self

    def respond_with(self, responder):
        """Once the script is used up, `responder(body)` gives each step."""
        self._responder = responder
        return self

    def __exit__(self, *error):
        self.problems += [f"unused step: {step}" for step in self._steps]
        super().__exit__(*error)

    def handle(self, http, body):
        if (self.provider, http.path) == ("ollama", "/api/ps"):
            loaded = [{"name": f"{self.model}:latest", "context_length": self.context_tokens or 4096}]
            return http.send(200, {"models": loaded if self.requests else []})
        with self._lock:
            self.requests.append(body)
            self.headers.append({name.lower(): value for name, value in http.headers.items()})
            refusal = self._refusal(http, body)
            step = self._steps.popleft() if self._steps and not refusal else None
        if refusal:
            self.refusals.append(refusal[1]["message"])
            return self._send_error(http, *refusal)
        match step or (self._responder and self._responder(body)):
            case Say() as step:
                return self._stream(http, body, self._limited(body, step))
            case Fail(what, message, retry_after):
                return self._send_error(http, *self._error(what, message), retry_after)
            case Raw(content, status, headers):
                return http.send(status, content, headers)
        self.problems.append(f"surplus request, ending in {body['messages'][-1]}")
        return self._send_error(http, *errors.error(400, "The script has no more steps."))

    def _refusal(self, http, body):
        if http.path != "/v1/chat/completions":
            return errors.error(404, "404 page not found")
        if http.headers.get("Authorization") != f"Bearer {self.key}":
            return self._error("key")
        if broken := rules.refusal(self.provider, body, self._issued):
            self.problems.append(f"{self.provider} refused request {len(self.requests)}: {broken}")
            return errors.error(400, broken)
        is_recent = self.provider == "openai" and body["model"].startswith(("gpt-5.6", "gpt-6"))
        if "tools" in body and ((is_recent and body.get("reasoning_effort") != "none") or not self.tools):
            return errors.named(self.provider, "tools", body["model"])
        if self.provider == "openrouter" and body.get("max_tokens", 65_536) > self.affordable:
            return errors.error(
                402, f"This request requires more credits. You can only afford {self.affordable}."
            )
        size = sum(map(shapes.tokens, _prompt(body)))
        if self.provider in ("deepseek", "moonshot", "openrouter", "vllm"):
            size += body.get("max_tokens") or body.get("max_completion_tokens") or 0
        if self.context_tokens and size > self.context_tokens:
            if self.provider != "ollama":
                return errors.named(self.provider, "overflow", limit=self.context_tokens, size=size)
            self.problems.append(f"Ollama would silently drop messages from a request of {size} tokens")
        return None

    def _limited(self, body, step):
        """DashScope is taken to leave the reasoning out of the limit."""
        limit = body.get("max_tokens")
        if self.provider not in ("deepseek", "ollama"):
            limit = body.get("max_completion_tokens", limit)
        if limit is None:
            return step
        reasoning = step.reasoning if self.provider == "dashscope" else step.reasoning[: 4 * limit]
        text = step.text[: 4 * limit - (0 if self.provider == "dashscope" else len(reasoning))]
        if (reasoning, text) == (step.reasoning, step.text):
            return step
        return replace(step, reasoning=reasoning, text=text, calls=(), finish="length")

    def _error(self, what, message=""):
        if isinstance(what, int):
            return errors.error(what, message or f"Failed with status {what}", kind="api_error")
        return errors.named(self.provider, what, self.model, self.context_tokens or 4096)

    def _send_error(self, http, status, error, retry_after=None):
        body = [{"error": error | {"code": status}}] if self.provider == "gemini" else {"error": error}
        http.send(status, body, None if retry_after is None else {"Retry-After": retry_after})

    def _stream(self, http, body, step):
        ids = [f"call_{uuid.uuid4().hex[:8]}" for _ in step.calls]
        prompt = _prompt(body)
        with self._lock:
            self._issued |= dict.fromkeys(ids, shapes.opaque(self.provider, step, ids))
            shared = takewhile(lambda pair: pair[0] == pair[1], zip(prompt, self._previous, strict=False))
            cached, self._previous = sum(shapes.tokens(part) for part, _ in shared), prompt

        def write(text):
            content = text.encode()
            http.wfile.write(b"%x\r\n%s\r\n" % (len(content), content))

        def send(chunk):
            head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "model": body["model"]}
            write(f"data: {json.dumps(head | chunk)}\n\n")

        if step.silent:
            self._wait(http, step.silent)
        http.send_response(200)
        http.send_header("Content-Type", "text/event-stream")
        http.send_header("Transfer-Encoding", "chunked")
        http.end_headers()
        write(": keep-alive\n\n")
        for delta in shapes.deltas(self.provider, step, ids):
            if delta is step.hold:
                self._wait(http, step.hold)
            else:
                send(shapes.chunk(self.provider, delta))
        while step.forever is not None and not self.closing.wait(0.001):
            try:
                send(shapes.chunk(self.provider, step.forever))
            except ConnectionError:
                self.hung_up.set()
                raise
        if step.cut is None:
            wants_usage = body.get("stream_options", {}).get("include_usage")
            for chunk in shapes.ending(
                self.provider, step, sum(map(shapes.tokens, prompt)), cached, wants_usage
            ):
                send(chunk)
            write("data: [DONE]\n\n")
        elif step.cut == "garbage":
            write('data: {"choices": [{"del\n\n')
        elif step.cut not in ("clean", "reset"):
            status, error = self._error(step.cut)
            send({"error": error | {"code": error["code"] or status}})
        if step.cut != "reset":
            write("")

    def _wait(self, http, gate):
        self.holding.set()
        while not gate.wait(0.01):
            # The client has sent all it had, so a readable socket is a closed one.
            if select.select([http.connection], [], [], 0)[0]:
                self.hung_up.set()
            elif not self.closing.is_set():
                continue
            raise ConnectionAbortedError


def _prompt(body):
    return [body.get("tools", ""), *body["messages"]]
