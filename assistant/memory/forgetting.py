"""Finding the turns that hold a copy of what the user has taken back, so that no model gets them again."""

import json
import re
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import groupby

from assistant.memory.matching import wanted_terms, without_subject
from assistant.storage.events import Cause, withhold
from assistant.text.terms import is_unspaced, term_set

# A message states a fact if it has this share of its terms.
_STATES = 0.6
_NAME = re.compile(r"(?<=\s)[A-Z]\w+|\b(?=\w{3})\w*\d\w*", re.ASCII)
_OF_ANY_CHAT = frozenset(term_set("answer reply response question note 回答 回复 问题 笔记"))
# Each event's conversation and kind, what was said or given in it, and whether it is a recall.
_SAID = """
    SELECT conversation, kind, CASE
        WHEN kind = 'TurnStarted' THEN json_extract(data, '$.question')
        WHEN kind = 'ModelReplied'
            THEN json_extract(data, '$.reply.content', '$.reply.tool_calls')
        WHEN kind = 'TurnEnded' THEN json_extract(data, '$.answer')
        WHEN kind = 'ToolFinished'
            THEN json_extract(data, iif(json_extract(data, '$.name') = 'recall', '$.result', '$.sources'))
        WHEN kind = 'Reminded' THEN json_extract(data, '$.memories')
    END, json_extract(data, '$.name') IS 'recall'
    FROM events WHERE conversation IS NOT NULL ORDER BY conversation, id
"""


@dataclass
class _Turn:
    # The terms of each message that could state a fact, and how much of `given` there was by then.
    messages: list[tuple[set[str], int]] = field(default_factory=list)
    # The question, and the passages from notes and pages.
    given: str = ""
    offered: list[str] = field(default_factory=list)
    is_open: bool = True


def withhold_facts(
    db: sqlite3.Connection, facts: Mapping[str, str], cause: Cause, spare: str | None = None
) -> None:
    """`facts` maps each text to its correction, if any. The running turn of `spare` is making that."""
    wordings = [(text, *wording) for text, new in facts.items() if (wording := _wording(text, new))[1]]
    for conversation, rows in groupby(db.execute(_SAID).fetchall() if wordings else (), lambda row: row[0]):
        offered: set[str] = set()
        for number, turn in enumerate(_turns(rows)):
            offered.update(turn.offered)
            if not (turn.is_open and conversation == spare) and any(
                _states(turn, terms, lost, names if text in offered else ())
                or (turn.is_open and text in offered)
                for text, terms, lost, names in wordings
            ):
                withhold(db, conversation, number, cause)


def _wording(fact: str, correction: str) -> tuple[set[str], set[str], set[str]]:
    """Its terms, those that the correction drops, and its point: the names, the numbers and the last word."""
    terms = wanted_terms(without_subject(fact))
    terms = [term for term in terms if len(term) > 1 or not is_unspaced(term)] or terms
    lost = set(terms) - term_set(correction)
    return set(terms), lost, (lost & {*term_set(" ".join(_NAME.findall(fact))), *terms[-1:]}) - _OF_ANY_CHAT


def _states(turn: _Turn, terms: set[str], lost: set[str], names: Iterable[str]) -> bool:
    """A word of its point that only the fact could have given the model is enough."""
    return any(
        (len(terms & said) >= _STATES * len(terms) and not lost.isdisjoint(said))
        or any(name in said and turn.given.find(name, 0, known) < 0 for name in names)
        for said, known in turn.messages
    )


def _turns(rows: Iterator[sqlite3.Row]) -> list[_Turn]:
    turns: list[_Turn] = []
    for _, kind, text, is_recall in rows:
        if kind == "TurnStarted":
            for dead in turns[-1:]:
                dead.is_open = False
            turns.append(_Turn())
        if not turns or text is None:
            continue
        turn = turns[-1]
        if kind == "Reminded":
            turn.offered += json.loads(text)
            continue
        if kind in ("TurnStarted", "ToolFinished") and not is_recall:
            turn.given += text.casefold()
        if kind != "ToolFinished" or is_recall:
            said = re.sub(r"\\+[nt]", " ", text) if kind == "ModelReplied" else text  # That is JSON.
            turn.messages.append((term_set(said), len(turn.given)))
        turn.is_open &= kind != "TurnEnded"
    return turns
