"""Finding the turns that would tell a model a fact which the user has taken back, and withholding them.

A turn goes if it saved the fact or has its words. So does each turn that took up such a one, in any words.
"""

import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from assistant.memory.matching import wanted_terms, without_subject
from assistant.storage.events import Cause, withhold
from assistant.text.terms import is_unspaced, term_set

# A message states a fact if it has this share of its terms.
_STATES = 0.6
_NAME = re.compile(r"(?<=\s)[A-Z]\w+|\b(?=\w{3})\w*\d\w*", re.ASCII)
_OF_ANY_CHAT = frozenset(term_set("answer reply response question note 回答 回复 问题 笔记"))
# SQLite's `json` refuses a garbled record, which is then reported as damage.
_EVENTS = """
    SELECT conversation, kind, json(data) FROM events WHERE conversation IS NOT NULL
    AND kind IN ('TurnStarted', 'Reminded', 'ModelReplied', 'ToolFinished', 'TurnEnded', 'Replaced')
    ORDER BY conversation, id
"""

# A conversation, and the number of a turn in it.
_Place = tuple[str, int]


class TakenBack(NamedTuple):
    id: int
    text: str
    # What the fact says now, if anything.
    correction: str = ""


@dataclass
class _Turn:
    question: str
    # The terms of each message that could state a fact, and how much of `given` there was by then.
    messages: list[tuple[set[str], int]] = field(default_factory=list)
    # The question, and the passages from notes and pages.
    given: str = ""
    # The facts that the conversation has been offered so far, and the ids of those that this turn saved.
    offered: frozenset[str] = frozenset()
    saved: set[int] = field(default_factory=set)
    # The turns that it recalled, cited, checked again or retried.
    took_up: set[_Place] = field(default_factory=set)
    is_open: bool = True

    def say(self, text: str) -> None:
        self.messages.append((term_set(text), len(self.given)))


class _Wording:
    def __init__(self, fact: TakenBack) -> None:
        terms = wanted_terms(without_subject(fact.text))
        terms = [term for term in terms if len(term) > 1 or not is_unspaced(term)] or terms
        self._text, self._terms = fact.text, set(terms)
        self._lost = self._terms - term_set(fact.correction)
        # Its point: the names, the numbers and the last word.
        point = {*term_set(" ".join(_NAME.findall(fact.text))), *terms[-1:]}
        self._point = (self._lost & point) - _OF_ANY_CHAT

    def is_in(self, turn: _Turn) -> bool:
        """A word of its point that only the fact could have given the model is enough."""
        was_offered = self._text in turn.offered
        if was_offered and turn.is_open and self._lost:  # It may yet state it.
            return True
        point = self._point if was_offered else ()
        return any(
            (len(self._terms & said) >= _STATES * len(self._terms) and not self._lost.isdisjoint(said))
            or any(word in said and turn.given.find(word, 0, known) < 0 for word in point)
            for said, known in turn.messages
        )


def withhold_turns(
    db: sqlite3.Connection, facts: Iterable[TakenBack], cause: Cause, spare: str | None = None
) -> None:
    """The running turn of the conversation `spare` is making the correction, and stays."""
    wordings = {fact.id: _Wording(fact) for fact in facts}
    turns = {
        (conversation, number): turn
        for conversation, own in (_turns(db) if wordings else {}).items()
        for number, turn in enumerate(own)
        if not (turn.is_open and conversation == spare)
    }
    found = {
        place
        for place, turn in turns.items()
        if turn.saved & wordings.keys() or any(wording.is_in(turn) for wording in wordings.values())
    }
    while found:
        for place in found:
            withhold(db, *place, cause)
            del turns[place]
        found = {place for place, turn in turns.items() if turn.took_up & found}


def _turns(db: sqlite3.Connection) -> dict[str, list[_Turn]]:
    conversations, replaced = defaultdict[str, list[_Turn]](list), dict[str, int]()
    for conversation, kind, data in db.execute(_EVENTS):
        turns, event = conversations[conversation], json.loads(data)
        if kind == "Replaced":
            replaced[conversation] = event["first"]
        elif kind == "TurnStarted":
            turn = _Turn(question := event["question"], given=question.casefold())
            turn.say(question)
            if turns:
                turns[-1].is_open, turn.offered = False, turns[-1].offered
            if corrects := event.get("corrects"):
                turn.took_up.add((conversation, corrects[0]))
            if (first := replaced.pop(conversation, None)) is not None and turns[first].question == question:
                turn.took_up.add((conversation, first))
            turns.append(turn)
        elif turns:
            _add_event(turns[-1], kind, event)
            turns[-1].took_up.update(_recalled(db, event))
    return conversations


def _add_event(turn: _Turn, kind: str, event: dict[str, Any]) -> None:
    turn.offered = turn.offered.union(event.get("memories", ()))
    match kind, event.get("name"):
        case "ModelReplied", _:
            calls = (_unescaped(call["arguments"]) for call in event["reply"].get("tool_calls", ()))
            turn.say(" ".join([event["reply"]["content"], *calls]))
        case "ToolFinished", "recall":
            turn.say(event["result"])
        case "ToolFinished", "remember":
            # Its result opens with the fact's id, which is never used for another.
            if event["status"] == "ok" and (number := re.search(r"\d+", event["result"])):
                turn.saved.add(int(number[0]))
        case "ToolFinished", _:
            turn.given += json.dumps(event.get("sources", ()), ensure_ascii=False).casefold()
        case "TurnEnded", _:
            turn.say(event["answer"])
            turn.is_open = False


def _unescaped(arguments: str) -> str:
    """They are JSON as the model wrote it, which may spell any character as an escape."""
    with suppress(ValueError, RecursionError):
        arguments = json.dumps(json.loads(arguments), ensure_ascii=False)
    return re.sub(r"\\+[nt]", " ", arguments)


def _recalled(db: sqlite3.Connection, event: dict[str, Any]) -> Iterator[_Place]:
    """The turns whose passages a result holds, or an answer cites. A passage names only its conversation."""
    for source in event.get("sources") or (citation["source"] for citation in event.get("citations", ())):
        if conversation := source and source.get("conversation"):
            rows = db.execute(
                "SELECT number FROM recall WHERE conversation = ? AND instr(text, ?) = 1",
                (conversation, source["text"].removesuffix("… (cut)")),
            )
            # A replaced turn has left recall. Where it can't tell, the passage may be of any turn.
            starts = "SELECT 1 FROM events WHERE conversation = ? AND kind = 'TurnStarted'"
            numbers = [number for (number,) in rows] or range(
                len(db.execute(starts, (conversation,)).fetchall())
            )
            yield from ((conversation, number) for number in numbers)
