"""Replacing a mirrored file, so that a kill at any point leaves it known whose file it is."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from assistant.notion import marks
from assistant.notion.ledger import Entry, Ledger
from assistant.vault import edits
from assistant.vault.editing.refusal import Refused


def put(root: Path, ledger: Ledger, entry: Entry, path: str, expected: bytes | None, new: bytes) -> None:
    """Changing the marks alone does not make an edited file the mirror's."""
    if expected is not None and marks.digest(expected) == marks.digest(new):
        entry = replace(entry, next_path=path, next_digest=entry.digest)
    else:
        entry = replace(entry, version=None, next_path=path, next_digest=marks.digest(new))
    ledger.save(replace(entry, old_data=expected, next_data=new))
    try:
        edits.write(root, path, expected, new)
    finally:
        _settle(root, ledger, entry)


def recover(root: Path, ledger: Ledger) -> None:
    for entry in list(ledger.entries.values()):
        if entry.next_path:
            with suppress(edits.Conflict, Refused):
                edits.mend(root, entry.next_path, entry.old_data, entry.next_data)
            _settle(root, ledger, entry)


def _settle(root: Path, ledger: Ledger, entry: Entry) -> None:
    if entry.next_path and _holding(root, entry.next_path, entry.next_digest):
        if entry.path and entry.path != entry.next_path and (old := _holding(root, entry.path, entry.digest)):
            # Edited in this very moment, or read-only: then it stays, as the user's.
            with suppress(edits.Conflict, Refused):
                edits.write(root, entry.path, old, None)
        entry = replace(entry, path=entry.next_path, digest=entry.next_digest)
    ledger.save(replace(entry, next_path=None, next_digest=None, old_data=None, next_data=None))


def _holding(root: Path, path: str, digest: str | None) -> bytes | None:
    with suppress(Refused):
        data = edits.current(root, path)
        return data if data and marks.digest(data) == digest else None
    return None
