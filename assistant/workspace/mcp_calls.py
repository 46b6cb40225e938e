"""An MCP client's calls. It is a remote reader, and its edits wait for the user's approval."""

import threading
from dataclasses import replace

from assistant.claims.citations import SourceBook
from assistant.errors import FootnoteError
from assistant.llm.messages import ToolCall
from assistant.locales import t
from assistant.memory.conversations import UnknownConversation
from assistant.outbound.door import in_json
from assistant.tools import builtin
from assistant.tools.tool import Status
from assistant.tools.toolbox import Outcome
from assistant.workspace import turn
from assistant.workspace.house_rules import house_rules
from assistant.workspace.workspace import Workspace

MCP_TOOLS = [tool for tool in (*builtin.TOOLS, *builtin.UNLISTED) if tool.mcp]


class McpCalls:
    """One client's calls. Its proposals gather in one conversation."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._conversation = ""
        self._proposing = threading.Lock()
        self._secrets = workspace.parts.door.secrets()
        self._masking = threading.Lock()

    def instructions(self) -> str:
        workspace = self._workspace
        rules = house_rules(workspace.settings, workspace.index, remote=True)
        pointer = t("api.mcp_house_rules", path=rules.path) if rules and not rules.obstacle else ""
        return f"{t('api.mcp_instructions')} {pointer}".strip()

    def answer(self, tool: str, arguments: str) -> tuple[Status, str]:
        """The arguments are JSON."""
        with self._masking:
            call = ToolCall("mcp", tool, in_json(arguments, self._secrets.restored))
        status, text = self._answer(call)
        with self._masking:
            self._secrets.learn(text)
            text = self._secrets.masked(text)
        self._workspace.parts.door.record("MCP", "mcp", text)
        return status, text

    def _answer(self, call: ToolCall) -> tuple[Status, str]:
        try:
            if any(tool.writes and tool.name == call.name for tool in MCP_TOOLS):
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
        (outcome,) = turn.toolbox_for(parts, MCP_TOOLS, reader, SourceBook()).run(
            [call], set(), threading.Event()
        )
        assert isinstance(outcome, Outcome)
        with self._masking:
            self._secrets.add(parts.user_data.secrets(outcome.notes))
        return outcome
