"""The owner's own chores. Each is proposed, in a conversation of its own unless one is given."""

import difflib
from collections.abc import Callable, Sequence
from typing import NamedTuple

from assistant.edits.changes import Changes
from assistant.edits.chores import Chores
from assistant.edits.naming import beside, new_path
from assistant.edits.pending import Proposal
from assistant.edits.summary import summary_of
from assistant.edits.tags import tag_name
from assistant.errors import FootnoteError, SettingsError
from assistant.locales import t
from assistant.memory.conversations import Conversations
from assistant.search.index import NoteIndex
from assistant.text.terms import folded
from assistant.vault.names import without_suffix

_LIKELY = 5


class Chore(NamedTuple):
    conversation: str
    # Why, for each note that could not be changed.
    left_out: list[str]


class Tidying:
    """Notes, files and folders go by their paths, or by any name that means just one."""

    def __init__(self, index: NoteIndex, changes: Changes, conversations: Conversations) -> None:
        self._index, self._changes, self._conversations = index, changes, conversations

    def move(self, name: str, to: str) -> Chore:
        return self._propose(lambda chores: chores.move(_one(chores, name), to))

    def trash(self, names: Sequence[str]) -> Chore:
        return self._propose(lambda chores: chores.trash([_one(chores, name) for name in names]))

    def merge(self, names: Sequence[str], into: str) -> Chore:
        def note(name: str) -> str:
            """Not the folder of the same name."""
            return found[0] if len(found := self._index.resolver().find(name)) == 1 else name

        def proposal(chores: Chores) -> Proposal:
            root, paths = self._index.root, [_one(chores, note(name)) for name in names]
            if chores.named(into) or not paths:
                return chores.merge(paths, _one(chores, note(into)))
            return chores.merge(paths, new_path(root, beside(root, paths[0], into.strip())))

        return self._propose(proposal)

    def retag(self, old: str, new: str) -> Chore:
        def proposal(chores: Chores) -> Proposal:
            if not (found := chores.retag(old, new)).changes:
                raise SettingsError(t("edits.no_such_tag", tag=tag_name(old)))
            return found

        return self._propose(proposal)

    def relink(self, note: str, target: str, to: str) -> Chore:
        return self._propose(lambda chores: chores.relink(_one(chores, note), target, _one(chores, to)))

    def capture(self, text: str, conversation: str | None = None) -> Chore:
        return self._propose(lambda chores: chores.capture(text), conversation)

    def likely_targets(self, target: str) -> list[str]:
        """The files that a broken link may have meant, the likeliest first."""
        listing, by_name = self._index.listing(), dict[str, list[str]]()
        for path in (*listing.files, *listing.attachments):
            by_name.setdefault(_name(path), []).append(path)
        alike = (
            path
            for name in difflib.get_close_matches(_name(target), by_name, _LIKELY)
            for path in by_name[name]
        )
        return list(dict.fromkeys([*self._index.resolver().find(target), *alike]))[:_LIKELY]

    def _propose(self, proposal: Callable[[Chores], Proposal], given: str | None = None) -> Chore:
        self._index.refresh()
        wanted = proposal(self._changes.chores(given or ""))
        conversation = given or self._conversations.create(t("ui.page_changes")).id
        try:
            edits, refused, _ = self._changes.propose_all(conversation, wanted)
            if not edits:
                raise FootnoteError(next(iter(refused.values()), t("edits.nothing_to_change")))
        except BaseException:
            if not given:
                self._conversations.delete(conversation)
            raise
        if not given:
            title = summary_of(edits)
            self._conversations.rename(conversation, title[0].upper() + title[1:100])
        return Chore(conversation, [t("edits.left_out", reason=reason) for reason in refused.values()])


def _one(chores: Chores, name: str) -> str:
    if len(found := chores.named(name)) != 1:
        raise SettingsError(
            t("edits.several" if found else "edits.no_such_file", name=name, paths=", ".join(found[:10]))
        )
    return found[0]


def _name(path: str) -> str:
    return folded(without_suffix(path).rpartition("/")[2])
