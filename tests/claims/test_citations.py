import pytest

from assistant.claims.citations import Citation, Source, SourceBook, markers, without_markers


@pytest.mark.parametrize(
    ("marker", "ids"),
    [("[1-20]", range(1, 21)), ("[1-21]", [1, 21]), ("[3-2]", [3, 2]), ("[1，3–4]", [1, 3, 4])],
)
def test_a_range_cites_every_number_in_it_unless_it_is_long_or_backwards(marker, ids):
    assert [found.ids for found in markers(f"So {marker}.")] == [tuple(ids)]


def test_code_links_and_escaped_brackets_are_no_markers():
    assert markers("`a[1]` [2](https://example.org) \\[3]\n```\nb[4]\n```") == []
    assert [found.ids for found in markers("[[1]] [Source 2] 【3†source】")] == [(1,), (2,), (3,)]


def test_a_passage_keeps_its_number_and_a_new_one_gets_the_next():
    book = SourceBook([Source("A", "a", id=1), Source("C", "c", id=3)])
    book.add(book.number(Source("D", "d")))
    assert [book.number(Source("", text)).id for text in "adce"] == [1, 4, 3, 5]


def test_an_answer_is_recalled_without_its_markers_but_with_its_other_brackets():
    answer = "In [2031] it gave 1400 g [1], as `rows[1]` has it [1, 3]."
    recalled = without_markers(answer, [Citation(1, None), Citation(3, None)])
    assert recalled == "In [2031] it gave 1400 g, as `rows[1]` has it."
