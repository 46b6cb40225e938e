"""Tools that propose changes to notes. None writes: the user reviews the exact diff after the turn."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Annotated, Literal

from assistant.claims.proposals import flaws_of
from assistant.config.settings import Settings
from assistant.edits import body, properties
from assistant.edits.chores import on_note
from assistant.edits.pending import Change, Proposal
from assistant.edits.records import CREATE
from assistant.edits.splices import Exists, writable
from assistant.llm.tokens import estimate_tokens
from assistant.privacy.view import View
from assistant.text.lines import one_line
from assistant.text.terms import folded
from assistant.tools.builtin.notes import find_note, open_note
from assistant.tools.tool import Result, Summarizer, ToolError, tool
from assistant.vault.names import clean_name

PROPOSED = "Proposed, not yet written; the user will review it."
_OTHER_START = (
    "If one of the user's templates fits this note, call again with `template`, to replace it: {choices}."
)
_MOST_SUMMARY_PARTS = 50


@tool(writes=True, mcp=True)
def add_tag(view: View, /, filename: str, tag: Annotated[str, "One, or several with commas"]) -> Result:
    """Propose tags for a note, preferring those in use."""
    path = note_to_edit(view, filename)
    asked = [name.strip().removeprefix("#") for name in re.split(r"[,，]| (?=#)", tag) if name.strip()]
    if not asked:
        raise ToolError("The tag is empty.")
    tags = list(map(view.usual_spelling, asked))
    logseq = view.drafting.is_logseq(path)
    action = "add " + " ".join(f"#{name}" for name in tags)
    return _change(view, path, action, lambda data: properties.with_tags(path, data, tags, logseq))


@tool(timeout=1800, writes=True, mcp=True)
def summarize_note(
    view: View,
    summarizer: Summarizer | None,
    /,
    filename: str,
    summary: Annotated[str, "Optional: your own"] = "",
) -> Result:
    """Propose a `summary` property. To only say what a note holds, use read_full_note."""
    note = open_note(view, filename)
    summary = summary.strip() or _summary(summarizer, "\n".join(note.lines))
    if not (line := one_line(summary, 1000)):
        raise ToolError("The summary came back empty. Give one in the `summary` argument.")
    logseq = view.drafting.is_logseq(note.path)
    return _change(
        view,
        note.path,
        f"set summary: {line}",
        lambda data: properties.with_property(note.path, data, "summary", line, logseq),
    )


@tool(writes=True, mcp=True)
def create_note(
    view: View, /, filename: Annotated[str, "Title or folder/Title"], content: str = "", template: str = ""
) -> Result:
    """Propose a new note. Link notes as [[name]], and never cite as [n]."""
    try:
        path = view.drafting.new_path(filename)
    except Exists:
        raise ToolError(
            f"A note called {one_line(filename)!r} already exists. Add to it with edit_note (append), or"
            " choose another name."
        ) from None
    templates, content = view.drafting.templates(), view.drafting.linked(path, content)
    choices = one_line(", ".join(templates), 600) or "none"
    if not template.strip():
        data = body.new_note(content)
        result = _propose(view, Change(path, lambda _: data, CREATE))
        return replace(result, footer=_OTHER_START.format(choices=choices)) if templates else result
    wanted = folded(clean_name(template.strip("[] ")))
    if not (name := next((name for name in templates if folded(name) == wanted), None)):
        raise ToolError(f"No template is called {one_line(template)!r}. The templates are: {choices}.")
    start, data = view.drafting.from_template(path, name, templates[name], writable(content))
    return _propose(view, Change(path, lambda _: data, CREATE), start)


@tool(writes=True, mcp=True)
def edit_note(
    view: View,
    settings: Settings,
    /,
    filename: str,
    content: Annotated[str, "The new text"],
    mode: Literal["", "append", "replace_section", "replace_text"] = "",
    heading: Annotated[str, "For replace_section"] = "",
    old_text: Annotated[str, "For replace_text: exact text that occurs once"] = "",
) -> Result:
    """Propose a change to a note. Read it first, unless you only append."""
    path, masks = note_to_edit(view, filename), settings.masks
    content = content if "[[" in old_text else view.drafting.linked(path, content)
    mode = mode or ("replace_text" if old_text else "replace_section" if heading else "append")
    if mode == "append" and heading:
        raise ToolError("append adds to the note's end. To add under a heading, use replace_text.")
    if mode == "append":
        return _change(view, path, "append", lambda data: body.appended(path, data, content))
    if mode == "replace_section" and heading:
        action = f"replace section {one_line(heading, 80)}"
        return _change(
            view, path, action, lambda data: body.with_section(path, data, heading, content, masks)
        )
    if mode == "replace_text" and old_text:
        return _change(
            view,
            path,
            "replace text",
            lambda data: body.with_replaced(path, data, old_text, content, masks),
        )
    raise ToolError(f"{mode} needs `{'heading' if mode == 'replace_section' else 'old_text'}`.")


def note_to_edit(view: View, filename: str) -> str:
    """A note in the folder, or one that this conversation has proposed to create."""
    return view.drafting.proposed(filename.strip()) or find_note(view, filename)


def _change(view: View, path: str, action: str, change: Callable[[bytes], bytes]) -> Result:
    return _propose(view, on_note(path, action, change))


def _propose(view: View, change: Change, start: bytes | None = None) -> Result:
    """`start` is the part of a new note that the model did not write."""
    versions: list[tuple[bytes | None, bytes]] = []

    def recorded(data: bytes | None) -> bytes:
        versions.append((data, new := change.change(data)))
        return new

    if not view.drafting.propose(Proposal([change._replace(change=recorded)])).edits:
        if versions and versions[-1][0] != versions[-1][1]:
            return Result(f"That takes back what was proposed for {change.path}. It stays as it is.")
        return Result(
            f"Nothing to change: {change.path} has that already, or it is already proposed.", status="empty"
        )
    flaws = flaws_of(
        view, change.path, start or versions[-1][0], versions[-1][1], view.exposure.seen.quotable
    )
    advice = ["Mend these with another call, or tell the user:", *(f"- {flaw}" for flaw in flaws)]
    return Result("\n".join([f"{PROPOSED} {change.path}: {change.action}", *advice * bool(flaws)]))


def _summary(summarizer: Summarizer | None, text: str) -> str:
    """Of all the text. What is too long for one request is summarized in parts, and then the summaries."""
    if summarizer is None:
        raise ToolError("Read the note, then give its summary in the `summary` argument.")
    most = _MOST_SUMMARY_PARTS
    while len(parts := list(islice(_parts(text, summarizer.tokens), most + 1))) <= most:
        summaries = list(map(summarizer.summarize, parts))
        if len(parts) <= 1 or not all(summaries):
            return summaries[0] if len(parts) == 1 else ""
        text, most = "\n\n".join(summaries), len(parts) - 1
    raise ToolError(
        f"The note is too long for this model to summarize in {_MOST_SUMMARY_PARTS} parts. Tell the user so."
    )


def _parts(text: str, tokens: int) -> Iterator[str]:
    """Cut at the end of a line, where there is one."""
    start = 0
    while start < len(text):
        part = text[start : start + tokens * 5]
        while (size := estimate_tokens(part)) > tokens:
            part = part[: len(part) * tokens // size]
        if start + len(part) < len(text):
            part = part[: part.rfind("\n", len(part) // 2) + 1] or part
        yield part
        start += len(part)
