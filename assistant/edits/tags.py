"""Renaming a tag or removing it, with its children, in a note's header and in its text."""

import re
from collections.abc import Callable, Iterator

from assistant.edits.front_matter import yaml_tag
from assistant.edits.properties import (
    Marked,
    checked_tag,
    lines_of_property,
    opened,
    others,
    without_property,
)
from assistant.edits.splices import NoteText, Refused, Splice
from assistant.locales import t
from assistant.text.terms import folded
from assistant.vault.context import App
from assistant.vault.markdown.header import TAG_KEYS
from assistant.vault.markdown.inline import Tag
from assistant.vault.properties import header_tags, is_private, listed_tags

# An item of a header's list, whole: after a key, a bullet, a bracket, a quote or a separator, and before one.
_ITEM = (
    r"""(?P<lead>(?:[:=\[,，、;；"']|^[ \t]*-?|(?= #))[ \t]*)"""
    r"""(?P<item>(?P<quote>["']?)(?P<open>#?\[\[|#)?(?P<name>{})"""
    r"""(?(open)(?:\]\])?)(?P=quote))(?=[ \t]*(?:[\],，、;；"']|$)|[ \t]+#)"""
)
_SEPARATOR_AFTER = re.compile(r"[ \t]*[,，、;；][ \t]*|[ \t]+(?=#\S)")
_SEPARATOR_BEFORE = re.compile(r"(?:[ \t]*[,，、;；])?[ \t]*\Z")


def tag_name(typed: str) -> str:
    return typed.strip().lstrip("#").removeprefix("[[").removesuffix("]]").strip("/ ")


def retagged(path: str, data: bytes, old: str, new: str, app: App = "other") -> bytes:
    """An empty `new` removes it. A tag that the header has already is not written twice."""
    first, note = opened(path, data, app)
    depth = old.count("/") + 1

    def renamed(tag: str) -> str:
        parts = tag.split("/")
        if folded("/".join(parts[:depth])) != folded(old):
            return tag
        return new and "/".join([new, *parts[depth:]])

    if new:
        checked_tag(new, spaces=first.header.style == "logseq")
    # Renaming #a to #a/b must not go on to #a/b/b, so each of the header's tags is done once.
    source = NoteText(path, data := first.spliced(*_in_text(first, renamed)), app)
    listed = header_tags(note.properties)
    final = {folded(tag) for tag in listed if renamed(tag) == tag}
    for tag in sorted((tag for tag in listed if renamed(tag) != tag), key=len, reverse=len(new) > len(old)):
        source = NoteText(
            path,
            data := _in_header(source, data, tag, "" if folded(renamed(tag)) in final else renamed(tag)),
            app,
        )
        final.add(folded(renamed(tag)))
    after = Marked.of(source)
    is_right = set(map(folded, after.tags)) == {folded(renamed(tag)) for tag in note.tags} - {""}
    if source.header.fault or not is_right or others(after, TAG_KEYS) != others(note, TAG_KEYS):
        raise Refused(t("edits.unusual_header", path=path, name="tags"))
    if is_private(first.scan) and not is_private(source.scan):
        raise Refused(t("edits.would_be_public", path=path))
    return data


def _in_text(source: NoteText, renamed: Callable[[str], str]) -> Iterator[Splice]:
    by_line: dict[int, list[Tag]] = {}
    for tag in source.scan.tags:
        if renamed(tag.name) != tag.name:
            by_line.setdefault(tag.line, []).append(tag)
    for number, tags in by_line.items():
        line = source.lines[number]
        for tag in reversed(tags):
            is_bracketed, name = line.startswith("#[[", tag.column), renamed(tag.name)
            is_closed = " " in tag.name and not is_bracketed  # As Bear writes it.
            end = line.index(tag.name, tag.column) + len(tag.name) + 2 * is_bracketed + is_closed
            before, after = line[: tag.column], line[end:]
            if name:
                line = before + (f"#[[{name}]]" if is_bracketed or " " in name else f"#{name}") + after
            elif re.search(r"(?:^|\s)[^\s#]*\w\W? $", before) and re.match(
                r"[,.;:!?]? \w|[.!?，。；：！？]", after
            ):
                line = before + tag.name + after  # It is a word of its sentence too.
            else:
                line = before + after.lstrip(" ") if after.strip() else before.rstrip(" ") + after
        if line.strip() or (len(by_line) > 1 and number + 1 == len(source.lines)):
            yield Splice(source.starts[number], source.end_of(number), line)
        else:
            yield source.without_lines(number, number)


def _in_header(source: NoteText, data: bytes, tag: str, name: str) -> bytes:
    note, pattern = Marked.of(source), re.compile(_ITEM.format(re.escape(tag)), re.MULTILINE)
    for key in (key for key in TAG_KEYS if tag in listed_tags(note.properties.get(key, ()))):
        if not name and listed_tags(note.properties[key]) == [tag]:
            return without_property(source.path, data, key)
        lines = lines_of_property(source, note, key)
        if not (
            lines
            and (found := pattern.search(source.text, source.starts[lines[0]], source.end_of(lines[-1])))
        ):
            break
        if name:
            # Alone and bare in YAML, a name such as `no` would turn into a boolean.
            is_bare = source.header.style == "yaml" and found["item"] == tag and tag in note.properties[key]
            return source.spliced(Splice(*found.span("name"), yaml_tag(name) if is_bare else name))
        start, end = found.span("item")
        number = source.text.count("\n", 0, start)
        ahead = source.text[source.starts[number] : start]
        if ahead.strip() in ("", "-") and not source.text[end : source.end_of(number)].strip(" ,"):
            return source.spliced(source.without_lines(number, number))
        if behind := _SEPARATOR_AFTER.match(source.text, end):
            return source.spliced(Splice(start, behind.end(), ""))
        gap = _SEPARATOR_BEFORE.search(ahead)
        return source.spliced(Splice(start - len(gap[0] if gap else ""), end, ""))
    raise Refused(t("edits.unusual_header", path=source.path, name="tags"))
