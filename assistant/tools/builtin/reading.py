"""Reading one note: in pages or from a place in it, with what it embeds, and with the notes around it."""

from collections.abc import Sequence
from typing import Annotated

from assistant.claims.citations import Source
from assistant.llm.tokens import estimate_tokens
from assistant.locales import t
from assistant.privacy.view import View
from assistant.search.results import NotePage, NoteSummary, Tie
from assistant.search.tables.results import Place, Table, Value
from assistant.text.lines import one_line, part_around
from assistant.text.sentences import split_sentences
from assistant.tools.builtin.embeds import passages_of, with_embeds
from assistant.tools.builtin.notes import Count, fitting_lines, open_note, row_sources
from assistant.tools.tool import PASSAGE_OVERHEAD, Budget, PageSize, Result, ToolError, tool
from assistant.vault.notes import Note

_MOST_RELATED = 200
_LONGEST_SENTENCE = 240
_STRETCH = 60
_TIES: dict[Tie, str] = {
    "link": "It links to",
    "mention": "Its text names these, but does not link to them",
    "mentioned_by": "These name it, but do not link to it",
    "similar": "Nearest in meaning",
}


@tool(mcp=True)
def read_full_note(
    view: View,
    budget: PageSize,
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
    lines, backlinks = list[str](), related.pop("backlink", NotePage((), 0))
    left = budget // 3 if backlinks.total else budget - 200
    for number, how in enumerate(sorted(related, key=lambda how: related[how].total)):
        shown = fitting_lines((group := related[how]).notes, left // (len(related) - number), {})
        left -= estimate_tokens("\n".join(shown))
        rest = ", cut; find_text or query_notes has the rest" * (len(shown) < group.total)
        lines += [f"{_TIES[how]} ({len(shown)} of {group.total}{rest}):", *shown]
    found = [_linking(view, other, note.path) for other in backlinks.notes]
    cells: list[list[Value]] = [[place.path, place.line, text] for place, text in found]
    table = Table(["path", "line", "text"], cells, backlinks.total, [place for place, _ in found])
    text = f"{backlinks.total} notes link to {one_line(note.path)}."
    total = Source(
        t("tables.title_backlinks", title=note.title),
        text,
        query=note.path,
        table=table,
        asked_as="backlinks",
    )

    def cut(count: int) -> str:
        return f"Cut: only {count} are listed. For all, use query_notes on links." * (count < backlinks.total)

    rows, lead = row_sources(view, found), "One sentence from each:"
    return Result("", (total,), "\n".join(lines), rows=rows, rows_lead=lead, cut=cut)


def _linking(view: View, summary: NoteSummary, target: str) -> tuple[Place, str]:
    """The sentence with the link. One in the text says more than one in a property."""
    note = view.read(summary.path)
    links = [link for link in note.links if view.resolve(note.path, link) == target]
    if not links:  # It was edited just now.
        return Place(note.path), ""
    link, at = min(links, key=lambda link: link.line < note.scan.header.end), 0
    for sentence in split_sentences(note.lines[link.line]):
        if link.column < at + len(sentence):
            return Place(note.path, link.line + 1), part_around(sentence, link.column - at, _LONGEST_SENTENCE)
        at += len(sentence)
    return Place(note.path, link.line + 1), ""


def _outline(note: Note, budget: int) -> str:
    """Lower levels are left out until it fits, and then entries all along."""
    headings = note.scan.headings
    entries = [
        (at, heading.level, f"{'#' * heading.level} {heading.text}") for at, heading in headings.items()
    ]
    # An outliner's page, or a long diary, may have no headings for thousands of lines.
    last = 0
    for block in note.scan.blocks:
        if (at := block.lines.start) in headings:
            last = at
        elif block.column == 0 and at - last >= _STRETCH:
            entries.append((last := at, 0, part_around(note.lines[at], 0, 40)))
    for level in sorted({entry[1] for entry in entries} | {0}, reverse=True):
        shown = [f"{at + 1} {text}" for at, own, text in sorted(entries) if own <= level]
        cost = sum(estimate_tokens(entry) + 1 for entry in shown)
        if cost <= budget - 40 or level <= 2:
            break
    shown = shown[:: cost // max(budget - 40, 1) + 1]
    cut = f" (only {len(shown)} of {len(entries)} entries)" * (len(shown) < len(entries))
    return "\n".join([f"Go to a `heading` or a `line`. Outline of its {len(note.lines)} lines{cut}:", *shown])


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
