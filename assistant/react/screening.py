"""The log with private notes taken out, and with everything that the model wrote while it could see them."""

from collections.abc import Iterator, Set
from dataclasses import replace
from itertools import islice, takewhile

from assistant.llm.messages import Reply, ToolCall
from assistant.react import events as ev
from assistant.react.prompts import prompt
from assistant.react.transcript import Log


def drawn_on(log: Log) -> frozenset[str]:
    """Every note that has come into the conversation."""
    return frozenset(note for e in log if isinstance(e, ev.ToolFinished | ev.Reminded) for note in e.notes)


def in_view(log: Log) -> frozenset[str]:
    """The notes that the model could see in its latest round."""
    latest = next((event for event in reversed(log) if isinstance(event, ev.RoundStarted)), None)
    return drawn_on(log).difference(latest.withheld if latest else ())


def screen(log: Log, hidden: Set[str]) -> Log:
    """Events keep their places, and calls their results."""
    return list(_screened(log, hidden)) if hidden else log


def _in_round(event: ev.Event) -> bool:
    return not isinstance(event, ev.RoundStarted | ev.TurnEnded)


def _screened(log: Log, hidden: Set[str]) -> Iterator[ev.Event]:
    gone = prompt("withheld")
    entered: set[str] = set()
    tainted = False
    for at, event in enumerate(log):
        match event:
            case ev.RoundStarted():
                # The call that fetched a private note names it, so that round goes too.
                fetched = drawn_on(list(takewhile(_in_round, islice(log, at + 1, None)))) & hidden
                tainted = bool(entered.difference(event.withheld) or fetched)
            case ev.TurnStarted():
                tainted = False
            case ev.ModelReplied() if tainted:
                calls = tuple(ToolCall(f"x{call.id}", call.name, "{}") for call in event.reply.tool_calls)
                event = replace(event, thought="", reply=Reply("" if calls else gone, tool_calls=calls))
            case ev.ToolFinished():
                entered |= hidden & set(event.notes)
                if tainted:  # Under its own id, a provider would miss the call's signature.
                    event = replace(event, call_id=f"x{event.call_id}", result=gone, sources=())
            case ev.Reminded() if not hidden.isdisjoint(event.notes):
                entered |= hidden & set(event.notes)
                event = replace(event, text=gone)
            case ev.Advised() if tainted:
                event = replace(event, text=gone)
            case ev.Compressed() if not hidden.isdisjoint(event.notes):
                event = replace(event, summary=gone)
            case ev.TurnEnded() if tainted or any(
                c.source and c.source.path in hidden for c in event.citations
            ):
                event = replace(event, answer=gone, citations=())
        yield event
