"""The log as the model sees it: without what has become hidden, and without all that it wrote from that."""

import math
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice, pairwise, takewhile
from typing import Any, TypeVar

from assistant.claims.citations import SourceBook
from assistant.claims.verdicts import check_answer
from assistant.llm.client import Clearance
from assistant.llm.messages import Message, Reply, ToolCall, ToolMessage, UserMessage
from assistant.locales import t
from assistant.outbound.door import Purpose
from assistant.outbound.secrets import secrets_in
from assistant.privacy.exposure import Seen
from assistant.privacy.user_data import UserData, answer_mark, fact_mark, turn_mark
from assistant.privacy.view import TurnedPrivate
from assistant.react import events as ev
from assistant.react.prompts import prompt

E = TypeVar("E", bound=ev.Event)
Log = Sequence[ev.Event]


def of_kind(log: Log, kind: type[E]) -> list[E]:
    return [event for event in log if isinstance(event, kind)]


def turn_starts(log: Log) -> list[int]:
    return [at for at, event in enumerate(log) if isinstance(event, ev.TurnStarted)]


def split_turns(log: Log) -> list[Log]:
    starts = turn_starts(log)
    return [log[start:end] for start, end in zip(starts, [*starts[1:], len(log)], strict=False)]


def last_turn(log: Log) -> Log:
    return log[max(turn_starts(log), default=0) :]


def last_answer(log: Log) -> str:
    return of_kind(log, ev.ModelReplied)[-1].reply.content.strip()


def is_withdrawn(turn: Log) -> bool:
    return any(event.withdrawn for event in of_kind(turn, ev.TurnEnded))


def replaced(log: Log) -> set[int]:
    """The numbers of the turns that have made way for another. A turn keeps its number for good."""
    numbers, count = set[int](), 0
    for event in log:
        count += isinstance(event, ev.TurnStarted)
        if isinstance(event, ev.Replaced):
            numbers.update(range(event.first, count))
    return numbers


def last_compression(log: Log) -> ev.Compressed:
    """A summary lapses when a turn in it is replaced."""
    standing = math.inf
    for event in reversed(log):
        if isinstance(event, ev.Replaced):
            standing = min(standing, event.first)
        elif isinstance(event, ev.Compressed) and event.turns <= standing:
            return event
    return ev.Compressed("", 0)


def source_book(log: Log) -> SourceBook:
    return SourceBook(source for event in of_kind(log, ev.ToolFinished) for source in event.sources)


def sources_not_withheld(log: Log, hidden: Set[str]) -> set[int]:
    """A withdrawn turn is sent to no model, and neither are its passages if a model guesses their numbers."""
    standing = (turn for turn in split_turns(screen(log, hidden)) if not is_withdrawn(turn))
    return {number for turn in standing for number in source_book(turn).by_id}


def sources_in_view(log: Log) -> set[int]:
    """The passages that this turn has shown, and that have not been dropped since."""
    start = max(turn_starts(log)[-1], last_compression(log).cleared)
    return {source.id for event in of_kind(log[start:], ev.ToolFinished) for source in event.sources}


def request(
    log: Log, system: str, tools: list[dict[str, Any]], mode: ev.Mode
) -> tuple[str, list[Message], list[dict[str, Any]]]:
    """A round's system prompt, messages and tools."""
    if mode == "plain":
        return prompt("system_without_tools"), _merged(_without_calls(messages(log))), []
    return system, messages(log), tools


def messages(log: Log) -> list[Message]:
    """Each request extends the one before it, until a compression."""
    compression = last_compression(log)
    starts = turn_starts(log)
    rules = (event.text for event in of_kind(last_turn(log), ev.Reminded) if event.is_house_rules)
    result: list[Message] = [UserMessage(_aside(text)) for text in rules]
    if compression.summary:
        result.append(UserMessage(_aside(prompt("summary_intro", summary=compression.summary))))
    for start, end in list(pairwise([*starts, len(log)]))[compression.turns :]:
        if not is_withdrawn(log[start:end]):
            for at in range(start, end):
                result += _messages_of(log[at], cleared=at < compression.cleared, after=result[-1:])
                if isinstance(event := log[at], ev.TurnStarted) and event.corrects:
                    result.append(_correction(log, *event.corrects))
    return _merged(result)


def _correction(log: Log, turn: int, start: int, end: int) -> UserMessage:
    ended, gone = of_kind(split_turns(log)[turn], ev.TurnEnded)[-1], prompt("withheld")
    sentence = gone if ended.withdrawn or ended.answer == gone else ended.answer[start:end]
    return UserMessage(_aside(prompt("correction", sentence=sentence)))


def closing_events(
    log: Log, answer: str = "", error: str | None = None, withdrawn: bool = False, at: datetime | None = None
) -> list[ev.Event]:
    """What an open turn lacks to be whole: a result for each call, and an end. A crash has no `at`."""
    turn = last_turn(log)
    if not turn or of_kind(turn, ev.TurnEnded):
        return []
    open_calls: dict[str, str] = {}
    for event in turn:
        if isinstance(event, ev.ModelReplied):
            open_calls = {call.id: call.name for call in event.reply.tool_calls}
        elif isinstance(event, ev.ToolFinished):
            open_calls.pop(event.call_id, None)
    results = [ev.ToolFinished(id, name, "stopped", prompt("interrupted")) for id, name in open_calls.items()]
    if of_kind(turn, ev.CheckRequested):  # The answer was whole.
        answer = last_answer(turn)
    citations, claims = check_answer(answer, source_book(log).by_id)
    if answer and error:
        error = t("react.cut_off", reason=error)
    seconds = max((at - turn[0].at).total_seconds(), 0) if at else 0
    ended = ev.TurnEnded(
        "failed" if error else "stopped", answer, citations, error, withdrawn, seconds, claims
    )
    return [*results, ended]


@dataclass(frozen=True)
class Screen:
    """Decides what one model is not sent."""

    user_data: UserData
    remote: bool

    def withheld(self, log: Log, afresh: bool = False) -> frozenset[str]:
        """Before a request it must be `afresh`: by the folder itself, and not by the index."""
        conversation = next((event.conversation for event in log if isinstance(event, ev.TurnStarted)), "")
        marks, hidden = drawn_on(log), self.user_data.taken_back(conversation, _memories(log))
        if self.remote and marks:
            return hidden | (self.user_data.now() if afresh else self.user_data.standing()).among(marks)
        if self.remote and afresh:
            self.user_data.check()
        return hidden

    def clearance(self, log: Log, withheld: Set[str], purpose: Purpose) -> Clearance:
        def renew() -> None:
            if not self.withheld(log, afresh=True) <= withheld:
                raise TurnedPrivate

        return Clearance(purpose, secrets_of(self.user_data, log) if self.remote else frozenset(), renew)


def secrets_of(user_data: UserData, log: Log) -> frozenset[str]:
    """An answer can repeat a password with no label, and be recalled after its note has changed."""
    events, recalled = list(log), set[str]()
    for event in events:  # It grows by the conversations that these events recalled.
        for source in event.sources if isinstance(event, ev.ToolFinished) else ():
            if source.conversation and source.conversation not in recalled:
                recalled.add(source.conversation)
                rows = user_data.conversations.results(source.conversation)
                events += (ev.decode(row.kind, row.data) for row in rows)
    texts = [event.question for event in of_kind(events, ev.TurnStarted)]
    texts += [event.result for event in of_kind(events, ev.ToolFinished)]
    return user_data.secrets(drawn_on(log)).union(*map(secrets_in, texts))


def drawn_on(log: Log) -> frozenset[str]:
    """The mark of every note that has come into the conversation."""
    return frozenset(note for e in log if isinstance(e, ev.ToolFinished | ev.Reminded) for note in e.notes)


def last_withheld(log: Log) -> frozenset[str]:
    latest = next((event for event in reversed(log) if isinstance(event, ev.RoundStarted)), None)
    return frozenset(latest.withheld if latest else ())


def seen(log: Log) -> Seen:
    """What the model could see in its latest round."""
    texts = []
    for event in log:
        if isinstance(event, ev.ToolFinished | ev.Reminded):
            whole = event.text if isinstance(event, ev.Reminded) else event.result
            is_chat = isinstance(event, ev.ToolFinished) and any(s.conversation for s in event.sources)
            texts.append((whole if event.notes or is_chat else "\n".join(event.memories), event.notes))
    typed = tuple(event.question for event in of_kind(log, ev.TurnStarted))
    withheld = last_withheld(log)
    passages = (source.text for source in source_book(screen(log, withheld)).by_id.values())
    return Seen(drawn_on(log) - withheld, tuple(texts), typed, (*typed, *passages))


def screen(log: Log, hidden: Set[str]) -> Log:
    """Without what is hidden or replaced. Events keep their places, and calls their results."""
    gone = replaced(log)
    return list(_screened(log, hidden, gone)) if hidden or gone else log


def _messages_of(event: ev.Event, cleared: bool, after: list[Message]) -> Iterator[Message]:
    match event:
        case ev.TurnStarted():
            yield UserMessage(
                f"{event.question}\n\n{_aside(event.preface)}" if event.preface else event.question
            )
        case ev.ModelReplied() if event.reply.content or event.reply.tool_calls:
            yield event.reply
        case ev.ToolFinished():
            yield ToolMessage(event.call_id, event.name, prompt("cleared") if cleared else event.result)
        case ev.Advised() | ev.Reminded(is_house_rules=False):
            yield UserMessage(_aside(event.text))
        case ev.TurnEnded() if not (after and isinstance(after[0], Reply)):
            yield Reply(f"{event.answer}\n{prompt('no_answer')}".strip())


def _without_calls(conversation: list[Message]) -> Iterator[Message]:
    for message in conversation:
        if isinstance(message, ToolMessage):
            yield UserMessage(prompt("passages", result=message.content))
        elif not (isinstance(message, Reply) and message.tool_calls):
            yield message


def _merged(conversation: Iterable[Message]) -> list[Message]:
    """Some chat templates refuse two user messages in a row."""
    result: list[Message] = []
    for message in conversation:
        if isinstance(message, UserMessage) and result and isinstance(result[-1], UserMessage):
            message = UserMessage(f"{result.pop().content}\n\n{message.content}")
        result.append(message)
    return result


def _aside(text: str) -> str:
    return prompt("aside", text=text)


def _memories(log: Log) -> Iterator[str]:
    return (text for e in log if isinstance(e, ev.ToolFinished | ev.Reminded) for text in e.memories)


def _in_round(event: ev.Event) -> bool:
    return not isinstance(event, ev.RoundStarted | ev.TurnEnded)


def _screened(log: Log, hidden: Set[str], replaced: Set[int]) -> Iterator[ev.Event]:
    gone = prompt("withheld")
    entered: set[str] = set()
    facts: set[str] = set()
    shown: set[int] = set()
    turn, tainted, answer_hidden, knew_fact = -1, False, False, False

    def without_facts(text: str, memories: tuple[str, ...]) -> str:
        for fact in sorted(memories, key=len, reverse=True):
            if (mark := fact_mark(fact)) in hidden:
                facts.add(mark)
                text = text.replace(fact, prompt("forgotten"))
        return text

    for at, event in enumerate(log):
        match event:
            case ev.TurnStarted():
                turn += 1
                tainted = answer_hidden = answer_mark(turn) in hidden
            case ev.RoundStarted():
                # The call that fetched a private note names it, so that round goes too.
                fetched = drawn_on(list(takewhile(_in_round, islice(log, at + 1, None)))) & hidden
                tainted = bool(answer_hidden or entered.difference(event.withheld) or fetched)
                knew_fact = bool(facts.difference(event.withheld))
            case ev.ModelReplied() if tainted:
                calls = tuple(ToolCall(f"x{call.id}", call.name, "{}") for call in event.reply.tool_calls)
                event = replace(event, thought="", reply=Reply("" if calls else gone, tool_calls=calls))
            case ev.ModelReplied() if knew_fact:
                # What it said stays, but its reasoning may go over each fact that it was offered.
                calls = tuple(replace(call, id=f"x{call.id}") for call in event.reply.tool_calls)
                event = replace(event, reply=Reply(event.reply.content, tool_calls=calls))
            case ev.ToolFinished():
                entered |= hidden & set(event.notes)
                result = without_facts(event.result, event.memories)
                sources = () if tainted else event.sources
                shown.update(source.id for source in sources)
                # Under its own id, a provider would miss the call's signature.
                call_id = f"x{event.call_id}" if tainted or knew_fact else event.call_id
                event = replace(event, call_id=call_id, result=gone if tainted else result, sources=sources)
            case ev.Reminded() if not hidden.isdisjoint(event.notes):
                entered |= hidden & set(event.notes)
                event = replace(event, text=gone, memories=())
            case ev.Reminded():
                event = replace(event, text=without_facts(event.text, event.memories))
            case ev.Advised() if tainted:
                event = replace(event, text=gone)
            case ev.Compressed():
                turns = {mark(number) for number in range(event.turns) for mark in (turn_mark, answer_mark)}
                if not hidden.isdisjoint({*event.notes, *turns.difference(event.withheld)}):
                    event = replace(event, summary=gone)
            case ev.TurnEnded():
                # A model can guess the number of a passage that it was not shown.
                citations = () if tainted else tuple(c for c in event.citations if c.id in shown)
                event = replace(
                    event,
                    answer=gone if tainted else event.answer,
                    citations=citations,
                    claims=(),
                    withdrawn=event.withdrawn or turn in replaced or turn_mark(turn) in hidden,
                )
        yield event
