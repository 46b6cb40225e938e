"""What libraries know of words: their forms, both Chinese scripts, and dates in other languages.

Each library is imported only once a text needs it.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import cache
from importlib.machinery import SourceFileLoader
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

# By the names that `languages.py` gives. Their dates are understood.
_CODES = {
    "German": "de",
    "French": "fr",
    "Spanish": "es",
    "Portuguese": "pt",
    "Italian": "it",
    "Dutch": "nl",
    "Polish": "pl",
    "Turkish": "tr",
    "Indonesian": "id",
    "Swedish": "sv",
    "Vietnamese": "vi",
    "Cyrillic-script": "ru",
    "Greek": "el",
    "Japanese": "ja",
    "Korean": "ko",
}
_ALSO_FOR_MONTHS = ("uk", "cs", "da", "nb", "fi", "hu", "ro", "ca")
MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)


def is_english(word: str) -> bool:
    """Few names are."""
    import simplemma

    return simplemma.is_known(word, "en", low_memory=True)


def lemma(word: str, language: str) -> str | None:
    """Its dictionary form, or None if that language has no such word."""
    import simplemma

    if not simplemma.is_known(word, code := _CODES[language], low_memory=True):
        return None
    return simplemma.lemmatize(word, code, low_memory=True).lower()


def simplified(text: str) -> str:
    """Character by character, so that each keeps its place, and means the same in any context."""
    return text if text.isascii() else text.translate(_simplified)


@cache
def foreign_months(abbreviated: bool) -> dict[str, int]:
    """Each month's number, by its names in lower case. A name that could be two months is left out."""
    numbers = defaultdict[str, set[int]](set)
    for code in (*_CODES.values(), *_ALSO_FOR_MONTHS):
        for number, month in enumerate(MONTHS, 1):
            names = [name.lower() for name in _locale(code)[month]]
            for name in names:
                if abbreviated or len(name) > 3 or len(name) == max(map(len, names)):
                    numbers[name].add(number)
    return {name: min(found) for name, found in numbers.items() if len(found) == 1}


def relative_dates(language: str) -> dict[str, str]:
    """Its words for days near today, each with its meaning: German's "gestern" is "1 day ago"."""
    meanings = _locale(_CODES[language])["relative-type"] if language in _CODES else {}
    return {phrase.lower(): meaning for meaning, phrases in meanings.items() for phrase in phrases}


@cache
def _locale(code: str) -> dict[str, Any]:
    """dateparser's data alone. Importing the package would add a tenth to a one-shot search."""
    package = find_spec("dateparser")
    assert package and package.origin
    file = Path(package.origin).parent / "data/date_translation_data" / f"{code}.py"
    SourceFileLoader(code, str(file)).exec_module(data := ModuleType(code))
    info: dict[str, Any] = data.info
    return info


@cache
def _to_simplified() -> Callable[[str], str]:
    from opencc import OpenCC

    convert: Callable[[str], str] = OpenCC("t2s").convert
    return convert


class _Simplified(dict[int, str]):
    def __missing__(self, code: int) -> str:
        character = chr(code)
        # The first level of GB 2312 has the common simplified characters, so most such text needs no library.
        if (
            "\u3400" <= character <= "\u9fff"
            and not b"\xb0" <= character.encode("gb2312", "ignore") < b"\xd8"
        ):
            character = _to_simplified()(character)
        self[code] = character
        return character


_simplified = _Simplified()
