import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.notion.journal import to_notion
from assistant.notion.note import Links, to_markdown

OTHER = f"https://www.notion.so/{'a' * 32}"
LINKS = Links("https://www.notion.so/own", {"a" * 32: "Other [page]"})


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('# Head {color="red"}\nOne\n<empty-block/>\nTwo<br># three', "# Head\n\nOne\n\nTwo\n\\# three"),
        ("Text\n\tChild\n---", "Text\n\nChild\n\n---"),
        ("1. a\n\t- [x] b\n\t\tnote\n2. c", "1. a\n   - [x] b\n\n     note\n\n2. c"),
        ('<callout icon="💡">\n\tTip\n\t- a\n</callout>\nAfter', "> 💡 Tip\n>\n> - a\n\nAfter"),
        ("<details>\n<summary>More</summary>\n\tHidden\n</details>", "**More**\n\nHidden"),
        ("<columns>\n\t<column>\n\t\t## Left\n\t</column>\n</columns>", "## Left"),
        ("> a<br>b\n\tc\n> d", "> a\n> b\n>\n> c\n\n> d"),
        ("- a\n\t```py\n\tif x:\n\t\t<br>\\*\n\t```", "- a\n\n  ```py\n  if x:\n  \t<br>\\*\n  ```"),
        (
            "<table>\n<tr>\n<td>A</td>\n<td>B</td>\n</tr>\n<tr>\n<td>1\\|2</td>\n</tr>\n</table>\nEnd",
            "| A | B |\n| --- | --- |\n| 1\\|2 |  |\n\nEnd",
        ),
        (r"\$5 \> \{x\} \[1\] \<b\> `<br>` \*", r"$5 > {x} [1] \<b> `<br>` \*"),
        ('<span color="red">On</span> <mention-date start="2031-01-02"/> $`x^2`$', "On 2031-01-02 $x^2$"),
        (f'<mention-page url="{OTHER}"/>', rf"[Other \[page\]]({OTHER})"),
        ("![Map](https://files.example/a.png?X-Amz-Signature=1)", "[Map](https://www.notion.so/own)"),
        ('<unknown url="https://example.com" alt="bookmark"/>', "[bookmark](https://example.com)"),
    ],
)
def test_notions_dialect_becomes_ordinary_markdown(source, expected):
    assert to_markdown(source, LINKS) == expected


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("## Q\n\n**One**\ntwo [1]\n\n- a\n  - b", "## Q\n**One**<br>two \\[1\\]\n- a\n\t- b"),
        ('&lt;page url="x"/> $5 {color="red"}', r'\<page url="x"/\> \$5 \{color="red"\}'),
        ("![alt](https://example.com/a) [b](https://example.com/b)", "alt b (https://example.com/b)"),
        ("```html\n<b>\n```", "```html\n<b>\n```"),
        ("~~~\n```\n<callout>\n~~~", r"\`\`\`<br>\<callout\>"),
        ("\\# not a heading", "\\# not a heading"),
    ],
)
def test_markdown_becomes_notions_dialect(markdown, expected):
    assert to_notion(markdown) == expected


PIECES = [
    "<page>",
    "</callout>",
    "<callout>",
    "![a](b)",
    '{color="red"}',
    "\\",
    "`",
    "\n",
    "\t",
    "- ",
    "&lt;",
    "a",
]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_no_text_becomes_notion_markup(text):
    sent = re.sub(r"(?ms)^\t*```.*?^\t*```", "", to_notion(text))
    assert not re.search(r"[<{\[]", re.sub(r"\\.|`[^`<{]*`|<br>", "", sent))
    assert "<callout>" not in re.sub(r"(?s)`.*`|\\<", "", to_markdown(text, LINKS))
