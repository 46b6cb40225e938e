"""An edit's diff, coloured, with every changed line."""

from assistant.ui.literal import tag
from assistant.workspace import Edit

_STYLES = {"+": ("ins", "added"), "-": ("del", "removed"), " ": ("div", "kept")}


def to_html(edit: Edit) -> str:
    lines = edit.diff.removesuffix("\n").split("\n")
    # The path is shown above the diff, so its header stays only if it spells out a hidden character.
    header = [] if lines[1:2] == [f"+++ b/{edit.path}"] else lines[:2]
    rows = [tag("div", "hunk", line) for line in header]
    rows += [tag(*_STYLES.get(line[:1], ("div", "hunk")), line) for line in lines[2:]]
    return f'<div class="fn-diff">{"".join(rows)}</div>'
