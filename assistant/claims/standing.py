"""Verdicts as the notes are now. A citation holds while its lines still stand, wherever they have moved."""

import re
import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from assistant.claims.citations import Citation, Source
from assistant.claims.figures import figures_in
from assistant.claims.lines import lines_of
from assistant.claims.verdicts import Checked, Claim, Evidence, evidence_of, with_citations
from assistant.vault.chunks import Chunk

# Tags and a block's name may be added to a line without changing what it says.
_ADDED = re.compile(r"(?<!\S)(?:#[^\s#\d]\S*|\^[A-Za-z0-9-]+$)")
_BEGINS = re.compile(r"(?:\A(?:[-*+>#\s]|\d+[.)])*|[.!?。！？；][\"”」*_)）]* ?)\Z")
_STOPS = (*'.!?。！？；"”」)）*', "…")
# A shorter line could stand in another note by chance.
SHORTEST_FOLLOWED = 20


class Version(NamedTuple):
    """A note as it is now."""

    path: str
    digest: str
    lines: Sequence[str]
    chunk_at: Callable[[int], Chunk]


def line_sign(line: str) -> int:
    return zlib.crc32(_plain(line).encode(errors="replace"))


def renamed(checked: Checked, citations: tuple[Citation, ...]) -> Checked:
    """With these in place of its citations, which differ only in the paths of their notes."""
    pairs = zip(checked.citations, citations, strict=True)
    paths = {(old.id, old.source.path): new.source.path for old, new in pairs if old.source and new.source}

    def moved(line: Evidence) -> Evidence:
        return replace(line, path=paths.get((line.source, line.path), line.path))

    return Checked(
        citations, tuple(replace(c, evidence=tuple(map(moved, c.evidence))) for c in checked.claims)
    )


def as_now(
    checked: Checked,
    is_current: Callable[[Source], bool],
    read: Callable[[str], Version | None],
    holder: Callable[[str], Version | None],
) -> Checked:
    """`holder` gives the one note that has a line, if there is just one."""
    sources = checked.sources
    changed = {n: source for n, source in sources.items() if source.path and not is_current(source)}
    moved: dict[int, Source] = {}

    def followed(line: Evidence) -> Evidence | None:
        source = sources[line.source]
        if line.source not in changed or not (source.path and line.start_line and line.end_line):
            return line
        text, own = source.text[line.start : line.end], read(source.path)
        note, number = own, own and _place(own.lines, text, source, line.start_line)
        if not number and not source.is_row and len(first := text.partition("\n")[0]) >= SHORTEST_FOLLOWED:
            note = holder(first.strip("…"))
            number = note and _place(note.lines, text, source, line.start_line)
        if not (note and number):
            return None
        shift = number - line.start_line
        first_line, last_line = (max((at or 1) + shift, 1) for at in (source.start_line, source.end_line))
        page, sheet = (chunk := note.chunk_at(number)).page, chunk.sheet
        where = replace(source, start_line=first_line, end_line=min(last_line, len(note.lines)))
        moved.setdefault(
            line.source, replace(where, path=note.path, digest=note.digest, page=page, sheet=sheet)
        )
        return replace(
            line, path=note.path, start_line=number, end_line=line.end_line + shift, page=page, sheet=sheet
        )

    def judged(claim: Claim) -> Claim:
        lines = list(map(followed, claim.evidence))
        if all(lines):
            claim = replace(claim, evidence=tuple(filter(None, lines)))
            return replace(claim, verdict="backed", fault=None) if claim.fault == "changed" else claim
        lost.update(line.source for line, now in zip(claim.evidence, lines, strict=True) if not now)
        return replace(claim, verdict="doubtful", fault="changed", detail="") if not claim.fault else claim

    lost: set[int] = set()
    claims = list(map(judged, checked.claims))
    # One that no sentence rests on holds while all of its lines do.
    for number in changed.keys() - lost - moved.keys():
        if not all(map(followed, evidence_of(lines_of(changed[number])))):
            lost.add(number)

    def citation_now(citation: Citation) -> Citation:
        if citation.id not in lost:
            return replace(citation, source=moved.get(citation.id, citation.source))
        is_gone = read(changed[citation.id].path or "") is None
        return replace(
            citation, fault=citation.fault or "changed", gone=is_gone and citation.fault in (None, "changed")
        )

    # A change marks the note that changed, and not the others that its sentence cites.
    unchanged = [replace(claim, fault=None) if claim.fault == "changed" else claim for claim in claims]
    return Checked(
        tuple(map(citation_now, with_citations(unchanged, checked.citations).citations)), tuple(claims)
    )


def _place(lines: Sequence[str], text: str, source: Source, was: int) -> int | None:
    """The number of the line where the text now begins. Of several, the nearest to where it was."""
    if source.is_row and not source.line_sign:  # It stood for the whole note.
        values = {value for figure in figures_in("\n".join(lines)) for value in figure.values}
        return was if all(figure.values & values for figure in figures_in(text)) else None
    if source.is_row:
        numbers = [at + 1 for at, line in enumerate(lines) if line_sign(line) == source.line_sign]
    else:
        pieces = [_plain(piece) for piece in text.split("\n")]
        plain = list(map(_plain, lines))
        numbers = [
            at + 1
            for at in range(len(lines) - len(pieces) + 1)
            if all(is_within_line(plain[at + step], piece) for step, piece in enumerate(pieces))
        ]
    return min(numbers, key=lambda number: abs(number - was), default=None)


def is_within_line(line: str, piece: str) -> bool:
    """As whole sentences: "Rent is 900" does not stand in "Rent is 9000", nor after "It is false that"."""
    before, found, after = line.partition(piece.strip("…")) if piece.strip("…") else ("", line == piece, "")
    is_whole = piece.startswith("…") or _BEGINS.search(before[-40:])
    return bool(found and is_whole and (not after or piece.endswith(_STOPS)))


def _plain(line: str) -> str:
    return " ".join((_ADDED.sub("", line) if "#" in line or "^" in line else line).split())
