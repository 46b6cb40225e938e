import re
import time
from html import unescape
from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from assistant.ui.html.escaping import literal
from assistant.ui.html.markdown import host_of, to_html

OUR_TAGS = "div|span|a|cite|code|pre|br|hr|strong|em|s|ul|ol|li|blockquote|table|thead|tbody|tr|th|td"
OUR_ATTRIBUTES = "class|href|target|rel|role|aria-(level|checked|disabled|label)|title|start|style"
PIECES = [
    *"[]()<>!$`*_\\|\"'#&:\n\r\t -：1",
    *("\n\n", "$$", "```", "```math\n", "```mermaid\n", "**", "\\(", "\\)", "\\[", "\\]", "\n|-|\n", "    "),
    *(
        "![a](https://example.org/a)",
        "[a](",
        "https://example.org",
        "<img src=x>",
        "javascript:x",
        "[1]",
        "-->",
        "- [x] ",
        "www.",
        "ann@example.org",
    ),
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


def html(markdown):
    return to_html(markdown, {1: "<cite>1</cite>", 2: "<cite>2</cite>"}.get)


def formulas(markdown):
    return re.findall(r"```math\n\\\w+ (.*)\n```", html(markdown))


@given(TEXTS)
def test_any_text_reaches_streamlit_as_our_own_html_and_formulas(text):
    class Checker(HTMLParser):
        def handle_starttag(self, tag, attributes):
            assert re.fullmatch(OUR_TAGS, tag)
            assert all(re.fullmatch(OUR_ATTRIBUTES, name) for name, _ in attributes)
            assert dict(attributes).get("href", "http").startswith(("http", "mailto:"))

    for block in MarkdownIt().parse(html(text)):
        assert (block.type, block.info) in (("html_block", ""), ("fence", "math"))
        if block.type == "html_block":
            Checker().feed(block.content)


@given(TEXTS)
def test_a_literal_label_reads_back_as_its_text(text):
    parts = MarkdownIt().parseInline(literal(text))[0].children
    assert {part.type for part in parts} <= {"text"}
    assert "".join(part.content for part in parts).replace("\u2060", "") == " ".join(text.split())


@pytest.mark.parametrize(
    "text",
    [
        "$5 and $10",
        "$5-$10",
        "US$5 or HK$40",
        "花了$5，又花了$10",
        "`$x$`",
        r"\$x\$",
        "$HOME/$USER",
        r"\[\[a\]\]",
    ],
)
def test_money_and_variables_are_not_maths(text):
    assert formulas(text) == []


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("It is $5, where $a_1 * b_1$ grows.", ["a_1 * b_1"]),
        ("面积是$r^2$。", ["r^2"]),
        (r"\(x\) and \[ y \] and $$z$$", ["x", "y", "z"]),
        ("So:\n$$\na\n=\n+ b\n$$\nDone.", ["a = + b"]),
    ],
)
def test_maths_is_found_in_every_usual_notation(text, found):
    assert formulas(text) == found


@pytest.mark.parametrize(
    ("text", "cited"),
    [("A [1][2].", "12"), ("甲【1，2】", "12"), ("A [1]\n\n[1]: x", "11"), (r"`a[1]` \[1\] [2031]", "")],
)
def test_citations_become_marks_but_code_escapes_and_years_do_not(text, cited):
    assert "".join(re.findall(r"<cite>(\d)", html(text))) == cited


@pytest.mark.parametrize("opening", ["\\[\n", "\\( ", "$a ", "**注"])
def test_marks_that_never_close_take_linear_time(opening):
    def seconds(count):
        started = time.process_time()
        html(opening * count)
        return time.process_time() - started

    assert any(seconds(8000) < 24 * seconds(1000) + 0.1 for _ in range(3))


def test_bold_may_end_in_chinese_punctuation():
    assert "<strong>注意：</strong>水温" in html("**注意：**水温")


def test_a_link_shows_where_it_leads():
    assert '<span class="fn-host">example.org</span>' in html("[https://bank.example](https://example.org)")
    assert "fn-host" not in html("<https://example.org/a>")
    assert "<a" not in html("[here](/?folder=x) [there](javascript:alert(1))")


@pytest.mark.parametrize(
    ("url", "host"),
    [
        ("https://bank.example@example.org/", "example.org"),
        ("https://ex\u0430mple.org", "xn--exmple-4nf.org"),
        ("https://example.org\\@bank.example/", None),
        ("file:///notes", None),
        ("https://[", None),
    ],
)
def test_the_host_is_the_one_a_browser_would_reach(url, host):
    assert host_of(url) == host


@pytest.mark.parametrize(
    ("text", "addresses"),
    [
        (
            "See https://example.org/a_(b). (Or https://example.org/c?d=1)",
            ["https://example.org/a_(b)", "https://example.org/c?d=1"],
        ),
        (
            "见https://example.org了解，或www.example.org/茶。",
            ["https://example.org", "https://www.example.org/茶"],
        ),
        ("https://example.org/a[1], ann@example.org.", ["https://example.org/a", "mailto:ann@example.org"]),
        ("`https://example.org` git@example.org:a/b icon@2x.png https://", []),
    ],
)
def test_bare_addresses_become_links(text, addresses):
    assert [unescape(href) for href in re.findall(r'href="(.*?)"', html(text))] == addresses


def test_a_task_list_has_boxes_and_a_citation_is_none():
    shown = html("- [x] Dig\n- [ ] Water\n- [1] says so")
    assert re.findall(r'aria-checked="(\w+)"', shown) == ["true", "false"]
    assert "<cite>1</cite>" in shown and "[" not in shown
