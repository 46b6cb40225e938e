"""The lines of a diff, with the words that differ marked."""

from collections.abc import Sequence

from assistant.ui.html.escaping import html_text, tag
from assistant.workspace import with_marked_words

_STYLES = {"+": ("ins", "added"), "-": ("del", "removed"), " ": ("div", "kept")}


def diff_html(lines: list[str], header: Sequence[str] = ()) -> str:
    """The `header` stands apart, since its lines begin like added and removed ones."""
    rows = [tag("div", "hunk", line) for line in header]
    for stretches in with_marked_words(lines):
        name, style = _STYLES.get(stretches[0][0][:1], ("div", "hunk"))
        inner = "".join(tag("mark", "word", text) if on else html_text(text) for text, on in stretches)
        rows.append(f'<{name} class="fn-{style}">{inner}</{name}>')
    return f'<div class="fn-diff">{"".join(rows)}</div>' if rows else ""
