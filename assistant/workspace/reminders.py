"""What rides with a question: the user's decisions on edits, lasting facts, and the question's scope."""

from collections.abc import Iterable, Iterator

from assistant.memory.changes import ChangeSet
from assistant.privacy.view import Reader, View
from assistant.react import events as ev
from assistant.react import screening, transcript
from assistant.react.agent import Agent
from assistant.react.prompts import prompt
from assistant.tools.formatting import one_line

_EDITS_NAMED = 15


def reminders(agent: Agent, log: transcript.Log) -> Iterator[ev.Reminded]:
    reader, context = agent.toolbox.reader, agent.toolbox.context
    yield from _decisions(reader, log)
    if context.scope.narrows:
        yield ev.Reminded(prompt("scope"))
    turns = transcript.split_turns(screening.screen(log, agent.window.screen.withheld(log)))
    heard = (
        turn for turn in turns[transcript.last_compression(log).turns :] if not transcript.is_withdrawn(turn)
    )
    offered = (text for turn in heard for e in transcript.of_kind(turn, ev.Reminded) for text in e.memories)
    question = transcript.of_kind(log, ev.TurnStarted)[-1].question
    yield from memories(reader.view(), question, context.result_tokens, offered)


def _decisions(reader: Reader, log: transcript.Log) -> Iterator[ev.Reminded]:
    changes = reader.keeper.changes
    heard = [
        event for turn in transcript.split_turns(log) if not transcript.is_withdrawn(turn) for event in turn
    ]
    told = max((event.decision for event in transcript.of_kind(heard, ev.Reminded)), default=0)
    for decision in changes.decisions(reader.conversation, told):
        yield _decision(reader, log, decision)
    if waiting := len(changes.pending(reader.conversation)):
        yield ev.Reminded(prompt("still_pending", count=waiting))


def _decision(reader: Reader, log: transcript.Log, decision: ChangeSet) -> ev.Reminded:
    lines, view = [prompt(f"edits_{decision.kind}")], reader.view()
    # What went wrong comes first, in case the list is cut.
    edits = sorted(decision.edits, key=lambda edit: edit.status == "applied")
    for edit in edits[:_EDITS_NAMED]:
        # A new note's name was made up from whatever the conversation had seen.
        shown = (
            view.admit(screening.drawn_on(log), {edit.path} & reader.keeper.index.paths())
            if edit.is_new
            else view.admit(paths=[edit.path])
        )
        lines.append(f"- {one_line(edit.path) if shown else 'a note'}: {prompt(f'edit_{edit.status}')}")
    if rest := edits[_EDITS_NAMED:]:
        lines.append(
            f"- and {len(rest)} more, of which {sum(e.status == 'applied' for e in rest)} were written"
        )
    if decision.reason:
        lines.append(f"Their reason: {one_line(decision.reason, 2000)}")
    return ev.Reminded("\n".join(lines), view.recorded(), decision=decision.id)


def memories(
    view: View, question: str, result_tokens: int, offered: Iterable[str] = ()
) -> Iterator[ev.Reminded]:
    # A small context gives facts half the room of one tool result.
    if facts := view.facts_for(question, result_tokens // 2, offered):
        lines = "\n".join(f"- memory {f.id} ({f.at.astimezone():%Y-%m-%d}): {f.text}" for f in facts)
        yield ev.Reminded(prompt("memories", lines=lines), view.recorded(), tuple(view.served.memories))
