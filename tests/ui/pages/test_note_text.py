import re
from html import unescape
from html.parser import HTMLParser

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from assistant.ui.pages.notes import rail
from assistant.ui.pages.notes.dialect import parts_of
from assistant.ui.pages.notes.rendering import Reading, Renderer
from assistant.ui.pages.notes.search import marked
from assistant.vault.notes import parse_note
from assistant.workspace.excerpts import excerpt, opening_of
from tests.folders import write

UUID = "60ab3eb7-c1e8-47ad-8a18-770896a10c5c"
PIECES = [
    *'[]()<>!$`*_\\|"#^ \t\n',
    *(
        "\n\n",
        "- ",
        "- [/] ",
        "> ",
        "> [!a]- ",
        "**",
        "==",
        "%%",
        "[^a]",
        "\n[^a]: ",
        "^[",
        " ^b\n",
        "\n|-|\n",
        "$x$",
    ),
    *(
        "![[n]]",
        "![[n#^b]]",
        "![[Tea]]",
        "[[n]]",
        "![[a.png]]",
        "](javascript:x)",
        "](x.zip)",
        "](zotero:a)",
        "# ",
    ),
    *(
        f"<{end}{name}>"
        for name in ("b", "div", "details", "table", "td", "script", "p")
        for end in ("", "/")
    ),
    *(
        '<a href="java&#9;script:x">',
        '<a href="DATA:x">',
        "<a href=n onclick=x>",
        "</a>",
        "<img src=a.png onerror=x>",
    ),
]


@pytest.fixture
def render(folder, open_workspace):
    """The HTML of a note `n.md`, among the given files."""
    workspace = open_workspace()

    def html(text, files=None):
        if files is not None:
            write(folder, files | {"n.md": text})
            workspace.index.refresh()
        note = parse_note("n.md", text, "")
        return Renderer(Reading(workspace, workspace.attachments("n.md"), note), note).part(
            next(parts_of(note))
        )

    return html


def words(html):
    return " ".join(unescape(re.sub("<[^>]*>", " ", html)).split())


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


@pytest.mark.parametrize(
    ("text", "clean"),
    [
        (
            "See [[Apple#^a1|the tree]], [[Pear]] and [a *page*](https://x.org/a_(b)).",
            "See the tree, Pear and a page.",
        ),
        ("> [!tip]- Frost\n> - [x] ==Cover== _it_[^1] %%no%% ^a1", "Frost Cover it"),
        ("| A | B |\n|:-|-:|\n| <u>1</u> | ![[a.png#icon]]2 &amp; 3 |", "A B 1 2 & 3"),
        (f"- {{{{embed (({UUID}))}}}} Mow\n  id:: {UUID}\n```sh\nls\n```", "Mow ls"),
        ("- Dig\n- ![[a.png]]\n- Water.\n- Rest", "Dig · Water. Rest"),
        ("of a link](https://x.org/a) and [[half", "of a link and half"),
        ("2 * 3 == six_or_so, press <Enter>", "2 * 3 == six_or_so, press <Enter>"),
    ],
)
def test_an_excerpt_is_clean_text(text, clean):
    assert opening_of(text) == clean


def test_only_a_passage_with_the_words_counts_as_a_match(tiny_model, open_workspace):
    hits = open_workspace().search("sencha").hits
    assert len(hits) > 1 and [hit.path for hit in hits if hit.has_words] == ["Tea.md"]


def test_notes_sections_and_blocks_are_embedded_in_place(render):
    files = {
        "a/src.md": "Top.\n## One\nFirst ![](p.png)\n## Two\n- x\n    - item ^i\n        - child\n- other",
        "a/p.png": "",
        "log.md": f"- Day\n\t- Mow the **lawn**\n\t  id:: {UUID}\n\t\t- twice\n\t- Rest",
    }
    assert words(html := render("![[src#One]]", files)) == "src › One One First" and "<img" in html
    assert words(html := render("![](a/src.md#^i)")) == "src item child" and "<pre>" not in html
    assert words(render(f"{{{{embed (({UUID}))}}}}")) == "log Mow the lawn twice"
    assert words(html := render(f"As in (({UUID})).")) == "As in Mow the lawn ." and f"block={UUID}" in html
    assert "“Three” was not found" in words(render("![[src#Three]]"))


def test_embeds_end_at_a_circle_and_at_a_limit(render):
    files = {f"{n}.md": f"![[{n + 1}]] " * 20 for n in range(9)} | {"long.md": "Rain fell.\n\n" * 20_000}
    assert words(render("Me ![[you]]", files | {"you.md": "You ![[n]]"})).startswith("Me you You n It embeds")
    for text in ("![[0]]", "![[long]]" * 100):
        assert len(words(html := render(text))) < 250_000 and "can't hold any more" in words(html)
    assert "Read on" in html


def test_footnotes_are_numbered_as_they_are_mentioned(render):
    text = "A[^b] B^[aside [[Tea]]] C[^a][^B] D[^none]\n\n[^a]: First[^a]\n[^b]: Second\n\n    More."
    assert words(render(text)) == "A 1 B 2 C 3 1 D[^none] Second More. ↩ aside Tea ↩ First 3 ↩"


def test_every_task_status_has_its_box(render):
    html = render("- [ ] a\n- [x] b\n- [/] c\n- [-] d\n- [*] e*\n- DOING f\n- CANCELED g\n- [a](b)")
    states = ["open", "done", "doing", "cancelled", "open", "doing", "cancelled"]
    assert re.findall(r"fn-task-(\w+)", html) == states and "* e*" in words(html)


def test_harmless_html_is_written_anew_and_the_rest_is_text(render):
    html = render('<kbd style="x">K</kbd> H<sub>2</sub>O, press <q> <iframe src="a"> <!-- no --></div>')
    assert "<kbd>K</kbd> H<sub>2</sub>O" in html and words(html).endswith('press <q> <iframe src="a">')
    html = render("<details open>\n<summary>More</summary>\n\nText\n\n</details>\n\nAfter")
    assert re.match(r"<details open> <summary>More</summary><div[^>]*>Text</div></details><div", html)


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], deadline=None)
def test_any_note_gives_well_nested_html_with_nothing_active(render, text):
    opened = []

    class Checker(HTMLParser):
        def handle_starttag(self, name, attributes):
            assert name != "script" and not any(key.startswith(("on", "src")) for key, _ in attributes)
            assert dict(attributes).get("href", "?").startswith(("?", "zotero:"))
            opened.extend({name} - {"br", "hr", "img"})

        def handle_endtag(self, name):
            assert opened.pop() == name

    for block in MarkdownIt().parse(f"<div>{render(text)}</div>"):
        assert (block.type, block.info) in (("html_block", ""), ("fence", "math"))
        if block.type == "html_block":
            Checker().feed(block.content)
    assert opened == []


def test_the_tree_of_a_huge_folder_is_small_and_still_holds_the_open_note():
    paths = {f"{a}/{b}/Day {n}.md" for a in range(8) for b in range(8) for n in range(300)}
    html = rail.tree(paths, "7/7/Day 250.md")
    assert html.count("<a ") < 1500 and re.search('aria-current="page">Day 250<', html)
    assert html.index(">Day 9<") < html.index(">Day 10<")


def test_an_excerpt_drops_markup_and_keeps_the_signs_in_figures_and_names():
    text = "**Buy** 60*90厘米 and ==2== of `__init__.py` with *requests==2.31*, 很**重要**的"
    assert opening_of(text) == "Buy 60*90厘米 and 2 of __init__.py with requests==2.31, 很重要的"


@pytest.mark.parametrize(
    ("text", "has"),
    [
        ("$$\nE = mc ^2\n$$\n\nText ^a1", "E = mc ^2"),
        ("Plans\n=====\n\nText\n\n    __init__.py\n\n- a\n\t- b", "__init__.py\n</code>"),
        ("_See https://x.org/a/__main__.html_ now", 'href="https://x.org/a/__main__.html"'),
        ("\\[ \\] milk\n\\[ \\] eggs", "milk<br>[ ] eggs"),
        ("![1](a.png)", 'alt="1">'),
    ],
)
def test_what_only_looks_like_markup_is_shown_as_it_is_written(render, text, has):
    html = unescape(render(text, {"a.png": "x"}))
    assert has in html and "^a1" not in html


def test_a_propertys_value_keeps_its_signs_and_its_links(open_workspace):
    workspace, note = open_workspace(), parse_note("n.md", "", "")
    renderer = Renderer(Reading(workspace, workspace.attachments("n.md"), note), note)
    html = renderer.value(r"\\nas\.ssh\__init__.py [[Tea]]")
    assert words(html) == r"\\nas\.ssh\__init__.py Tea" and "<a " in html
