"""Edits from the user's side: proposing a note of their own, and deciding on what is proposed."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import count

from assistant.claims.export import inert
from assistant.claims.proposals import flaws_of, may_have_flaws
from assistant.edits import body
from assistant.edits.diff import diff_of
from assistant.edits.journal import CREATE, CREATE_PRIVATE, ChangeSet, Edit, Mark
from assistant.edits.splices import Exists
from assistant.edits.writer import name_from, new_path
from assistant.errors import FootnoteError
from assistant.locales import t
from assistant.privacy.view import View
from assistant.react.small_talk import is_small_talk
from assistant.workspace.history import History, answer_markdown, conversation_markdown
from assistant.workspace.turn import Parts, reader_for

_JOURNAL_FOLDERS = ("journal", "daily", "diary", "daily notes", "日记", "日志")


class Edits:
    def __init__(self, parts: Parts, history: History) -> None:
        self._parts = parts
        self._history = history

    def pending(self, conversation: str | None = None) -> list[Edit]:
        return self._parts.user_data.changes.pending(conversation)

    def with_warnings(self, edits: Sequence[Edit]) -> list[Edit]:
        """For a review: each with what is still wrong with the text that it adds."""
        views: dict[str, View] = {}

        def flaws(edit: Edit) -> list[str]:
            before, after = self._parts.user_data.changes.versions(edit.id)
            if edit.conversation not in views:
                self._parts.index.catch_up(keyword_only=True)
                reader = reader_for(self._parts, self._history.log(edit.conversation), remote=False)
                views[edit.conversation] = replace(reader, conversation=edit.conversation).view()
            view = views[edit.conversation]
            return flaws_of(view, edit.path, before, after or b"", view.exposure.seen.quotable)

        with suppress(FootnoteError):  # Edits can be reviewed while their notes are away.
            return [
                replace(edit, warnings=tuple(flaws(edit))) if may_have_flaws(edit.diff) else edit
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

    def undo(self, change_set: int | None = None) -> ChangeSet:
        return self._indexed(self._parts.user_data.changes.undo(change_set))

    def history(self, limit: int = 50) -> list[ChangeSet]:
        return self._parts.user_data.changes.history(limit)

    def decisions(self, conversation: str) -> list[ChangeSet]:
        """Its approvals, rejections and undos, oldest first."""
        return self._parts.user_data.changes.decisions(conversation)

    def save_answer(self, conversation: str, position: int = -1) -> Edit:
        turns = self._history.turns(conversation)
        if not (-len(turns) <= position < len(turns) and (turn := turns[position]).answer):
            raise FootnoteError(t("workspace.nothing_to_save"))
        text = f"{inert('# ' + ' '.join(turn.question.split())[:200])}\n\n{answer_markdown(turn)}\n"
        return self.propose_note(conversation, "", turn.question, text, self._history.notes(conversation))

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
        return self.propose_note(conversation, folder, title, text, notes, revises=True)

    def new_conversation(self, title: str) -> str:
        """Edits are reviewed by conversation, so those from elsewhere need one."""
        return self._history.conversations.create(title).id

    def propose_note(
        self,
        conversation: str,
        folder: str,
        title: str,
        text: str,
        notes: Iterable[str],
        revises: bool = False,
    ) -> Edit:
        """Under a free name. It is private if any of the `notes` that it drew on is.

        With `revises`, it takes the place of the conversation's pending note of that name.
        """
        root, changes = self._parts.index.root, self._parts.user_data.changes
        # Logseq reads pages from one folder, and only date-named files from its journal.
        folder = "pages" if (root / "logseq").is_dir() and (root / "pages").is_dir() else folder
        name, private = name_from(title), self._parts.user_data.now().covers(notes)
        for number in count(1):
            try:
                path = new_path(root, f"{folder}/{name}{f' {number}' * (number > 1)}.md".lstrip("/"))
            except Exists:
                continue
            data = body.new_note(text)
            if private:
                data = self._parts.user_data.marked_private(path, data)
            if all(
                (edit.conversation, edit.path) == (conversation, path)
                and (revises or edit.diff == diff_of(path, None, data))
                for edit in changes.pending_new(None, path)
            ):
                break
        changes.propose(conversation, path, lambda _: data, CREATE_PRIVATE if private else CREATE)
        return changes.pending_new(conversation, path)[0]

    def _indexed(self, change_set: ChangeSet) -> ChangeSet:
        self._parts.index.catch_up(keyword_only=True)
        return change_set
