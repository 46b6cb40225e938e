"""Putting together the agent for one turn."""

from datetime import datetime

from assistant.config import Settings
from assistant.llm.client import ChatClient
from assistant.llm.tokens import TokenCounter
from assistant.react.agent import Agent
from assistant.react.events import TurnStarted
from assistant.react.prompts import prompt
from assistant.react.transcript import Log, of_kind, source_book
from assistant.react.window import Window
from assistant.search.filters import Filters
from assistant.search.index import NoteIndex
from assistant.tools import notes, web
from assistant.tools.context import ToolContext
from assistant.tools.toolbox import Toolbox

TOOLS = (
    notes.search_notes,
    notes.read_full_note,
    notes.list_notes,
    notes.related_notes,
    web.web_search,
    web.read_web_page,
)
_LARGEST_RESULT = 6000
_SMALLEST_RESULT = 300


def preface() -> str:
    return prompt("preface", today=datetime.now().astimezone().strftime("%A %Y-%m-%d"))


def window_for(client: ChatClient, counter: TokenCounter) -> Window:
    return Window(client, counter, prompt("system"), [tool.schema for tool in TOOLS])


def toolbox_for(settings: Settings, index: NoteIndex, log: Log, public: bool, room: int | None) -> Toolbox:
    context = ToolContext(
        settings=settings,
        index=index,
        visible=Filters(public=public, private_folders=settings.private_folders),
        result_tokens=_LARGEST_RESULT
        if room is None
        else max(min(room // 3, _LARGEST_RESULT), _SMALLEST_RESULT),
        sources=source_book(log),
        user_words=tuple(event.question for event in of_kind(log, TurnStarted)),
    )
    return Toolbox(TOOLS, context)


def agent_for(settings: Settings, index: NoteIndex, log: Log, client: ChatClient, window: Window) -> Agent:
    toolbox = toolbox_for(settings, index, log, public=not client.model.local, room=window.room)
    return Agent(client, prompt("system"), toolbox, window, settings.max_rounds)
