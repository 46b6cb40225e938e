"""Checking a set-up, part by part. Each finding that is not fine names its fix."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Literal

from assistant.config.settings import ModelSettings, Settings
from assistant.errors import FootnoteError
from assistant.llm.client import ChatClient, Clearance
from assistant.llm.failures import ToolsUnsupported
from assistant.llm.messages import UserMessage
from assistant.llm.presets import resolve_model
from assistant.locales import t
from assistant.outbound.door import Door
from assistant.react.prompts import prompt
from assistant.storage.state import check_state
from assistant.tools.builtin import TOOLS
from assistant.tools.builtin.everyday import calculate
from assistant.tools.builtin.web import TavilyFailure, ask_tavily
from assistant.workspace import turn
from assistant.workspace.workspace import Workspace

_PATIENCE = 60
_CHECK = Clearance("check")


@dataclass(frozen=True)
class Finding:
    part: Literal["folder", "index", "model", "context", "tools", "web"]
    status: Literal["ok", "warning", "failed"]
    text: str


def diagnose(settings: Settings) -> Iterator[Finding]:
    yield from check_notes(settings)
    yield from check_model(settings)
    yield check_web(settings)


def check_services(settings: Settings) -> Iterator[Finding]:
    """The model, and web search if it has a key."""
    yield from check_model(settings)
    if settings.tavily_key:
        yield check_web(settings)


def check_notes(settings: Settings) -> Iterator[Finding]:
    try:
        with Workspace(replace(settings, llm=ModelSettings())) as workspace:
            check_state(settings.data_dir / "state.db")
            workspace.index.catch_up()
            workspace.privacy.check()
            status = workspace.index.status()
    except FootnoteError as error:
        yield Finding("folder", "failed", str(error))
        return
    if not status.notes:
        yield Finding("folder", "failed", t("search.empty_folder", path=settings.notes_dir))
        return
    yield Finding("folder", "ok", t("doctor.folder", path=settings.notes_dir, count=status.notes))
    worries = [*status.notices, *([t("doctor.skipped", count=status.skipped)] if status.skipped else [])]
    yield from (Finding("index", "warning", worry) for worry in worries)
    if not worries:
        yield Finding("index", "ok", t("doctor.index", count=status.chunks, model=status.model))


def check_model(settings: Settings) -> Iterator[Finding]:
    """Sends one made-up request, with nothing from the notes."""
    try:
        if (model := resolve_model(settings.llm)) is None:
            yield Finding("model", "warning", t("doctor.no_model"))
            return
        question = [UserMessage(prompt("tool_check"))]
        with closing(ChatClient(model, Door(settings), backoff=(1,), patience=_PATIENCE)) as client:
            try:
                called = bool(
                    client.complete("", question, tools=[calculate.schema], clearance=_CHECK).tool_calls
                )
                tools = Finding("tools", "ok" if called else "warning", t(f"doctor.tools_{called}".lower()))
            except ToolsUnsupported:
                client.complete("", [UserMessage(prompt("model_check"))], clearance=_CHECK)
                tools = Finding("tools", "warning", t("doctor.tools_refused"))
            client.learn_context()
            model = client.model
    except FootnoteError as error:
        yield Finding("model", "failed", str(error))
        return
    yield Finding("model", "ok", t("doctor.model", model=model.label, host=model.host))
    yield tools
    available = turn.switched_on(settings, TOOLS)
    offered, everything = len(turn.fitting(available, model.context_tokens)), len(available)
    if offered < everything:
        text = t("doctor.small_context", tokens=model.context_tokens, offered=offered, total=everything)
        yield Finding(
            "context", "warning", text + (" " + t("doctor.ollama") if model.provider == "ollama" else "")
        )


def check_web(settings: Settings) -> Finding:
    """Costs one Tavily credit."""
    if not settings.tavily_key:
        return Finding("web", "warning", t("tools.no_tavily"))
    try:
        ask_tavily(
            settings, Door(settings).send, "search", query="footnote", search_depth="basic", max_results=1
        )
    except TavilyFailure as error:
        return Finding("web", "failed", str(error))
    return Finding("web", "ok", t("doctor.web"))
