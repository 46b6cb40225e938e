import base64
import random
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.edits.body import with_replaced, with_section
from assistant.edits.splices import Refused
from assistant.vault.markdown.blobs import without_blobs

ONE, TWO = (base64.b64encode(random.Random(seed).randbytes(601)).decode() for seed in (1, 2))
KEY = "sk-test-0123456789"
MASKS = {KEY: "***"}
PIECES = [
    f"![leaf](data:image/png;base64,{ONE})",
    f"![root](data:image/png;base64,{TWO})",
    f"The key is {KEY}, ***so*** keep it.",
    f"Blob {ONE} inline",
    textwrap.fill(TWO, 76),
    f"[image1]: <data:image/png;base64,{TWO}>",
]


def seen(text):
    return without_blobs(text).replace(KEY, "***")


def note(*parts):
    return ("## S\n\n" + "\n\n".join(parts) + "\n\n## Next\n").encode()


@given(st.permutations([*PIECES, "A tpyo."]))
def test_mending_a_typo_in_what_was_shown_changes_only_the_typo(parts):
    shown = seen("\n\n".join(parts))
    wanted = note(*parts).replace(b"tpyo", b"typo")
    assert with_section("n.md", note(*parts), "S", shown.replace("tpyo", "typo"), MASKS) == wanted
    assert with_replaced("n.md", note(*parts), shown, shown.replace("tpyo", "typo"), MASKS) == wanted


def test_data_follows_its_mark_when_lines_are_moved_reworded_or_closed_up():
    leaf, root, key, _, wrapped, _ = PIECES
    text = f"{seen(root)}\n\n⟦…⟧\n\nMy key is ***, so keep it.\n\n{seen(leaf)}"
    wanted = note(root, wrapped, f"My key is {KEY}, so keep it.", leaf)
    assert with_section("n.md", note(leaf, key, wrapped, root), "S", text, MASKS) == wanted


def test_a_picture_in_a_link_definition_stays_though_the_text_leaves_it_out():
    assert with_section("n.md", note("Old", PIECES[-1]), "S", "New") == note("New", PIECES[-1])


@pytest.mark.parametrize("piece", PIECES[:-1], ids=range(5))
def test_unseen_data_goes_only_when_it_is_named(piece):
    with pytest.raises(Refused, match=r"Line 5 .* not shown"):
        with_section("n.md", note("Old", piece, "End"), "S", "New", MASKS)
    assert with_replaced("n.md", note("Old", piece, "End"), seen(piece), "Gone", MASKS) == note(
        "Old", "Gone", "End"
    )


def test_exact_text_neither_finds_a_key_nor_breaks_into_its_mark():
    with pytest.raises(Refused, match="0 times"):
        with_replaced("n.md", note(PIECES[2]), KEY[:8], "x", MASKS)
    with pytest.raises(Refused, match="not shown"):
        with_replaced("n.md", note(PIECES[0]), "png;base", "jpeg;")


OTHER_KEY = "sk-test-other"
WRAPPED = PIECES[4]


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        pytest.param("1 a {A}, b {B}, c {A}", "b ***", "B ***", "1 a {A}, B {B}, c {A}", id="between others"),
        pytest.param("{A}x{B}", "x", "y", "{A}y{B}", id="touching two marks"),
        pytest.param("{A}{B} x", "* x", "* y", "{A}{B} y", id="from inside a mark"),
        pytest.param("x {A}{B}.", "x *", "y *", "y {A}{B}.", id="into a mark"),
        pytest.param("{A} a {B} {A} b {B}.", "b ***.", "b ***!", "{A} a {B} {A} b {B}!", id="after many"),
        pytest.param("a {A} b", "***", "gone", "a gone b", id="named alone"),
        pytest.param("a{A}b", "a***b", "c***d", "c{A}d", id="the only one, reworded"),
        pytest.param("a{A}b,c{B}d", "a***b,c***d", "x***y;a***b", "x{B}y;a{A}b", id="the one left over"),
        pytest.param("a{A}b,c{B}d", "a***b,c***d", "x***d;y***b", "x{B}d;y{A}b", id="known by what follows"),
        pytest.param("a{A}b,c{B}d", "a***b,c***d", "c***x;a***y", "c{B}x;a{A}y", id="known by what precedes"),
        pytest.param("a {A} b", "a *** b", "a *** b, a ***", "a {A} b, a ***", id="never copied"),
        pytest.param("a {A} b, a {B} c", "a *** b, a *** c", "a *** c", "a {B} c", id="one of two goes"),
        pytest.param(
            "a\n{W}\nb", "a\n⟦…⟧" + "\n" * 11, "A\n⟦…⟧" + "\n" * 13, "A\n{W}\n\n\nb", id="lines added"
        ),
    ],
)
def test_each_mark_gets_its_own_data_back(before, old, new, after):
    data, wanted = (text.format(A=KEY, B=OTHER_KEY, W=WRAPPED).encode() for text in (before, after))
    assert with_replaced("n.md", data, old, new, MASKS | {OTHER_KEY: "***"}) == wanted


@pytest.mark.parametrize("text", ["x***y;z***w", "x***y"])
def test_marks_that_cannot_be_told_apart_are_refused_and_not_guessed_at(text):
    with pytest.raises(Refused, match=r"Line 4 .* not shown"):
        with_section("n.md", b"\n" + note(f"a{KEY}b,c{OTHER_KEY}d"), "S", text, MASKS | {OTHER_KEY: "***"})


def test_a_section_is_not_replaced_through_the_middle_of_a_secret():
    secret = "first half\n\n## Next\n\nsecond half"
    for title, text in (("S", "a ***"), ("Next", "*** b")):
        with pytest.raises(Refused, match="not shown"):
            with_section("n.md", f"## S\n\na {secret} b\n".encode(), title, text, {secret: "***"})
