import json

import pytest

from assistant.llm.messages import Usage
from tests.llm.asking import ask
from tests.servers.chat import Raw, events, say

END = {"choices": [{"delta": {}, "finish_reason": "stop"}]}


def piece(name, arguments, **fields):
    return {
        "choices": [
            {"delta": {"tool_calls": [{"function": {"name": name, "arguments": arguments}} | fields]}}
        ]
    }


@pytest.mark.parametrize(
    "chunks",
    [
        [piece("f", '{"n": 1}', id=""), piece("f", '{"n": 2}', id="")],
        [piece("f", '{"n": 1}', id="a", index=0), piece("f", '{"n": 2}', id="b", index=0)],
        [piece("f", {"n": 1}, id="same", index=0), piece("f", {"n": 2}, id="same", index=1)],
        [
            piece("f", '{"n"', index=0),
            piece("f", '{"n"', index=1),
            piece("f", ": 1}", index=0),
            piece(None, ": 2}", index=1),
        ],
    ],
    ids=["no index or id", "one index", "one id, and objects", "interleaved, with the name repeated"],
)
def test_parallel_calls_are_told_apart(chat, connect, chunks):
    chat.script(events(*chunks, END))
    made = ask(connect())[1].tool_calls
    assert [(call.name, call.arguments) for call in made] == [("f", '{"n": 1}'), ("f", '{"n": 2}')]
    assert len({call.id for call in made} - {""}) == 2


def test_ids_and_sloppy_arguments_are_left_as_written(chat, connect):
    chat.script(events(piece("f", "{'n': 1,}", id="functions.f:0", index=0), END))
    (call,) = ask(connect())[1].tool_calls
    assert (call.id, call.arguments) == ("functions.f:0", "{'n': 1,}")


def test_a_closing_usage_chunk_stands_in_for_a_finish_reason(chat, connect):
    usage = {"prompt_tokens": 9, "completion_tokens": 2, "cached_tokens": 4}
    chat.script(events({"choices": [{"delta": {"content": "Tea."}}]}, {"choices": [], "usage": usage}))
    reply = ask(connect())[1]
    assert (reply.content, reply.usage) == ("Tea.", Usage(9, 2, 4))


def test_a_server_that_does_not_stream_is_understood(chat, connect):
    whole = {"choices": [{"message": {"content": "Tea."}, "finish_reason": "stop"}]}
    chat.script(Raw(json.dumps(whole).encode(), headers={}))
    assert ask(connect())[1].content == "Tea."


def test_missing_usage_is_estimated_and_marks_every_sum(chat, connect):
    chat.script(say("Green tea is best.", usage=False), say("Green tea is best."))
    guessed, told = ask(connect())[1].usage, ask(connect())[1].usage
    assert guessed.prompt_tokens == pytest.approx(told.prompt_tokens, rel=0.5)
    assert guessed.completion_tokens == 5
    assert (told.estimated, (told + guessed).estimated, (told + guessed).completion_tokens) == (
        False,
        True,
        10,
    )
