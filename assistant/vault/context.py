"""What reading a file has to know of the folder around it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from assistant.text.dates import order_in
from assistant.vault.transcripts import Transcripts

# Obsidian's tags end at a dot or a space, and Dendron's links have their label first.
App = Literal["obsidian", "dendron", "other"]


class Context(NamedTuple):
    app: App = "other"
    # As `day_orders` gives them.
    day_orders: Mapping[str, bool | None] = {}
    transcripts: Transcripts = Transcripts(None)

    def is_day_first(self, path: str) -> bool | None:
        """For a name such as 04.03.2025, by the nearest folder whose names tell, if they agree."""
        if not (order := order_in(path.rpartition("/")[2])):
            return None
        keys = (key for key in _keys(path, order.gap) if key in self.day_orders)
        return next(map(self.day_orders.get, keys), None)


def app_of(root: Path) -> App:
    if (root / ".obsidian").is_dir():
        return "obsidian"
    # A Dendron workspace keeps its notes in a folder beside its settings.
    return "dendron" if any((folder / "dendron.yml").is_file() for folder in (root, root.parent)) else "other"


def day_orders(paths: Iterable[str]) -> dict[str, bool | None]:
    """Whether days come before months, in each folder where names such as 19.03.2025 show it."""
    seen = defaultdict[str, set[bool]](set)
    for path in paths:
        if (order := order_in(path.rpartition("/")[2])) and order.is_day_first is not None:
            for key in _keys(path, order.gap):
                seen[key].add(order.is_day_first)
    return {key: min(orders) if len(orders) == 1 else None for key, orders in sorted(seen.items())}


def _keys(path: str, gap: str) -> Iterator[str]:
    """The nearest folder first. Names with dots say nothing of names with hyphens."""
    while path:
        path = path.rpartition("/")[0]
        yield f"{path}/{gap}"
