"""Tools that propose chores. Requests list them only once a conversation turns to such things."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Literal

from pydantic import Field

from assistant.edits.pending import Proposal
from assistant.edits.splices import Exists
from assistant.edits.tags import tag_name
from assistant.privacy.view import View
from assistant.text.lines import one_line
from assistant.tools.builtin.editing import PROPOSED, note_to_edit
from assistant.tools.tool import Result, ToolError, tool

_NAMED = 10
_ASKED_FOR = re.compile(
    r"\b(?:re-?nam|mov(?:e|ing)|fil(?:e|ing)\b|archiv|trash|delet|remov|rid of|merg|combin|duplicat|tidy"
    r"|clean|(?:re-?)?organi[sz]|inbox|(?:re|un)?tag|propert|status|tick|check(?:ed)? off|mark|done\b|finish"
    r"|complet|cancel|re-?open|captur|jot|log\b|daily|set\b|put\b|sort|chang|call (?:it|them|this))"
    r"|改|命名|移|搬|放[到进入]|归档|删|回收站|合并|重复|整理|清理|收件箱|标签|属性|状态|勾"
    r"|完成|做完|取消|重新打开|标记|设[为成置]|记[下一到进入]|日记",
    re.IGNORECASE,
)


@tool(timeout=300, writes=True, mcp=True, listed_for=_ASKED_FOR)
def move_note(view: View, /, filename: str, to: Annotated[str, "A new name, a path, or a folder/"]) -> Result:
    """Propose to move or rename a note, an attachment or a folder. Links are mended for you."""
    path = _file(view, filename)
    with _taken(to):
        proposal = view.drafting.chores.move(path, to)
        return _propose(view, proposal, f"move {path} to {proposal.moves[0].to}")


@tool(timeout=300, writes=True, mcp=True, listed_for=_ASKED_FOR)
def trash_note(view: View, /, filename: str) -> Result:
    """Propose to put a note in the trash."""
    path = _file(view, filename)
    return _propose(view, view.drafting.chores.trash([path]), f"put {path} in the trash")


@tool(timeout=300, writes=True, mcp=True, listed_for=_ASKED_FOR)
def merge_notes(
    view: View, /, filenames: list[str], into: Annotated[str, "One of them, or a new name"]
) -> Result:
    """Propose to merge notes, with their properties. Links follow, and the others go to the trash."""
    paths = [note_to_edit(view, name) for name in filenames]
    with _taken(into):
        path = (
            note_to_edit(view, into)
            if view.drafting.proposed(into) or view.find(into)
            else view.drafting.new_path(into)
        )
    others = ", ".join(other for other in paths if other != path)
    return _propose(view, view.drafting.chores.merge(paths, path), f"merge {others} into {path}")


@tool(timeout=600, writes=True, mcp=True, listed_for=_ASKED_FOR)
def rename_tag(view: View, /, old: str, new: Annotated[str, "Empty removes it"] = "") -> Result:
    """Propose to rename, merge or remove a tag and its children, in all notes."""
    what = f"rename #{tag_name(old)} to #{tag_name(new)}" if tag_name(new) else f"remove #{tag_name(old)}"
    return _propose(view, view.drafting.chores.retag(old, new), what)


@tool(timeout=600, writes=True, mcp=True, listed_for=_ASKED_FOR)
def set_property(
    view: View,
    /,
    filenames: Annotated[list[str], Field(min_length=1)],
    name: str,
    value: Annotated[str, 'A list as ["a","b"]. Empty or null removes it'] = "",
) -> Result:
    """Propose to set or remove a property on many notes."""
    paths = [note_to_edit(view, filename) for filename in filenames]
    what = f"set {name} to {one_line(value, 80)}" if value.strip() else f"remove the property {name}"
    return _propose(view, view.drafting.chores.set_property(paths, name, value), what)


@tool(writes=True, mcp=True, listed_for=_ASKED_FOR)
def set_task(
    view: View,
    /,
    filename: str,
    line: Annotated[int, Field(ge=1)],
    status: Literal["done", "cancelled", "open"],
) -> Result:
    """Propose to tick, cancel or reopen a task. query_notes gives its line."""
    path = note_to_edit(view, filename)
    return _propose(
        view, view.drafting.chores.set_task(path, line, status), f"make the task on line {line} {status}"
    )


@tool(writes=True, mcp=True, listed_for=_ASKED_FOR)
def capture(view: View, /, text: str) -> Result:
    """Propose to add a thought to today's daily note."""
    proposal = view.drafting.chores.capture(text)
    if not view.may_know(proposal.changes[0].path):
        raise ToolError("The daily notes are private. Tell the user to type /capture and the text.")
    return _propose(view, proposal, "add it to today's daily note")


def _file(view: View, name: str) -> str:
    if path := view.drafting.proposed(name.strip()):
        return path
    if len(matches := view.drafting.find_file(name)) > 1:
        raise ToolError(f"Several match. Give one path: {'; '.join(map(one_line, matches))}")
    if not matches:
        raise ToolError(
            f"No note, file or folder is called {one_line(name)!r}. Find its path with list_notes."
        )
    return matches[0]


@contextmanager
def _taken(name: str) -> Iterator[None]:
    """What has that name may be hidden, so its own spelling is not given."""
    try:
        yield
    except Exists:
        raise ToolError(
            f"{one_line(name)!r} is taken, and nothing is overwritten. Choose another name."
        ) from None


def _propose(view: View, proposal: Proposal, what: str) -> Result:
    edits, refused, mends = view.drafting.propose(proposal)
    changed = [edit.path for edit in edits if edit.kind == "text"]
    broken = [f"{path}:{line}" for move in proposal.moves for path, line in mends.breaking.get(move.path, ())]
    mended = list(mends.notes) if proposal.moves else []
    view.tell_of([*changed, *refused, *mended, *(place.rpartition(":")[0] for place in broken)])
    if refused and not edits:
        raise ToolError(_some(list(refused.values())))
    if not edits:
        return Result("Nothing to change: no note needs that, or it is already proposed.", status="empty")
    lists = {
        "Notes that change": changed,
        "Files whose links are mended, for all the proposed moves": mended,
        "Links that will break": broken,
        "Left out": list(refused.values()),
    }
    lines = (f"{title} ({len(items)}): {_some(items)}" for title, items in lists.items() if items)
    return Result("\n".join([f"{PROPOSED} It is to {what}.", *lines]))


def _some(items: list[str]) -> str:
    return "; ".join(map(one_line, items[:_NAMED])) + "; …" * (len(items) > _NAMED)
