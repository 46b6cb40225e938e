import pytest
from markdown_it import MarkdownIt

from assistant.react.markdown import inert


@pytest.mark.parametrize("lead", ["", "!", "\\", "\\\\", "`x` "])
@pytest.mark.parametrize("image", ["![x](https://example.org/x)", "<img src=https://example.org/x>"])
def test_no_image_survives(lead, image):
    assert "<img" not in MarkdownIt().render(inert(lead + image))


def test_code_and_plain_addresses_are_left_alone():
    text = "`<b>` and <https://example.org>\n```\n![x](y) <i>\n```"
    assert inert(text) == text
