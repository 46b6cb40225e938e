import json
import re

import pytest

from assistant.search.tables.results import Place
from tests.folders import ask, write
from tests.servers.chat import call, say

TASKS = {
    f"list{n}.md": "".join(f"- [ ] Job {n}-{m} 📅 2001-01-{m + 1:02}\n" for m in range(20)) for n in range(10)
}
COUNT = "SELECT count(*) FROM tasks WHERE status = 'open'"


def test_the_first_request_lists_both_tools_and_stays_small(chat, tavily, weather, open_workspace):
    chat.script(say("Yes."))
    ask(open_workspace(), "When do I prune the apple tree?")
    body = chat.requests[0]
    assert {"find_text", "query_notes"} <= {tool["function"]["name"] for tool in body["tools"]}
    assert len(json.dumps(body)) < 9200


def test_a_count_is_cited_checked_and_keeps_the_lines_behind_it(chat, folder, open_workspace):
    chat.script(
        call("query_notes", {"sql": COUNT}), say("There are 200 open tasks [1]."), say("There are 201 [1].")
    )
    conversation, turn = ask(workspace := open_workspace(write(folder, TASKS)), "How many are open?")
    (citation,) = turn.citations

    assert citation.verified and citation.source.query == COUNT and citation.source.table.rows == [[200]]
    assert citation.source.table.behind.places[-1] == Place("list9.md", 20)
    assert not ask(workspace, "Sure?", conversation)[1].citations[0].verified
    write(folder, {"Saved.md": workspace.history.export(conversation)})
    assert len(workspace.tasks().tasks) == 200


def test_a_cut_list_gives_its_total_and_the_way_to_the_rest(folder, tools):
    write(folder, TASKS)
    use, offset, places = tools(room=4000), 0, []
    while offset is not None:
        outcome = use("find_text", pattern="job", offset=offset)
        total, *rows = outcome.sources
        assert total.id == 1 and total.text == "200 lines in 10 notes match." and "Cut: only" in outcome.text
        places += [(row.path, row.start_line) for row in rows]
        offset = (more := re.search(r"set offset to (\d+)", outcome.text)) and int(more[1])
    assert places == [(path, line) for path in TASKS for line in range(1, 21)]

    listed = use("query_notes", sql="SELECT text FROM tasks")
    assert f"first {len(listed.sources) - 1} of the 200 rows" in listed.text and "OFFSET" in listed.text
    assert (listed.sources[1].path, listed.sources[1].start_line, listed.sources[1].text) == (
        "list0.md",
        1,
        "Job 0-0",
    )
    assert (
        "200 rows. Cut: only the first"
        in use("query_notes", sql="SELECT text, count(*) FROM tasks GROUP BY 1").text
    )


def test_a_result_says_what_it_may_have_missed(folder, tools):
    tables = "|km|\n|-|\n|120|\n\n|Day|Distance|\n|-|-|\n|1|130|"
    write(folder, {"Log.md": f"020 7946 0321\n+44 (20) 7946-0321\n02079460321\n\n{tables}"})
    use = tools()
    found = use("find_text", pattern="020 7946 0321").text
    assert "1 lines in" in found and "2 more lines have these digits" in found
    assert "3 lines in" in use("find_text", pattern=found.rpartition(" ")[2], regex=True).text
    far = use("query_notes", sql="SELECT * FROM table_rows WHERE number(json_extract(cells, '$.km')) > 100")
    assert "1 row." in far.text and "Their columns are: Day | Distance" in far.text


def test_one_call_tells_the_properties_tags_and_columns_in_use(folder, tools):
    write(
        folder, {f"{n}.md": f"---\nstatus: {s}\n---\n|Route|km|\n|-|-|\n|a|1|" for n, s in enumerate("ppu")}
    )
    text = tools()("query_notes").text
    assert (
        "status 3 (3 in (top)): p; u" in text
        and "garden/soil 1" in text
        and '3: 0.md {"Route": "a", "km": "1"}' in text
    )


def test_a_folder_limits_a_count_and_a_note_is_read_first_but_limits_nothing(chat, folder, open_workspace):
    sql = {"sql": "SELECT group_concat(title) FROM notes"}
    chat.script(
        call("query_notes", sql), say("Two."), call("search_notes", {"query": "sencha"}), say("Hot [2].")
    )
    workspace = open_workspace()
    assert (
        "\nApple tree,Compost\n" in ask(workspace, "Which are in @garden/?")[1].rounds[0].tool_calls[0].result
    )

    _, turn = ask(workspace, "What goes with @[[Apple tree]]?")
    assert "late February" in json.dumps(chat.requests[2]["messages"])
    assert [citation.source.path for citation in turn.citations] == ["Tea.md"]
    assert [[call.name for call in trace.tool_calls] for trace in turn.rounds] == [
        ["read_full_note"],
        ["search_notes"],
        [],
    ]


def test_a_tool_that_was_left_out_to_save_tokens_can_be_called(chat, open_workspace):
    chat.script(call("related_notes", {"filename": "Compost"}), say("One."))
    _, turn = ask(open_workspace(LLM_CONTEXT_TOKENS="4000"), "What links to the compost?")
    assert "related_notes" not in json.dumps(chat.requests[0]["tools"])
    assert turn.rounds[0].tool_calls[0].status == "ok"


@pytest.mark.parametrize(
    ("question", "count"),
    [
        ("What is overdue?", 1),
        ("哪些任务逾期了？", 1),
        ("what's due this week", 1),
        ("Show my open tasks", 3),
    ],
)
def test_with_no_model_a_question_about_tasks_is_answered_with_them(folder, open_workspace, question, count):
    write(
        folder,
        {"Jobs.md": "- [ ] Pay 📅 2001-01-01\n- [x] Paid 📅 2001-01-01\n- [ ] Go 📅 2999-01-01\n- [ ] Rest"},
    )
    _, turn = ask(open_workspace(), question)
    assert f": {count} [1]\n\n- Pay (due 2001-01-01) [2]" in turn.answer and len(turn.citations) == count + 1


def test_with_no_model_a_question_about_one_thing_that_is_due_is_searched(open_workspace):
    assert ask(open_workspace(), "When is the pruning due?")[1].rounds[0].tool_calls[0].name == "search_notes"


def test_a_link_from_outside_the_scope_makes_a_note_no_orphan(chat, folder, open_workspace):
    write(folder, {"Home.md": "[[Linked]]", "A/Linked.md": "One.", "A/Alone.md": "Two."})
    chat.script(call("health", {"only": "orphan"}), say("Done."))
    ask(open_workspace(), "@A/ How is its health?")
    result = chat.requests[-1]["messages"][-1]["content"]
    assert "A/Alone.md" in result and "A/Linked.md" not in result
