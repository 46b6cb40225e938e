"""Figures as a page shows them: a row of large ones, or a small table."""

from collections.abc import Iterable, Mapping

from assistant.ui.html.escaping import html_text, tag


def headline(figures: Mapping[str, str]) -> str:
    """By their names. The figures themselves are HTML."""
    cells = (
        f'<div>{tag("div", "section", name)}<div class="fn-figure">{html}</div></div>'
        for name, html in figures.items()
    )
    return f'<div class="fn-figures">{"".join(cells)}</div>'


def table(style: str, headings: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    """Headings and cells are text."""
    head = "".join(f'<th scope="col">{html_text(text)}</th>' for text in headings)
    body = "".join(f"<tr>{''.join(f'<td>{html_text(text)}</td>' for text in row)}</tr>" for row in rows)
    return f'<table class="fn-grid fn-{style}"><tr>{head}</tr>{body}</table>'
