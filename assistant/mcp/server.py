"""The tools for notes, offered to an MCP client on standard input and output."""

import asyncio
import json
from importlib import metadata

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from assistant.workspace import MCP_TOOLS, McpCalls, Tool, Workspace


def serve(workspace: Workspace) -> None:
    """Until the client closes standard input."""
    workspace.index.follow()
    asyncio.run(_serve(McpCalls(workspace)))


async def _serve(calls: McpCalls) -> None:
    async def list_tools(_context: object, _page: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(map(_declared, MCP_TOOLS)))

    async def call_tool(_context: object, asked: types.CallToolRequestParams) -> types.CallToolResult:
        arguments = json.dumps(asked.arguments or {}, ensure_ascii=False)
        status, text = await asyncio.to_thread(calls.answer, asked.name, arguments)
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=text)], is_error=status not in ("ok", "empty")
        )

    server = Server(
        "footnote",
        version=metadata.version("footnote-notes"),
        instructions=calls.instructions(),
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
