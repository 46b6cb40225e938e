import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.edits.diff import diff_of


def test_a_diff_is_unified():
    assert (
        diff_of("n.md", b"a\r\nb\r\n", b"a\r\nc\r\n")
        == "--- a/n.md\n+++ b/n.md\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n"
    )
    assert diff_of("n.md", None, b"a\n") == "--- /dev/null\n+++ b/n.md\n@@ -0,0 +1 @@\n+a\n"
    assert diff_of("n.md", b"a", b"a") == ""


@pytest.mark.parametrize(
    ("after", "shown"),
    [
        ("a b\r\n", "+a b␍␊"),
        ("a b", "\\ No newline at end of file"),
        ("a b  \n", "+a·b··"),
        ("a\u200b b\n", "⟨U+200B⟩"),
        ("a\xa0b\n", "⟨U+00A0⟩"),
        ("a b\x1b[2K\n", "⟨U+001B⟩"),
        ("a b\U000e0041\n", "⟨U+E0041⟩"),
        ("\ufeffa b\n", "utf-8 → utf-8 BOM"),
    ],
)
def test_an_invisible_change_is_shown(after, shown):
    assert shown in diff_of("n.md", b"a b\n", after.encode())


def test_changes_at_both_ends_of_a_big_repetitive_note_stay_small():
    note = "".join(f"line {number % 200}\n" for number in range(100_000)).encode()
    assert diff_of("n.md", note, b"top\n" + note + b"end\n").count("\n") == 12


LINES = st.lists(st.sampled_from(["a", "b", "c", "", "--- d"]), max_size=40)


@given(LINES, LINES, LINES, LINES, LINES)
def test_applying_the_diff_gives_the_new_text(a, b, same, c, d):
    old, new = a + same + b, c + same + d
    diff = diff_of("n.md", *("".join(f"{line}\n" for line in lines).encode() for lines in (old, new)))
    result, place = [], 0
    for row in diff.splitlines()[2:]:
        if hunk := re.match(r"@@ -(\d+)(,0)?", row):
            start = int(hunk[1]) - (not hunk[2])
            result, place = result + old[place:start], start
            continue
        if row[0] != "+":
            assert old[place] == row[1:]
            place += 1
        if row[0] != "-":
            result.append(row[1:])
    assert result + old[place:] == new
