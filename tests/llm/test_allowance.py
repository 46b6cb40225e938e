"""A client that may use only so many tokens."""

import pytest

from assistant.llm.failures import ModelError
from assistant.llm.messages import UserMessage
from tests.llm.asking import ask
from tests.servers.chat import PROVIDERS, cut, say
from tests.servers.responses import DONE, ResponsesServer

ENDLESS = "And so on. " * 5000


@pytest.mark.parametrize("chat", PROVIDERS, indirect=True)
@pytest.mark.parametrize("part", ["text", "reasoning"])
def test_no_reply_passes_it_and_no_request_follows(chat, connect, part):
    chat.script(say(**{"text": "Tea.", part: ENDLESS}, size=100))
    # A prompt of some size, since its margin is what a reply that is hung up on may run into.
    question = [UserMessage("Which tea is it? " * 200)]
    reply = ask(client := connect().within(3000), question)[1]
    assert reply.finish_reason == "length" and 2000 < reply.usage.total <= 3000
    with pytest.raises(ModelError, match="limit of 3,000 tokens"):
        ask(client, question)


def test_an_attempt_that_broke_off_counts(chat, connect):
    chat.script(cut("Black tea. " * 100), say("Green tea."))
    reply = ask(client := connect().within(3000))[1]
    assert reply.usage.total == client.allowance.used and reply.usage.completion_tokens > 250
    assert chat.requests[1]["max_tokens"] < chat.requests[0]["max_tokens"] - 250


def test_the_responses_api_is_told_the_limit(connect):
    with ResponsesServer([DONE]) as server:
        ask(connect(server.env).within(3000))
    assert 2500 < server.requests[0]["max_output_tokens"] < 3000


@pytest.mark.parametrize("chat", ["openai"], indirect=True)
def test_a_reseller_of_openai_is_told_it_by_the_name_that_it_takes(chat, connect):
    chat.script(say("Green tea."))
    assert ask(connect({"LLM_PROVIDER": "custom"}).within(3000), tools=())[1].content == "Green tea."
