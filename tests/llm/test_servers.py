"""The test servers are only worth something if they really refuse."""

import pytest
import requests
from tavily import TavilyClient
from tavily.errors import ForbiddenError

from tests.servers.chat import ChatServer, say

USER = {"role": "user", "content": "Hi"}
CALL = {"id": "a", "type": "function", "function": {"name": "f", "arguments": "{}"}}
CALLING = {"role": "assistant", "content": None, "tool_calls": [CALL]}
RESULT = {"role": "tool", "tool_call_id": "a", "name": "f", "content": "ok"}


@pytest.mark.parametrize(
    ("provider", "fields", "problem"),
    [
        ("custom", {}, "surplus request"),
        ("custom", {"messages": [USER, CALLING, USER]}, "must be followed by tool messages"),
        ("custom", {"messages": [USER, RESULT]}, "must be a response"),
        ("deepseek", {"messages": [USER, CALLING, RESULT]}, "must be passed back"),
        ("moonshot", {"messages": [USER, CALLING, RESULT]}, "reasoning_content is missing"),
        ("gemini", {"messages": [USER, CALLING, RESULT]}, "thought_signature"),
        ("gemini", {"store": None}, "Unknown name"),
        ("openai", {"max_tokens": 5}, "Unsupported parameter"),
    ],
)
def test_a_bad_request_fails_the_test(provider, fields, problem):
    with pytest.raises(AssertionError, match=problem), ChatServer(provider) as chat:
        body = {"model": chat.model, "stream": True, "messages": [USER]} | fields
        headers = {"Authorization": f"Bearer {chat.key}"}
        requests.post(f"{chat.url}/chat/completions", json=body, headers=headers, timeout=30)


def test_an_unused_step_fails_the_test():
    with pytest.raises(AssertionError, match="unused step"), ChatServer() as chat:
        chat.script(say("Never asked for."))


def test_the_tavily_server_suits_the_real_client(tavily):
    client = TavilyClient(tavily.key, api_base_url=tavily.url)
    found = client.search("tea", max_results=3, include_answer=True)
    assert (found["answer"], len(found["results"])) == (tavily.answer, 3)
    tavily.pages["https://example.org/1"] = "Text"
    pages = client.extract(["https://example.org/1", "https://example.org/2"])
    assert (pages["results"][0]["raw_content"], len(pages["failed_results"])) == ("Text", 1)
    tavily.fail_with(432)
    with pytest.raises(ForbiddenError):
        client.search("tea")
