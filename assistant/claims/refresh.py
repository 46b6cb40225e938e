"""The smallest change that brings an overview up to date, from an answer about what has changed.

A sentence that still holds is never touched, whatever the answer says, and neither is anything that the user
wrote. So the answer may hold only the new sentences, or the whole overview again.
"""

import difflib
import re
from collections.abc import Callable, Iterable

from assistant.claims.export import inert
from assistant.claims.overview import DEFINITION, RECORD, WARNING, Footnoter, Overview, Sentence, record, sign
from assistant.claims.statements import statements_in
from assistant.claims.verdicts import Claim
from assistant.edits.splices import Splice, with_splices
from assistant.locales import t
from assistant.search.tables.results import Stale
from assistant.vault.names import clean_name

# Two sentences with this share of their characters in common say the same thing, or its opposite.
_ALIKE = 0.5


def next_number(overview: Overview) -> int:
    return max((int(number) for number, _ in DEFINITION.findall(overview.text)), default=0) + 1


def refreshed(
    overview: Overview, stale: Stale, answer: Footnoter, known: Iterable[str], linked: Callable[[str], str]
) -> str:
    """`answer` numbers its footnotes from `next_number`. `linked` spells the links in new text."""
    text, sources = overview.text, answer.checked.sources
    dead = {own.number: own.path for own in stale.sentences}
    old = [sentence for sentence in overview.sentences if not dead.keys().isdisjoint(sentence.numbers)]
    holding = [sentence for sentence in overview.sentences if sentence not in old]
    standing = {
        q for s in holding for n in s.numbers if n in overview.footnotes for q in overview.footnotes[n].quotes
    }

    def paths(claim: Claim) -> set[str | None]:
        return {sources[number].path for number in claim.citations if number in sources}

    def is_new(claim: Claim) -> bool:
        quotes = {q for n in claim.citations if n in sources for q in answer.quotes(claim, sources[n])}
        return bool(quotes - standing)

    def fit(sentence: Sentence, claim: Claim) -> float:
        cites_its_note = not paths(claim).isdisjoint(dead.get(number) for number in sentence.numbers)
        return _likeness(sentence.text, claim.text) + _ALIKE * cites_its_note

    claims = list(filter(is_new, answer.checked.claims))
    heirs: dict[Sentence, Claim] = {}
    for share, sentence, claim in sorted(
        ((fit(s, c), s, c) for s in old for c in claims), key=lambda pair: -pair[0]
    ):
        if share >= _ALIKE and sentence not in heirs and claim not in heirs.values():
            heirs[sentence] = claim

    def written(claim: Claim) -> str:
        return linked(inert(answer.sentence(claim)))

    cited = {clean_name(path) for claim in answer.checked.claims for path in paths(claim) if path}

    def is_still_needed(sentence: Sentence) -> bool:
        """One of its sources still stands, and the answer says nothing of it."""
        live = (overview.footnotes.get(number) for number in sentence.numbers if number not in dead)
        return any(own and clean_name(own.link.target) not in cited for own in live)

    splices, kept = (
        list[Splice](),
        [s for s in old if sign(s.text) not in overview.wrote or is_still_needed(s)],
    )
    for sentence in old:
        new = written(heirs[sentence]) if sentence in heirs else ""
        if sentence in kept:
            own = text[sentence.start : sentence.end]
            for number in dead:
                own = re.sub(rf"\[\^{number}\](?!{WARNING})", rf"\g<0>{WARNING}", own)
            splices.append(Splice(sentence.start, sentence.end, f"{own} {new}".rstrip()))
        else:
            splices.append(Splice(sentence.start, sentence.end, new) if new else _removal(text, sentence))
    added = [written(claim) for claim in claims if claim not in heirs.values()]
    in_use = {number for sentence in (*holding, *kept) for number in sentence.numbers}
    dropped = {number for sentence in old for number in sentence.numbers} - in_use
    definitions = list(DEFINITION.finditer(text))
    for found in definitions:
        if int(found[1]) in dropped:
            splices.append(Splice(found.start(), min(found.end() + 1, len(text)), ""))
        elif int(found[1]) in dead:  # Its sentence stays, and its footnote no longer vouches for it.
            splices.append(Splice(*found.span(2), f"{WARNING} {t('claims.rested_on')} {found[2]}"))

    mark = RECORD.search(text)
    end = mark.start() if mark else definitions[0].start() if definitions else len(text)
    # They must not read as part of the last section.
    last_heading, heading = re.findall("^#{2,6} .*", text[:end], re.M)[-1:], f"## {t('overviews.added')}"
    opening = [heading] * bool(added and last_heading not in ([], [heading]))
    new_text = "".join(f"{block}\n\n" for block in (*opening, *added))
    now_written = (
        s.text for own in (*added, *(splice.text for splice in splices)) for s in statements_in(own)
    )
    wrote = {*(overview.wrote & {sign(sentence.text) for sentence in holding}), *map(sign, now_written)}
    splices.append(
        Splice(end, mark.end() if mark else end, new_text + record(known, wrote) + "\n\n" * (not mark))
    )
    last = min(definitions[-1].end() + 1, len(text)) if definitions else len(text)
    gap = "\n" * (not text[:last].endswith("\n"))
    splices.append(Splice(last, last, gap + "".join(f"{linked(own)}\n" for own in answer.definitions)))
    return with_splices(text, sorted(splices, key=lambda splice: (splice.start, splice.end)))


def _likeness(first: str, second: str) -> float:
    return difflib.SequenceMatcher(None, first[:500], second[:500], autojunk=False).ratio()


def _removal(text: str, sentence: Sentence) -> Splice:
    """With its whole line, if that is only its bullet otherwise, and with the gap that a paragraph leaves."""
    start = text.rfind("\n", 0, sentence.start) + 1
    end = len(text) if (found := text.find("\n", sentence.end)) < 0 else found
    if text[start : sentence.start].strip(" \t-*+>.)0123456789") or text[sentence.end : end].strip():
        return Splice(sentence.start, sentence.end + text.startswith(" ", sentence.end), "")
    is_paragraph = text.endswith("\n\n", 0, start) and text.startswith("\n\n", end)
    return Splice(start, min(end + 1 + is_paragraph, len(text)), "")
