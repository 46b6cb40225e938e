from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assistant.vault.markdown import header
from assistant.vault.markdown.header import plain_properties

STARTS = st.sampled_from(
    ["a:", "a: ", "B c: ", "tags: ", "A : ", "标签: ", "d:", "- ", "  - ", "  -", " ", ""]
)
PARTS = st.sampled_from([*"xy 中:#-,[]{}'\"\\&*!|>%@`?~\t\u3000\u2028", "[]", "[[x]]", '"x"', "'y'", "1.10"])
LINES = st.builds(lambda start, parts: start + "".join(parts), STARTS, st.lists(PARTS, max_size=4))


def test_ordinary_front_matter_needs_no_yaml_parser():
    lines = [
        "Title: 'Tea: green'",
        "url: https://a.example/b",
        "tags:",
        "  - tea",
        "  - 茶",
        "",
        "aliases: []",
    ]
    assert plain_properties(lines) == {
        "title": ("Tea: green",),
        "url": ("https://a.example/b",),
        "tags": ("tea", "茶"),
        "aliases": (),
    }


@pytest.mark.parametrize(
    "text", ["a: b: c", "a:\n  b: c", "a: x\n- y", "a:\n- x\n  - y", "a: 1\nA: 2", "a: [x]"]
)
def test_anything_else_is_left_to_the_yaml_parser(text):
    assert plain_properties(text.split("\n")) is None


@settings(max_examples=1000)
@given(st.lists(LINES, max_size=3))
def test_it_never_disagrees_with_the_yaml_parser(lines):
    lines = ["---", *lines, "---"]
    with patch.object(header, "plain_properties", return_value=None):
        expected = header.parse_header(lines)
    assert header.parse_header(lines) == expected
