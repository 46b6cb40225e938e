"""People keep typing while edits wait, and after they are applied."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant import FootnoteError
from assistant.edits.diff import diff_of, with_marked_words
from assistant.edits.rebase import rebased
from assistant.edits.summary import groups_of, summary_of
from assistant.edits.undo import Blocked
from assistant.edits.writer import Conflict
from tests.edits.test_changes import desk, statuses  # noqa: F401
from tests.folders import write

TEXT = b"one\ntwo\nthree\nfour\n"


def replacing(old, new):
    return lambda data: data.replace(old, new)


@pytest.mark.parametrize(
    ("ours", "theirs", "merged"),
    [
        (b"ONE\ntwo\n", b"one\nTWO\n", b"ONE\nTWO\n"),
        (b"one\ntwo\nours\n", b"one\ntwo\ntheirs", b"one\ntwo\ntheirs\nours"),
        (b"ONE\nand\ntwo\n", b"one\r\ntwo\r\n", b"ONE\r\nand\r\ntwo\r\n"),
        (b"ONE\ntwo\n", b"ONE\ntwo\nthree\n", b"ONE\ntwo\nthree\n"),
        (b"ONE\ntwo\n", "one\n二\n".encode("utf-16"), "ONE\n二\n".encode("utf-16")),
        (b"ONE\ntwo\n", b"1\ntwo\n", None),
        (b"", b"one\nnew\ntwo\n", None),
        (b"---\na: 1\n---\none\ntwo\n", b"---\nb: 2\n---\none\ntwo\n", None),
        (b"---\na: 1\n---\none\ntwo\n", b"Top\none\ntwo\n", b"---\na: 1\n---\nTop\none\ntwo\n"),
        (b"Top\none\ntwo\n", b"---\na: 1\n---\none\ntwo\n", b"---\na: 1\n---\nTop\none\ntwo\n"),
    ],
)
def test_changes_merge_unless_their_lines_overlap(ours, theirs, merged):
    if merged is None:
        with pytest.raises(Conflict, match="same place"):
            rebased("a.md", b"one\ntwo\n", ours, theirs)
    else:
        assert rebased("a.md", b"one\ntwo\n", ours, theirs) == merged


def test_one_property_added_twice_is_a_conflict():
    with pytest.raises(Conflict):
        rebased("a.md", b"---\na: 1\n---\n", b"---\na: 1\ntags: [x]\n---\n", b"---\ntags: [y]\na: 1\n---\n")


@given(st.lists(st.sampled_from(["same", "ours", "theirs", "ours gone", "theirs gone"]), max_size=12))
def test_no_line_of_either_side_is_lost(fates):
    def version(*sides):
        kept = ((n, fate) for n, fate in enumerate(fates) if fate not in [f"{side} gone" for side in sides])
        return "".join(f"{fate if fate in sides else 'line'} {n}\n" for n, fate in kept).encode() + b"end\n"

    assert rebased("a.md", version(), version("ours"), version("theirs")) == version("ours", "theirs")


def test_two_conversations_and_an_outside_save_all_keep_their_changes(desk):  # noqa: F811
    write(desk.root, {"a.md": TEXT})
    desk.propose(desk.chat, "a.md", replacing(b"one", b"1"), "first")
    desk.propose(desk.other, "a.md", replacing(b"four", b"4"), "other")
    write(desk.root, {"a.md": TEXT.replace(b"two", b"mine")})
    assert desk.propose(desk.chat, "a.md", replacing(b"three", b"3"), "second").actions == ("first", "second")
    first = desk.approve(desk.chat)
    desk.approve(desk.other)
    assert desk.files()["a.md"] == b"1\nmine\n3\n4\n"
    desk.undo(first.id)
    assert desk.files()["a.md"] == b"one\nmine\nthree\n4\n"


def test_an_undo_names_what_is_in_the_way_and_can_leave_that_out(desk):  # noqa: F811
    desk.add_all()
    approval = desk.approve(desk.chat)
    write(desk.root, {"b.md": b"b+ mine"})
    with pytest.raises(
        Blocked, match=r"not undone\. b\.md has been edited in the same place since \(line 1\)"
    ) as refusal:
        desk.undo()
    assert refusal.value.possible == 2 and desk.files()["a.md"] == b"a+"

    undo = desk.undo(partial=True)
    assert statuses(undo) == ["undone", "undone", "applied"] and "b.md" in undo.edits[-1].problem
    assert desk.files() == {"a.md": b"a", "b.md": b"b+ mine"}
    write(desk.root, {"b.md": b"b+"})
    desk.undo(approval.id)
    assert desk.files()["b.md"] == b"b"


def test_undo_steps_back_and_redo_steps_forward_again(desk):  # noqa: F811
    states = [desk.files()]
    for path in ("new/c.md", "a.md", "a.md"):
        desk.add(path)
        desk.approve(desk.chat)
        states.append(desk.files())
    for verb, state in [
        ("undo", 2),
        ("undo", 1),
        ("undo", 0),
        ("redo", 1),
        ("redo", 2),
        ("undo", 1),
        ("redo", 2),
        ("redo", 3),
    ]:
        assert getattr(desk, verb)().kind == f"{verb}ne" and desk.files() == states[state]
    with pytest.raises(FootnoteError, match="nothing to redo"):
        desk.redo()


def test_like_edits_fold_together_and_the_odd_one_comes_first(desk):  # noqa: F811
    for n in range(60):
        desk.propose(desk.chat, f"{n}.md", lambda _: b"x", "append" if n == 30 else "add #docs")
    assert summary_of(desk.pending()) == "add #docs to 59 notes; 1 text edit"
    assert [(len(group.edits), group.is_folded) for group in groups_of(desk.pending())] == [
        (1, False),
        (59, True),
    ]
    for n in range(9):
        desk.propose(desk.other, f"{n}.md", lambda _: b"x", f"add #t{n}")
    assert summary_of(desk.pending(desk.other)) == "add tags to 9 notes"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("Water it four times a week.", "Water it five times a week.", ["four", "five"]),
        ("每周浇水四次。", "每周浇水五次。", ["四", "五"]),
        ("All old", "Nothing alike here", []),
    ],
)
def test_the_changed_words_are_marked(old, new, words):
    rows = diff_of("a.md", f"{old}\n".encode(), f"{new}\n".encode()).split("\n")[2:-1]
    marked = with_marked_words(rows)
    assert [text for row in marked for text, on in row if on] == words
    assert ["".join(text for text, _ in row) for row in marked] == rows
