"""A CSV or TSV file, whichever sign its program put between the cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from assistant.locales import t
from assistant.text.decoding import recognise
from assistant.vault.formats import Part
from assistant.vault.formats.sheets import Allowance, sheet_of

# Where two fit alike, the first wins: commas also stand in numbers and sentences.
_SIGNS = "\t;,|"
_SAMPLE = 200
# Excel's way of naming the sign.
_NAMED_SIGN = re.compile(r'"?sep=(.)"?\r?\n', re.IGNORECASE)

csv.field_size_limit(2**31 - 1)


def read(data: bytes) -> list[Part]:
    decoded = recognise(data)
    text = decoded.readable
    if named := _NAMED_SIGN.match(text):
        sign, text = named[1], text[named.end() :]
    else:
        sign = max(_SIGNS, key=lambda sign: _fit(text[:200_000], sign))
    warnings = [decoded.warning] if decoded.warning else []
    try:
        rows = Allowance().rows(_rows(text, sign, strict=True))
    except csv.Error:  # A quote that is never closed would swallow every row after it.
        rows = Allowance().rows(next(_rows(line, sign), []) for line in io.StringIO(text, newline=None))
        warnings.append(t("vault.stray_quote"))
    part = sheet_of(rows, separator=sign)
    return [part._replace(warnings=(*warnings, *part.warnings))]


def _rows(text: str, sign: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=sign, skipinitialspace=True, strict=strict)


def _fit(text: str, sign: str) -> int:
    """How many rows it splits alike. The library's own guess is misled by titles and decimal commas."""
    widths = [len(row) for row in islice(_rows(text, sign), _SAMPLE) if row]
    ((_, count),) = Counter(width for width in widths if width > 1).most_common(1) or [(0, 0)]
    is_one_column = sign != "\t" and widths[:1] == [1] and _has_only_fractions(text, sign)
    return 0 if is_one_column else count


def _has_only_fractions(text: str, sign: str) -> bool:
    """As under the one header `Amount`, with `12,50` in each row."""
    lines = [line for line in text.splitlines()[:_SAMPLE] if sign in line]
    return sign == "," and all(re.fullmatch(r"-?[\d.]+,\d+", line.strip()) for line in lines)
