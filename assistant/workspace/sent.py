"""What was sent to a model, derived from the log by the code that built it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from assistant.claims.verdicts import check_answer
from assistant.errors import SettingsError
from assistant.llm.messages import Message, UserMessage
from assistant.llm.presets import Model, preset_for
from assistant.llm.request import masked, request_body
from assistant.locales import t
from assistant.react import events as ev
from assistant.react import transcript
from assistant.react.second_reader import request_text
from assistant.react.window import summary_input
from assistant.workspace.turn import Parts

_Request = ev.RoundStarted | ev.SummaryRequested | ev.CheckRequested


@dataclass(frozen=True)
class Sent:
    host: str
    model: str
    # 0 for a summary, or for a second reading.
    round_num: int
    messages: list[dict[str, Any]]
    tools: list[dict[str, Any]]


def requests_of(parts: Parts, log: transcript.Log, position: int, round_num: int | None) -> list[Sent]:
    bounds = [*transcript.turn_starts(log), len(log)]
    if not 0 <= position < len(bounds) - 1:
        raise SettingsError(t("workspace.no_such_turn", count=len(bounds) - 1))
    return [
        _sent(parts, log, at, request)
        for at, request in _requests(log, bounds[position], bounds[position + 1])
        if round_num in (None, _round_of(request))
    ]


def _requests(log: transcript.Log, start: int, end: int) -> Iterator[tuple[int, _Request]]:
    """Each with the length of the log when it left."""
    waiting = None
    for at in range(start, end):
        event = log[at]
        if isinstance(event, _Request) and event.host:
            yield at, event
        if isinstance(event, ev.RoundStarted | ev.ModelReplied):
            waiting = event if isinstance(event, ev.RoundStarted) and event.host else None
        # The provider refused the round as too long, and it was asked again once room was made.
        if (
            waiting
            and isinstance(event, ev.Compressed)
            and not transcript.of_kind(log[at + 1 : at + 2], ev.Compressed)
        ):
            yield at + 1, waiting


def _round_of(request: _Request) -> int:
    return request.round_num if isinstance(request, ev.RoundStarted) else 0


def _sent(parts: Parts, log: transcript.Log, at: int, request: _Request) -> Sent:
    drew_on, tools = log[:at], list[dict[str, Any]]()
    messages: list[Message]
    if isinstance(request, ev.CheckRequested):
        checked = check_answer(transcript.last_answer(drew_on), transcript.source_book(drew_on).by_id)
        places = [place for place in request.claims if place < len(checked.claims)]
        system, messages, mode = request.system, [UserMessage(request_text(checked, places))], "plain"
    elif isinstance(request, ev.RoundStarted):
        view = transcript.screen(drew_on, set(request.withheld))
        briefing, mode = transcript.of_kind(view, ev.Briefed)[-1], request.mode
        system, messages, tools = transcript.request(
            view, briefing.system, list(briefing.tools), request.mode
        )
    else:
        view, system, mode = transcript.screen(drew_on, set(request.withheld)), request.system, "plain"
        messages = [summary_input(request, transcript.split_turns(view))]
        if not request.turns:  # The tool's result tells which note it was.
            drew_on = [*drew_on, *transcript.of_kind(log[at:], ev.ToolFinished)[:1]]
    secrets = parts.door.secrets(transcript.secrets_of(parts.user_data, drew_on), request.remote)
    provider, _, name = request.model.partition("/")
    preset = preset_for(provider, name)
    model = Model(provider, name, "", "", preset.context_tokens, None, False, preset)
    body = request_body(model, system, masked(messages, secrets), tools, mode == "tools")
    return Sent(request.host, request.model, _round_of(request), body["messages"], body.get("tools", []))
