"""Reading one note: in pages or from a place in it, with what it embeds, and with the notes around it."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from assistant.claims.citations import Source
from assistant.llm.tokens import estimate_tokens
from assistant.privacy.view import View
from assistant.search.results import NoteSummary, Tie
from assistant.search.tables.results import Place
from assistant.text.lines import one_line
from assistant.text.sentences import split_sentences
from assistant.tools.builtin.embeds import passages_of, with_embeds
from assistant.tools.builtin.notes import Count, fitting_lines, open_note, row_sources
from assistant.tools.tool import PASSAGE_OVERHEAD, Budget, Result, ToolError, tool
from assistant.vault.notes import Note

_MOST_RELATED = 200
_LONGEST_SENTENCE = 240
_TIES: dict[Tie, str] = {
    "link": "It links to",
    "mention": "It names, with no link",
    "mentioned_by": "Named, with no link, in",
    "similar": "Nearest in meaning",
}


@tool(mcp=True)
def read_full_note(
    view: View,
    budget: Budget,
    /,
    filename: str,
    page: Count = 1,
    heading: Annotated[str, "Or a ^block"] = "",
    line: int = 0,
) -> Result:
    """Read a note, one section, or from a line on. A long one comes in pages, with an outline."""
    note = open_note(view, filename)
    if not heading and filename.strip("[]! ") not in note.path and not note.title.endswith(filename):
        heading = filename.strip("[]! ").partition("|")[0].partition("#")[2]
    if heading:
        lines, part = note.scan.lines_at(heading.lstrip("# ") or heading), f", {one_line(heading)}"
        if lines is None:
            raise ToolError(f"{note.path} has no {one_line(heading)!r}. {_outline(note, budget // 2)}")
    elif line > 1:
        if line > len(note.lines):
            raise ToolError(f"{note.path} ends at line {len(note.lines)}.")
        # With the passage that the line stands in.
        first = min((c.start_line for c in note.chunks if c.end_line >= line), default=line)
        lines, part = range(first - 1, len(note.lines)), f", from line {first}"
    else:
        lines, part = None, ""
    passages = list(with_embeds(view, passages_of(view, note, lines)))
    pages, outline = _pages(passages, budget - 100), ""
    if len(pages) > 1 and not part:
        outline = _outline(note, budget // 4)
        pages = _pages(passages, budget - 100, estimate_tokens(outline))
    if page > len(pages):
        raise ToolError(f"{note.path}{part} ends at page {len(pages)}.")
    is_last = page == len(pages)
    more = (
        f"End of the {'part' if heading else 'note'}." if is_last else f"It goes on: ask for page {page + 1}."
    )
    lead = f"{one_line(note.path)}{part}, page {page} of {len(pages)}."
    return Result(f"{lead} {outline}".strip() if page == 1 else lead, tuple(pages[page - 1]), more)


@tool(mcp=True)
def related_notes(view: View, budget: Budget, /, filename: str) -> Result:
    """A note's backlinks with their sentences, its links and mentions, and similar notes."""
    note = open_note(view, filename)
    related = view.related(note.path, _MOST_RELATED)
    if not related:
        return Result(f"No note is related to {one_line(note.path)}.", status="empty")
    lines, backlinks = [f"Related to {one_line(note.path)}."], related.pop("backlink", None)
    left = budget // 2 if backlinks else budget - 200
    for number, how in enumerate(sorted(related, key=lambda how: related[how].total)):
        shown = fitting_lines((group := related[how]).notes, left // (len(related) - number), {})
        left -= estimate_tokens("\n".join(shown))
        rest = ", cut; find_text or query_notes has the rest" * (len(shown) < group.total)
        lines += [f"{_TIES[how]} ({len(shown)} of {group.total}{rest}):", *shown]
    if not backlinks:
        return Result("\n".join([*lines, "No note links to it."]))

    def cut(count: int) -> str:
        return f"Cut: only {count} are listed. For all, use query_notes on links." * (count < backlinks.total)

    rows = row_sources(view, [_linking(view, other, note.path) for other in backlinks.notes], dated=True)
    return Result("\n".join(lines), rows=rows, rows_lead=f"Linked from {backlinks.total} notes:", cut=cut)


def _linking(view: View, summary: NoteSummary, target: str) -> tuple[Place, str]:
    """The sentence with the link. One in the text says more than one in a property."""
    note = view.read(summary.path)
    links = [link for link in note.links if view.resolve(note.path, link) == target]
    if not links:  # It was edited just now.
        return Place(note.path), ""
    link, at = min(links, key=lambda link: link.line < note.scan.header.end), 0
    for sentence in split_sentences(note.lines[link.line]):
        if link.column < at + len(sentence):
            start = max(link.column - at - _LONGEST_SENTENCE // 2, 0) * (len(sentence) > _LONGEST_SENTENCE)
            return Place(note.path, link.line + 1), "…" * bool(start) + one_line(
                sentence[start:], _LONGEST_SENTENCE
            )
        at += len(sentence)
    return Place(note.path, link.line + 1), ""


def _outline(note: Note, budget: int) -> str:
    """Lower levels are left out until it fits, and then the end."""
    headings = note.scan.headings
    if not headings:
        return f"It has {len(note.lines)} lines and no headings: find_text finds a line to go to."
    levels = sorted({heading.level for heading in headings.values()}, reverse=True)
    for level in levels:
        entries = [f"{at + 1} {'#' * h.level} {h.text}" for at, h in headings.items() if h.level <= level]
        if len(shown := list(_within(entries, budget - 40))) == len(entries) or level == levels[-2:][0]:
            break
    cut = f" ({len(shown)} of {len(headings)} headings)" * (len(shown) < len(headings))
    return "\n".join([f"Go to a `heading` or a `line`. Outline of its {len(note.lines)} lines{cut}:", *shown])


def _within(entries: list[str], budget: int) -> Iterator[str]:
    for entry in entries:
        if (budget := budget - estimate_tokens(entry) - 1) < 0:
            return
        yield entry


def _pages(passages: Sequence[Source], budget: int, taken: int = 0) -> list[list[Source]]:
    """So much of the first is `taken`."""
    pages: list[list[Source]] = [[]]
    left = budget - taken
    for passage in passages:
        cost = estimate_tokens(passage.text + passage.heading) + PASSAGE_OVERHEAD * 2
        if cost > left and pages[-1]:
            pages.append([])
            left = budget
        pages[-1].append(passage)
        left -= cost
    return pages
