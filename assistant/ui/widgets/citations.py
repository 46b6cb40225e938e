"""An answer with its verdicts: a mark for each sentence, the tally, and the list of sources."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import streamlit as st

from assistant.locales import t
from assistant.ui.html.escaping import html_text, tag
from assistant.ui.html.markdown import Sentence, host_of, link, to_html
from assistant.workspace import YEARS, Checked, Citation, Claim, Evidence, Source, markers, one_line, tally

_LONGEST_HINT = 240


class Mark(NamedTuple):
    """A sentence and one of its sources. An uncited sentence has none, and a marker may be in no sentence."""

    claim: Claim | None
    citation: Citation | None

    @property
    def evidence(self) -> list[Evidence]:
        lines = self.claim.evidence if self.claim else ()
        return [line for line in lines if self.citation and line.source == self.citation.id]


class Answer:
    """`key` tells it from the others on its page."""

    def __init__(self, key: int, text: str, checked: Checked) -> None:
        self.key, self.text, self.checked = key, text, checked
        by_id = {citation.id: citation for citation in checked.citations}
        written = [(marker.start, n) for marker in markers(text) for n in marker.ids if n in by_id]
        # Stored ids run through a whole conversation, and the reader sees 1, 2, 3.
        self.numbers = _numbered([*(n for _, n in written), *by_id])
        self.citations = [by_id[n] for n in self.numbers]
        placed = [
            (claim.start, Mark(claim, by_id.get(n)))
            for claim in checked.claims
            for n in claim.citations or [0]
        ]
        placed += [
            (at, Mark(None, by_id[n]))
            for at, n in written
            if not any(claim.start <= at < claim.end for claim in checked.claims)
        ]
        ordered = [mark for _, mark in sorted(placed, key=lambda pair: pair[0])]
        marked = {mark.citation.id for mark in ordered if mark.citation}
        # In reading order, which Next and Previous follow.
        self.marks = [*dict.fromkeys(ordered), *(Mark(None, c) for c in self.citations if c.id not in marked)]
        self._places = {(m.claim, m.citation.id if m.citation else 0): at for at, m in enumerate(self.marks)}

    def place(self, claim: Claim | None, cited: int) -> int | None:
        """Among the marks. With no such sentence, that of the first to cite the source."""
        citing = (at for (_, n), at in self._places.items() if n == cited)
        return self._places[claim, cited] if (claim, cited) in self._places else next(citing, None)

    def opener(self, place: int | None, inner: str, attributes: str) -> str:
        """`inner` and `attributes` are HTML."""
        return f'<button type="button" data-citation="{self.key}-{place}"{attributes}>{inner}</button>'

    def mark(self, claim: Claim | None, cited: int) -> str | None:
        """0 stands for no source."""
        if (place := self.place(claim, cited)) is None:
            return None
        mark = self.marks[place]
        verdict, said = verdict_of(mark)
        source = mark.citation and mark.citation.source
        lines = (one_line(self.checked.text_of(line), _LONGEST_HINT) for line in mark.evidence)
        shown = f"[{self.numbers[cited]}]" if cited else ""
        data = {
            "aria-label": f"{shown} {said}".strip(),
            "data-verdict": " · ".join(filter(None, [said, reason_of(mark)])),
            "data-lines": "\n".join(lines),
            "data-origin": f"{source.title} · {location(source, *mark.evidence)}" if source else "",
        }
        attributes = "".join(f' {name}="{html_text(value)}"' for name, value in data.items())
        return self.opener(place, shown, f' class="fn-mark fn-{verdict}"{attributes}')


def _numbered(ids: Iterable[int]) -> dict[int, int]:
    return {cited: number for number, cited in enumerate(dict.fromkeys(ids), 1)}


def verdict_of(mark: Mark) -> tuple[str, str]:
    """Its style, and its word for the user."""
    if not (claim := mark.claim):
        is_sound = mark.citation and mark.citation.source and mark.citation.fault != "changed"
        return ("plain", "") if is_sound else ("doubtful", t("verdicts.doubtful"))
    return "unchecked" if claim.grade == "unchecked" else claim.verdict, t(f"verdicts.{claim.grade}")


def reason_of(mark: Mark) -> str:
    if mark.claim:
        return mark.claim.reason
    return mark.citation.problem if mark.citation and verdict_of(mark)[0] == "doubtful" else ""


def badge(mark: Mark) -> str:
    verdict, said = verdict_of(mark)
    return tag("span", f"verdict fn-{verdict}", said) + tag("span", "meta", reason_of(mark)) if said else ""


def draw_draft(text: str) -> None:
    """While it streams. Its marks have the numbers that they will keep."""
    numbers = _numbered(n for marker in markers(text) for n in marker.ids if n not in YEARS)
    marks = {cited: tag("span", "mark fn-unchecked", f"[{number}]") for cited, number in numbers.items()}
    st.markdown(to_html(text, marks.get), unsafe_allow_html=True)


def draw_text(answer: Answer) -> None:
    # Where nothing is cited, the tally says so once for all sentences.
    claims = answer.checked.claims if answer.citations else ()
    sentences = [_sentence(answer, claim) for claim in claims]
    st.markdown(to_html(answer.text, partial(answer.mark, None), sentences), unsafe_allow_html=True)


def _sentence(answer: Answer, claim: Claim) -> Sentence:
    cited = claim.citations or (0,)
    places = " ".join(f"{answer.key}-{answer.place(claim, n)}" for n in cited)
    has_marker = claim.citations and markers(answer.text[claim.start : claim.end])
    added = "" if has_marker else "".join(answer.mark(claim, n) or "" for n in cited)
    attributes = f' class="fn-sentence fn-is-{claim.verdict}" data-marks="{places}"'
    return Sentence(claim.start, claim.end, partial(answer.mark, claim), attributes, added)


def draw_sources(answer: Answer) -> None:
    if html := tally_line(answer.checked) + source_list(answer):
        st.html(html)


def tally_line(checked: Checked) -> str:
    styles = {verdict_of(Mark(claim, None))[0] for claim in checked.claims}
    worst = next((style for style in ("doubtful", "uncited", "unchecked", "backed") if style in styles), None)
    return tag("div", f"tally fn-{worst}", tally(checked.claims)) if worst else ""


def source_list(answer: Answer) -> str:
    entries = "".join(f"<li>{_entry(answer, citation)}</li>" for citation in answer.citations)
    return entries and f'<ul class="fn-sources" aria-label="{t("ui.sources")}">{entries}</ul>'


def _entry(answer: Answer, citation: Citation) -> str:
    details = ""
    if source := citation.source:
        details = f"{tag('span', 'title', source.title)} {tag('span', 'where', location(source))}"
        if source.table:
            details += " " + tag("span", "meta fn-total", t("results.show"))
    if citation.problem:
        details += tag("span", "problem", t("verdicts.in_doubt", problem=citation.problem))
    inner = f"{tag('span', 'mark', f'[{answer.numbers[citation.id]}]')}<span>{details}</span>"
    if source and source.url and host_of(source.url) and not source.path:
        return link(source.url, inner, ' class="fn-source"')
    # An entry that tells of a doubt opens the sentence that is in doubt.
    doubts = (c for c in answer.checked.claims if c.verdict == "doubtful" and citation.id in c.citations)
    return answer.opener(answer.place(next(doubts, None), citation.id), inner, ' class="fn-source"')


def location(source: Source, *lines: Evidence) -> str:
    """Of these lines of it, or else of the whole passage."""
    if table := source.table:
        rows = t("tables.rows", count=table.total)
        return (
            t("results.from", rows=rows, behind=t("tables.rows", count=table.behind.total))
            if table.behind
            else rows
        )
    if source.conversation:
        return t("ui.at_chat", date=source.date)
    if source.path is None:
        return host_of(source.url or "") or source.url or ""
    path = lines[0].path if lines else source.path
    start = min((line.start_line for line in lines if line.start_line), default=source.start_line)
    end = max((line.end_line for line in lines if line.end_line), default=source.end_line)
    if named := replace(source, start_line=start, end_line=end).place:
        return t("ui.at_place", path=path, place=named)
    return (
        t("ui.at_line", path=path, line=start)
        if start == end
        else t("ui.at_lines", path=path, start=start, end=end)
    )
