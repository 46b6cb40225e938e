"""The log as a person sees it: turns, each with its rounds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal

from assistant.claims.citations import Citation, Source
from assistant.claims.verdicts import Checked, Claim
from assistant.llm.cost import Spent
from assistant.llm.messages import Reply, ToolCall
from assistant.locales import t
from assistant.privacy.marks import is_of_whole_folder, paths_of
from assistant.privacy.user_data import is_of_turn
from assistant.react import events as ev
from assistant.react.transcript import Log, of_kind, replaced, split_turns
from assistant.tools.builtin.planning import Step, steps_in, update_plan
from assistant.tools.builtin.web import read_web_page, web_search
from assistant.tools.tool import Status, read_arguments

THOUGHT_LENGTH = 240


@dataclass(frozen=True)
class ToolTrace:
    name: str
    arguments: dict[str, Any]
    result: str = ""
    status: Status | Literal["running"] = "running"
    seconds: float = 0
    sources: tuple[Source, ...] = ()
    # Outside services that it contacted.
    hosts: tuple[str, ...] = ()


@dataclass(frozen=True)
class RoundTrace:
    round_num: int
    thought: str
    tool_calls: tuple[ToolTrace, ...]
    assistant_text: str
    reasoning: str
    spent: Spent
    seconds: float
    # Empty until the model has replied, and for a round that no model wrote.
    model: str
    # Where its request went, and how many notes were kept out of it.
    host: str
    withheld: int
    # Earlier turns that it left out, since they hold something that the user took back.
    withheld_turns: int
    retries: tuple[ev.Retrying, ...]
    advice: str
    finished: bool

    @property
    def prompt_tokens(self) -> int:
        return self.spent.usage.prompt_tokens

    @property
    def completion_tokens(self) -> int:
        return self.spent.usage.completion_tokens


@dataclass(frozen=True)
class Turn:
    question: str
    at: datetime
    rounds: tuple[RoundTrace, ...]
    # None while it runs.
    status: ev.TurnStatus | None
    answer: str
    citations: tuple[Citation, ...]
    error: str | None
    notices: tuple[str, ...]
    # Lasting facts that were offered to the model.
    memories: tuple[str, ...]
    # Its rounds', and that of any summary made during it.
    spent: Spent
    seconds: float
    # Where the requests beside its rounds went: those for summaries, and for a second reading.
    summary_hosts: tuple[str, ...]
    # Those of its notices that go wherever its answer goes.
    caveats: tuple[str, ...] = ()
    # It was asked again, and is kept only for the record.
    replaced: bool = False
    claims: tuple[Claim, ...] = ()
    # The answer is whole, and the model is reading it again.
    is_checking: bool = False

    @property
    def checked(self) -> Checked:
        return Checked(self.citations, self.claims)

    @property
    def is_cut_off(self) -> bool:
        """Its answer is only the text that had come when it failed or was stopped."""
        return bool(self.answer) and self.status in ("stopped", "failed")

    @property
    def plan(self) -> tuple[Step, ...]:
        """As the model last wrote it."""
        calls = [call for trace in self.rounds for call in trace.tool_calls]
        plans = [call.result for call in calls if call.name == update_plan.name and call.status == "ok"]
        return steps_in(plans[-1]) if plans else ()


def thought_of(reply: Reply) -> str:
    """With tool calls, the content is the thought. Without, it is the answer, and only reasoning is left."""
    if reply.tool_calls and reply.content.strip():
        return reply.content.strip()
    return thought_in(reply.reasoning)


def thought_in(reasoning: str) -> str:
    paragraph = reasoning.strip().partition("\n")[0].rstrip()
    return paragraph if len(paragraph) <= THOUGHT_LENGTH else paragraph[:THOUGHT_LENGTH] + "…"


def shown_arguments(call: ToolCall) -> dict[str, Any]:
    arguments = read_arguments(call.arguments)
    return {"unreadable": call.arguments} if arguments is None else arguments


def turns(log: Log) -> list[Turn]:
    gone = replaced(log)
    return [turn_of(events, number in gone) for number, events in enumerate(split_turns(log))]


def turn_of(log: Log, replaced: bool = False) -> Turn:
    start = of_kind(log, ev.TurnStarted)[0]
    end = next(iter(of_kind(log, ev.TurnEnded)), None)
    begins = [at for at, event in enumerate(log) if isinstance(event, ev.RoundStarted)]
    rounds = tuple(
        _round(log[begin:until], finished=end is not None or until < len(log))
        for begin, until in zip(begins, [*begins[1:], len(log)], strict=False)
    )
    checks = of_kind(log, ev.CheckFinished)
    summaries = [event for event in log if isinstance(event, ev.Compressed | ev.CompressionStopped)]
    spent = [each.spent for kind in (rounds, summaries, checks) for each in kind]
    caveats = (*(_web_failures(rounds) if end and end.answer else ()), *[t("react.replaced")] * replaced)
    caveats += tuple(check.problem for check in checks if check.problem)
    return Turn(
        question=start.question,
        at=start.at,
        rounds=rounds,
        status=end.status if end else None,
        answer=end.answer if end else "",
        citations=end.citations if end else (),
        error=end.error if end else None,
        notices=(*caveats, *dict.fromkeys(event.text for event in of_kind(log, ev.Noticed))),
        memories=tuple(memory for event in of_kind(log, ev.Reminded) for memory in event.memories),
        spent=Spent.total(spent),
        seconds=(end and end.seconds) or sum(trace.seconds for trace in rounds),
        summary_hosts=tuple(
            event.host for event in log if isinstance(event, ev.SummaryRequested | ev.CheckRequested)
        ),
        caveats=caveats,
        replaced=replaced,
        claims=end.claims if end else (),
        is_checking=end is None and bool(of_kind(log, ev.CheckRequested)),
    )


def _web_failures(rounds: Sequence[RoundTrace]) -> Iterator[str]:
    """The model is told to admit them, but often answers as if it had looked."""
    for tool in (web_search, read_web_page):
        calls = [call for trace in rounds for call in trace.tool_calls if call.name == tool.name]
        if failed := sum(call.status in ("error", "denied") for call in calls):
            yield t(f"react.{'all' if failed == len(calls) else 'some'}_failed_{tool.name}")


def _round(log: Log, finished: bool) -> RoundTrace:
    start = of_kind(log, ev.RoundStarted)[0]
    replied = next(iter(of_kind(log, ev.ModelReplied)), None)
    reply = replied.reply if replied else Reply("")
    calls = {call.id: ToolTrace(call.name, shown_arguments(call)) for call in reply.tool_calls}
    own = Spent.on(reply.usage, replied.cost if replied else None)
    last = replied.at if replied else start.at
    for done in of_kind(log, ev.ToolFinished):
        calls[done.call_id] = replace(
            calls[done.call_id],
            result=done.result,
            status=done.status,
            seconds=done.seconds,
            sources=done.sources,
            hosts=done.hosts,
        )
        last = last if done.status == "stopped" else done.at
    last = next((end.at for end in of_kind(log, ev.TurnEnded) if end.seconds), last)
    return RoundTrace(
        round_num=start.round_num,
        thought=replied.thought if replied else "",
        tool_calls=tuple(calls.values()),
        assistant_text=reply.content,
        reasoning=reply.reasoning,
        spent=Spent.total([own, *(done.spent for done in of_kind(log, ev.ToolFinished))]),
        seconds=(last - start.at).total_seconds(),
        model=reply.provider and f"{reply.provider}/{reply.model}",
        host=start.host,
        withheld=len(paths_of(start.withheld)) or int(any(map(is_of_whole_folder, start.withheld))),
        withheld_turns=sum(map(is_of_turn, start.withheld)),
        retries=tuple(event for event in of_kind(log, ev.Retrying) if event.attempt),
        advice="\n".join(event.text for event in of_kind(log, ev.Advised)),
        finished=finished,
    )
