"""Checking any text against the notes. It cites nothing, so each sentence's evidence is searched for."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from assistant.claims.citations import Citation, Source, SourceBook
from assistant.claims.matching import Match, match
from assistant.claims.statements import Statement, statements_in
from assistant.claims.verdicts import LONGEST_SENTENCE, Checked, Claim, claim_of, with_citations
from assistant.errors import SettingsError, Unreadable
from assistant.locales import t
from assistant.search.results import Hit
from assistant.text.lines import plain_ends
from assistant.vault.markdown.header import parse_header
from assistant.vault.notes import Note

MAX_CHARACTERS = 100_000
MAX_SENTENCES = 1000
PASSAGES_TRIED = 5
# Among many notes, some passage has half of a sentence's words by chance. So more is asked than of a
# citation: this share of them must be on the few lines that it is pinned to.
_ENOUGH = 0.6
_PASSAGES_KEPT = 2


def check_text(text: str, search: Callable[[str], Sequence[Hit]]) -> Checked:
    """A sentence with no evidence is uncited, but keeps its nearest passages until `without_guesses`."""
    if len(text) > MAX_CHARACTERS:
        raise SettingsError(t("claims.too_long", limit=MAX_CHARACTERS))
    if not text.strip():
        raise SettingsError(t("claims.empty"))
    lines = plain_ends(text).split("\n")
    header = len("\n".join(lines[: parse_header(lines).end]))
    statements = [statement for statement in statements_in("\n".join(lines)) if statement.start >= header]
    if len(statements) > MAX_SENTENCES:
        raise SettingsError(t("claims.too_many", count=len(statements), limit=MAX_SENTENCES))
    book = SourceBook()
    claims = [_judged(statement, search(statement.text[:LONGEST_SENTENCE]), book) for statement in statements]
    return with_citations(claims, (Citation(number, source) for number, source in book.by_id.items()))


def notes_like(text: str, search: Callable[[str], Sequence[Hit]], read: Callable[[str], Note]) -> set[str]:
    """The notes that the text is a whole copy of, with or without the header. They would back every word."""
    if len(text) > MAX_CHARACTERS or len(body := _body(plain_ends(text).split("\n"))) < 2:
        return set()
    found = set()
    for path in {hit.path for hit in search(max(body, key=len)[:LONGEST_SENTENCE])}:
        with suppress(Unreadable):
            if _body(read(path).lines) == body:
                found.add(path)
    return found


def _body(lines: Sequence[str]) -> list[str]:
    return [own for line in lines[parse_header(lines).end :] if (own := " ".join(line.split()))]


def without_guesses(checked: Checked) -> Checked:
    """Each sentence keeps only the passages that its evidence is in."""
    claims = [
        replace(claim, citations=(), evidence=(), fault=None, detail=t("claims.no_evidence"))
        if claim.verdict == "uncited"
        else replace(claim, citations=tuple(dict.fromkeys(line.source for line in claim.evidence)))
        for claim in checked.claims
    ]
    used = {number for claim in claims for number in claim.citations}
    return with_citations(claims, (citation for citation in checked.citations if citation.id in used))


def _judged(statement: Statement, hits: Sequence[Hit], book: SourceBook) -> Claim:
    sources = []
    for hit in hits:
        book.add(source := book.number(Source.of(hit)))
        sources.append(source)
    # Two passages together only if none will do alone, since each would excuse the other's faults.
    telling = [one for source in sources for one in _telling(statement, [source])]
    telling = telling or (_telling(statement, sources[:2]) if len(sources) > 1 else [])
    # The lines that share most with it decide. Where two notes share as much, one that agrees is enough.
    best = max(telling, key=lambda one: (one.share, not one.fault), default=Match([]))
    ids = [*(line.source.id for line in best.lines), *(source.id for source in sources[:_PASSAGES_KEPT])]
    claim = claim_of(statement, tuple(dict.fromkeys(ids)), best)
    return claim if telling else replace(claim, verdict="uncited")


def _telling(statement: Statement, sources: Sequence[Source]) -> list[Match]:
    """The match, if these sources back the sentence or contradict it."""
    found = match(statement.wording[:LONGEST_SENTENCE], sources, by_author=True)
    is_about_it = found.share >= _ENOUGH and not found.by_numbers
    return [found] if is_about_it and (not found.fault or found.contradicts) else []
