"""What rides with a question: the user's decisions on edits, lasting facts, and the question's scope."""

from collections.abc import Container, Iterator

from assistant.memory.changes import ChangeSet
from assistant.react import events as ev
from assistant.react import screening, transcript
from assistant.react.prompts import prompt
from assistant.tools.context import ToolContext
from assistant.tools.editing import CREATE, CREATE_PRIVATE
from assistant.tools.formatting import one_line

_EDITS_NAMED = 15


def reminders(context: ToolContext, log: transcript.Log) -> Iterator[ev.Reminded]:
    yield from _decisions(context, log)
    if context.scope.narrows:
        yield ev.Reminded(prompt("scope"))
    uncompressed = log[transcript.turn_starts(log)[transcript.last_compression(log).turns] :]
    offered = {memory for event in transcript.of_kind(uncompressed, ev.Reminded) for memory in event.memories}
    yield from memories(context, context.user_words[-1], offered)


def _decisions(context: ToolContext, log: transcript.Log) -> Iterator[ev.Reminded]:
    changes = context.parts.changes
    heard = [
        event for turn in transcript.split_turns(log) if not transcript.is_withdrawn(turn) for event in turn
    ]
    told = max((event.decision for event in transcript.of_kind(heard, ev.Reminded)), default=0)
    for decision in changes.decisions(context.conversation, told):
        yield _decision(context, log, decision)
    if waiting := len(changes.pending(context.conversation)):
        yield ev.Reminded(prompt("still_pending", count=waiting))


def _decision(context: ToolContext, log: transcript.Log, decision: ChangeSet) -> ev.Reminded:
    lines, notes = [prompt(f"edits_{decision.kind}")], list[str]()
    # What went wrong comes first, in case the list is cut.
    edits = sorted(decision.edits, key=lambda edit: edit.status == "applied")
    for edit in edits[:_EDITS_NAMED]:
        # A new note's name was made up from whatever the conversation had seen.
        made_up = edit.actions[0] in (CREATE, CREATE_PRIVATE)
        drew_on = {*screening.drawn_on(log), *{edit.path} & context.index.paths()} if made_up else {edit.path}
        hidden = context.hidden(list(drew_on))
        lines.append(
            f"- {'a private note' if hidden else one_line(edit.path)}: {prompt(f'edit_{edit.status}')}"
        )
        notes += () if hidden else drew_on
    if rest := edits[_EDITS_NAMED:]:
        lines.append(
            f"- and {len(rest)} more, of which {sum(e.status == 'applied' for e in rest)} were written"
        )
    if decision.reason:
        lines.append(f"Their reason: {one_line(decision.reason, 2000)}")
    return ev.Reminded("\n".join(lines), context.parts.privacy.recorded(notes), decision=decision.id)


def memories(context: ToolContext, question: str, offered: Container[str] = ()) -> Iterator[ev.Reminded]:
    if not context.parts.facts.enabled:
        return
    # A small context gives facts half the room of one tool result.
    wanted = context.parts.facts.offered(question, context.hidden, context.result_tokens // 2)
    if facts := [fact for fact in wanted if fact.text not in offered]:
        lines = "\n".join(f"- memory {f.id} ({f.at.astimezone():%Y-%m-%d}): {f.text}" for f in facts)
        notes = context.parts.privacy.recorded(note for fact in facts for note in fact.notes)
        yield ev.Reminded(prompt("memories", lines=lines), notes, tuple(fact.text for fact in facts))
