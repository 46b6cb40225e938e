"""One turn: the agent for it, and what rides with the question."""

import json
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache, partial

from assistant.claims.citations import SourceBook
from assistant.config.settings import Settings
from assistant.edits.records import ChangeSet, Edit
from assistant.errors import FootnoteError
from assistant.llm.client import ChatClient
from assistant.llm.tokens import TokenCounter, estimate_tokens
from assistant.locales import t
from assistant.outbound.door import Door
from assistant.privacy.user_data import UserData
from assistant.privacy.view import Reader, View
from assistant.react import events as ev
from assistant.react import transcript
from assistant.react.agent import Agent
from assistant.react.no_model import answer_without_model
from assistant.react.prompts import Persona, prompt
from assistant.react.small_talk import is_small_talk
from assistant.react.transcript import Log, of_kind, source_book
from assistant.react.window import Window
from assistant.search.filters import Filters
from assistant.search.index import NoteIndex
from assistant.search.scope import scope_of
from assistant.text.languages import language_of
from assistant.text.lines import one_line
from assistant.tools.builtin import TOOLS, UNLISTED
from assistant.tools.builtin.memory import remember
from assistant.tools.builtin.planning import record_debate
from assistant.tools.tool import Tool
from assistant.tools.toolbox import SummaryModel, Toolbox
from assistant.workspace.house_rules import rules_for_model

_EVERYTHING = Filters()
_TOOLS_SHARE = 0.18
LARGEST_RESULT = 6000
_SMALLEST_RESULT = 300

# Of the room for the conversation, what an overview's passages may take.
_ERRAND_SHARE = 0.45
_LARGEST_ERRAND = 40_000

_MOST_SUBJECTS = 5
_EDITS_NAMED = 15


@dataclass(frozen=True)
class Parts:
    """What every turn in a workspace shares."""

    settings: Settings
    index: NoteIndex
    # The door in, and the door out.
    user_data: UserData
    door: Door
    counter: TokenCounter


@dataclass(frozen=True)
class Errand:
    """A turn whose first call and last step are Footnote's own. Its model only reads, and no overview."""

    tool: Tool
    arguments: dict[str, str]
    instructions: str
    # From the log and the answer to the turn's last events.
    finish: Callable[[Log, ev.TurnEnded], Iterator[ev.Event]]
    # The answer, if there is nothing to do.
    needless: str = ""


def respond(
    parts: Parts,
    client: ChatClient | None,
    persona: Persona,
    log: Log,
    stop: threading.Event,
    read_only: bool = False,
    errand: Errand | None = None,
    max_tokens: int | None = None,
) -> Iterator[ev.Event]:
    """Everything after `TurnStarted`, which ends `log`."""
    if errand and errand.needless:
        yield ev.TurnEnded("answered", errand.needless)
        return
    parts.index.catch_up(stop=stop)
    question = of_kind(log, ev.TurnStarted)[-1].question
    if not parts.index.status().notes:
        empty = t("search.empty_folder", path=parts.settings.notes_dir)
        if client is None:
            raise FootnoteError(empty)
        yield ev.Noticed(empty)
    scope = scope_of(parts.index, "" if errand else question)
    if scope.limits:
        yield ev.Noticed(t("workspace.scoped", names=" ".join(scope.limits)))
    if scope.unknown:
        yield ev.Noticed(t("workspace.not_a_scope", names=" ".join(scope.unknown)))

    if client is None:
        toolbox = toolbox_for(
            parts, (*TOOLS, *UNLISTED), reader_for(parts, log, remote=False), source_book(log)
        )
        # With no model to look further, the answer comes from the subjects, and from any limit.
        within = scope.filters
        if scope.subjects:
            others = parts.index.notes(within, parts.index.status().notes).notes if within.narrows else ()
            within = Filters(paths=(*scope.subjects, *(note.path for note in others)))
        yield from answer_without_model(replace(toolbox, scope=within), scope.rest, log, stop)
        return
    client.learn_context()
    if max_tokens:
        client = client.within(max_tokens)
    tools = [] if is_small_talk(question) else tools_for(parts, persona, read_only or bool(errand))
    agent = agent_for(
        parts, client, system_prompt(persona), tools, log, stop, source_book(log), scope.filters
    )
    agent = replace(agent, reads_again=parts.settings.reads_again(client.model.local))
    yield from rules_for_model(parts.settings, parts.index, agent.toolbox.reader, agent.window.room)
    yield from _reminders(agent, log)
    if errand:
        yield from _carry_out(errand, agent, parts.index)
        return
    subjects = agent.toolbox.reader.view().visible(scope.subjects)[:_MOST_SUBJECTS] if tools else ()
    yield from agent.run(
        [("read_full_note", {"filename": path}) for path in subjects], t("react.reading_subject")
    )


def _carry_out(errand: Errand, agent: Agent, index: NoteIndex) -> Iterator[ev.Event]:
    toolbox = replace(
        agent.toolbox,
        unlisted=[*agent.toolbox.unlisted, errand.tool],
        scope=Filters(hidden=index.by_model()),
        result_tokens=max(
            min(int(agent.window.room * _ERRAND_SHARE), _LARGEST_ERRAND), agent.toolbox.result_tokens
        ),
    )
    yield ev.Reminded(errand.instructions)
    for event in replace(agent, toolbox=toolbox).run(
        [(errand.tool.name, errand.arguments)], t("overviews.gathering")
    ):
        yield from errand.finish(agent.log, event) if isinstance(event, ev.TurnEnded) else [event]


def preface() -> str:
    return prompt("preface", today=datetime.now().astimezone().strftime("%A %Y-%m-%d"))


def system_prompt(persona: Persona) -> str:
    voice = persona.voice and prompt("voice", voice=persona.voice)
    return "\n\n".join(filter(None, [prompt("system"), voice, persona.instructions]))


def tools_for(parts: Parts, persona: Persona, read_only: bool = False) -> list[Tool]:
    first, *others = switched_on(parts.settings, TOOLS)
    return [
        tool
        for tool in (first, *[record_debate] * persona.debate, *others)
        if not (tool.writes and read_only) and (tool is not remember or parts.user_data.facts.enabled)
    ]


def switched_on(settings: Settings, tools: Sequence[Tool]) -> list[Tool]:
    return [tool for tool in tools if tool.is_on(settings)]


def fitting(tools: Sequence[Tool], context_tokens: int) -> list[Tool]:
    left = context_tokens * _TOOLS_SHARE
    for count, tool in enumerate(tools):
        left -= estimate_tokens(json.dumps(tool.schema, ensure_ascii=False))
        if left < 0:
            return list(tools[: max(count, 1)])
    return list(tools)


def listed_tools(tools: Sequence[Tool], log: Log, context_tokens: int) -> list[Tool]:
    """Once a tool is listed it stays so, since a request that only extends the last one is cheaper."""
    questions = [event.question for event in of_kind(log, ev.TurnStarted)]
    texts = [*questions, *(event.answer for event in of_kind(log, ev.TurnEnded))]
    # The patterns know English and Chinese.
    is_foreign = any(language_of(question) not in ("English", "Chinese") for question in questions)

    @cache
    def is_wanted(pattern: re.Pattern[str] | None) -> bool:
        return pattern is None or is_foreign or any(map(pattern.search, texts))

    return fitting([tool for tool in tools if is_wanted(tool.listed_for)], context_tokens)


def window_for(parts: Parts, client: ChatClient, system: str, listed: Sequence[Tool]) -> Window:
    schemas = [tool.schema for tool in listed]
    return Window(
        client, parts.counter, system, schemas, transcript.Screen(parts.user_data, not client.model.local)
    )


def reader_for(parts: Parts, log: Log, remote: bool) -> Reader:
    conversation = next((event.conversation for event in of_kind(log, ev.TurnStarted)), "")
    embeds_remotely = parts.settings.embedding.base_url is not None
    return Reader(parts.user_data, remote, conversation, partial(transcript.seen, log), embeds_remotely)


def toolbox_for(
    parts: Parts, tools: Sequence[Tool], reader: Reader, sources: SourceBook, room: int | None = None
) -> Toolbox:
    largest = LARGEST_RESULT if room is None else max(min(room // 3, LARGEST_RESULT), _SMALLEST_RESULT)
    return Toolbox(tools, reader, parts.settings, parts.door, sources, largest)


def agent_for(
    parts: Parts,
    client: ChatClient,
    system: str,
    tools: Sequence[Tool],
    log: Log,
    stop: threading.Event,
    sources: SourceBook,
    scope: Filters = _EVERYTHING,
) -> Agent:
    if parts.settings.vocabulary.on:
        parts.counter.load_in_background()
    listed = listed_tools(tools, log, client.model.context_tokens)
    window = window_for(parts, client, system, listed)
    reader = reader_for(parts, log, not client.model.local)
    toolbox = replace(
        toolbox_for(parts, listed, reader, sources, window.room),
        unlisted=[tool for tool in tools if tool not in listed],
        scope=scope,
        summary_model=SummaryModel(client, prompt("summarize_note"), window.budget // 2),
    )
    return Agent(client, system, toolbox, window, parts.settings.max_rounds, log, stop)


def memories(
    view: View, question: str, result_tokens: int, offered: Iterable[str] = ()
) -> Iterator[ev.Reminded]:
    # A small context gives facts half the room of one tool result.
    if facts := view.facts_for(question, result_tokens // 2, offered):
        lines = "\n".join(f"- memory {f.id} ({f.at.astimezone():%Y-%m-%d}): {f.text}" for f in facts)
        yield ev.Reminded(prompt("memories", lines=lines), view.recorded(), tuple(view.served.memories))


def _reminders(agent: Agent, log: transcript.Log) -> Iterator[ev.Reminded]:
    reader = agent.toolbox.reader
    yield from _decisions(reader, log)
    if agent.toolbox.scope.narrows:
        yield ev.Reminded(prompt("scope"))
    turns = transcript.split_turns(transcript.screen(log, agent.window.screen.withheld(log)))
    heard = (
        turn for turn in turns[transcript.last_compression(log).turns :] if not transcript.is_withdrawn(turn)
    )
    offered = (text for turn in heard for e in transcript.of_kind(turn, ev.Reminded) for text in e.memories)
    question = transcript.of_kind(log, ev.TurnStarted)[-1].question
    yield from memories(reader.view(), question, agent.toolbox.result_tokens, offered)


def _decisions(reader: Reader, log: transcript.Log) -> Iterator[ev.Reminded]:
    changes = reader.user_data.changes
    turns = transcript.split_turns(transcript.screen(log, frozenset()))
    heard = [event for turn in turns if not transcript.is_withdrawn(turn) for event in turn]
    moot = {event.decision for event in of_kind(log, ev.Replaced)}
    told = max((event.decision for event in transcript.of_kind(heard, ev.Reminded)), default=0)
    for decision in changes.decisions(reader.conversation, told):
        if decision.id not in moot:
            yield _decision(reader, log, decision)
    if waiting := _told_of(reader, changes.pending(reader.conversation)):
        yield ev.Reminded(prompt("still_pending", count=len(waiting)))


def _told_of(reader: Reader, edits: Iterable[Edit]) -> list[Edit]:
    """Without what a call brought along by itself, which would show that some notes are hidden."""
    hidden = reader.user_data.standing().private.reasons if reader.remote else ()
    return [
        e
        for e in edits
        if e.kind != "links" and not (e.path in hidden and e.actions[0].startswith(("retag", "untag")))
    ]


def _decision(reader: Reader, log: transcript.Log, decision: ChangeSet) -> ev.Reminded:
    lines, view = [prompt(f"edits_{decision.kind}")], reader.view()
    # What went wrong comes first, in case the list is cut.
    edits = sorted(_told_of(reader, decision.edits), key=lambda edit: edit.status == "applied")
    for edit in edits[:_EDITS_NAMED]:
        if edit.moved_to:
            shown = view.admit(transcript.drawn_on(log)) and all(
                map(view.may_know, (edit.path, edit.moved_to))
            )
        elif edit.is_new:  # Its name was made up from whatever the conversation had seen.
            shown = view.admit(transcript.drawn_on(log), {edit.path} & reader.user_data.index.paths())
        else:
            shown = view.admit(paths=[edit.path])
        lines.append(f"- {one_line(edit.path) if shown else 'a note'}: {prompt(f'edit_{edit.status}')}")
    if rest := edits[_EDITS_NAMED:]:
        lines.append(
            f"- and {len(rest)} more, of which {sum(e.status == 'applied' for e in rest)} were written"
        )
    if decision.reason:
        lines.append(f"Their reason: {one_line(decision.reason, 2000)}")
    return ev.Reminded("\n".join(lines), view.recorded(), decision=decision.id)
