"""`@note`, `@folder/` and `#tag` in a question limit it to those notes."""

import re
from dataclasses import dataclass

from assistant.search.filters import Filters
from assistant.search.index import NoteIndex
from assistant.text.terms import folder_key

# A tag counts only at the start, or as @#tag: "add #plan to this note" names a tag without meaning a scope.
_MENTION = re.compile(
    r'(?<![A-Za-z0-9])@(?:\[\[([^\]\n]{1,300})\]\]|["“]([^"”\n]{1,300})["”]|([^\s,;?!:，。；？！：]{1,300}))'
    r"|\A(#[^\s#,:，：]{1,100})"
)


@dataclass(frozen=True)
class Scope:
    filters: Filters
    # The mentions as typed: those that named something, and those that did not.
    found: tuple[str, ...]
    unknown: tuple[str, ...]
    # The question without the ones that were found.
    rest: str


def scope_of(index: NoteIndex, question: str) -> Scope:
    paths: list[str] = []
    tags: list[str] = []
    folders, found, unknown, rest = list[str](), [], [], question
    for match in list(_MENTION.finditer(question))[:20]:
        name = next(filter(None, match.groups())).rstrip(".")
        if name.startswith("#") and index.notes(Filters(tags=(name,)), 1).total:
            tags.append(name)
        elif not name.endswith("/") and (notes := index.resolver().find(name)):
            paths += notes
        elif name.strip("./") and index.notes(Filters(folder=name), 1).total:
            folders.append(name)
        else:
            unknown.append(match[0])
            continue
        found.append(match[0])
        rest = rest.replace(match[0], " ", 1)
    filters = Filters(tags=tuple(tags), folder=folders[0] if folders else None)
    if paths or len(folders) > 1:  # Any of the places will do.
        starts = tuple(f"{folder_key(name)}/" for name in folders)
        paths += [path for path in index.paths() if starts and folder_key(path).startswith(starts)]
        filters = Filters(tags=tuple(tags), paths=tuple(paths))
    return Scope(filters, tuple(found), tuple(unknown), rest.strip() or question)
