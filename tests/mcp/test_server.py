"""`footnote mcp`, through the official client and real standard streams."""

import asyncio
import json
import os
import re
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters

from tests.folders import NOTES, write
from tests.program import AGENT

READS = ["search_notes", "read_full_note", "list_notes", "related_notes"]
READS += ["find_text", "query_notes", "tasks", "health", "check"]
WRITES = ["add_tag", "summarize_note", "create_note", "edit_note"]
WRITES += ["move_note", "trash_note", "merge_notes", "rename_tag", "set_property", "set_task", "capture"]


@pytest.fixture
def connected(folder):
    """Runs `scene(call, client)` against the real program."""

    def run(scene, **env):
        async def session():
            arguments = [AGENT, "mcp", "--notes", str(folder)]
            server = StdioServerParameters(command=sys.executable, args=arguments, env=os.environ | env)
            async with Client(server, read_timeout_seconds=120) as client:

                async def call(name, fails=False, **arguments):
                    result = await client.call_tool(name, arguments)
                    assert result.is_error == fails, result
                    return result.content[0].text

                await scene(call, client)

        asyncio.run(session())

    return run


def test_a_client_reads_the_folder_as_it_is_now(connected, folder):
    async def scene(call, client):
        tools = (await client.list_tools()).tools
        hints = {tool.name: tool.annotations.read_only_hint for tool in tools}
        assert hints == dict.fromkeys(READS, True) | dict.fromkeys(WRITES, False)
        assert tools[0].input_schema["required"] == ["query"]
        for text in await asyncio.gather(*(call("search_notes", query="sencha") for _ in range(3))):
            assert "Tea.md" in text and "70 degrees" in text
        assert "70 degrees" in await call("read_full_note", filename="Tea")
        assert "每天拉伸" in await call("search_notes", query="膝盖")
        assert "Compost" in await call("related_notes", filename="Apple tree")
        write(folder, {"Coffee.md": "Grind 18 grams.\n"})
        assert "5 of 5" in await call("list_notes")
        assert "1 lines in 1 notes" in await call("find_text", pattern="18 GRAMS")
        assert "\n5\n" in await call("query_notes", sql="SELECT count(*) FROM notes")
        assert "0 rows" in await call("tasks") and "Coffee.md:1 | orphan" in await call("health")
        assert "- doubtful | Grind 19 grams. | 19 is not" in await call("check", text="Grind 19 grams.")
        made = "# Yaks\n\nThe yak eats thistles.\n"
        write(folder, {"Yaks.md": made, "Made.md": "---\ngenerated_by: a model\n---\nThe yak eats thistles."})
        said = await call("check", text=made)
        assert "- uncited | The yak" in said and "your note Yaks.md" in said
        assert "query" in await call("search_notes", fails=True)
        assert "search_notes" in await call("web_search", fails=True, query="tea")
        write(folder.parent, {"outside.md": "Not a note."})
        assert "No note" in await call("read_full_note", fails=True, filename="../outside.md")
        folder.rename(folder.with_name("moved"))
        assert str(folder) in await call("list_notes", fails=True)

    connected(scene, LLM_PROVIDER="not-a-provider")


def test_the_private_list_holds_in_a_server_that_is_started_without_the_data_folder(
    connected, folder, open_workspace
):
    private = open_workspace().private

    async def scene(call, _):
        assert "Tea.md" in await call("list_notes")
        private.add("Tea.md")
        assert "Tea.md" not in await call("list_notes")
        with private.moving("Tea.md", "Sencha.md"):
            (folder / "Tea.md").rename(folder / "Sencha.md")
        assert "Sencha.md" not in await call("list_notes")
        private.remove("Sencha.md")
        assert "Sencha.md" in await call("list_notes")

    connected(scene, FOOTNOTE_DATA_DIR="")


def test_private_notes_stay_hidden_even_with_a_local_model(connected, folder):
    write(folder, {"Diary.md": "---\nprivate: true\ntags: [quokka]\n---\nA quokka drank sencha. [[Tea]]\n"})

    async def scene(call, _):
        shown = [
            await call("search_notes", query="quokka sencha 膝盖"),
            await call("search_notes", query="复查", folder="health", fails=True),
            await call("list_notes"),
            await call("related_notes", filename="Tea"),
        ]
        absent = await call("search_notes", query="复查", folder="nowhere", fails=True)
        assert shown[1] == absent.replace("nowhere", "health")
        assert "70 degrees" in shown[0] and not re.search("quokka|Diary|膝盖", "".join(shown))
        for name in ("Diary.md", "health/膝盖.md"):
            assert "No note" in await call("read_full_note", fails=True, filename=name)
            assert "No note" in await call("edit_note", fails=True, filename=name, content="More.")
        write(folder, {"Tea.md": "---\nprivate: true\n---\n" + NOTES["Tea.md"]})
        assert "70 degrees" not in await call("search_notes", query="sencha")

    connected(scene, LLM_LOCAL="true", PRIVATE_FOLDERS="health")


def test_writes_wait_for_approval_in_one_conversation(connected, folder, footnote, open_workspace):
    workspace = open_workspace()

    async def scene(call, _):
        assert "`summary`" in await call("summarize_note", fails=True, filename="Tea")
        assert workspace.conversations.recent() == []
        await call("add_tag", filename="Tea", tag="dropped")
        workspace.conversations.delete(workspace.conversations.recent()[0].id)
        results = await asyncio.gather(
            call("add_tag", filename="Tea", tag="drinks"),
            call("summarize_note", filename="Tea", summary="Cool water."),
            call("edit_note", filename="Tea", content="Use 4 grams."),
            call("create_note", filename="咖啡.md", content="十八克。"),
        )
        (conversation,) = workspace.conversations.recent()
        assert "MCP" in conversation.title
        assert all(f"footnote approve {conversation.id}" in text for text in results)

    connected(scene)
    assert (folder / "Tea.md").read_text() == NOTES["Tea.md"] and not (folder / "咖啡.md").exists()
    footnote("changes")
    assert footnote("approve", workspace.conversations.recent()[0].id).returncode == 0
    tea = (folder / "Tea.md").read_text()
    assert all(part in tea for part in ("drinks", "Cool water.", "Use 4 grams.")) and "dropped" not in tea
    assert (folder / "咖啡.md").read_text(encoding="utf-8") == "十八克。\n"


def test_an_older_client_gets_only_protocol_on_standard_output(folder):
    hello = {
        "protocolVersion": "2024-11-05",
        "capabilities": {},
        "clientInfo": {"name": "old", "version": "1"},
    }
    search = {"name": "search_notes", "arguments": {"query": "sencha"}}
    command = [sys.executable, AGENT, "mcp", "--notes", folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as server:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            return "id" in message and json.loads(server.stdout.readline())["result"]

        assert send(id=1, method="initialize", params=hello)["serverInfo"]["name"] == "footnote"
        send(method="notifications/initialized")
        assert "70 degrees" in send(id=2, method="tools/call", params=search)["content"][0]["text"]
        assert (server.communicate(timeout=60)[0], server.returncode) == ("", 0)


def test_a_missing_folder_is_named(footnote, tmp_path):
    done = footnote("mcp", "--notes", tmp_path / "nowhere")
    assert (done.returncode, done.stdout) == (2, "") and "nowhere" in done.stderr
