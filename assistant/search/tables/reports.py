"""The questions that everybody asks of the tables: what there is to do, and what needs mending."""

import json
from collections import Counter, defaultdict

from assistant.errors import SettingsError
from assistant.locales import t
from assistant.search.filters import make_filters
from assistant.search.tables.copy import COLUMNS, Copy
from assistant.search.tables.results import BrokenLink, Health, Task, Tasks
from assistant.text.lines import one_line
from assistant.vault.names import is_markdown

STATUSES = ("open", "done", "cancelled", "all")
_TYPICAL, _FEW = 4, 10
_URGENCY = {"highest": 0, "high": 1, "medium": 2, "low": 4, "lowest": 5}


def tasks(copy: Copy, status: str = "open", due_until: str | None = None) -> Tasks:
    """The earliest first, then the most urgent, then as they are written."""
    if (status := status.strip().lower()) not in STATUSES:
        raise SettingsError(t("tables.bad_status", status=status, known=", ".join(STATUSES)))
    last = make_filters(until=due_until).until
    found = [
        task
        for task in map(Task._make, copy.rows("tasks"))
        if status in (task.status, "all") and (not last or (task.due and task.due <= last.isoformat()))
    ]
    found.sort(key=lambda task: (task.day or "~", _URGENCY.get(task.priority or "", 3)))
    return Tasks(found, copy.notices(["tasks"]))


def health(copy: Copy) -> Health:
    """A note with nothing but its title is empty. Duplicates have the same text, blank space aside."""
    links, alike = copy.rows("links"), defaultdict[str, list[str]](list)
    empty = []
    for entry in (entry for entry in copy.counted if is_markdown(entry.path)):
        words = " ".join(entry.text.split())
        if words.strip("- ") in ("", f"# {entry.title}"):
            empty.append(entry.path)
        else:
            alike[words].append(entry.path)
    return Health(
        broken_links=[BrokenLink(path, line, target) for path, line, target, found in links if not found],
        orphans=orphans(copy),
        duplicates=[paths for paths in alike.values() if len(paths) > 1],
        empty=empty,
        notices=copy.notices(["notes", "links"]),
    )


def orphans(copy: Copy) -> list[str]:
    linked = {resolved for path, _, _, resolved in copy.rows("links") if resolved != path}
    return [entry.path for entry in copy.counted if entry.path not in linked and is_markdown(entry.path)]


def overview(copy: Copy) -> dict[str, list[str]]:
    """What there is to ask about, the commonest first, worded for a model."""
    notes, values = defaultdict[str, set[str]](set), defaultdict[str, Counter[str]](Counter)
    spellings: dict[str, str] = {}
    for path, _, name, value, _ in copy.rows("properties"):
        notes[name].add(path)
        values[name].update([spellings.setdefault(value.casefold(), value)] if value else [])
    tables = defaultdict[tuple[str, ...], list[tuple[str, str]]](list)
    for path, _, _, cells in copy.rows("table_rows"):
        tables[tuple(json.loads(cells))].append((path, cells))
    folders = Counter(folder_of(entry.path) for entry in copy.counted)
    tags = Counter(tag for _, tag in {(path, tag) for path, _, tag in copy.rows("tags")})

    def typical(name: str) -> str:
        """All the values of a property that has few, such as a status."""
        count = _FEW if len(values[name]) <= _FEW else _TYPICAL
        common = "; ".join(one_line(value, 40) for value, _ in values[name].most_common(count))
        homes = Counter(map(folder_of, sorted(notes[name]))).most_common(3)
        return f"({', '.join(f'{n} in {folder}' for folder, n in homes)}): {common}" + " …" * (
            len(values[name]) > count
        )

    return {
        "Tables, with their rows": [f"{name} {len(copy.rows(name))}" for name in COLUMNS],
        "Folders, with their notes": [f"{name} {count}" for name, count in folders.most_common()],
        "Tags, with their notes": [f"{tag} {tags[tag]}" for tag in sorted(tags, key=lambda n: (-tags[n], n))],
        "Properties, with their notes and typical values": [
            f"{name} {len(notes[name])} {typical(name)}"
            for name in sorted(notes, key=lambda n: -len(notes[n]))
        ],
        "Kinds of table_rows, with their rows and one example": [
            f"{len(rows)}: {' '.join(rows[0])}" for rows in sorted(tables.values(), key=len, reverse=True)
        ],
    }


def folder_of(path: str) -> str:
    """As a model is told it."""
    return path.rpartition("/")[0] or "(top)"
