import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from assistant.config.settings import load_settings
from assistant.llm.client import ChatClient
from assistant.llm.failures import ContextOverflow, ModelError, Stopped, ToolsUnsupported
from assistant.llm.messages import Retry, TextPiece, UserMessage
from assistant.outbound.door import Door
from tests.llm.asking import QUESTION, ask, drain, on_screen, retries
from tests.servers.chat import PROVIDERS, ChatServer, Raw, cut, events, fail, say

every_provider = pytest.mark.parametrize("chat", PROVIDERS, indirect=True)


@every_provider
def test_lasting_failures_name_the_fix_and_are_not_retried(chat, connect):
    client = connect()
    for name, fix in [
        ("key", "LLM_API_KEY"),
        ("balance", "Top it up"),
        ("model", "does not offer"),
        ("moderation", "filter"),
    ]:
        chat.script(fail(name))
        with pytest.raises(ModelError, match=fix):
            ask(client)
    assert len(chat.requests) == 4


@every_provider
def test_passing_failures_are_retried_and_the_pieces_dropped(chat, connect):
    chat.script(fail("rate"), fail(503), cut("Black te"), say("Green tea."))
    pieces, reply = ask(connect())
    assert [retry.attempt for retry in retries(pieces)] == [1, 2, 3]
    assert on_screen(pieces)[1] == reply.content == "Green tea."


@pytest.mark.parametrize("provider", [name for name in PROVIDERS if name != "ollama"])
def test_an_overflow_carries_the_limit(provider, connect):
    with ChatServer(provider, context_tokens=2000) as chat, pytest.raises(ContextOverflow) as caught:
        ask(connect(chat.env), [UserMessage("tea " * 3000)])
    assert caught.value.limit == (None if provider == "ark" else 2000)


@every_provider
def test_a_model_without_tools_says_so_and_answers_without(chat, connect):
    chat.tools = False
    chat.script(say("Green tea."))
    with pytest.raises(ToolsUnsupported):
        ask(connect())
    assert connect().complete("Be brief.", QUESTION).content == "Green tea."


@pytest.mark.parametrize(
    "broken",
    [
        cut("Black", "reset"),
        cut("Black", "garbage"),
        cut("Black", 502),
        cut("Black", "rate"),
        say("Black", finish="insufficient_system_resource"),
        Raw(b""),
        Raw(b"<html><title>Bad Gateway</title></html>", 502, {"Content-Type": "text/html"}),
        Raw(b'{"error": {"message": "busy"}}', 200, {}),
        events(None, 7, {"choices": "none"}, {"choices": [{"delta": {"tool_calls": [None], "content": 3}}]}),
    ],
)
def test_a_broken_stream_is_retried(chat, connect, broken):
    chat.script(broken, say("Green tea."))
    assert ask(connect())[1].content == "Green tea."


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (cut("Black", "moderation"), "content filter"),
        (say("Black", finish="content_filter"), "content filter"),
        (Raw(b"<html>Welcome</html>", 200, {"Content-Type": "text/html"}), "LLM_BASE_URL"),
        (Raw(b"", 307, {"Location": "/elsewhere"}), "LLM_BASE_URL"),
        (fail(429, "Quota exceeded for GenerateRequestsPerDayPerProject"), "tomorrow"),
        (fail(429, retry_after=3600), "limiting the rate"),
        (fail(422, f"Bad\x1b[2J\nheader {ChatServer.key}"), r"HTTP 422: Bad \[2J header \*\*\*\)"),
    ],
)
def test_other_refusals_give_one_clear_message(chat, connect, step, message):
    chat.script(step)
    with pytest.raises(ModelError, match=message):
        ask(connect())


def test_retries_end(chat, connect):
    chat.script(*[fail(500)] * 4)
    with pytest.raises(ModelError, match=r"server error.*after 4 tries"):
        ask(connect())


def test_the_wait_is_the_longer_of_ours_and_the_providers(chat, connect):
    chat.script(fail(429, retry_after=0.03), fail(429, "Please retry in 0.04s."), fail(500), say("Tea."))
    pieces, _ = ask(connect(backoff=(0.01, 0.01, 0.02)))
    assert [retry.wait for retry in retries(pieces)] == [0.03, 0.04, 0.02]


def test_a_refused_connection_is_tried_twice_and_names_the_host(chat, connect):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{unused.getsockname()[1]}"
        stream = connect({"LLM_BASE_URL": f"http://{host}/v1"}).stream("", QUESTION)
        assert isinstance(next(stream), Retry)
        with pytest.raises(ModelError, match=f"Could not connect to {host}.*LLM_BASE_URL"):
            next(stream)


def test_a_wrong_path_points_at_the_address(chat, connect):
    with pytest.raises(ModelError, match="usually ends in /v1"):
        ask(connect({"LLM_BASE_URL": chat.origin}))


def test_a_wrong_key_names_the_variable_it_came_from(chat, connect):
    client = ChatClient(
        replace(connect().model, api_key="sk-wrong", key_variable="DEEPSEEK_API_KEY"), Door(load_settings())
    )
    with pytest.raises(ModelError, match="Check DEEPSEEK_API_KEY"):
        ask(client)
    client.close()


def test_no_other_key_or_openai_setting_reaches_the_server(chat, connect, monkeypatch):
    monkeypatch.delenv("LLM_API_KEY")
    for name in (
        "DEEPSEEK_API_KEY",
        "OPENAI_API_KEY",
        "OPENAI_ADMIN_KEY",
        "OPENAI_ORG_ID",
        "OPENAI_PROJECT_ID",
    ):
        monkeypatch.setenv(name, "secret")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer secret\nX-Team: secret")
    with pytest.raises(ModelError, match="Set LLM_API_KEY"):
        ask(connect())
    assert "secret" not in json.dumps(chat.headers)


def test_a_silent_server_is_given_up(chat, connect):
    chat.respond_with(lambda body: say("Tea.", silent=threading.Event()))
    with pytest.raises(ModelError, match="sent nothing"):
        ask(connect(patience=0.2))


@pytest.mark.parametrize("delta", [{}, {"content": ""}, {"tool_calls": [{"index": 0}]}])
def test_keep_alive_chunks_count_as_silence(chat, connect, delta):
    chat.respond_with(lambda body: say("Tea.", forever=delta))
    with pytest.raises(ModelError, match="sent nothing"):
        ask(connect(patience=0.5))


AGAIN = "and again " * 5000


@pytest.mark.parametrize(
    "delta",
    [
        {"content": AGAIN},
        {"reasoning_content": AGAIN},
        {"encrypted_content": AGAIN},
        {"reasoning_details": [{"type": "reasoning.encrypted", "data": AGAIN}]},
        {"tool_calls": [{"index": 0, "function": {"name": "search_notes", "arguments": AGAIN}}]},
    ],
    ids=lambda delta: next(iter(delta)),
)
def test_an_endless_reply_is_ended_at_the_size_limit_and_not_asked_for_again(chat, connect, delta):
    chat.script(say("Tea.", forever=delta))
    with pytest.raises(ModelError, match="limit of 300,000 characters"):
        ask(connect())
    assert chat.hung_up.wait(30)


def test_a_reply_that_trickles_on_is_ended_at_the_time_limit(chat, connect):
    chat.respond_with(lambda body: say("", forever={"content": "a"}))
    with pytest.raises(ModelError, match=r"limit of 1 seconds.*LLM_REPLY_SECONDS"):
        ask(connect({"LLM_REPLY_SECONDS": "1"}))


@pytest.mark.parametrize("gate", ["hold", "silent"])
def test_stop_hangs_up_on_a_waiting_server(chat, connect, gate):
    chat.script(say("Green tea, twice a day.", **{gate: threading.Event()}), say("Again."))
    client, stop = connect(), threading.Event()
    with ThreadPoolExecutor() as pool:
        asking = pool.submit(ask, client, stop=stop)
        assert chat.holding.wait(30)
        stop.set()
        assert isinstance(asking.exception(30), Stopped)
    assert chat.hung_up.wait(30)
    assert ask(client)[1].content == "Again."


def test_stop_ends_a_back_off(chat, connect):
    chat.script(fail(500))
    stop = threading.Event()
    stream = connect(backoff=(80,)).stream("", QUESTION, stop=stop)
    assert next(stream).wait == 80
    stop.set()
    with pytest.raises(Stopped):
        next(stream)


@pytest.mark.parametrize("error", [GeneratorExit, KeyboardInterrupt])
def test_leaving_a_stream_hangs_up(chat, connect, error):
    chat.script(say("Green tea, twice a day.", hold=threading.Event()))
    stream = connect().stream("", QUESTION)
    assert isinstance(next(stream), TextPiece)
    assert chat.holding.wait(30)
    with pytest.raises(error):
        stream.throw(error)
    assert chat.hung_up.wait(30)


def test_threads_share_a_client(chat, connect):
    chat.respond_with(lambda body: say(body["messages"][-1]["content"], size=1))
    client, questions = connect(), [f"question {n}" for n in range(8)]
    with ThreadPoolExecutor(8) as pool:
        replies = pool.map(lambda text: drain(client.stream("", [UserMessage(text)]))[1], questions)
        assert [reply.content for reply in replies] == questions
