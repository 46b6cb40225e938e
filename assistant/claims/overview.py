"""An overview: a note that a model wrote, which records its question and the lines that it rests on.

All of that is in the note itself, so it holds on any machine that the note is synced to:

    ---
    generated_by: deepseek-flash
    question: When do I prune?
    topic: prune
    checked: 2026-03-19
    ---
    Prune it in late February[^1].

    <!-- Footnote knows these notes on the topic: k3x9 a01b; and wrote these sentences: 77qz -->

    [^1]: [[garden/Apple tree#Pruning]] (2025-11-16): “Prune the apple tree in late February.”
"""

import re
import zlib
from collections.abc import Callable, Iterable, Set
from dataclasses import dataclass, replace
from typing import NamedTuple

from assistant.claims.citations import Citation, Source, markers
from assistant.claims.export import inert, link_to, source_text
from assistant.claims.standing import is_within_line
from assistant.claims.statements import statements_in
from assistant.claims.verdicts import Checked, Claim, Evidence, with_citations
from assistant.locales import t
from assistant.outbound.secrets import blanked
from assistant.text.dictionary import simplified
from assistant.text.lines import split_lines
from assistant.text.sentences import unwrapped
from assistant.text.terms import FILLER, UNSPACED, is_unspaced, term_set, without_filler
from assistant.vault.context import App
from assistant.vault.markdown.header import parse_header
from assistant.vault.markdown.inline import Link, links_in, readable
from assistant.vault.names import BY_MODEL

# In signs. A note takes two, and beyond so many, a new note is known by its file time.
MOST_KNOWN = 1000
WARNING = "⚠"
RECORD = re.compile(
    r"^<!-- Footnote knows these notes on the topic:([\w ]*); and wrote these sentences:([\w ]*) -->$", re.M
)
DEFINITION = re.compile(r"^\[\^(\d{1,5})\]: (.*)$", re.MULTILINE)
_QUOTE = re.compile("“([^“”]*)”")
_LONGEST_QUOTE = 1500
# Each pattern, and what a quote has for it. A quote is only words: no tag, link, field, task or picture.
_MARKUP = [
    (re.compile(pattern), plain)
    for pattern, plain in (
        (r"^(?:[\s>]|[-*+] |\d+[.)] )++", ""),
        (r"^\[ \]", "☐"),
        (r"^\[[xX]\]", "☑"),
        (r"\[\[(?:[^\[\]|]*\|)?([^\[\]]+)\]\]", r"\1"),
        (r"!?\[([^\[\]]*)\]\((?:[^()\s]|\([^()\s]*\))*\)", r"\1"),
        (r"(?<!\S)(?:#[^\s#\d]\S*|\^[A-Za-z0-9-]+$)|\[\^\w+\]|</?[a-zA-Z][^<>]*>|%%|==", ""),
        (r"^\s*\||\|\s*$", ""),
        (r"\s*\|\s*", " · "),
        ("::", ":"),
    )
]
_SIGNS = str.maketrans({"“": '"', "”": '"', "[": "(", "]": ")", "<": "‹", "#": "＃", WARNING: "!"})
_WORDS = re.compile(rf"[{UNSPACED}]+|[^\W{UNSPACED}]+(?:[.'’-][^\W{UNSPACED}]+)*")


class Footnote(NamedTuple):
    link: Link
    quotes: tuple[str, ...]


class Sentence(NamedTuple):
    # Its place in the note's text, with its marks.
    start: int
    end: int
    text: str
    numbers: tuple[int, ...]


@dataclass(frozen=True)
class Overview:
    text: str
    question: str
    # Words that a note has if it is on the topic.
    topic: str
    checked: str
    # As `sign` gives them: the notes and their sentences that were on the topic, and each sentence as the
    # model wrote it.
    known: frozenset[str]
    wrote: frozenset[str]
    sentences: list[Sentence]
    # Those that lead to a note.
    footnotes: dict[int, Footnote]


def overview_in(text: str, app: App) -> Overview | None:
    """None for any other note."""
    header = parse_header(lines := text.split("\n"))
    question, topic, checked = (
        " ".join(header.properties.get(name, ())) for name in ("question", "topic", "checked")
    )
    if not (question and BY_MODEL in header.properties):
        return None
    footnotes = {}
    for number, definition in DEFINITION.findall(text):
        place, colon, rest = definition.partition(": “")
        if (links := links_in(place, [place], app)) and not links[0].column:
            quotes = _QUOTE.findall((colon + rest).partition(WARNING)[0])
            footnotes[int(number)] = Footnote(links[0], tuple(quotes))
    above = len("\n".join(lines[: header.end]))
    body = " " * above + DEFINITION.sub(_blank, RECORD.sub(_blank, text))[above:]
    sentences = [
        Sentence(s.start, s.end, s.text, s.ids)
        for s in statements_in(body.replace(WARNING, "\u200b"))
        if s.ids
    ]
    known, wrote = found.groups() if (found := RECORD.search(text)) else ("", "")
    return Overview(
        text,
        question,
        topic or question,
        checked,
        frozenset(known.split()),
        frozenset(wrote.split()),
        sentences,
        footnotes,
    )


def sign(text: str) -> str:
    """Four characters that stand for its letters and digits."""
    number = zlib.crc32(re.sub(r"[\W_]", "", text).casefold().encode(errors="replace"))
    return "".join("0123456789abcdefghijklmnopqrstuvwxyz"[number // 36**place % 36] for place in range(4))


def record(known: Iterable[str], wrote: Iterable[str]) -> str:
    notes, sentences = ("".join(f" {each}" for each in sorted(set(signs))) for signs in (known, wrote))
    return f"<!-- Footnote knows these notes on the topic:{notes}; and wrote these sentences:{sentences} -->"


def quoted(line: str) -> str:
    """The words of a line. They stay the same when it is indented, tagged or given a link."""
    for pattern, plain in _MARKUP:
        line = pattern.sub(plain, line)
    return " ".join(readable(line).translate(_SIGNS).split())


def quotable(text: str, secrets: Set[str]) -> list[str]:
    """A note's lines as they would be quoted, with those that were wrapped by hand joined."""
    return [own for line in split_lines(unwrapped(blanked(text, secrets))) if (own := quoted(line))]


def stands(quote: str, lines: Iterable[str]) -> bool:
    return any(is_within_line(line, quote) for line in lines)


def topic_of(question: str, evidence: str) -> str:
    """Those of a question's words that its sources have too."""
    terms, text, kept = term_set(evidence), simplified(evidence), list[str]()
    for word in _WORDS.findall(without_filler(question[:500])):
        while is_unspaced(word) and len(word) > 1:
            length = max((n for n in range(2, len(word) + 1) if word[:n] in text), default=1)
            kept += [word[:length]] * (length > 1)
            word = word[length:]
        if word and not is_unspaced(word) and (own := term_set(word) - FILLER) and own <= terms:
            kept.append(word)
    return " ".join(dict.fromkeys(kept))


def without_overviews(checked: Checked) -> Checked:
    """A sentence that rests only on what a model wrote is in doubt."""
    sources = checked.sources

    def judged(claim: Claim) -> Claim:
        own = tuple(line for line in claim.evidence if not sources[line.source].by_model)
        if own or not any(sources[number].by_model for number in claim.citations if number in sources):
            return replace(claim, evidence=own)
        return replace(claim, verdict="doubtful", evidence=(), fault="overview", detail="")

    return with_citations(list(map(judged, checked.claims)), checked.citations)


class Footnoter:
    """Turns an answer's marks into footnotes. Sentences that rest on other lines get other footnotes."""

    def __init__(
        self,
        answer: str,
        checked: Checked,
        quote: Callable[[Source, Evidence, str], list[str]],
        flags_uncited: bool,
        first: int = 1,
    ) -> None:
        """`quote` gives the quotes for one line of evidence, and is also handed that line's text."""
        self._answer, self.checked, self._quote = answer, without_overviews(checked), quote
        self._citations = {citation.id: citation for citation in checked.citations}
        self._flags_uncited, self._first = flags_uncited, first
        self._numbers: dict[str, int] = {}

    @property
    def definitions(self) -> list[str]:
        return [f"[^{number}]: {text}" for text, number in self._numbers.items()]

    def whole(self) -> str:
        parts, at = list[str](), 0
        for claim in self.checked.claims:
            parts += self._marked(self._answer[at : claim.start], None), self.sentence(claim)
            at = claim.end
        return inert("".join([*parts, self._marked(self._answer[at:], None)]))

    def sentence(self, claim: Claim) -> str:
        text = self._answer[claim.start : claim.end]
        if not markers(text) and (claim.citations or self._flags_uncited):
            # It is vouched for by the line that leads to it, or by nothing.
            end = len(text.rstrip(" .!。！|"))
            marks = (self._mark(self._citations[number], claim) for number in claim.citations)
            return (
                text[:end]
                + ("".join(marks) or self._number(f"{WARNING} {t('claims.uncited')}") + WARNING)
                + text[end:]
            )
        return self._marked(text, claim)

    def quotes(self, claim: Claim, source: Source) -> tuple[str, ...]:
        lines = (line for line in claim.evidence if line.source == source.id)
        found = (quote for line in lines for quote in self._quote(source, line, self.checked.text_of(line)))
        return tuple(
            dict.fromkeys(q if len(q) <= _LONGEST_QUOTE else f"{q[:_LONGEST_QUOTE]}…" for q in found if q)
        )

    def _marked(self, text: str, claim: Claim | None) -> str:
        parts, at = list[str](), 0
        for marker in markers(text):
            if self._citations.keys() >= set(marker.ids):
                marks = (self._mark(self._citations[number], claim) for number in marker.ids)
                parts += text[at : marker.start].rstrip(" "), "".join(marks)
                at = marker.end
        return "".join([*parts, text[at:]])

    def _mark(self, citation: Citation, claim: Claim | None) -> str:
        source, doubt = citation.source, claim.reason if claim and claim.verdict == "doubtful" else ""
        if source and source.path and not source.by_model:
            facts = ", ".join(filter(None, [source.place, "" if "(" in source.date else source.date]))
            quotes = " ".join(f"“{quote}”" for quote in (self.quotes(claim, source) if claim else ()))
            text = link_to(source) + f" ({facts})" * bool(facts) + f": {quotes}" * bool(quotes)
        else:  # Its words come first, so that it is not taken for a note that the sentence rests on.
            text = source_text(source, named_first=True) if source else ""
        return self._number(inert(f"{text} {WARNING} {doubt}".strip() if doubt else text)) + WARNING * bool(
            doubt
        )

    def _number(self, text: str) -> str:
        return f"[^{self._numbers.setdefault(text, self._first + len(self._numbers))}]"


def _blank(found: re.Match[str]) -> str:
    return " " * len(found[0])
