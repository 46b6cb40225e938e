"""Settling a page that changed both here and in Notion. Either way, both versions still exist afterwards."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from assistant.edits import naming, writer
from assistant.edits.diff import diff_of
from assistant.edits.splices import Exists, Refused
from assistant.errors import FootnoteError
from assistant.locales import t
from assistant.notion.ledger import Entry, Ledger, digest, put, recover
from assistant.vault.notes import marks_private

# From a note's path and its bytes to those bytes with `private: true`.
MarkPrivate = Callable[[str, bytes], bytes]

_HEADER = re.compile(rb"\A---\r?\n.*?^---", re.DOTALL | re.MULTILINE)
_BOOKKEEPING = re.compile(rb"^(?:url|created|updated|notion_id|notion_checksum): .*\n", re.MULTILINE)


@dataclass(frozen=True)
class Conflict:
    id: str
    path: str
    # None if the file was deleted or moved.
    mine: bytes | None
    theirs: bytes

    @property
    def diff(self) -> str:
        """From mine to Notion's, without the header lines that only the mirror cares about."""
        return diff_of(self.path, self.mine and _plain(self.mine), _plain(self.theirs))


def conflict_of(root: Path, ledger: Ledger, page: str) -> Conflict:
    entry = ledger.get(page)
    if not (entry.path and entry.theirs):
        raise FootnoteError(t("notion.settled_already"))
    return Conflict(page, entry.path, writer.current(root, entry.path), entry.theirs)


def keep_mine(root: Path, ledger: Ledger, shown: Conflict) -> None:
    """Notion's version counts as seen, so only its next change is a conflict again."""
    ledger.save(replace(_as_shown(root, ledger, shown), digest=digest(shown.theirs), theirs=None))


def take_theirs(root: Path, ledger: Ledger, shown: Conflict, private: bool, mark: MarkPrivate) -> str | None:
    """Returns the path of the note that now holds the user's version. `private` is what that was."""
    entry, mine, kept = _as_shown(root, ledger, shown), shown.mine, None
    if mine is not None:
        kept = _free_path(root, ledger, shown.path)
        # Under another name, it would slip out of the private list.
        writer.write(root, kept, None, mark(kept, mine) if private and not _is_marked(mine) else mine)
    # The edit that is given up may be the one that made the note private.
    hide = mine is not None and _is_marked(mine) and not _is_marked(shown.theirs)
    try:
        put(root, ledger, entry, shown.path, mine, mark(shown.path, shown.theirs) if hide else shown.theirs)
    except (writer.Conflict, Refused):
        if kept:  # The note is as it was, so a second try must not leave a second copy.
            with suppress(writer.Conflict, Refused):
                writer.write(root, kept, writer.current(root, kept), None)
        raise
    ledger.save(replace(ledger.get(shown.id), digest=digest(shown.theirs), theirs=None))
    return kept


def _plain(data: bytes) -> bytes:
    return _HEADER.sub(lambda header: _BOOKKEEPING.sub(b"", header[0]), data)


def _as_shown(root: Path, ledger: Ledger, shown: Conflict) -> Entry:
    recover(root, ledger)
    if conflict_of(root, ledger, shown.id) != shown:
        raise FootnoteError(t("notion.conflict_changed"))
    return ledger.get(shown.id)


def _is_marked(data: bytes) -> bool:
    return marks_private(data.decode("utf-8-sig", errors="replace"))


def _free_path(root: Path, ledger: Ledger, path: str) -> str:
    for number in count(1):
        name = f"{path.removesuffix('.md')} ({t('notion.my_version')}{f' {number}' * (number > 1)}).md"
        with suppress(Exists):
            if not ledger.has_path(free := naming.new_path(root, name)):
                return free
    raise AssertionError
