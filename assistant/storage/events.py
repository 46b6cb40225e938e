"""The event store. Conversations and research runs each have a log in it, which only grows.

The one exception is text recalled from a conversation that is then deleted, which is erased.
What an event cost is also recorded apart from its log.
"""

import json
import sqlite3
from dataclasses import dataclass
from typing import Literal, NamedTuple

from assistant.storage.database import Database

Cause = Literal["forgotten", "paused", "deleted"]
Purpose = Literal["conversation", "run", "comparison", "check"]
_ERASED = "(This came from a conversation that the user has deleted.)"


class Stored(NamedTuple):
    # The name of the event's class, and its fields as JSON.
    kind: str
    data: str
    actor: str = ""


@dataclass(frozen=True)
class EventStore:
    database: Database
    # What its logs belong to.
    owner: Literal["conversation", "run"]

    def append(self, db: sqlite3.Connection, log: str, event: Stored) -> None:
        """In the caller's transaction, which also brings the owner's row up to date."""
        db.execute(f"INSERT INTO events ({self.owner}, kind, data, actor) VALUES (?, ?, ?, ?)", (log, *event))
        record_spending(db, self.owner, event.data)

    def read(self, log: str, skip: int = 0) -> list[Stored]:
        """In order, after the first `skip`."""
        with self.database.read() as db:
            rows = db.execute(
                f"SELECT kind, data, actor FROM events WHERE {self.owner} = ? ORDER BY id LIMIT -1 OFFSET ?",
                (log, skip),
            )
            return [Stored(*row) for row in rows]


def record_spending(db: sqlite3.Connection, purpose: Purpose, data: str) -> None:
    """Of any event that has tokens in it. None of its text is kept, so the record can outlive its log."""
    db.execute(
        "INSERT INTO spending (purpose, charge) SELECT :purpose, json_extract(:data, '$.at',"
        " '$.reply.provider', '$.reply.model', '$.reply.usage', '$.cost', '$.spent') WHERE coalesce("
        "json_extract(:data, '$.reply.usage'), json_extract(:data, '$.spent.usage')) GLOB '*[1-9]*'",
        {"purpose": purpose, "data": data},
    )


def erase_recalled(db: sqlite3.Connection) -> None:
    """Of conversations that no longer exist. What a model wrote after recalling one is kept, but withheld."""
    existing = {name for (name,) in db.execute("SELECT id FROM conversations")}
    tainted: set[str] = set()
    rows = db.execute(
        "SELECT id, conversation, kind, data FROM events WHERE kind IN ('ToolFinished', 'TurnEnded')"
        """ AND data LIKE '%"conversation":"%' ORDER BY id"""
    )
    for event, conversation, kind, data in rows.fetchall():
        fields = json.loads(data)
        sources = fields.get("sources") or [citation["source"] for citation in fields.get("citations", ())]
        recalled = [source for source in sources if source and source["conversation"] and source["text"]]
        gone = [source for source in recalled if source["conversation"] not in existing]
        if gone or any(source["conversation"] in tainted for source in recalled):
            tainted.add(conversation)
            starts = (
                "SELECT count(*), total(id < ?) FROM events WHERE conversation = ? AND kind = 'TurnStarted'"
            )
            turns, before = db.execute(starts, (event, conversation)).fetchone()
            for number in range(int(before) - 1, turns):
                withhold(db, conversation, number, "deleted")
        if gone:
            for source in gone:
                source.update(title="…", text="")
            fields |= {"result": _ERASED} if kind == "ToolFinished" else {}
            data = json.dumps(fields, ensure_ascii=False, separators=(",", ":"))
            db.execute("UPDATE events SET data = ? WHERE id = ?", (data, event))
            db.execute("UPDATE conversations SET erasures = erasures + 1 WHERE id = ?", (conversation,))


def withhold(db: sqlite3.Connection, conversation: str, number: int, cause: Cause) -> None:
    db.execute("INSERT OR IGNORE INTO withheld_turns VALUES (?, ?, ?)", (conversation, number, cause))
