import json
import threading

import pytest

from assistant.claims.citations import SourceBook
from assistant.llm.messages import ToolCall
from assistant.react.events import TurnStarted
from assistant.tools.builtin import TOOLS
from assistant.workspace.turn import reader_for, toolbox_for


@pytest.fixture
def tools(open_workspace):
    """`tools()` starts a turn, and gives a function that makes calls in it as a remote model would."""

    def start(question="", room=None, **settings):
        workspace = open_workspace(**settings)
        workspace.index.catch_up()
        log = [TurnStarted("c", question)]
        toolbox = toolbox_for(
            workspace.parts, TOOLS, reader_for(workspace.parts, log, True), SourceBook(), room
        )
        shown = set()

        def use(name, raw=None, /, **arguments):
            call = ToolCall("id", name, json.dumps(arguments) if raw is None else raw)
            (outcome,) = toolbox.run([call], shown, threading.Event())
            return outcome

        use.toolbox = toolbox
        return use

    return start
