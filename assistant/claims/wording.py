"""What a sentence is made of, for comparing it with a line: its words, its names, and what it denies."""

import re
from collections.abc import Iterator, Set
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from assistant.claims.figures import without_figures
from assistant.text.terms import FILLER, UNSPACED, fold, terms_of
from assistant.vault.markdown.inline import readable

# Words that begin alike for this long count as one, such as "painter" and "painting".
_ROOT = 5
_SMALL_WORDS = (Path(__file__).parent / "small_words.txt").read_text(encoding="utf-8").partition("\n")[2]
_SMALL = FILLER | set(terms_of(_SMALL_WORDS).words.split())
_UNSPACED = re.compile(f"[{UNSPACED}]")

_NOT = re.compile(
    r"\b(?:not(?! only| just)|never|no(?!\W*$| doubt| matter| wonder)|none|nobody|nothing|neither|cannot"
    r"|without|(?:refus|declin|fail)\w+ to|unable)\b|n't\b(?! wait| believe)"
    r"|不(?![仅但少错过断久同管论])|不(?=同意)|拒绝"
    # In 淹没 and 水没过肉, the character means "to cover".
    r"|(?<![淹沉埋])(?!(?<=[水汤油])没过)[没未无](?![来论])"
)
# As in "unpaid", which is about the word "paid".
_UN = re.compile(r"\bun(?!der|i)(?=[a-z]+(?:ed|aid|ent|one|ead|own)\b)", re.IGNORECASE)
# These may say "not" in their own way, so the other text may or may not use the word.
_AS_NOT = re.compile(
    r"\b(?:refus|fail|declin|den[iy]|reject|lack|miss|avoid|stop|quit|cancel|hard|barel|rarel|seldom|skip"
    r"|forg[eo]t|doubt|hate|instead|rather|only|yet|still|free|open|pending|todo|false|struggl|difficult"
    r"|want|hop[ei]|wish|plan|need|allerg|intoler|(?:un|dis|non)(?=[a-z-]{4}))|less\b|\[[ /-]\]"
    r"|[拒缺禁免否难少停戒取忘欠待只想]"
)
_CLAUSE_END = re.compile(
    r"[,;:.!?。|—(\n]|\b(?:but|and|because|since|so|although|though|when|if|while|until)\b|但|而|因为"
)
_SCOPE = re.compile(r"\s*(?:\S+\s*){1,3}")

_CAPITAL = re.compile(r"(?<![\w'’/#@-])[A-ZÀ-Þ][a-zß-ÿ]{2,}+(?![\w/]|\.\w)")
# What comes before a word that has a capital in any case.
_OPENING = re.compile(r"""(?:\A\W*+|[.!?:|—–("“‘>\n][\s*_\["“‘'(-]*+)""")
_LABEL = re.compile(r"\*\*[^*\n]{1,60}(?::\*\*|\*\*:)")


class Clause(NamedTuple):
    words: frozenset[str]
    # The first word after its "not".
    denied: frozenset[str]
    says_not: bool
    # It has no "not", and nothing that may stand for one.
    affirms: bool


@lru_cache(maxsize=8192)
def words_in(text: str) -> frozenset[str]:
    """Those that carry its meaning. Numbers and dates are compared apart."""
    return frozenset(_ordered(text))


def names_in(text: str, certain: bool = True) -> dict[str, str]:
    """As written, by their word. A capital that opens a sentence or a cell is not `certain` to mark one."""
    text = without_figures(_LABEL.sub("|", text))
    openings = {found.end() for found in _OPENING.finditer(text)} if certain else set()
    names = (found[0] for found in _CAPITAL.finditer(text) if found.start() not in openings)
    return {word: name for name in names for word in words_in(name)}


def is_named(name: str, words: Set[str]) -> bool:
    """Also by a short form, as Mel is of Melanie, or by a related one, as Swedish is of Sweden."""
    return name in words or any(
        name.startswith(word[:4]) or word.startswith(name[:4]) for word in words if len(word) > 2
    )


def clauses_in(text: str, other: str) -> Iterator[Clause]:
    """A word that the `other` text has too, such as "only", does not stand for a "not" of that one."""
    shared = set(_AS_NOT.findall(fold(other)))
    for clause in _CLAUSE_END.split(fold(text)):
        nots = [*_NOT.finditer(clause), *_UN.finditer(clause)]
        # Two of them cancel out, or mean more than code can tell.
        scope = _SCOPE.match(clause, nots[0].end()) if len(nots) == 1 else None
        denied = frozenset(_ordered(scope[0])[:1] if scope else ())
        affirms = not nots and shared.issuperset(_AS_NOT.findall(clause))
        yield Clause(words_in(clause), denied, len(nots) == 1 and nots[0].re is _NOT, affirms)


def is_unspaced_text(text: str) -> bool:
    return len(_UNSPACED.findall(text)) > len(re.findall(r"[^\W\d_]+", _UNSPACED.sub(" ", text)))


def _ordered(text: str) -> list[str]:
    words = terms_of(without_figures(_UN.sub("", readable(text)))).words.split()
    telling = (word for word in words if word not in _SMALL and (len(word) > 1 or not word.isascii()))
    return [word[:_ROOT] if word.isalpha() else word for word in telling]
