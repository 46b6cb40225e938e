import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from assistant.claims.export import inert

CODE = "let v: Vec<String> = vec![a];"
IMAGES = ["![x](https://example.org/x)", "<img src=https://example.org/x>"]
SIGNS = [
    "!",
    "\\",
    "`",
    "``",
    "```",
    "~~~",
    "\n",
    "\n\n",
    "    ",
    "- ",
    "> ",
    "|",
    "|-|-|",
    "[a](",
    ")",
    "<?",
    "?>",
]


def is_live(text):
    return "<img" in MarkdownIt("js-default", {"html": True}).render(text)


@given(st.lists(st.lists(st.sampled_from(SIGNS + IMAGES), max_size=12).map("".join), max_size=2))
def test_no_image_survives_in_answers_set_one_below_another(answers):
    assert not is_live("\n\n## Next\n\n".join(map(inert, answers)))


@pytest.mark.parametrize("text", ["[a](`){}`)", "a|b\n-|-\n`a|{}`", "<?\n```\n?>{}\n```", "`a\n\n{}`"])
@pytest.mark.parametrize("image", IMAGES)
def test_what_only_looks_like_code_is_defused(text, image):
    assert not is_live(inert(text.format(image)))


@pytest.mark.parametrize(
    "text",
    [
        f"`{CODE}` and <https://example.org>",
        f"``a ` {CODE}``",
        f"```\n{CODE}\n```",
        f"~~~rust\n{CODE}\n~~~",
        f"````\n```\n{CODE}\n````",
        f"1. First:\n   ```rust\n   {CODE}\n   ```",
        f"> ```\n> {CODE}\n> ```",
        f"Like so:\n\n    {CODE}\n\nDone.",
    ],
)
def test_code_and_plain_addresses_are_left_alone(text):
    assert inert(text) == text


def test_prose_reads_as_it_was_written_and_an_open_fence_is_closed():
    assert MarkdownIt().render(inert(CODE)) == "<p>let v: Vec&lt;String&gt; = vec![a];</p>\n"
    assert inert("~~~~\na\x1b[0m") == "~~~~\na␛[0m\n~~~~"
