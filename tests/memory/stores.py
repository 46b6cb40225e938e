"""A real `state.db` with turns in it, and an encoder whose idea of meaning is known."""

import json
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from assistant.errors import FootnoteError
from assistant.memory.conversations import Conversations
from assistant.memory.facts import Facts
from assistant.memory.recall import PastTurn, Recall
from assistant.search.vectors.encoder import ActiveEncoder, unit
from assistant.storage.events import Stored
from assistant.storage.state import open_state

TOPICS = (("vegetarian", "cook", "meat"), ("boiler", "heating"), ("leeds", "bristol"))
START = datetime(2031, 3, 1, 12, tzinfo=UTC)


class TopicEncoder:
    """Texts on one of the `TOPICS` are alike. Any other passage is unlike any query."""

    multilingual = True

    def __init__(self):
        self.seen, self.broken, self.meanwhile = [], False, lambda: None

    def query(self, text):
        return self._vector(text, [0.1, 0])

    def passages(self, texts):
        if self.broken:
            raise FootnoteError("no answer")
        self.meanwhile()
        self.seen += texts
        return [self._vector(text, [0, 0.1])[None] for text in texts]

    def _vector(self, text, rest):
        return unit(np.array([*(any(word in text.lower() for word in topic) for topic in TOPICS), *rest]))


def texts(facts):
    return [fact.text for fact in facts]


def is_secret(notes):
    return "Secret.md" in notes


class Stores:
    def __init__(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        self.database = open_state(path)
        self.conversations = Conversations(self.database)
        self.active, self.reads, self._said = None, [], 0
        self.recall = Recall(self.database, self.read_turns, lambda: self.active, is_secret)
        self.facts = Facts(self.database, lambda: self.active, is_secret, str)

    def use_model(self, key="topics", remote=False):
        self.active = ActiveEncoder(key, TopicEncoder(), remote, lambda vector: 0.0)
        return self.active.encoder

    def say(self, question, answer="Noted.", conversation=None, notes=(), at=None):
        conversation = conversation or self.conversations.create(question).id
        self._said += 1
        at = at or START + timedelta(minutes=self._said)
        self.conversations.append(
            conversation, Stored("TurnEnded", json.dumps([at.isoformat(), question, answer, notes]))
        )
        return conversation

    def read_turns(self, conversation):
        self.reads.append(conversation)
        ended = [
            json.loads(data)
            for kind, data, _ in self.conversations.events.read(conversation)
            if kind == "TurnEnded"
        ]
        return [
            PastTurn(conversation, number, datetime.fromisoformat(at), question, answer, tuple(notes))
            for number, (at, question, answer, notes) in enumerate(ended, 1)
        ]


@pytest.fixture
def open_stores():
    opened = []

    def open_one(path):
        opened.append(Stores(path))
        return opened[-1]

    yield open_one
    for stores in opened:
        stores.database.close()


@pytest.fixture
def stores(open_stores, tmp_path):
    return open_stores(tmp_path / "state.db")
