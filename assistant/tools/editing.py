"""Tools that propose changes to notes. None writes: the user reviews the exact diff after the turn."""

import re
from collections.abc import Callable
from typing import Annotated, Literal

from assistant.search.terms import fold
from assistant.tools.context import ToolContext
from assistant.tools.formatting import one_line
from assistant.tools.notes import Filename, find_note, open_note
from assistant.tools.tool import Result, ToolError, tool
from assistant.vault.editing import body, properties
from assistant.vault.edits import Exists, is_logseq, new_path

CREATE, CREATE_PRIVATE = "create", "create private"


@tool(writes=True)
def add_tag(
    context: ToolContext, filename: Filename, tag: Annotated[str, "One, or several with commas"]
) -> Result:
    """Propose tags for a note, preferring those in use. For many notes, make all calls in one round."""
    path = _target(context, filename)
    in_use = {_tag_key(name): name for name in reversed(context.index.tags(context.parts.privacy.public))}
    asked = [name.strip().removeprefix("#") for name in re.split(r"[,，]| (?=#)", tag) if name.strip()]
    if not asked:
        raise ToolError("The tag is empty.")
    tags = [in_use.get(_tag_key(name), name) for name in asked]
    logseq = is_logseq(context.index.root, path)
    action = "add " + " ".join(f"#{name}" for name in tags)
    return _change(context, path, action, lambda data: properties.with_tags(path, data, tags, logseq))


@tool(timeout=300, writes=True)
def summarize_note(
    context: ToolContext,
    filename: Filename,
    summary: Annotated[str, "Your own, if you have read the note; else one is written"] = "",
) -> Result:
    """Propose a `summary` property for a note. To only tell the user what it says, use read_full_note."""
    note = open_note(context, filename)
    if not summary.strip():
        if context.summarize is None:
            raise ToolError("Read the note, then give its summary in the `summary` argument.")
        context.footprint.replies.append(
            context.summarize(context.settings.without_keys("\n".join(note.lines)))
        )
        summary = context.footprint.replies[-1].content
    if not (line := one_line(summary, 1000)):
        raise ToolError("The summary came back empty. Give one in the `summary` argument.")
    logseq = is_logseq(context.index.root, note.path)
    return _change(
        context,
        note.path,
        f"set summary: {line}",
        lambda data: properties.with_property(note.path, data, "summary", line, logseq),
    )


@tool(writes=True)
def create_note(
    context: ToolContext, filename: Annotated[str, "Like folder/Title.md"], content: str
) -> Result:
    """Propose a new Markdown note. Link other notes as [[Title]]; [n] numbers mean nothing in a note."""
    try:
        path = new_path(context.index.root, filename)
    except Exists:
        raise ToolError(
            f"A note called {one_line(filename)!r} already exists. Add to it with edit_note (append), or"
            " choose another name."
        ) from None
    data = body.new_note(content)
    if private := context.holds_private:
        data = properties.with_property(path, data, "private", True, is_logseq(context.index.root, path))
    action = CREATE_PRIVATE if private else CREATE
    return _result(
        context.parts.changes.propose(context.conversation, path, lambda _: data, action), path, action
    )


@tool(writes=True)
def edit_note(
    context: ToolContext,
    filename: Filename,
    content: Annotated[str, "The new text"],
    mode: Literal["", "append", "replace_section", "replace_text"] = "",
    heading: Annotated[str, "For replace_section"] = "",
    old_text: Annotated[str, "For replace_text: exact text that occurs once"] = "",
) -> Result:
    """Propose a change to a note. Read it first, unless you only append."""
    path = _target(context, filename)
    mode = mode or ("replace_text" if old_text else "replace_section" if heading else "append")
    if mode == "append":
        return _change(context, path, "append", lambda data: body.appended(path, data, content))
    if mode == "replace_section" and heading:
        action = f"replace section {one_line(heading, 80)}"
        return _change(context, path, action, lambda data: body.with_section(path, data, heading, content))
    if mode == "replace_text" and old_text:
        return _change(
            context, path, "replace text", lambda data: body.with_replaced(path, data, old_text, content)
        )
    raise ToolError(f"{mode} needs `{'heading' if mode == 'replace_section' else 'old_text'}`.")


def _target(context: ToolContext, filename: str) -> str:
    """A note in the folder, or one that this conversation has proposed to create."""
    allowed = (CREATE,) if context.remote else (CREATE, CREATE_PRIVATE)
    for edit in context.parts.changes.pending(context.conversation):
        if (
            fold(filename) in (fold(edit.path), fold(edit.path).removesuffix(".md"))
            and edit.actions[0] in allowed
        ):
            return edit.path
    return find_note(context, filename)


def _change(context: ToolContext, path: str, action: str, change: Callable[[bytes], bytes]) -> Result:
    def on_existing(data: bytes | None) -> bytes:
        if data is None:
            raise ToolError(f"{path} no longer exists.")
        return change(data)

    return _result(
        context.parts.changes.propose(context.conversation, path, on_existing, action), path, action
    )


def _result(edit: object, path: str, action: str) -> Result:
    if edit is None:
        return Result(
            f"Nothing to change: {path} has that already, or it is already proposed.", status="empty"
        )
    return Result(f"Proposed, not yet written; the user will review it. {path}: {action}")


def _tag_key(tag: str) -> str:
    """Book-Notes, book_notes and booknote are one tag."""
    return re.sub(r"[-_ ]|(?<=[a-z]{2}[^s])s$", "", fold(tag))
