"""Text as the terms that are searched and compared, the same way for notes and for queries."""

import re
import unicodedata
from functools import lru_cache
from itertools import filterfalse
from operator import add, itemgetter
from pathlib import Path
from typing import NamedTuple

import Stemmer

from assistant.text.dictionary import simplified

# Han, kana, Hangul, Thai, Lao, Myanmar and Khmer: no spaces to split on, so characters and pairs stand in.
UNSPACED = (
    "\u3005\u3007\u3041-\u30fa\u30fc\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af\uac00-\ud7af"
    "\u0e01-\u0e4e\u0e81-\u0ecd\u1000-\u103f\u1780-\u17d3"
)
# Python's \w leaves out the vowel signs of Indic scripts.
_LETTERS = rf"(?:[a-z0-9]++|[^\W_{UNSPACED}]++|[\u0900-\u0963\u0966-\u0df3])++"
# Ruling out ASCII signs first, like trying ASCII letters first, only saves time: half of it.
_TOKEN = re.compile(
    rf"(?![\x00-/:-`])(?:[{UNSPACED}]++|{_LETTERS}(?:[._'-]{_LETTERS})*+(?:(?:\+\+|#)(?!\w))?)"
)
_ASCII_TOKEN = re.compile(r"[a-z0-9]+(?:[._'-][a-z0-9]+)*+(?:(?:\+\+|#)(?!\w))?")
_IS_UNSPACED = re.compile(f"[{UNSPACED}]")
# Accents, Hebrew and Arabic vowel marks, and invisible joiners: people leave them out when they search.
_OPTIONAL_MARKS = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u0652\u0640\u00ad\u200b-\u200d\ufe0f]")
_PLAIN = {"’": "'", "ı": "i", "ø": "o", "ł": "l", "đ": "d", "œ": "oe", "æ": "ae"}
_UNPLAIN = re.compile(f"[{''.join(_PLAIN)}]")
_THOUSANDS = re.compile(r",(?<=\d,)(?=\d{3}(?!\d))")
_JOINER = re.compile(r"[._-]+")
_ENTITY = re.compile(r"&#?\w{2,10};")
# Before a word of its own, as in l'hôpital and O'Brien. What English puts after one is shorter.
_ELISION = re.compile(r"'(?=\w{3})")
_HUMP = re.compile(r"[a-z][A-Z]|[A-Z]{2}[a-z]{3}")
_IN_HUMPS = re.compile(r"[A-Z]?[a-z]{3,}|[A-Z]{2,}(?![a-z])")
_LONGEST_TOKEN = 80
_TOKENS_KEPT = 50_000


class Terms(NamedTuple):
    """Each is joined by spaces. `words` keeps the text's order, so phrases can be matched in it."""

    words: str
    # Character pairs, and compounds such as max_retry_count and v3.2.1 as a whole.
    pairs: str

    @property
    def all(self) -> str:
        return f"{self.words} {self.pairs}"


def fold(text: str) -> str:
    """Ignore letter case, accents and full-width forms."""
    if text.isascii():
        return text.lower()
    bare = _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return _UNPLAIN.sub(lambda match: _PLAIN[match[0]], unicodedata.normalize("NFC", bare))


def folded(text: str) -> str:
    """The form in which names are compared: macOS decomposes accents, and people ignore case."""
    return unicodedata.normalize("NFC", text).casefold()


def folder_key(folder: str) -> str:
    parts = map(str.strip, fold(folder).replace("\\", "/").split("/"))
    return "/".join([part for part in parts if part not in ("", ".")])


def terms_of(text: str) -> Terms:
    text = _THOUSANDS.sub("", fold(unescaped(text)))
    found = list(map(_expansions.__getitem__, (_ASCII_TOKEN if text.isascii() else _TOKEN).findall(text)))
    return Terms(" ".join(map(itemgetter(0), found)), " ".join(filter(None, map(itemgetter(1), found))))


def unescaped(text: str) -> str:
    """Clipped pages keep entities such as `&eacute;`."""
    if "&" not in text or not _ENTITY.search(text):
        return text
    import html

    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def inner_terms(text: str) -> list[str]:
    """Those of the words inside names such as fetchInvoiceTotals. A `_` before each tells it from a word."""
    names = (
        (word for word in text.split() if _HUMP.search(word) and "://" not in word)
        if _HUMP.search(text)
        else ()
    )
    words = {
        word.lower()
        for name in re.findall("[A-Za-z]+", " ".join(names))
        if _HUMP.search(name) and len(name) <= _LONGEST_TOKEN
        for word in _IN_HUMPS.findall(name)
    }
    return sorted({f"_{_expansions[word][0]}" for word in words})


def term_set(text: str) -> set[str]:
    return set(terms_of(text).all.split())


@lru_cache(maxsize=4096)
def name_terms_of(name: str) -> Terms:
    """For titles, tags, folders and headings, which come up again and again."""
    return terms_of(name)


def is_unspaced(term: str) -> bool:
    return bool(_IS_UNSPACED.match(term))


class _Expansions(dict[str, tuple[str, str]]):
    """A cache without the bookkeeping of `lru_cache`, which each of a folder's words would pay for."""

    def __missing__(self, token: str) -> tuple[str, str]:
        if len(self) > _TOKENS_KEPT:
            self.clear()
        self[token] = expanded = _expand(token)
        return expanded


_expansions = _Expansions()


def _expand(token: str) -> tuple[str, str]:
    if not token.isascii() and _IS_UNSPACED.match(token):
        token = simplified(token)
        return " ".join(token), " ".join(map(add, token, token[1:]))
    # A stemmer may not be shared by threads, and costs nothing to make without its cache.
    stemmer = Stemmer.Stemmer("russian" if "а" <= token[0] <= "я" else "english", 0)
    token = token[:_LONGEST_TOKEN]
    if token.isalnum():
        return stemmer.stemWord(token), ""
    token = token.removesuffix("'s")
    if _ELISION.search(token):
        head, tail = _ELISION.split(token, 1)
        words = _expand(f"{head}-{tail}" if len(head) > 2 else tail)[0]
        return words, " ".join(filter(None, _expand(token.replace("'", ""))))
    token = token.replace("'", "")
    parts = _JOINER.split(token)
    words = " ".join(stemmer.stemWords(parts)).strip()
    if len(parts) == 1:
        return words, ""
    if token.replace("-", "").isalpha():
        return words, stemmer.stemWord("".join(parts))  # So "e-mail" meets "email".
    whole = token.replace("-", "_")
    return words, f"{whole} {whole[1:]}" if re.match(r"v\d", whole) else whole


_FILLER_TEXT = (Path(__file__).parent / "filler_words.txt").read_text(encoding="utf-8").partition("\n")[2]


_FILLER_RUNS = re.compile("|".join(sorted(filter(is_unspaced, _FILLER_TEXT.split()), key=len, reverse=True)))
FILLER = frozenset(terms_of(" ".join(filterfalse(is_unspaced, _FILLER_TEXT.split()))).words.split())


def without_filler(text: str) -> str:
    """Of Chinese. The filler words of English are still among its terms."""
    return _FILLER_RUNS.sub(" ", simplified(text))
