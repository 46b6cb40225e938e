"""The notes, the facts, the earlier chat and the edits of one folder, kept behind the door."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from assistant.edits.changes import Changes
from assistant.edits.naming import is_logseq
from assistant.edits.properties import with_property
from assistant.errors import SettingsError
from assistant.memory.conversations import Conversations
from assistant.memory.facts import Facts
from assistant.memory.recall import Recall
from assistant.privacy.marks import Standing, is_special, mark_of
from assistant.search.index import NoteIndex


def turn_mark(number: int) -> str:
    return f"<turn {number}>"


def answer_mark(number: int) -> str:
    """All of a turn but its question."""
    return f"<answer {number}>"


def is_of_turn(mark: str) -> bool:
    return mark.startswith(("<turn ", "<answer "))


def fact_mark(text: str) -> str:
    return f"<fact {hashlib.sha256(text.encode()).hexdigest()[:12]}>"


def kept_from_services(index: NoteIndex, marks: Sequence[str]) -> bool:
    try:
        index.private_list.check(index.paths)
    except SettingsError:  # Whoever asks a model is told.
        return bool(marks)
    return Standing(index).covers(marks)


@dataclass(frozen=True)
class UserData:
    index: NoteIndex
    conversations: Conversations
    facts: Facts
    recall: Recall
    changes: Changes
    # By a note's path and digest.
    _marks: dict[tuple[str, str], str] = field(default_factory=dict)

    def standing(self) -> Standing:
        """By the index, which may trail the folder."""
        return Standing(self.index, self.changes.moved_to)

    def now(self) -> Standing:
        """By the folder itself. It raises while an entry of the private list protects nothing."""
        self.index.refresh()
        self.check()
        return self.standing()

    def check(self) -> None:
        self.index.private_list.check(self.index.paths)

    def marks(self, paths: Iterable[str]) -> set[str]:
        digests = self.index.digests()
        versions = {(path, digests.get(path, "")) for path in paths}
        if unread := [version[0] for version in versions if version not in self._marks]:
            found = self.index.texts(unread).items()
            self._marks.update(
                ((path, digest), mark_of(path, digest, text)) for path, (digest, text) in found
            )
        return {self._marks.get(version, version[0]) for version in versions}

    def secrets(self, marks: Iterable[str]) -> frozenset[str]:
        """Those in these notes, whole: the line that says what a word is may not have been served."""
        homes = self.standing().homes
        return self.index.secrets(home for mark in marks if not is_special(mark) for home in homes(mark))

    def taken_back(self, conversation: str, memories: Iterable[str]) -> frozenset[str]:
        """The marks of what no model gets again: turns of this conversation, and those of these facts."""
        turns = self.conversations.withheld(conversation)
        gone = set(memories)
        if gone and self.facts.enabled:
            gone -= {fact.text for fact in self.facts.all()}
        marks = (answer_mark(number) if cause == "deleted" else turn_mark(number) for number, cause in turns)
        return frozenset({*marks, *map(fact_mark, gone)})

    def marked_private(self, path: str, data: bytes) -> bytes:
        return with_property(path, data, "private", True, is_logseq(self.index.root, path))
