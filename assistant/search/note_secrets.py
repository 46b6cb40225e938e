"""The keys and passwords in whole notes. A passage alone may lack the label or the column that shows one."""

import sqlite3
from collections.abc import Iterable

from assistant.search import catalog
from assistant.search.indexing.store import IN_LIST, as_list


class NoteSecrets:
    """Looking for them is slow, so they are kept for as long as a note stays the same."""

    def __init__(self) -> None:
        self._found: dict[str, tuple[object, frozenset[str]]] = {}

    def of(self, path: str, version: tuple[str, int], text: str) -> frozenset[str]:
        """`version` is the note's digest and its count of words, since a scan gains words as it is read."""
        if (found := self._found.get(path)) is None or found[0] != version:
            from assistant.outbound.secrets import find_secrets

            found = self._found[path] = version, find_secrets(text)
        return found[1]

    def within(self, db: sqlite3.Connection, paths: Iterable[str]) -> frozenset[str]:
        rows = db.execute(
            f"SELECT path, digest, words FROM notes JOIN structure ON note = id WHERE path {IN_LIST}",
            (as_list(paths),),
        )
        versions = {path: (digest, words) for path, digest, words in rows}
        found = {path: self._found.get(path, (None, frozenset[str]())) for path in versions}
        if changed := [path for path, version in versions.items() if found[path][0] != version]:
            for path, (_, text) in catalog.texts(db, changed).items():
                found[path] = versions[path], self.of(path, versions[path], text)
        return frozenset(secret for _, secrets in found.values() for secret in secrets)
