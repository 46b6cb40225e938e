import json
import threading
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.llm.messages import ToolCall
from assistant.llm.tokens import estimate_tokens
from assistant.tools.builtin.notes import search_notes
from assistant.tools.tool import Result, ToolError, tool, validate


@pytest.mark.parametrize(
    "raw",
    [
        '```json\n{"query": "tea", "top_k": 2}\n```',
        '{"query": "tea", "top_k": 2,}',
        "{'query': 'tea', 'top_k': 2, 'tag': None, 'deep': False}",
        '{query: "tea", "topK": "2"}',
        '"{\\"query\\": \\"tea\\", \\"top_k\\": 2}"',
        '{"arguments": {"query": ["tea"], "top_k": 2.0}}',
    ],
)
def test_sloppy_arguments_are_repaired(raw):
    arguments = validate(search_notes, raw)
    assert (arguments["query"], arguments["top_k"], arguments["tag"]) == ("tea", 2, "")


@pytest.mark.parametrize(
    ("raw", "says"),
    [
        ("{}", "query: Field required"),
        ('{"query": "tea", "top_k": "lots"}', "top_k"),
        pytest.param('{"query": "x", ' + '{"a":' * 400 + "}", "not a complete JSON object", id="deep"),
        ('{"query": "half a sent', "not a complete JSON object"),
    ],
)
def test_what_cannot_be_repaired_says_what_is_expected(raw, says):
    with pytest.raises(ToolError, match=rf"{says}.*query \(string, required\)"):
        validate(search_notes, raw)


# Half of a surrogate pair is valid JSON, but can be neither stored nor sent.
QUERIES = st.lists(st.sampled_from([*"a茶 {}[]\":,\\'`\n\ud800", "NaN"]), min_size=1).map("".join)
WRAPPINGS = ["{}", "```json\n{}\n```", "[{}]", '{{"arguments": {}}}']


@given(QUERIES, st.sampled_from(WRAPPINGS))
def test_any_query_arrives_as_written_and_can_be_stored(query, wrapping):
    raw = wrapping.format(json.dumps({"query": query}))
    assert validate(search_notes, raw)["query"] == query.replace("\ud800", "?")


def test_damaged_arguments_are_repaired_or_a_tool_error():
    whole, repaired = '{"top_k": 2, "query": "tea \\ud800", "tag": "a"}', []

    @given(st.integers(0, len(whole)), st.integers(0, 8), st.text("{}[]\":,\\ 1'`", max_size=4))
    def damage(at, lost, noise):
        try:
            query = validate(search_notes, whole[:at] + noise + whole[at + lost :])["query"]
        except ToolError as error:
            assert "search_notes" in str(error)
        else:
            repaired.append(query.encode())

    damage()
    assert 25 <= len(repaired) < 100


def run(toolbox, declared, count=1):
    calls = [ToolCall(str(n), declared.name, "{}") for n in range(count)]
    return list(replace(toolbox, tools=[declared]).run(calls, set(), threading.Event()))


def test_reads_in_a_round_run_side_by_side_and_report_in_order(tools):
    everyone = threading.Barrier(3)

    @tool()
    def meet():
        everyone.wait(20)
        return Result("met")

    assert [(o.call.id, o.text) for o in run(tools().toolbox, meet, 3)] == [(n, "met") for n in "012"]


def test_a_call_that_hangs_crashes_or_floods_is_contained(tools):
    toolbox, never = tools().toolbox, threading.Event()

    @tool(timeout=0.05)
    def hang():
        never.wait()

    @tool()
    def crash():
        raise KeyError("oops")

    @tool()
    def flood():
        return Result("word " * 100_000)

    assert "gave no result" in run(toolbox, hang)[0].text and "oops" in run(toolbox, crash)[0].text
    assert estimate_tokens(run(toolbox, flood)[0].text) < toolbox.result_tokens + 10
    never.set()


@pytest.mark.parametrize(
    ("name", "raw", "says"),
    [
        ("rename_tag", '{"old": "garden", "new_name": "yard"}', "there is no 'new_name'"),
        ("create_note", '{"filename": "F", "content": "Half of {a}{b}', "not a complete JSON object"),
        (
            "edit_note",
            '{"filename": "Tea", "mode": "append", "heading": "Tea", "content": "x"}',
            "replace_text",
        ),
    ],
)
def test_a_call_that_would_do_something_else_than_it_says_is_refused(tools, name, raw, says):
    outcome = tools()(name, raw)
    assert outcome.result.status == "error" and says in outcome.text


def test_a_filter_may_come_as_a_list(tools):
    assert tools()("list_notes", tag=["garden", "garden/soil"]).text.startswith("1 of 1")
