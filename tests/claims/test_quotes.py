import pytest

from assistant.claims.quotes import has_quote, rewrite_quotes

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
