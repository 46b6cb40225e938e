"""The planner's assignments, and playing one role: a turn of the ordinary agent, saved under its name."""

import re
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import json_repair

from assistant.claims.citations import SourceBook
from assistant.llm.cost import Spent
from assistant.llm.failures import ModelError, Stopped
from assistant.locales import t
from assistant.react import events as ev
from assistant.react import transcript
from assistant.react.agent import Agent, play
from assistant.react.prompts import prompt
from assistant.research.runs import ResearchRun, ResearchRuns
from assistant.storage.events import Stored
from assistant.text.lines import one_line
from assistant.tools.tool import Tool

# From a system prompt, tools, a log, a stop signal and the passages' numbers.
MakeAgent = Callable[[str, Sequence[Tool], transcript.Log, threading.Event, SourceBook], Agent]

RESEARCHERS = 4
_STOCK = ("facts", "history", "doubts", "practice")


@dataclass(frozen=True)
class Role:
    name: str
    system: str
    briefing: ev.Reminded
    # It starts no model call once the whole run has used this many tokens.
    allowance: float
    tools: Sequence[Tool] = ()


class Team:
    def __init__(
        self, runs: ResearchRuns, run: ResearchRun, make_agent: MakeAgent, stop: threading.Event
    ) -> None:
        self._runs, self._run, self._make_agent, self._stop = runs, run, make_agent, stop
        self._logs = runs.logs(run.id)
        self._sources = transcript.source_book([e for log in self._logs.values() for e in log])

    def has_played(self, name: str) -> bool:
        return name in self._logs

    def was_answered(self, name: str) -> bool:
        """Whether the model has replied to this role at all."""
        return bool(transcript.of_kind(self._logs[name], ev.ModelReplied))

    def was_cut_short(self, name: str) -> bool:
        return transcript.of_kind(self._logs[name], ev.ModelReplied)[-1].reply.finish_reason == "length"

    def requests_by(self, tool: Tool) -> list[ev.ToolFinished]:
        """The calls of it that went out to a service, also those before a restart."""
        calls = (call for log in self._logs.values() for call in transcript.of_kind(log, ev.ToolFinished))
        return [call for call in calls if call.name == tool.name and call.hosts and call.status != "stopped"]

    def drew_on(self, name: str) -> tuple[str, ...]:
        return tuple(transcript.drawn_on(self._logs[name]))

    def play(self, role: Role) -> ev.TurnEnded:
        """A role that finished before a restart is not played again; one that was cut short goes on."""
        log, save = self._logs.setdefault(role.name, []), partial(self._save, role.name)
        for event in transcript.closing_events(log):
            save(event)
            log.append(event)
        ended = transcript.of_kind(log, ev.TurnEnded)
        if not (ended and ended[-1].status == "answered"):
            for _ in play(self._turn(role, log), log, save):
                pass
        if self._stop.is_set():
            raise Stopped
        return transcript.of_kind(log, ev.TurnEnded)[-1]

    def _turn(self, role: Role, log: transcript.Log) -> Iterator[ev.Event]:
        # Only the question counts as the user's own words; the briefing may quote notes and pages.
        yield ev.TurnStarted("", self._run.question)
        yield role.briefing
        agent = self._make_agent(role.system, role.tools, log, self._stop, self._sources)
        for event in agent.run():
            if isinstance(event, ev.RoundStarted):
                if event.mode == "plain":
                    raise ModelError(t("research.needs_tools"))
                if self._runs.get(self._run.id).spent.usage.total >= role.allowance:
                    raise Stopped
            yield event

    def _save(self, actor: str, event: ev.Event) -> None:
        spent = event.spent if isinstance(event, ev.Compressed | ev.CompressionStopped) else None
        if isinstance(event, ev.ModelReplied):
            spent = Spent.on(event.reply.usage, event.cost)
        self._runs.append(self._run.id, Stored(*ev.encode(event), actor), spent)


@dataclass(frozen=True)
class Angle:
    perspective: str
    task: str


def angles_from(reply: str) -> list[Angle]:
    """Stock perspectives stand in for whatever is missing or malformed."""
    found = re.search(r"\[.*\]", reply[:20_000], re.DOTALL)
    items = json_repair.loads(found[0]) if found and sum(map(found[0].count, "[{")) < 60 else []
    angles = [
        Angle(one_line(item["perspective"], 60), one_line(item["task"], 500))
        for item in (items if isinstance(items, list) else ())
        if isinstance(item, dict)
        and all(isinstance(item.get(k), str) and item[k] for k in ("perspective", "task"))
    ]
    stock = [Angle(t(f"research.angle_{name}"), prompt(f"angle_{name}")) for name in _STOCK]
    return [*dict.fromkeys(angles), *stock][:RESEARCHERS]
