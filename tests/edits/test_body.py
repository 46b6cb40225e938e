import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.edits.body import appended, new_note, with_replaced, with_section
from assistant.edits.splices import Refused


@pytest.mark.parametrize(
    ("before", "text", "after"),
    [
        (b"", "New", b"New\n"),
        (b"Old\n", "\nNew\n\n", b"Old\n\nNew\n"),
        (b"Old\n\n", "New", b"Old\n\nNew\n"),
        (b"a\r\nOld", "x\ny", b"a\r\nOld\r\n\r\nx\r\ny"),
        (b"a\nb\r\nOld", "x", b"a\nb\r\nOld\r\n\r\nx"),
        (b"- a\n", "- b", b"- a\n- b\n"),
        (b"- Coffee 3.50\n", "- Coffee 3.50", b"- Coffee 3.50\n- Coffee 3.50\n"),
        (b"| a |\n", "| b |", b"| a |\n| b |\n"),
        (b"Do not go\n", "go", b"Do not go\n\ngo\n"),
    ],
)
def test_text_is_appended_as_a_paragraph_or_the_next_item(before, text, after):
    assert appended("n.md", before, text) == after


SETTINGS = '%% kanban:settings\n```\n{"kanban-plugin":"board"}\n```\n%%'
BOARD = "## To do\n\n- [ ] Sand\n\n## Done\n\n- [x] Buy\n\n\n"


@pytest.mark.parametrize("rest", [SETTINGS, f"***\n\n## Archive\n\n- [x] Old\n\n{SETTINGS}\n"])
def test_a_board_keeps_its_settings_last(rest):
    board = (BOARD + rest).encode()
    assert appended("n.md", board, "- [x] Pay") == board.replace(b"Buy\n", b"Buy\n- [x] Pay\n")
    assert with_section("n.md", board, "Done", "- [x] Pay") == board.replace(b"Buy", b"Pay")
    assert with_section("n.md", board, "Done", f"- [x] Pay\n\n{SETTINGS}") == board.replace(b"Buy", b"Pay")
    assert with_section("n.md", board, "Later", "- x") == board.replace(b"Buy\n", b"Buy\n\n## Later\n\n- x\n")


@pytest.mark.parametrize(
    ("old", "text", "new"),
    [
        ("Old\n\n[^1]: Seen on the jetty.", "New", "New\n\n[^1]: Seen on the jetty."),
        ("Old\n\n[^a]: x\n\n    more\n[^b]: y\nlazy", "New", "New\n\n[^a]: x\n\n    more\n[^b]: y\nlazy"),
        ('[map]: https://example.org "Map"\n\nOld', "New", 'New\n\n[map]: https://example.org "Map"'),
        ("Old\n\n[^1]: jety\n[^2]: pier", "New\n\n[^1]: jetty", "New\n\n[^1]: jetty\n\n[^2]: pier"),
        ("Old\n\n---", "New", "New\n\n---"),
        ("Old\n\n---", "New\n\n---", "New\n\n---"),
        ("[Ann]: said it was so\n```\n[^1]: code\n```\n%% an aside %%", "New", "New"),
    ],
)
@pytest.mark.parametrize("after", ["", "\n", "\n\n## Next\nx\n"])
def test_a_replaced_section_keeps_its_footnotes_link_definitions_and_closing_rule(old, text, new, after):
    before, wanted = (f"A heron[^1].\n\n## Birds\n\n{part}{after}".encode() for part in (old, new))
    assert with_section("n.md", before, "Birds", text) == wanted


@pytest.mark.parametrize(
    ("heading", "title", "is_found"),
    [
        ("🛒 Shopping", "Shopping", True),
        ("Shopping 🛍️:", "shopping", True),
        ("Meeting #work #home", "Meeting #home", True),
        ("Meeting #work", "Meeting #home", False),
        ("Meeting", "Meeting #home", False),
        ("❌ Tasks", "✅ Tasks", False),
        ("C++", "C", False),
    ],
)
def test_a_title_may_leave_out_tags_and_emoji_but_not_name_others(heading, title, is_found):
    note = f"## Shopping budget\n\n90\n\n## {heading}\n\nOld\n"
    wanted = note.replace("Old", "New") if is_found else f"{note}\n## {title}\n\nNew\n"
    assert with_section("n.md", note.encode(), title, "New") == wanted.encode()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("## Summary #draft\nOld\n\n## Next\nx", "## Summary #draft\nNew\n\n## Next\nx"),
        ("## **summary** ^id\n\nOld\n### Sub\nOld\n# Top\n", "## **summary** ^id\n\nNew\n# Top\n"),
        ("Summary\n---\n\nOld\n\nNext\n---\n", "Summary\n---\n\nNew\n\nNext\n---\n"),
        ("## Summary\n```\n# code\n```\n## Next", "## Summary\nNew\n## Next"),
        ("## Summary\n## Next", "## Summary\n\nNew\n\n## Next"),
        ("## Summary", "## Summary\n\nNew"),
        ("---\n# Summary\na: 1\n---\n", "---\n# Summary\na: 1\n---\n\n## Summary\n\nNew\n"),
        ("- ## Summary\n  id:: 1\n\t- Old\n\t\t- Old\n- x", "- ## Summary\n  id:: 1\n\t- New\n- x"),
    ],
)
@pytest.mark.parametrize("text", ["New", "## Summary\n\nNew\n"])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_replacing_a_section_twice_gives_one_section(before, after, text, end):
    old, new = (note.replace("\n", end).encode() for note in (before, after))
    if "\n" in before or end == "\n":
        assert with_section("n.md", old, "Summary", text) == new
    assert with_section("n.md", new, "## Summary", text) == new


def test_headings_of_one_name_are_told_apart_by_level_or_refused():
    note = b"# Plan\n## Plan\nOld\n"
    assert with_section("n.md", note, "## Plan", "New") == b"# Plan\n## Plan\nNew\n"
    with pytest.raises(Refused, match="lines 1, 2"):
        with_section("n.md", note, "Plan", "New")


def test_a_number_in_a_heading_is_no_tag():
    assert with_section("n.md", b"## Bug #1\na\n", "Bug #2", "b") == b"## Bug #1\na\n\n## Bug #2\n\nb\n"


@pytest.mark.parametrize("text", ["a\n## Other\nb", "```\nopen"])
def test_text_that_would_leave_its_section_is_refused(text):
    with pytest.raises(Refused, match="within the section"):
        with_section("n.md", b"## S\nOld\n## Next\nx\n", "S", text)


def test_exact_text_is_replaced_across_mixed_line_ends():
    assert with_replaced("n.md", b"a\r\nb\nc\r\nd\n", "a\nb\nc", "a\nb\nC\nx") == b"a\r\nb\nC\r\nx\r\nd\n"


@pytest.mark.parametrize(
    ("old", "message"), [("b", "0 times"), ("a", "3 times"), ("aa", "2 times"), ("", "empty")]
)
def test_text_that_does_not_occur_once_is_refused(old, message):
    with pytest.raises(Refused, match=message):
        with_replaced("n.md", b"aaa", old, "x")


def test_no_change_may_break_a_header():
    with pytest.raises(Refused, match="line 2"):
        with_replaced("n.md", b"---\na: b\n---\n", "b", "b: c")
    with pytest.raises(Refused, match="line 2"):
        new_note("---\na: b: c\n---\n")


@pytest.mark.parametrize(
    ("path", "data", "why"),
    [
        ("n.pdf", b"Old", "can't be written"),
        ("n.md", "Old, with no byte order mark".encode("utf-16-le"), "not text"),
        # Its last character has two codes, and would be written back as the other.
        (
            "n.md",
            "Old 今日は会議があります。来年の計画について話し合いました。".encode("cp932") + b"\x87\x90",
            "risk",
        ),
    ],
)
def test_a_file_whose_bytes_could_not_be_kept_is_refused(path, data, why):
    with pytest.raises(Refused, match=why):
        with_replaced(path, data, "Old", "New")


@pytest.mark.parametrize("new", ["Ã© crÃ¨me", "Ã© Ã© Ã© crème"])
def test_text_that_would_change_how_the_note_is_decoded_is_refused(new):
    with pytest.raises(Refused, match=r"risk.*cp1252"):
        with_replaced("n.md", "Un café crème".encode("cp1252"), "é crème", new)


def test_a_new_note_is_utf8_text_with_a_final_newline():
    assert new_note("\n# 计划\r\nx") == "# 计划\nx\n".encode()
    for text in (" \n", "a\0", "\ud800"):
        with pytest.raises(Refused):
            new_note(text)


AROUND = st.lists(st.sampled_from(["a", "中", " ", "\n", "\r\n", "\rb", "\u2028"])).map("".join)


@given(AROUND, AROUND)
def test_no_byte_around_a_replacement_moves(left, right):
    assert with_replaced("n.md", f"{left}OLD{right}".encode(), "OLD", "新") == f"{left}新{right}".encode()
