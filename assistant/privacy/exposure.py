"""What a model's own words may carry, given what it has been shown."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from assistant.outbound.secrets import PLACEHOLDER, find_secrets
from assistant.privacy.marks import Standing
from assistant.text.terms import FILLER, fold, is_unspaced, term_set, terms_of

# This many words in a row are a copy, and no longer a name or a topic. Two Chinese characters make a word.
_COPIED_WORDS = 8
_LONG_NUMBER = 6
# An edit that adds more new words than this could retell a note without using one of its words.
_FEW_WORDS = 3
_DATE = re.compile(r"\b(?:(?:19|20)\d\d[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:19|20)\d\d)\b")
_YEARS = re.compile(r"(?:(?:19|20)\d\d)+")
_NUMBER = re.compile(r"\d+(?:[ ./-]\d+)*")
_CODE = re.compile(r"[a-z0-9._+-]{1,64}@[a-z0-9.-]+\.[a-z]+|[a-z0-9][a-z0-9_-]{5,200}")

_GENERAL = "Ask in general words, such as a place, a name or a topic."


@dataclass(frozen=True)
class Seen:
    """By a model, in one conversation."""

    marks: frozenset[str] = frozenset()
    # Each text from the user's notes, facts or earlier chat, with its marks.
    texts: tuple[tuple[str, tuple[str, ...]], ...] = ()
    typed: tuple[str, ...] = ()
    # What it may quote: the passages that it was shown, and what the user typed.
    quotable: tuple[str, ...] = ()


@dataclass(frozen=True)
class Exposure:
    seen: Seen
    standing: Standing

    @cached_property
    def holds_private(self) -> bool:
        """The model has seen private text, so anything that it writes may carry some."""
        return self.standing.covers(self.seen.marks)

    def share_typed(self, text: str) -> float:
        """How many of a text's words the user typed, from 0 to 1."""
        words = _words(text)
        return len(words & self._typed_words) / len(words) if words else 0

    def objection(self, text: str, secrets: Iterable[str]) -> str | None:
        """Why the text may not go to a web service, for the model."""
        typed = fold(" ".join(self.seen.typed))
        own = "\n".join(text for text, _ in self.seen.texts)
        if self.holds_private and self.share_typed(text) < 1:
            return (
                "this conversation has drawn on private notes, so only words that the user typed may leave"
                " the machine. Use just those words, or ask the user for them."
            )
        known = (secret for secret in {*secrets, *find_secrets(own)} if fold(secret) not in typed)
        if PLACEHOLDER.search(text) or any(fold(secret) in fold(text) for secret in known):
            return f"it holds a key or a password from the user's notes. {_GENERAL}"
        theirs, users = " ".join(_identifiers(fold(own))), " ".join(_identifiers(typed))
        if any(code in theirs and code not in users for code in _identifiers(fold(text), parts=True)):
            return f"it holds a number or an identifier from the user's notes. {_GENERAL}"
        theirs, users = f" {terms_of(own).words} ", f" {terms_of(typed).words} "
        if any(run in theirs and run not in users for run in _runs(text)):
            return f"it copies a line from the user's notes. {_GENERAL}"
        return None

    def carries_private(self, written: str, public: Iterable[str]) -> bool:
        """Whether an edit could put private text into a note. `public` is text that gives nothing away."""
        if not self.holds_private:
            return False
        new = _words(written) - self._typed_words - _words(" ".join(public))
        return len(new) > _FEW_WORDS or not new.isdisjoint(self._private_words)

    @cached_property
    def _typed_words(self) -> set[str]:
        return _words(" ".join(self.seen.typed))

    @cached_property
    def _private_words(self) -> set[str]:
        return _words(" ".join(text for text, marks in self.seen.texts if self.standing.covers(marks)))


def _words(text: str) -> set[str]:
    return term_set(text) - FILLER


def _identifiers(text: str, parts: bool = False) -> Iterator[str]:
    """Long numbers however they are grouped, e-mail addresses and codes. Dates and years are none."""
    text = _DATE.sub("|", text)
    for number in _NUMBER.findall(text):
        digits = re.sub(r"\D", "", number)
        if len(digits) >= _LONG_NUMBER and not _YEARS.fullmatch(digits):
            ends = range(_LONG_NUMBER, len(digits) + 1)
            yield from (digits[end - _LONG_NUMBER : end] for end in ends) if parts else [digits]
    for code in _CODE.findall(text):
        # A product's name, such as wh-1000xm5, is shorter, and changes between letters and digits less often.
        runs = re.findall(r"[a-z]+|\d+", re.sub("[_-]", "", code))
        is_long = len(runs) > 2 and sum(map(len, runs)) >= 12 and max(map(len, runs)) <= 6
        if "@" in code or len(runs) > 4 or is_long:
            yield code


def _runs(text: str) -> Iterator[str]:
    words = terms_of(text).words.split()
    for start in range(len(words)):
        length = 0.0
        for end in range(start, len(words)):
            length += 0.5 if is_unspaced(words[end]) else 1
            if length >= _COPIED_WORDS:
                yield f" {' '.join(words[start : end + 1])} "
                break
