"""`@folder/` and `#tag` limit a question, and `@note` names its subject: reading them, and offering them."""

import heapq
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple
from weakref import WeakKeyDictionary

from assistant.search.filters import Filters
from assistant.search.index import NoteIndex
from assistant.text.terms import folded, folder_key
from assistant.vault.names import without_suffix

Kind = Literal["note", "folder", "tag"]

# A tag counts only at the start, or as @#tag: "add #plan to this note" names a tag without meaning a scope.
_MENTION = re.compile(
    r'(?<![A-Za-z0-9])[@＠](?:\[\[([^\n]{1,300}?)\]\](?!\])|["“]([^"”\n]{1,300})["”]'
    r"|(?P<bare>[^\s,;?!:，。；？！：]{1,300}))"
    r"|\A(?P<tag>#[^\s#,;?!:，。；？！：]{1,100})"
)
_MOST_MENTIONS = 20
# These end a name wherever they stand, and those only at its end: `@v1.2`, `@my_note`.
_ENDS_A_NAME = re.compile(r"""["”、…—～·．>`*]|\.\.|['’](?:s\b|(?![A-Za-z]))""")
_AFTER_A_NAME = "._~=-–"
_PLAIN_NAME = re.compile(r"#?[\w/-]*[^\W_]/?")
_OFFERS = 8


@dataclass(frozen=True)
class Scope:
    filters: Filters
    # The paths of the notes that it is about.
    subjects: tuple[str, ...]
    # The mentions as typed: those that limit it, and those that named nothing.
    limits: tuple[str, ...]
    unknown: tuple[str, ...]
    # The question without the mentions that named something.
    rest: str


def scope_of(index: NoteIndex, question: str) -> Scope:
    named: dict[Kind, list[str]] = {"note": [], "folder": [], "tag": []}
    found, limits, unknown, rest, at = list[str](), list[str](), list[str](), question, 0
    while len(found + unknown) < _MOST_MENTIONS and (match := _MENTION.search(question, at)):
        readings = list(_readings(match))
        for mention, name in readings:
            if meant := _meant(index, name):
                named[meant[0]] += meant[1]
                found.append(mention)
                limits += [mention] * (meant[0] != "note")
                rest = rest.replace(mention, " ", 1)
                break
        else:
            mention = readings[0][0] if readings else match[0][0]
            unknown += [mention] * bool(readings)
        at = match.start() + len(mention)
    folders, tags = named["folder"], tuple(named["tag"])
    filters = Filters(tags=tags, folder=folders[0] if folders else None)
    if len(folders) > 1:  # Any of them will do.
        starts = tuple(f"{folder_key(name)}/" for name in folders)
        paths = sorted(path for path in index.paths() if folder_key(path).startswith(starts))
        filters = Filters(tags=tags, paths=tuple(paths))
    subjects = tuple(dict.fromkeys(named["note"]))
    return Scope(filters, subjects, tuple(limits), tuple(unknown), rest.strip() or question)


def _readings(match: re.Match[str]) -> Iterator[tuple[str, str]]:
    """Each mention and name that may be meant, the likeliest first. A bare name runs into its sentence."""
    if not (word := match["bare"] or match["tag"]):
        yield match[0], match[1] or match[2]
        return
    end = stop.start() if (stop := _ENDS_A_NAME.search(word)) else len(word)
    depth, brackets = 0, []
    for at, kind in enumerate(map(unicodedata.category, word[:end])):
        if kind in ("Ps", "Pi"):
            depth += 1
            brackets.append(at)
        elif kind == "Pe" or word[at] in "»›":
            if not depth:  # It closes something that was opened before the mention.
                end = at
                break
            depth -= 1
    names = [word[:cut].rstrip(_AFTER_A_NAME) for cut in (end, *reversed(brackets[:3]))]
    if names[0].strip("#"):
        sign = match[0].removesuffix(word)
        yield from ((sign + name, name) for name in dict.fromkeys([*names, word]) if name)


def _meant(index: NoteIndex, name: str) -> tuple[Kind, list[str]] | None:
    if name.startswith("#") and index.notes(Filters(tags=(name,)), 1).total:
        return "tag", [name]
    if not name.endswith("/") and (notes := index.resolver().find(name)):
        return "note", notes
    if name.strip("./") and index.notes(Filters(folder=name), 1).total:
        return "folder", [name]
    return None


@dataclass(frozen=True)
class Offer:
    kind: Kind
    name: str
    # A note's or a folder's whole path.
    path: str
    # What to write in the question.
    mention: str


class _Entry(NamedTuple):
    kind: Kind
    name: str
    path: str
    folded_name: str
    folded_path: str


# With the state of the notes that they were listed for.
_entries: WeakKeyDictionary[NoteIndex, tuple[object, list[_Entry]]] = WeakKeyDictionary()


def offers(index: NoteIndex, typed: str) -> list[Offer]:
    """For an unfinished mention, such as `@app` or `#gar`. Names that begin with it come first."""
    typed = unicodedata.normalize("NFKC", typed).removeprefix("@").removeprefix("[[")
    only_tags, words = typed.startswith("#"), typed.removeprefix("#")
    # A space at the end asks for a longer name.
    wanted = folded(words).strip() + " " * words.endswith(" ")
    matches = (
        (_closeness(wanted, entry.folded_name), place, entry)
        for place, entry in enumerate(_listed(index))
        if (wanted in entry.folded_name or wanted in entry.folded_path)
        and (entry.kind == "tag" or not only_tags)
    )
    return [_offer(index, match[-1]) for match in heapq.nsmallest(_OFFERS, matches)]


def _closeness(wanted: str, name: str) -> tuple[int, ...]:
    """It begins the name, begins a word, is inside one, or is only in the path. Then the shorter name."""
    return (
        not name.startswith(wanted),
        f" {wanted}" not in f" {name}",
        wanted not in name,
        len(wanted and name),
    )


def _listed(index: NoteIndex) -> list[_Entry]:
    """The newest notes first, with the fullest folders and the commonest tags among them."""
    state, entries = _entries.get(index, (None, []))
    if state is not (digests := index.digests()):
        notes = [_entry("note", note.title, note.path) for note in index.notes(limit=len(digests)).notes]
        folders = [_entry("folder", path.rpartition("/")[2], f"{path}/") for path in index.folders()]
        tags = [_entry("tag", tag, "") for tag in index.tags()]
        entries = [*notes[:4], *folders[:2], *tags[:2], *notes[4:], *folders[2:], *tags[2:]]
        _entries[index] = digests, entries
    return entries


def _entry(kind: Kind, name: str, path: str) -> _Entry:
    return _Entry(kind, name, path, folded(name), folded(without_suffix(path) if kind == "note" else path))


def _offer(index: NoteIndex, entry: _Entry) -> Offer:
    """By the shortest name that means it alone."""
    name = f"#{entry.name}" if entry.kind == "tag" else entry.path
    if entry.kind == "note":
        short = without_suffix(entry.path).rpartition("/")[2]
        name = short if _meant(index, short) == ("note", [entry.path]) else name
    mention = f"@{name}" if _PLAIN_NAME.fullmatch(name) else f'@"{name}"' if "]]" in name else f"@[[{name}]]"
    return Offer(entry.kind, entry.name, entry.path, mention)
