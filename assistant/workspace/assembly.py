"""Putting together the agent for one turn."""

import json
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from assistant.config import Settings
from assistant.errors import FootnoteError
from assistant.llm.client import ChatClient
from assistant.llm.tokens import TokenCounter, estimate_tokens
from assistant.react import events as ev
from assistant.react.agent import Agent
from assistant.react.extractive import answer_without_model
from assistant.react.prompts import prompt
from assistant.react.small_talk import is_small_talk
from assistant.react.transcript import Log, of_kind, source_book
from assistant.react.window import Window
from assistant.search.filters import Filters
from assistant.search.index import NoteIndex
from assistant.texts import t
from assistant.tools import calculator, clock, notes, plan, weather, web
from assistant.tools.context import ToolContext
from assistant.tools.tool import Tool
from assistant.tools.toolbox import Toolbox

# The most needed first: a small context gets only the head of the list.
TOOLS = (
    notes.search_notes,
    notes.read_full_note,
    web.web_search,
    notes.list_notes,
    calculator.calculate,
    clock.get_current_time,
    notes.related_notes,
    web.read_web_page,
    weather.get_weather,
    plan.update_plan,
)
_TOOLS_SHARE = 0.18
_LARGEST_RESULT = 6000
_SMALLEST_RESULT = 300


@dataclass(frozen=True)
class Parts:
    """What every turn in a workspace shares."""

    settings: Settings
    index: NoteIndex
    counter: TokenCounter


def preface() -> str:
    return prompt("preface", today=datetime.now().astimezone().strftime("%A %Y-%m-%d"))


def tools_for(settings: Settings, context_tokens: int, wanted: Sequence[Tool] = TOOLS) -> list[Tool]:
    chosen: list[Tool] = []
    left = context_tokens * _TOOLS_SHARE
    for tool in wanted:
        if tool is weather.get_weather and not settings.weather.on:
            continue
        left -= estimate_tokens(json.dumps(tool.schema, ensure_ascii=False))
        if left < 0 and chosen:
            break
        chosen.append(tool)
    return chosen


def window_for(parts: Parts, client: ChatClient) -> Window:
    tools = tools_for(parts.settings, client.model.context_tokens)
    return Window(client, parts.counter, prompt("system"), [tool.schema for tool in tools])


def context_for(parts: Parts, log: Log, public: bool, room: int | None = None) -> ToolContext:
    return ToolContext(
        settings=parts.settings,
        index=parts.index,
        visible=Filters(public=public, private_folders=parts.settings.private_folders),
        result_tokens=_LARGEST_RESULT
        if room is None
        else max(min(room // 3, _LARGEST_RESULT), _SMALLEST_RESULT),
        sources=source_book(log),
        user_words=tuple(event.question for event in of_kind(log, ev.TurnStarted)),
    )


def respond(parts: Parts, client: ChatClient | None, log: Log, stop: threading.Event) -> Iterator[ev.Event]:
    """Everything after `TurnStarted`, which ends `log`."""
    settings = parts.settings
    parts.index.catch_up()
    empty = None if parts.index.status().notes else t("search.empty_folder", path=settings.notes_dir)
    if client is None:
        if empty:
            raise FootnoteError(empty)
        yield from answer_without_model(Toolbox(TOOLS, context_for(parts, log, public=False)), log, stop)
        return
    if empty:
        yield ev.Noticed(empty)
    if settings.vocabulary.on:
        parts.counter.load_in_background()
    window = window_for(parts, client)
    small_talk = is_small_talk(of_kind(log, ev.TurnStarted)[-1].question)
    tools = [] if small_talk else tools_for(settings, client.model.context_tokens)
    toolbox = Toolbox(tools, context_for(parts, log, not client.model.local, window.room))
    yield from Agent(client, prompt("system"), toolbox, window, settings.max_rounds, log, stop).run()
