"""Word files, slides, books, saved pages, canvases and Org files: the words that a reader sees."""

import pytest
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from assistant.errors import Unreadable
from assistant.vault.structure import structure_of
from tests.documents import archive, book, canvas, slides, word, workbook

ARTICLE = "<h1>Quince jelly</h1><p>Boil the quince_fruit for an hour.</p>"
MENU = '<a href="/">Home</a> <a href="/pricing">Pricing</a>'


def text_of(note):
    return "\n".join(note.lines)


def test_a_word_file_gives_its_headings_tables_comments_and_page_headers(note):
    def more(document):
        document.add_heading("Costs", 1)
        table = document.add_table(3, 2)
        for cell, text in zip(table._cells, ["Room", "Work", "Hall", "a | b", "", "Paint"], strict=True):
            cell.text = text
        table.cell(1, 0).merge(table.cell(2, 0))
        document.add_comment(document.paragraphs[0].runs, "Ask Hartley")
        document.sections[0].header.paragraphs[0].text = "Offer 2031-17"

    read = note(word("See [[Roof]] #todo - [ ] snake_case", change=more), "Offer.docx")
    assert all(words in text_of(read) for words in ("Ask Hartley", "Offer 2031-17", "snake_case", "# Costs"))
    structure = structure_of(read)
    assert [row[1:] for row in structure["table_rows"]] == [
        ("Costs", '{"Room": "Hall", "Work": "a | b"}'),
        ("Costs", '{"Room": "Hall", "Work": "Paint"}'),
    ]
    assert structure.keys() == {"headings", "table_rows"} and not (read.links or read.tags)


def test_each_slide_is_a_page_with_its_notes_and_charts_in_the_order_of_the_talk(note):
    def more(deck):
        data = CategoryChartData()
        data.categories = ["May", "June"]
        data.add_series("Ducks", [3, 5])
        deck.slides[1].shapes.add_chart(XL_CHART_TYPE.LINE, 0, 0, 10**6, 10**6, data)
        deck.slides._sldIdLst.append(deck.slides._sldIdLst[0])

    read = note(slides(("End", "Thanks", ""), ("Pond", "Dig it\nFill it", "Smile"), change=more), "Talk.pptx")
    assert [(chunk.page, chunk.text) for chunk in read.chunks] == [
        (1, "## Pond\n\n- Dig it\n- Fill it\n\nDucks: May = 3, June = 5\n\n> Smile"),
        (2, "## End\n\nThanks"),
    ]


def test_a_book_is_read_in_order_and_a_lost_chapter_costs_no_other(note):
    read = note(
        book("<h1>Apples</h1><p>Prune <ruby>柿<rt>shi</rt></ruby>.</p>", None, "<p>Pears.</p>"), "a.epub"
    )
    assert text_of(read).split() == ["Orchards", "#", "Apples", "Prune", "柿.", "Pears."]
    assert "is damaged and was left out" in read.warnings[0]


@pytest.mark.parametrize(
    "body",
    [
        f"<nav>{MENU}</nav><article><header>{ARTICLE}</header></article><footer>Copyright</footer>",
        f'<div class="top">{MENU}</div><main>{ARTICLE}<nav>{MENU}</nav></main><aside>Copyright</aside>',
        f'<div class="site-menu">{MENU}</div><div id="content">{ARTICLE}</div>',
        f"<header>{MENU}</header><form>{ARTICLE}</form><div hidden>Copyright</div>",
        ARTICLE,
    ],
)
def test_a_saved_page_gives_its_article(note, body):
    head = "<title>Quince jelly</title><style>p {color: red}</style><script>var tracker</script>"
    read = text_of(
        note(f"<html><head>{head}</head><body>{body}<script>tracker()</script></body></html>", "a.html")
    )
    assert "Quince jelly" in read and "Boil the quince_fruit for an hour." in read.replace("\\", "")
    assert not any(word in read for word in ("Pricing", "Copyright", "tracker", "color"))


def test_a_page_that_is_no_site_keeps_all_its_words(note):
    bookmarks = '<H1>Bookmarks</H1><DL><DT><A HREF="https://a.test/q">Quince recipes</A></DL>'
    assert "[Quince recipes](https://a.test/q)" in text_of(note(bookmarks, "a.html"))
    chinese = '<meta charset="gbk"><p>下周三去医院复查膝盖，医生说每天拉伸二十分钟。</p>'.encode("gbk")
    assert "复查膝盖" in text_of(note(chinese, "a.htm"))


def test_a_canvas_has_cards_links_and_tags_and_none_of_its_keys(note):
    cards = "Buy lanterns #party", {"type": "file", "file": "Guests.md"}, {"type": "group", "label": "Garden"}
    read = note(canvas(*cards, edges=[{"fromNode": "n0", "toNode": "n1", "label": "for"}]), "Party.canvas")
    assert [(chunk.page, chunk.text) for chunk in read.chunks] == [
        (1, "## Garden"),
        (2, "![[Guests.md]]"),
        (3, "Buy lanterns #party\n\nfor → (2)"),
    ]
    assert read.tags == ("party",) and [link.target for link in read.links] == ["Guests.md"]
    assert not read.private and note(canvas("#private", "```"), "a.canvas").private
    assert note("", "New.canvas").lines == ("",)


ORG = """#+title: Roof
#+filetags: :house:

* TODO Call [[Hartley][the roofer]] :urgent:
SCHEDULED: <2031-04-09 Wed>
:PROPERTIES:
:id: 6650a1b2-0000-4000-8000-000000000001
:shop: Hartley
:END:
** Slates, see [[https://a.test][the shop]]
#+BEGIN_SRC sh
* not a block
#+END_SRC
| Part | Price |
|------+-------|
| Nail | 2     |
"""


def test_an_org_file_is_read_as_the_outline_that_it_is(note):
    read = note(ORG, "pages/roof.org")
    rows = structure_of(read)
    assert (read.title, read.tags, len(read.lines)) == ("Roof", ("house", "urgent"), ORG.count("\n"))
    assert rows["links"] == [(4, "Hartley", True)] and (8, "shop", "Hartley") in rows["properties"]
    assert [(line, state, scheduled) for line, state, _, _, _, scheduled, *_ in rows["tasks"]] == [
        (4, "TODO", "2031-04-09")
    ]
    assert rows["table_rows"] == [(16, None, '{"Part": "Nail", "Price": "2"}')]


@pytest.mark.parametrize(
    "mark",
    ["#+private: true", "#+FILETAGS: :a:private:", "* Pay :private:", ":PROPERTIES:\n:private: t\n:END:"],
)
def test_an_org_file_can_be_marked_private(note, mark):
    assert note(f"{mark}\n* Salary", "a.org").private


@pytest.mark.parametrize(
    "suffix", ["docx", "xlsx", "pptx", "epub", "pdf", "canvas", "csv", "html", "org", "png"]
)
@pytest.mark.parametrize("data", [bytes(range(256)), archive({"a.txt": "b"})], ids=["noise", "archive"])
def test_a_file_that_is_not_what_its_name_says_is_refused(note, suffix, data):
    with pytest.raises(Unreadable, match="damaged"):
        note(data, f"a.{suffix}")


LOCK = '<encryption><CipherReference URI="O/text/c%200.xhtml"/></encryption>'


@pytest.mark.parametrize(
    ("path", "data", "cause"),
    [
        ("a.docx", lambda: b"\xd0\xcf\x11\xe0" + bytes(500), "encrypted"),
        ("a.epub", lambda: book("<p>x</p>", encryption=LOCK), "encrypted"),
        ("a.docx", lambda: archive({"word/document.xml": b" " * 31_000_000}, word()), "limit of 30 MB"),
        ("a.epub", lambda: archive({"chapter": b" " * 210_000_000}, book("x")), "limit of 50 MB"),
        ("a.xlsx", lambda: workbook(Empty=[]), "No text"),
        ("a.csv", lambda: "a\n" * 300_001, "300,000 rows"),
        ("a.doc", lambda: "x", "Save a copy as .docx"),
    ],
)
def test_a_file_that_is_locked_or_past_a_limit_says_so(note, path, data, cause):
    with pytest.raises(Unreadable, match=cause):
        note(data(), path)


def test_tags_that_are_never_closed_lose_no_word(note):
    marks = "".join(f'<DT><A HREF="https://a.test/{n}">Site {n}</A>\n' for n in range(3000))
    assert "[Site 2999](https://a.test/2999)" in text_of(
        note(f"<H1>Bookmarks</H1><DL><p>{marks}</DL>", "a.html")
    )
    assert "Line 999" in text_of(note("".join(f"<font><p>Line {n}" for n in range(1000)), "a.html"))


def test_a_question_above_its_replies_is_kept_and_blocks_stay_apart(note):
    page = (
        "<h1>Ask</h1><div>Why quince?</div><article><details><summary>Jelly</summary>sets</details></article>"
    )
    assert text_of(note(page, "a.html")).split() == ["#", "Ask", "Why", "quince?", "Jelly", "sets"]
