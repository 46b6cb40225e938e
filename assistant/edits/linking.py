"""Spelling the wikilinks in new text so that they work in the folder's own app.

A model links by a note's title, which Obsidian does not resolve, or by its path, which Logseq does not.
"""

import posixpath
import re
from collections.abc import Callable
from datetime import datetime, time
from urllib.parse import quote

from assistant.edits.naming import UNLINKABLE, is_logseq
from assistant.edits.splices import Splice, with_splices
from assistant.search.index import NoteIndex
from assistant.text.code import outside_code, unquoted
from assistant.text.dates import date_in_name, is_only_date
from assistant.text.terms import folded
from assistant.vault.context import app_of
from assistant.vault.daily import formatted
from assistant.vault.markdown.inline import Link, split_target
from assistant.vault.names import clean_name, format_of, is_markdown

_WIKILINK = outside_code(r"(?<![!(#])\[\[(?P<inside>[^\[\]\n]+)\]\]", indented=False)


def with_working_links(index: NoteIndex, path: str, text: str, find: Callable[[str], list[str]]) -> str:
    """For `text` that goes into the note at `path`. `find` gives the notes that a name may mean."""
    app = "logseq" if is_logseq(index.root, path) else app_of(index.root)

    def respelled(inside: str) -> str | None:
        name, _, label = inside.replace("\\|", "|").partition("|")
        target, spot = split_target(name)
        if len(found := find(target) if target else []) != 1:
            return None
        (file,) = found
        if app == "logseq":
            return _in_logseq(index, path, file, target, label, spot)
        if app == "obsidian" and index.resolver().resolve(path, Link(target, wiki=True)):
            return None
        stem = posixpath.basename(file).removesuffix(".md")
        own = stem if app == "dendron" or index.resolver().find(stem) == [file] else file.removesuffix(".md")
        if UNLINKABLE.search(own):
            return f"[{label or target}]({_address(path, file)})"
        label = label or (target if folded(posixpath.basename(target)) != folded(stem) else "")
        own += f"#{'-'.join(spot.lower().split()) if app == 'dendron' else spot}" * bool(spot)
        return f"[[{'|'.join(filter(None, (label, own) if app == 'dendron' else (own, label)))}]]"

    splices = []
    for link in unquoted(_WIKILINK, text) if app != "other" else ():
        if new := respelled(link["inside"]):
            is_in_table = re.search(
                r"(?:^|\n)[ \t>]*\|[^\n]*\Z", text[max(link.start() - 2000, 0) : link.start()]
            )
            splices.append(Splice(*link.span(), new.replace("|", "\\|") if is_in_table else new))
    return with_splices(text, splices)


def _address(path: str, file: str) -> str:
    return quote(posixpath.relpath(file, posixpath.dirname(path) or "."))


def _in_logseq(index: NoteIndex, path: str, file: str, target: str, label: str, spot: str) -> str | None:
    """A page goes by its title property or its file's name, a journal by its day, and none has headings."""
    if not is_markdown(file) and not ((kind := format_of(file)) and kind.is_note):
        return f"[{label or posixpath.basename(file)}]({_address(path, file)})"
    note, name = index.read(file), clean_name(file)
    if is_only_date(name) and (day := date_in_name(name)):
        name = formatted(datetime.combine(day, time()), "MMM Do, YYYY")
    name = ", ".join(note.properties.get("title", ())) or name
    if folded(target) in map(folded, (name, *note.aliases)) and not (label or spot):
        return None
    return f"[{label}]([[{name}]])" if label else f"[[{name}]]"
