"""A verdict for each sentence of an answer, and what follows from those for its citations."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from assistant.claims.citations import YEARS, Citation, Fault, Source, markers, problem_of
from assistant.claims.figures import figures_in
from assistant.claims.lines import Line
from assistant.claims.matching import Match, match
from assistant.claims.quotes import quotes
from assistant.claims.statements import Statement, statements_in
from assistant.locales import t
from assistant.vault.formats import Sheet
from assistant.vault.places import place_of

Verdict = Literal["backed", "doubtful", "uncited"]
Grade = Literal[Verdict, "words", "numbers", "unchecked"]
# A sentence is checked on this much of its text, and against this many sources.
LONGEST_SENTENCE, _MOST_SOURCES = 2000, 60


@dataclass(frozen=True)
class Evidence:
    """A line that a sentence rests on. Its text is `start` to `end` of that of the source with this id."""

    source: int
    start: int
    end: int
    path: str | None = None
    url: str | None = None
    start_line: int | None = None
    end_line: int | None = None
    page: int | None = None
    sheet: Sheet | None = None

    @property
    def place(self) -> str | None:
        return place_of(self) or None


@dataclass(frozen=True)
class Claim:
    text: str
    # Where it stands in the answer, with its markers.
    start: int
    end: int
    citations: tuple[int, ...]
    verdict: Verdict
    # For a doubtful one, the nearest lines.
    evidence: tuple[Evidence, ...] = ()
    by: Literal["code", "model"] = "code"
    fault: Fault | None = None
    # What the fault is about, or the second reader's own words.
    detail: str = ""
    by_numbers: bool = False

    @property
    def grade(self) -> Grade:
        """Its verdict as it is shown, which claims no more than was compared."""
        if self.verdict != "backed" or self.by == "model":
            return self.verdict
        if not self.by_numbers:
            return "words"
        has_figure = any(not figure.in_words for figure in figures_in(self.text))
        return "numbers" if has_figure or quotes(self.text) else "unchecked"

    @property
    def reason(self) -> str:
        """For the user."""
        if self.fault:
            return problem_of(self.fault, self.detail)
        if self.verdict == "uncited":
            return self.detail or t("claims.uncited")
        return t(f"claims.reason_{self.grade}")


class Checked(NamedTuple):
    citations: tuple[Citation, ...]
    claims: tuple[Claim, ...]

    @property
    def sources(self) -> dict[int, Source]:
        return {citation.id: citation.source for citation in self.citations if citation.source}

    def text_of(self, line: Evidence) -> str:
        """As it was when it was checked."""
        source = self.sources.get(line.source)
        return source.text[line.start : line.end] if source else ""


def check_answer(answer: str, sources: Mapping[int, Source]) -> Checked:
    cited = {n for marker in markers(answer) for n in marker.ids if n in sources or n not in YEARS}
    claims = []
    for statement in statements_in(answer):
        ids = tuple(number for number in statement.ids if number in cited)
        known = [sources[number] for number in ids if number in sources][:_MOST_SOURCES]
        found = match(statement.wording[:LONGEST_SENTENCE], known) if known else Match([])
        if len(known) < min(len(ids), _MOST_SOURCES) and not found.fault:
            found = found._replace(fault="unknown")
        claims.append(claim_of(statement, ids, found))
    return with_citations(claims, (Citation(n, sources.get(n)) for n in sorted(cited)))


def as_copied(answer: str, sources: Iterable[Source]) -> Checked:
    """For an answer that code has put together from the notes' own lines. Its own words are no claims."""
    by_id = {source.id: source for source in sources}
    claims = check_answer(answer, by_id).claims
    copied = (
        replace(claim, verdict="backed", fault=None, detail="", by_numbers=False)
        for claim in claims
        if claim.citations
    )
    return Checked(tuple(Citation(n, by_id[n]) for n in sorted(by_id)), tuple(copied))


def claim_of(statement: Statement, ids: tuple[int, ...], found: Match) -> Claim:
    verdict: Verdict = "uncited" if not ids else "doubtful" if found.fault else "backed"
    place = statement.text, statement.start, statement.end
    evidence = evidence_of(found.lines)
    return Claim(*place, ids, verdict, evidence, "code", found.fault, found.missing, found.by_numbers)


def evidence_of(lines: Iterable[Line]) -> tuple[Evidence, ...]:
    evidence = []
    for line in lines:
        source = line.source
        first = source.start_line and source.start_line + source.text.count("\n", 0, line.start)
        last = first and first + line.text.count("\n")
        if source.end_line and first and last:  # A Base's definition is cited to the line that embeds it.
            first, last = min(first, source.end_line), min(last, source.end_line)
        evidence.append(
            Evidence(
                source.id,
                line.start,
                line.end,
                source.path,
                source.url,
                first,
                last,
                source.page,
                source.sheet,
            )
        )
    return tuple(evidence)


def with_citations(claims: Sequence[Claim], citations: Iterable[Citation]) -> Checked:
    """A citation takes the fault of the first doubtful sentence that cites it."""
    faults: dict[int, Claim] = {}
    for claim in claims:
        # A made-up number says nothing against a real source that is cited beside it.
        if claim.fault not in (None, "unknown"):
            faults |= {number: claim for number in claim.citations if number not in faults}

    def judged(citation: Citation) -> Citation:
        if citation.source is None:
            return Citation(citation.id, None, "unknown")
        if claim := faults.get(citation.id):
            return Citation(citation.id, citation.source, claim.fault, claim.detail, citation.gone)
        return Citation(citation.id, citation.source)

    return Checked(tuple(map(judged, citations)), tuple(claims))


def tally(claims: Sequence[Claim]) -> str:
    """For the user: how many sentences are backed. Empty if there are none."""
    counts = {
        kind: sum(claim.grade == kind for claim in claims) for kind in ("doubtful", "uncited", "unchecked")
    }
    backed = len(claims) - sum(counts.values())
    # Code can say only that the words match.
    is_read = any(claim.by == "model" for claim in claims)
    lead = t(f"claims.tally_{'model' if is_read else 'code'}", backed=backed, count=len(claims))
    rest = (t(f"claims.tally_{kind}", count=count) for kind, count in counts.items() if count)
    return " · ".join([lead, *rest]) if claims else ""
