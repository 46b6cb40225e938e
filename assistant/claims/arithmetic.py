"""The amounts that follow from some lines, though none of them says so: sums, differences and roundings."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import combinations

from assistant.claims.lines import Line

Amount = Decimal | int

# Every few of this many amounts are added up. With more, nearly any number would be some sum.
_MOST_ADDED = 10
_WORKED_OUT = re.compile(
    r"\b(?:total|together|altogether|in all|sum|combined|overall|add|more|less|fewer|left|remain|differ|owe"
    r"|short|to go|c[ao]mes? to)|[共总合差剩多少欠加]",
    re.IGNORECASE,
)
_ROUGHLY = re.compile(
    r"(?:(?P<over>over|above|more than|at least|超过|至少)|about|around|roughly|nearly|almost|approximately"
    r"|under|below|less than|~|约|近|不到)\W{0,2}$",
    re.IGNORECASE,
)
_LABEL = re.compile(r"[^:：\d]*[:：]")


def derivation(
    wanted: Amount, before: str, sentence: str, own: Sequence[Line], every: Sequence[Line]
) -> list[Line] | None:
    """The lines that give the amount. `before` is what leads up to it in the sentence.

    It may follow from the sentence's `own` lines, or from `every` line if the sentence speaks of a total.
    """
    results = list(_results(own))
    if _WORKED_OUT.search(sentence):
        results += _results(every)
    low = high = float(wanted)
    if roughly := _ROUGHLY.search(before[-20:]):
        results += [(amount, [line]) for amount, line in _amounts(own)]
        low, high = (low, 2 * high) if roughly["over"] else (0.9 * low, 1.1 * high)
    return next((lines for result, lines in results if low <= float(result) <= high), None)


def _amounts(lines: Sequence[Line]) -> list[tuple[Amount, Line]]:
    return [(own.amount, line) for line in lines for own in line.figures if own.amount and not own.in_words]


def _results(lines: Sequence[Line]) -> Iterator[tuple[Amount, list[Line]]]:
    amounts = _amounts(lines)
    # A column of a table or a list, or the same property of several notes.
    columns = defaultdict[object, list[tuple[Amount, Line]]](list)
    for line in lines:
        label = _LABEL.match(line.text)
        for place, entry in enumerate(_amounts([line])):
            columns[line.series or "|" in line.text, place].append(entry)
            columns[label[0] if label else "", place].append(entry)
    few = amounts[:_MOST_ADDED]
    for group in (amounts, *columns.values(), *combinations(few, 2), *combinations(few, 3)):
        if len(group) > 1:
            yield sum((amount for amount, _ in group), Decimal()), [line for _, line in group]
    for (one, first), (other, second) in combinations(few, 2):
        yield abs(Decimal(one - other)), [first, second]
