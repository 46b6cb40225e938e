"""What a tool may propose to change. No proposal shows a hidden note, or makes private text public."""

import posixpath
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from itertools import islice
from typing import TYPE_CHECKING

from assistant.edits import naming
from assistant.edits.chores import Chores
from assistant.edits.linking import with_working_links
from assistant.edits.pending import Change, Proposal, Proposed
from assistant.edits.records import AND_PRIVATE, CREATE, CREATE_PRIVATE
from assistant.edits.relink import Mends, Unmendable
from assistant.edits.splices import Exists
from assistant.edits.templates import from_own_template, template_text, templates_in
from assistant.errors import FootnoteError
from assistant.locales import t
from assistant.outbound.secrets import find_secrets
from assistant.privacy.marks import WAS_PRIVATE, Standing
from assistant.text.terms import folded
from assistant.vault.names import is_within, without_suffix
from assistant.vault.notes import marks_private

if TYPE_CHECKING:
    from assistant.privacy.view import Reader, View

_MOST_NAMED = 10
_MARKING = (CREATE_PRIVATE, AND_PRIVATE)


class Drafting:
    def __init__(
        self,
        view: "View",
        reader: "Reader",
        standing: Standing,
        seen_secrets: Callable[[], frozenset[str]],
        written: str,
        before_storing: Callable[[], None],
    ) -> None:
        self._view, self._reader, self._standing = view, reader, standing
        self._user_data, self._index = reader.user_data, reader.user_data.index
        self._public = standing.private.others
        self._seen_secrets, self._written, self._before_storing = seen_secrets, written, before_storing

    def is_logseq(self, path: str) -> bool:
        return naming.is_logseq(self._index.root, path)

    def linked(self, path: str, text: str) -> str:
        """With its links spelled as the folder's own app needs them."""
        return with_working_links(self._index, path, text, self._view.find)

    def templates(self) -> dict[str, str]:
        """The note that holds each, by its name. An ignored one is no note, so its own text is asked."""

        def is_known(path: str) -> bool:
            with suppress(FootnoteError):
                is_marked = path not in self._index.paths() and self._index.read(path).private
                return self._view.may_know(path) and not (is_marked and self._reader.remote)
            return False

        found = {name: path for name, path in templates_in(self._index).items() if is_known(path)}
        self._view.tell_of(found.values())
        return found

    def from_template(self, path: str, name: str, home: str, content: str) -> tuple[bytes, bytes]:
        """The note as it starts, and with the content."""
        template = template_text(self._index, name, home)
        return from_own_template(self._index, path, template, content, datetime.now().astimezone())

    def new_path(self, name: str) -> str:
        """A name with no folder is meant for the one in which the user's app makes new notes."""
        folder = "" if "/" in name.replace("\\", "/") else naming.usual_folder(self._index.root)
        is_top = name.startswith("/") and name.count("/") == 1
        path = naming.new_path(self._index.root, name[1:] if is_top else posixpath.join(folder, name.strip()))
        # The same name again revises that proposal, but two spellings of it could not both be written.
        for edit in self._user_data.changes.pending_new(self._reader.conversation, path):
            if edit.path != path:
                raise Exists(edit.path)
        return path

    def proposed(self, name: str) -> str | None:
        """The path of a note that this conversation has proposed to create, or to give this name."""
        changes, conversation = self._user_data.changes, self._reader.conversation
        names = name, posixpath.join(naming.usual_folder(self._index.root), name)
        new = (
            e.path
            for own in names
            for e in changes.pending_new(conversation, own)
            if not (self._reader.remote and e.makes_private)
        )
        wanted = folded(without_suffix(name))
        moving = [
            move.path
            for move in changes.pending_moves(conversation)
            if folded(without_suffix(move.to)) == wanted
        ]
        return next(new, None) or next(iter(self._view.visible(moving)), None)

    @property
    def chores(self) -> Chores:
        """They work on all notes, so what they make goes to `propose`, and not to the reader."""
        return self._user_data.changes.chores(self._reader.conversation)

    def find_file(self, name: str) -> list[str]:
        """Like `find`, for other files and for folders too."""

        def is_seen(path: str) -> bool:
            notes = [note for note in self._index.paths() if is_within(note, path)]
            return bool(self._view.visible(notes)) if notes else self._view.may_know(path)

        found = list(filter(is_seen, self.chores.named(name)))[:_MOST_NAMED]
        # A folder's name is served with one of its notes.
        self._view.serve(
            min(notes)
            for path in found
            if (notes := self._view.visible(n for n in self._index.paths() if is_within(n, path)))
        )
        return found

    def propose(self, proposal: Proposal) -> Proposed:
        """Returns the part that the reader may see. Hidden notes are changed too, if any other is."""
        if not (proposal.moves or self._view.visible(change.path for change in proposal.changes)):
            return Proposed([], {}, Mends({}, {}))
        for move in proposal.moves:
            is_named = move.action == "move" and move.path not in self._public.hidden
            if is_named and self._view.exposure.carries_private(
                move.to, [move.path, *self._index.folders(self._public)]
            ):
                raise FootnoteError(t("privacy.private_name"))
        guarded = proposal._replace(changes=list(map(self._guarded, proposal.changes)))
        try:
            edits, refused, mends = self._user_data.changes.propose_all(
                self._reader.conversation, guarded, self._before_storing
            )
        except Unmendable as error:
            if self._view.visible([error.path]) and self._view.may_know(error.path):
                self._view.serve([error.path])
                raise
            self._view.served.notices.append(str(error))
            raise FootnoteError(t("privacy.cannot_move")) from None
        self._view.served.notices.extend(
            t("edits.left_out", reason=reason) for reason in islice(refused.values(), _MOST_NAMED)
        )
        self._view.served.notices.extend(
            t("privacy.edit_marks", path=e.path) for e in edits if e.actions[-1].endswith(_MARKING)
        )
        hidden = self._public.hidden if self._reader.remote else ()

        def is_told(path: str) -> bool:
            """A canvas is no note, and is hidden by its place."""
            return path not in hidden and self._view.may_know(path)

        return Proposed(
            [edit for edit in edits if edit.path not in hidden],
            {path: reason for path, reason in refused.items() if path not in hidden},
            Mends(
                {path: versions for path, versions in mends.notes.items() if is_told(path)},
                {
                    path: [place for place in places if is_told(place[0])]
                    for path, places in mends.breaking.items()
                },
            ),
        )

    def _guarded(self, change: Change) -> Change:
        """If the new text may come from a private note, the edit marks its note private too."""
        path, action = change.path, change.action
        if not self._view.visible([path]):
            return change
        pending = (
            self._user_data.changes.pending_on(self._reader.conversation, path) if self._reader.remote else []
        )
        if any(edit.makes_private for edit in pending):
            raise FootnoteError(t("privacy.decide_first"))
        self._refuse_bare_secret(path)
        if not self._reader.remote and (self._standing.private.lists(path) or marks_private(self._written)):
            self._view.served.marks.add(WAS_PRIVATE)  # The call holds what that note will.
        if action.endswith(AND_PRIVATE) or not self._must_mark(path, action):
            return change

        def marked(data: bytes | None) -> bytes:
            return new if (new := change.change(data)) == data else self._user_data.marked_private(path, new)

        return Change(path, marked, CREATE_PRIVATE if action == CREATE else action + AND_PRIVATE)

    def _refuse_bare_secret(self, path: str) -> None:
        """With no label, and in another note, nothing would show it to be one when that note is read."""
        written = {secret for secret in self._seen_secrets() if secret in self._written}
        if written and written - find_secrets(self._written) - self._user_data.secrets([path]):
            raise FootnoteError(t("privacy.bare_secret"))

    def _must_mark(self, path: str, action: str) -> bool:
        if not self._view.exposure.holds_private or path in self._public.hidden:
            return False
        own = (text for _, text in self._index.texts([path]).values())
        public = (path, *own, *self._index.tags(self._public))
        return action == CREATE or self._view.exposure.carries_private(self._written, public)
