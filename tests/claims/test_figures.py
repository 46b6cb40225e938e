from decimal import Decimal

import pytest

from assistant.claims.figures import figures_in


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("zero, fifteen, sixteen, ninety", {0, 15, 16, 90}),
        ("the first and the twelfth, twice", {1, 12, 2}),
        ("twenty-five", {25}),
        ("twenty trees, ten five", {20, 10, 5}),
        ("a hundred and six, two dozen", {106, 24}),
        ("one million two hundred and six thousand", {1_206_000}),
        ("3k, 1.5 million, 3万, 3亿", {3000, 1_500_000, 30_000, 300_000_000}),
        ("十五，三百零五，两万五，一亿二千万", {15, 305, 25_000, 120_000_000}),
        ("1,040 g or 0.5 mg", {1040, Decimal("0.5")}),
        ("1.200,50 €", {Decimal("1200.5")}),
        ("-5, -$7, 3-4 and a-9", {-5, -7, 3, 4, 9}),
        ("3万-5万，20€-30€，5日-2度", {30_000, 50_000, 20, 30, 5, -2}),
        (".5 mg, as in fig.7", {Decimal("0.5"), 7}),
        ("$1.5M, £2bn and 3 m", {1_500_000, Decimal("1.5"), 2_000_000_000, 2, 3}),
        ("on .1.20", {Decimal("1.20")}),
        ("1.200 euros for 1.500 kg", {Decimal("1.2"), 1200, Decimal("1.5")}),
        ("NİNE APRİL, 2 mıllıon", {9, "april", 2_000_000}),
        ("at 15:30", {15, 3, 30}),
        ("9.45 pm, 4:00, 下午三点", {9, 21, 45, 4, 16, 3, 15}),
        ("2031-04-09", {2031, "april", 9}),
        ("二〇三一年四月九日 周三", {2031, "april", 9, "wednesday"}),
        ("Wed 9 Apr, in march 2031", {"wednesday", 9, "april", "march", 2031}),
        ("09.04.31", {9, 4, "september", "april", 31, 2031}),
        ("you may march on, and sat in the sun", set()),
        ("020-7946-0321", {20, 7946, 321, "#02079460321"}),
    ],
)
def test_a_text_states_these_values_and_no_others(text, values):
    assert {value for figure in figures_in(text) for value in figure.values} == values
