"""Putting together the agent for one turn."""

import json
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from assistant.config import Settings
from assistant.errors import FootnoteError
from assistant.llm.client import ChatClient
from assistant.llm.tokens import TokenCounter, estimate_tokens
from assistant.outbound.door import Door
from assistant.personas import Persona
from assistant.privacy.keeper import Keeper
from assistant.privacy.view import Reader
from assistant.react import events as ev
from assistant.react import screening
from assistant.react.agent import Agent
from assistant.react.extractive import answer_without_model
from assistant.react.prompts import prompt
from assistant.react.small_talk import is_small_talk
from assistant.react.transcript import Log, of_kind, source_book
from assistant.react.window import Window
from assistant.search.index import NoteIndex
from assistant.search.scope import scope_of
from assistant.texts import t
from assistant.tools import calculator, clock, debate, editing, notes, plan, remembering, weather, web
from assistant.tools.context import Summarizer, ToolContext
from assistant.tools.tool import Tool
from assistant.tools.toolbox import Toolbox
from assistant.workspace.reminders import reminders

# The most needed first: a small context gets only the head of the list.
TOOLS = (
    notes.search_notes,
    notes.read_full_note,
    web.web_search,
    notes.list_notes,
    remembering.recall,
    calculator.calculate,
    clock.get_current_time,
    editing.add_tag,
    editing.create_note,
    editing.edit_note,
    remembering.remember,
    notes.related_notes,
    web.read_web_page,
    editing.summarize_note,
    weather.get_weather,
    plan.update_plan,
)
_TOOLS_SHARE = 0.18
LARGEST_RESULT = 6000
_SMALLEST_RESULT = 300


@dataclass(frozen=True)
class Parts:
    """What every turn in a workspace shares."""

    settings: Settings
    index: NoteIndex
    # The door in, and the door out.
    keeper: Keeper
    door: Door
    counter: TokenCounter


def preface() -> str:
    return prompt("preface", today=datetime.now().astimezone().strftime("%A %Y-%m-%d"))


def system_prompt(persona: Persona) -> str:
    voice = persona.voice and prompt("voice", voice=persona.voice)
    return "\n\n".join(filter(None, [prompt("system"), voice, persona.instructions]))


def tools_for(parts: Parts, persona: Persona, read_only: bool = False) -> list[Tool]:
    tools = [TOOLS[0], debate.record_debate, *TOOLS[1:]] if persona.debate else list(TOOLS)
    return [
        tool
        for tool in switched_on(parts.settings, tools)
        if not (tool.writes and read_only)
        and (tool is not remembering.remember or parts.keeper.facts.enabled)
    ]


def switched_on(settings: Settings, tools: Sequence[Tool]) -> list[Tool]:
    return [tool for tool in tools if tool is not weather.get_weather or settings.weather.on]


def fitting(tools: Sequence[Tool], context_tokens: int) -> list[Tool]:
    left = context_tokens * _TOOLS_SHARE
    for count, tool in enumerate(tools):
        left -= estimate_tokens(json.dumps(tool.schema, ensure_ascii=False))
        if left < 0:
            return list(tools[: max(count, 1)])
    return list(tools)


def window_for(parts: Parts, client: ChatClient, system: str, tools: Sequence[Tool]) -> Window:
    schemas = [tool.schema for tool in fitting(tools, client.model.context_tokens)]
    return Window(
        client, parts.counter, system, schemas, screening.Screen(parts.keeper, not client.model.local)
    )


def reader_for(parts: Parts, log: Log, remote: bool) -> Reader:
    conversation = next((event.conversation for event in of_kind(log, ev.TurnStarted)), "")
    embeds_remotely = parts.settings.embedding.base_url is not None
    return Reader(parts.keeper, remote, conversation, partial(screening.seen, log), embeds_remotely)


def toolbox_for(
    parts: Parts, tools: Sequence[Tool], reader: Reader, log: Log, room: int | None = None
) -> Toolbox:
    largest = LARGEST_RESULT if room is None else max(min(room // 3, LARGEST_RESULT), _SMALLEST_RESULT)
    return Toolbox(
        tools, reader, ToolContext(parts.settings, reader.view(), parts.door, largest, source_book(log))
    )


def agent_for(
    parts: Parts, client: ChatClient, system: str, tools: Sequence[Tool], log: Log, stop: threading.Event
) -> Agent:
    if parts.settings.vocabulary.on:
        parts.counter.load_in_background()
    window = window_for(parts, client, system, tools)
    reader = reader_for(parts, log, not client.model.local)
    toolbox = toolbox_for(parts, fitting(tools, client.model.context_tokens), reader, log, window.room)
    summarizer = Summarizer(client, prompt("summarize_note"), window.budget // 2, stop)
    toolbox.context = replace(toolbox.context, summarizer=summarizer)
    return Agent(client, system, toolbox, window, parts.settings.max_rounds, log, stop)


def respond(
    parts: Parts,
    client: ChatClient | None,
    persona: Persona,
    log: Log,
    stop: threading.Event,
    read_only: bool = False,
) -> Iterator[ev.Event]:
    """Everything after `TurnStarted`, which ends `log`."""
    parts.index.catch_up(stop=stop)
    question = of_kind(log, ev.TurnStarted)[-1].question
    if not parts.index.status().notes:
        empty = t("search.empty_folder", path=parts.settings.notes_dir)
        if client is None:
            raise FootnoteError(empty)
        yield ev.Noticed(empty)
    scope = scope_of(parts.index, question)
    if scope.found:
        yield ev.Noticed(t("workspace.scoped", names=" ".join(scope.found)))
    if scope.unknown:
        yield ev.Noticed(t("workspace.not_a_scope", names=" ".join(scope.unknown)))

    if client is None:
        toolbox = toolbox_for(parts, TOOLS, reader_for(parts, log, remote=False), log)
        toolbox.context = replace(toolbox.context, scope=scope.filters)
        yield from answer_without_model(toolbox, scope.rest, log, stop)
        return
    tools = [] if is_small_talk(question) else tools_for(parts, persona, read_only)
    agent = agent_for(parts, client, system_prompt(persona), tools, log, stop)
    agent.toolbox.context = replace(agent.toolbox.context, scope=scope.filters)
    yield from reminders(agent, log)
    yield from agent.run()
