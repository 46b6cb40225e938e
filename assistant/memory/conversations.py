"""Conversations, each an append-only log of events."""

import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from assistant.errors import FootnoteError, SettingsError
from assistant.locales import t
from assistant.storage.database import Database, timestamp
from assistant.storage.events import Cause, EventStore, Stored, erase_recalled
from assistant.storage.locks import Locks

_TITLE_LENGTH = 60
_MAX_TITLE_LENGTH = 200


class UnknownConversation(SettingsError):
    def __init__(self, conversation: str) -> None:
        super().__init__(t("memory.unknown_conversation", id=conversation))


class ConversationBusy(FootnoteError):
    """A turn is running in it, in this process or another."""


@dataclass(frozen=True)
class Conversation:
    id: str
    title: str
    created_at: datetime
    updated_at: datetime
    persona: str
    erasures: int = 0
    # It is the result of a scheduled routine, and nobody has opened it.
    unread: bool = False


def title_of(question: str) -> str:
    line = " ".join(question.split())
    return line if len(line) <= _TITLE_LENGTH else line[: _TITLE_LENGTH - 1].rstrip() + "…"


class Conversations:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.events = EventStore(database, "conversation")
        self._locks = Locks(database.path.parent)

    def create(self, question: str, persona: str = "assistant", unread: bool = False) -> Conversation:
        identifier, title, now = secrets.token_hex(5), title_of(question), timestamp()
        with self._database.write() as db:
            db.execute(
                "INSERT INTO conversations VALUES (?, ?, ?, ?, ?, 0, ?)",
                (identifier, title, now, now, persona, unread),
            )
        return self.get(identifier)

    def get(self, conversation: str) -> Conversation:
        with self._database.read() as db:
            row = db.execute("SELECT * FROM conversations WHERE id = ?", (conversation,)).fetchone()
        if row is None:
            raise UnknownConversation(conversation)
        return _conversation(row)

    def recent(self, limit: int | None = None) -> list[Conversation]:
        """The last used first. One that only held edits is left out once they are decided."""
        with self._database.read() as db:
            rows = db.execute(
                """SELECT * FROM conversations AS own
                   WHERE NOT EXISTS (SELECT 1 FROM change_sets WHERE conversation = own.id)
                      OR EXISTS (SELECT 1 FROM events WHERE conversation = own.id)
                      OR EXISTS (SELECT 1 FROM edits WHERE conversation = own.id AND status = 'pending')
                   ORDER BY updated_at DESC LIMIT ?""",
                (limit or -1,),
            )
            return [_conversation(row) for row in rows]

    def questions(self, limit: int = 500) -> list[str]:
        """The latest that were asked in any conversation, oldest first."""
        with self._database.read() as db:
            rows = db.execute(
                "SELECT json_extract(data, '$.question') FROM events WHERE kind = 'TurnStarted'"
                " AND conversation IS NOT NULL ORDER BY id DESC LIMIT ?",
                (limit,),
            )
            return [row[0] for row in rows][::-1]

    def rename(self, conversation: str, title: str) -> None:
        self.get(conversation)
        title = " ".join(title.split())
        if not 0 < len(title) <= _MAX_TITLE_LENGTH:
            raise SettingsError(t("memory.bad_title", limit=_MAX_TITLE_LENGTH))
        with self._database.write() as db:
            db.execute("UPDATE conversations SET title = ? WHERE id = ?", (title, conversation))

    def mark_read(self, conversation: str) -> None:
        if self.get(conversation).unread:
            with self._database.write() as db:
                db.execute("UPDATE conversations SET unread = 0 WHERE id = ?", (conversation,))

    def unread(self) -> list[str]:
        with self._database.read() as db:
            return [row[0] for row in db.execute("SELECT id FROM conversations WHERE unread")]

    def delete(self, conversation: str) -> None:
        with self.hold(conversation), self._database.write() as db:
            db.execute("DELETE FROM conversations WHERE id = ?", (conversation,))
            erase_recalled(db)
        self._database.erase_log()

    def withheld(self, conversation: str) -> list[tuple[int, Cause]]:
        """The turns that no model gets again, counted from 0."""
        with self._database.read() as db:
            rows = db.execute(
                "SELECT number, cause FROM withheld_turns WHERE conversation = ?", (conversation,)
            )
            return [(number, cause) for number, cause in rows]

    def append(self, conversation: str, event: Stored) -> None:
        with self._database.write() as db:
            self.events.append(db, conversation, event)
            db.execute("UPDATE conversations SET updated_at = ? WHERE id = ?", (timestamp(), conversation))

    def results(self, conversation: str) -> list[Stored]:
        """Its questions and tool results. There are none if it is deleted."""
        return [e for e in self.events.read(conversation) if e.kind in ("TurnStarted", "ToolFinished")]

    @contextmanager
    def hold(self, conversation: str, wait: float = 0.5) -> Iterator[None]:
        """Be its only writer. The system drops the lock of a process that dies."""
        if (lock := self._locks.take(self.get(conversation).id, wait)) is None:
            raise ConversationBusy(t("memory.busy"))
        try:
            yield
        finally:
            lock.release()

    def is_busy(self, conversation: str) -> bool:
        return self._locks.is_held(self.get(conversation).id)


def _conversation(row: sqlite3.Row) -> Conversation:
    created, updated = (datetime.fromisoformat(row[name]) for name in ("created_at", "updated_at"))
    return Conversation(
        row["id"], row["title"], created, updated, row["persona"], row["erasures"], bool(row["unread"])
    )
