import pytest

from assistant.claims.quotes import has_quote, missing_numbers, rewrite_quotes


@pytest.mark.parametrize(
    ("source", "stated"),
    [
        ("zero, fifteen, sixteen, nineteen, ninety", {0, 15, 16, 19, 90}),
        ("the first and the tenth", {1, 10}),
        ("once or twice", {1, 2}),
        ("twenty-five", {20, 5, 25}),
        ("twenty trees, five bushes", {20, 5}),
        ("ten five", {10, 5}),
        ("twenty-one two", {20, 1, 21, 2}),
        ("twenty twenty", {20}),
        ("hundred", {100}),
        ("a hundred and six", {100, 6, 106}),
        ("two thousand", {2, 2000}),
        ("on 20.02.31", {20, 2, 31}),
        ("at 15:30", {15, 30, 3}),
        ("at 4 pm", {4, 16}),
        ("at 12 pm", {12}),
        ("at 9.30 am", {9, 30}),
        ("in 2031.04", {2031, 4}),
        ("the twelfth", {12}),
        ("0.5 mg, or 0.05 mg, for $4.50", set()),
        ("1,040 g", {1040}),
        ("下午三点", {3, 15}),
        ("十五", {15}),
        ("三百零五", {305}),
        ("一千二百", {1200}),
        ("二〇三一", {2031}),
    ],
)
def test_a_source_states_these_numbers_and_no_others(source, stated):
    tried = {*range(130), *(n + step for n in stated for step in (0, 1))}
    assert {n for n in tried if not missing_numbers(str(n), source)} == stated


@pytest.mark.parametrize(
    ("spelling", "number"),
    [
        ("3k", 3000),
        ("3 thousand", 3000),
        ("1.5 million", 1_500_000),
        ("two thousand five hundred", 2500),
        ("one million two hundred and six thousand", 1_206_000),
        ("2 billion", 2_000_000_000),
        ("3亿", 300_000_000),
        ("二十万", 200_000),
        ("万", 10_000),
        ("三万二千零一", 32_001),
        ("一亿二千万", 120_000_000),
    ],
)
def test_a_large_number_is_the_same_in_digits(spelling, number):
    assert missing_numbers(f"{number:,} or {number + 1}", spelling) == [str(number + 1)]


SOURCE = "Keep the [centre](https://example.org/a) open, and water it."


@pytest.mark.parametrize(
    ("quote", "is_there"),
    [
        ("keep the centre open", True),
        ("keep … the centre ... water it", True),
        ("water … keep", False),
        ("the centre … centre open", False),
        ("eep the", False),
    ],
)
def test_a_quote_is_whole_words_in_the_order_of_the_source(quote, is_there):
    assert has_quote(SOURCE, quote) == is_there


def test_without_gaps_a_quote_may_keep_its_links_but_skip_no_words():
    assert has_quote(SOURCE, SOURCE, gaps=False) and not has_quote(SOURCE, "keep … open", gaps=False)


def test_only_the_words_between_quotation_marks_are_rewritten():
    assert rewrite_quotes('say “tea” or "cake"', str.upper) == 'say “TEA” or "CAKE"'
