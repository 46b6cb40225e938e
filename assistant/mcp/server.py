"""The tools for notes, offered to an MCP client on standard input and output."""

import asyncio
import json
import threading
from dataclasses import replace
from importlib import metadata

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from assistant.claims.citations import SourceBook
from assistant.errors import FootnoteError
from assistant.llm.messages import ToolCall
from assistant.locales import t
from assistant.memory.conversations import UnknownConversation
from assistant.outbound.door import in_json
from assistant.tools import builtin
from assistant.tools.tool import Status, Tool
from assistant.tools.toolbox import Outcome
from assistant.workspace import turn
from assistant.workspace.workspace import Workspace

TOOLS = [tool for tool in builtin.TOOLS if tool.mcp]


class Calls:
    """One client's calls. Its proposals gather in one conversation."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._conversation = ""
        self._proposing = threading.Lock()
        self._secrets = workspace.parts.door.secrets()
        self._masking = threading.Lock()

    def answer(self, call: ToolCall) -> tuple[Status, str]:
        with self._masking:
            call = replace(call, arguments=in_json(call.arguments, self._secrets.restored))
        status, text = self._answer(call)
        with self._masking:
            self._secrets.learn(text)
            text = self._secrets.masked(text)
        self._workspace.parts.door.record("MCP", "mcp", text)
        return status, text

    def _answer(self, call: ToolCall) -> tuple[Status, str]:
        try:
            if any(tool.writes and tool.name == call.name for tool in TOOLS):
                with self._proposing:
                    return self._propose(call)
            outcome = self._run(call)
            return outcome.result.status, outcome.text
        except FootnoteError as error:
            return "error", str(error)

    def _propose(self, call: ToolCall) -> tuple[Status, str]:
        conversations, is_new = self._workspace.conversations, False
        try:
            conversations.get(self._conversation)
        except UnknownConversation:  # Not begun yet, or deleted by the user.
            self._conversation, is_new = conversations.create(t("api.mcp_title")).id, True
        outcome = self._run(call)
        if outcome.result.status == "ok":
            return "ok", f"{outcome.text}\n\n{t('api.mcp_how_to_approve', id=self._conversation)}"
        if is_new:
            conversations.delete(self._conversation)
        return outcome.result.status, outcome.text

    def _run(self, call: ToolCall) -> Outcome:
        """Which model reads the result, and what it still has in view, can't be known from here."""
        parts = self._workspace.parts
        reader = replace(turn.reader_for(parts, [], remote=True), conversation=self._conversation)
        (outcome,) = turn.toolbox_for(parts, TOOLS, reader, SourceBook()).run(
            [call], set(), threading.Event()
        )
        assert isinstance(outcome, Outcome)
        with self._masking:
            self._secrets.add(parts.user_data.secrets(outcome.notes))
        return outcome


def serve(workspace: Workspace) -> None:
    """Until the client closes standard input."""
    workspace.index.follow()
    asyncio.run(_serve(Calls(workspace)))


async def _serve(calls: Calls) -> None:
    async def list_tools(_context: object, _page: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(map(_declared, TOOLS)))

    async def call_tool(_context: object, asked: types.CallToolRequestParams) -> types.CallToolResult:
        call = ToolCall("mcp", asked.name, json.dumps(asked.arguments or {}, ensure_ascii=False))
        status, text = await asyncio.to_thread(calls.answer, call)
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=text)], is_error=status not in ("ok", "empty")
        )

    server = Server(
        "footnote",
        version=metadata.version("footnote-notes"),
        instructions=t("api.mcp_instructions"),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def _declared(tool: Tool) -> types.Tool:
    # Nothing is destructive: a write is only a proposal.
    hints = types.ToolAnnotations(
        read_only_hint=not tool.writes, destructive_hint=False, open_world_hint=False
    )
    schema = tool.schema["function"]["parameters"]
    return types.Tool(name=tool.name, description=tool.description, input_schema=schema, annotations=hints)
