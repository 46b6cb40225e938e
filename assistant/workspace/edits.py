"""Edits from the user's side: proposing a note of their own, and deciding on what is proposed."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import count

from assistant.claims.export import with_footnotes
from assistant.claims.proposals import flaws_of, may_have_flaws
from assistant.edits import body
from assistant.edits.chores import on_note
from assistant.edits.diff import diff_of
from assistant.edits.front_matter import Value
from assistant.edits.linking import with_working_links
from assistant.edits.naming import is_logseq, name_from, new_path, usual_folder
from assistant.edits.properties import with_property
from assistant.edits.records import AND_PRIVATE, CREATE, CREATE_PRIVATE, ChangeSet, Edit, Mark
from assistant.edits.splices import Exists
from assistant.edits.summary import is_worded
from assistant.errors import FootnoteError
from assistant.llm.presets import Model
from assistant.locales import t
from assistant.privacy.view import View
from assistant.react.small_talk import is_small_talk
from assistant.text.decoding import decode
from assistant.vault.names import BY_MODEL, TRASH, is_within, without_suffix
from assistant.vault.notes import marks_private
from assistant.workspace.export import caveats_markdown, conversation_markdown
from assistant.workspace.history import History
from assistant.workspace.overviews import Overviews
from assistant.workspace.turn import Parts, reader_for

_JOURNAL_FOLDERS = ("journal", "daily", "diary", "daily notes", "日记", "日志")


class Edits:
    def __init__(self, parts: Parts, history: History, model: Model | None) -> None:
        self._parts, self._model = parts, model.name if model else None
        self._history = history
        self.overviews = Overviews(parts, self, not model.local if model else None)

    def pending(self, conversation: str | None = None) -> list[Edit]:
        return self._parts.user_data.changes.pending(conversation)

    def with_warnings(self, edits: Sequence[Edit]) -> list[Edit]:
        """For a review: each with its conflict, what it does to privacy, and what is wrong with its text."""
        changes, views = self._parts.user_data.changes, dict[str, View]()

        def warnings(edit: Edit) -> Iterator[str]:
            is_kept = edit.moved_to and not is_within(edit.moved_to, TRASH)
            if is_kept and private.lists(edit.path) and not private.lists(edit.moved_to or ""):
                yield t("edits.stays_private", path=edit.path)
            if edit.kind == "text" and edit.path in private.reasons:
                was, will_be = (marks_private(decode(data or b"")) for data in changes.versions(edit.id))
                yield from [t("edits.makes_public", path=edit.path)] * (was and not will_be)
            if is_worded(edit) and may_have_flaws(edit.diff):
                before, after = changes.versions(edit.id)
                if edit.conversation not in views:
                    self._parts.index.catch_up(keyword_only=True)
                    reader = reader_for(self._parts, self._history.log(edit.conversation), remote=False)
                    views[edit.conversation] = replace(reader, conversation=edit.conversation).view()
                view = views[edit.conversation]
                yield from flaws_of(view, edit.path, before, after or b"", view.exposure.seen.quotable)

        with suppress(FootnoteError):  # Edits can be reviewed while their notes are away.
            conflicts, private = dict[str, str](), self._parts.index.private()
            for conversation in {edit.conversation for edit in edits}:
                conflicts |= changes.conflicts([edit for edit in edits if edit.conversation == conversation])
            return [
                replace(edit, warnings=(*edit.warnings, *warnings(edit)), problem=conflicts.get(edit.id, ""))
                for edit in edits
            ]
        return list(edits)

    def mark(self, mark: Mark, edits: Iterable[str], on: bool = True) -> None:
        self._parts.user_data.changes.mark(mark, edits, on)

    def marked(self, mark: Mark, conversation: str) -> list[str]:
        return self._parts.user_data.changes.marked(mark, conversation)

    def approve(
        self, conversation: str, only: Sequence[str] | None = None, shown: Sequence[str] | None = None
    ) -> ChangeSet:
        """Write the pending edits, or `only` those and reject the others. Any not in `shown` stay pending."""
        with self._history.conversations.hold(conversation):
            return self._indexed(self._parts.user_data.changes.approve(conversation, only, shown))

    def reject(self, conversation: str, reason: str = "", shown: Sequence[str] | None = None) -> ChangeSet:
        with self._history.conversations.hold(conversation):
            return self._parts.user_data.changes.reject(conversation, reason, shown)

    def undo(self, change_set: int | None = None, *, partial: bool = False) -> ChangeSet:
        """All of it or nothing, unless `partial`. Then each edit that is left has its `problem`."""
        return self._indexed(self._parts.user_data.changes.undo(change_set, partial))

    def redo(self, change_set: int | None = None, *, partial: bool = False) -> ChangeSet:
        return self._indexed(self._parts.user_data.changes.redo(change_set, partial))

    def history(self, limit: int = 50, *, with_rejected: bool = False) -> list[ChangeSet]:
        return self._parts.user_data.changes.history(limit, with_rejected)

    def decisions(self, conversation: str) -> list[ChangeSet]:
        """Its approvals, rejections and undos, oldest first."""
        return self._parts.user_data.changes.decisions(conversation)

    def usual_place(self, title: str) -> tuple[str, str]:
        """The folder in which the user's app makes a new note, and a free name for one."""
        path = self._free_path(usual_folder(self._parts.index.root), title, lambda _: True)
        return path.rpartition("/")[0], without_suffix(path.rpartition("/")[2])

    def save_answer(self, conversation: str, position: int = -1, path: str | None = None) -> Edit:
        """As an overview. Without a `path`, in the usual place."""
        turns = self._history.turns(conversation)
        if not (-len(turns) <= position < len(turns) and (turn := turns[position]).answer):
            raise FootnoteError(t("workspace.nothing_to_save"))
        answer, notes = "\n\n".join([turn.answer, *caveats_markdown(turn)]), self._history.notes(conversation)
        return self.overviews.propose(conversation, turn.question, answer, turn.checked, notes, path=path)

    def journal_text(self, conversation: str) -> tuple[str, str]:
        """A dated record of the conversation: its title and its Markdown."""
        turns = self._history.turns(conversation)
        turns = [turn for turn in turns if not (turn.replaced or is_small_talk(turn.question))]
        if not any(turn.answer for turn in turns):
            raise FootnoteError(t("workspace.nothing_to_save"))
        saved = self._history.conversations.get(conversation)
        return f"{datetime.now().astimezone():%Y-%m-%d} {saved.title}", conversation_markdown(saved, turns)

    def journal(self, conversation: str) -> Edit:
        title, text = self.journal_text(conversation)
        folders = (path.name for path in sorted(self._parts.index.root.iterdir()) if path.is_dir())
        folder = next((name for name in folders if name.lower() in _JOURNAL_FOLDERS), "")
        notes = self._history.notes(conversation)
        return self.propose_note(
            conversation, title, with_footnotes(text), notes, folder=folder or None, revises=True
        )

    def new_conversation(self, title: str) -> str:
        """Edits are reviewed by conversation, so those from elsewhere need one."""
        return self._history.conversations.create(title).id

    def propose_note(
        self,
        conversation: str,
        title: str,
        text: str,
        notes: Iterable[str],
        *,
        path: str | None = None,
        folder: str | None = None,
        about: Mapping[str, Value] = {},
        revises: bool = False,
    ) -> Edit:
        """A model's text, at `path` or under a free name. It is private if any of its `notes` is.

        With `revises`, it takes the place of the conversation's pending note of that name.
        """
        root, user_data = self._parts.index.root, self._parts.user_data
        private = user_data.now().covers(notes)

        def data_for(path: str) -> bytes:
            data = body.new_note(self.linked(path, text, private))
            return self._with_properties(path, data, {BY_MODEL: self._model or "Footnote", **about}, private)

        def is_free(path: str) -> bool:
            return all(
                (edit.conversation, edit.path) == (conversation, path)
                and (revises or edit.diff == diff_of(path, None, data_for(path)))
                for edit in user_data.changes.pending_new(None, path)
            )

        if path is None:
            path = self._free_path(usual_folder(root, folder or ""), title, is_free)
        elif not is_free(path := new_path(root, path)):
            raise Exists(path)
        data = data_for(path)
        user_data.changes.propose(conversation, path, lambda _: data, CREATE_PRIVATE if private else CREATE)
        return user_data.changes.pending_new(conversation, path)[0]

    def propose_refresh(
        self,
        conversation: str,
        path: str,
        change: Callable[[bytes], tuple[bytes, Mapping[str, Value]]],
        is_private: bool,
    ) -> None:
        """`change` gives the note's new bytes, and the properties to set in them."""
        marks = is_private and path not in self._parts.index.private().reasons

        def changed(data: bytes) -> bytes:
            return self._with_properties(path, *change(data), is_private=marks)

        self._parts.user_data.changes.propose(
            conversation, *on_note(path, "refresh" + AND_PRIVATE * marks, changed)[:3]
        )

    def linked(self, path: str, text: str, is_private: bool) -> str:
        """With links that work in the folder's own app. A public note gets no private one's name."""
        index = self._parts.index
        hidden = () if is_private else index.private().reasons
        return with_working_links(
            index, path, text, lambda name: [own for own in index.resolver().find(name) if own not in hidden]
        )

    def _with_properties(self, path: str, data: bytes, about: Mapping[str, Value], is_private: bool) -> bytes:
        for name, value in about.items():
            data = with_property(path, data, name, value, is_logseq(self._parts.index.root, path))
        return self._parts.user_data.marked_private(path, data) if is_private else data

    def _free_path(self, folder: str, title: str, is_free: Callable[[str], bool]) -> str:
        for number in count(1):
            with suppress(Exists):
                name = f"{folder}/{name_from(title)}{f' {number}' * (number > 1)}.md"
                if is_free(path := new_path(self._parts.index.root, name.lstrip("/"))):
                    break
        return path

    def _indexed(self, change_set: ChangeSet) -> ChangeSet:
        self._parts.index.catch_up(keyword_only=True)
        return change_set
