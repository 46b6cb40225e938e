import pytest

from assistant.ui.pages.notes.dialect import parts_of
from assistant.ui.pages.notes.search import marked
from assistant.vault.notes import parse_note
from assistant.workspace import excerpt


@pytest.mark.parametrize(
    ("text", "terms", "html"),
    [
        ("Running <runs>", {"run"}, "<mark>Running</mark> &lt;<mark>runs</mark>&gt;"),
        ("Café, Ann's", {"cafe", "ann"}, "<mark>Café</mark>, <mark>Ann&#x27;s</mark>"),
        ("记住笔记", {"笔", "记", "笔记"}, "记住<mark>笔记</mark>"),
        ("喝茶", {"茶"}, "喝<mark>茶</mark>"),
    ],
)
def test_matches_are_marked_as_the_index_finds_them(text, terms, html):
    assert marked(text, terms) == html


def test_an_excerpt_shows_where_most_of_the_query_is():
    shown = excerpt(f"Pear. {'Rain fell. ' * 60}Prune the pear. {'Sun. ' * 60}", {"pear", "prune"})
    assert shown.startswith("…") and "Prune the pear" in shown


@pytest.mark.parametrize("text", ["word " * 50_000, "A line.\n\n" * 30_000], ids=["one line", "many"])
def test_a_long_note_is_cut_into_parts_and_loses_nothing(text):
    parts = ["".join(line.text for line in part) for part in parts_of(parse_note("a.md", text, ""))]
    assert max(map(len, parts)) < 100_000 and "".join(parts) == text.replace("\n", "")
