"""What the mirror has written, kept in `state.db`. Only the holder of the sync lock uses it."""

from collections import Counter
from dataclasses import asdict, astuple, dataclass

from assistant.database import Database
from assistant.vault.names import folded


@dataclass(frozen=True)
class Entry:
    """The fields are the columns of `notion_pages`."""

    id: str
    title: str = ""
    source: str | None = None
    path: str | None = None
    digest: str | None = None
    version: str | None = None
    next_path: str | None = None
    next_digest: str | None = None
    failures: int = 0
    old_data: bytes | None = None
    next_data: bytes | None = None


class Ledger:
    def __init__(self, database: Database, folder: str) -> None:
        self._database = database
        self._folder = folder
        columns = ", ".join(asdict(Entry("")))
        with database.read() as db:
            rows = db.execute(f"SELECT {columns} FROM notion_pages WHERE folder = ?", (folder,)).fetchall()
        self.entries = {row["id"]: Entry(*row) for row in rows}
        self._paths = Counter(folded(entry.path or "") for entry in self.entries.values())

    def get(self, page: str) -> Entry:
        return self.entries.get(page) or Entry(page)

    def has_path(self, path: str) -> bool:
        """Also true of a file that the user deleted."""
        return self._paths[folded(path)] > 0

    def folder_of(self, source: str) -> str | None:
        paths = (entry.path for entry in self.entries.values() if entry.source == source)
        return next((path.rpartition("/")[0] for path in paths if path), None)

    def save(self, entry: Entry) -> None:
        if entry == self.entries.get(entry.id):
            return
        row = (self._folder, *astuple(entry))
        with self._database.write() as db:
            db.execute(f"INSERT OR REPLACE INTO notion_pages VALUES ({', '.join('?' * len(row))})", row)
        self._paths[folded(self.get(entry.id).path or "")] -= 1
        self._paths[folded(entry.path or "")] += 1
        self.entries[entry.id] = entry

    def forget(self, page: str) -> None:
        """For a page that never got a file."""
        with self._database.write() as db:
            db.execute("DELETE FROM notion_pages WHERE folder = ? AND id = ?", (self._folder, page))
        self.entries.pop(page, None)
