import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.claims.citations import (
    Source,
    SourceBook,
    check_citations,
    mark_changed,
    markers,
    without_markers,
)
from tests.folders import ask
from tests.servers.chat import call, say

SOURCES = {
    1: Source(
        "Apple tree", 'It gave 1,400 g. They said "keep the **centre** open. Always."', date="2031-02-20"
    ),
    2: Source("膝盖", "每天拉伸二十分钟，花了3万元。医生说「不要跑步」。"),
    3: Source("Tea", "Brew for three minutes, twenty-five grams, at 15:30, in March. It costs $4.50."),
    4: Source(
        "Misc",
        "You may find it unsafe to eat at 下午三点. Two hundred and fifty, 两万五, for [[A|the apple tree]].",
    ),
}


def faults(answer):
    return {c.id: (c.fault, c.missing) for c in check_citations(answer, SOURCES) if not c.verified}


@pytest.mark.parametrize(
    "answer",
    [
        "It gave 1400 g [1].",
        "It gave 1,400 g.[1] Unrelated: 77.",
        "The note of 20 February 2031 says so [1].",
        "They said “Keep the centre open. Always.” [1]",
        'They said "keep … open" [1].',
        "每天拉伸 20 分钟，花了 30000 元【2】。",
        "医生说“不要跑步”[2]。另外 99 次。",
        "Brew 25 g for 3 minutes at 3:30 for $4.5 [3].",
        "7. Brew it [3]\n8. Drink it [3]",
        "1400 g and 20 minutes [1, 2].",
        "1400 g and 20 minutes [1][2].",
        "Use `items[9]` here. It is so [1].\n```\nrows[8]\n```",
        "Step 9: (7) brew it, as lines 40-41 say [3].",
        "At 3:00 pm, 250 cups cost 25000 [[4]].",
        "It's Maria's, and is \"for the apple tree\" [Source 4].",
        "> keep the centre open [1]",
        "- The tree [1]:\n  - 1400 g\n- The tea [3]:\n  - 25 g",
        "See [9](https://example.org) and \\[9] from [2031].",
        "From [1900] to [2100].",
        '> They said "keep the centre open" that day [1]',
        'They said "keep the centre open." It gave 77 kg.\n\nIt gave 1400 g [1].',
    ],
)
def test_what_the_source_says_passes_in_any_spelling(answer):
    assert faults(answer) == {}


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("It is so [9].", {9: ("unknown", "")}),
        ("It gave 140 g [1].", {1: ("number", "140")}),
        ("It gave 1500 g. [1]", {1: ("number", "1500")}),
        ("It gave 1500 g.\n\n[1]", {1: ("number", "1500")}),
        pytest.param("It gave 1500 g." + "\n \n" * 30_000 + "[1]", {1: ("number", "1500")}, id="blank lines"),
        ("It costs $4.60 [3].", {3: ("number", "4.60")}),
        ("每天拉伸３０分钟[2]。", {2: ("number", "30")}),
        ('They said "close the centre" [1].', {1: ("quote", "close the centre")}),
        ("医生说「多跑步」[2]。", {2: ("quote", "多跑步")}),
        ("It gave 1400 g [2]. Stretch 20 minutes [1].", {1: ("number", "20"), 2: ("number", "1400")}),
        ("Fine [1]. But 555 [1].", {1: ("number", "555")}),
        ("All of them [3-5].", {5: ("unknown", "")}),
        ("**去年收了99公斤。**[1]", {1: ("number", "99")}),
        ("去年收了99公斤。来源：[1]", {1: ("number", "99")}),
        ("It gave 99 kg. (Source: [1])", {1: ("number", "99")}),
        ("It gave 99 lbs. of fruit [1]", {1: ("number", "99")}),
        ("Your note says [1]:\n- 99 kg\n- 25 g [3]", {1: ("number", "99")}),
        ("It gave 20 kg [1].", {1: ("number", "20")}),
        ("It gave 1400 million [1].", {1: ("number", "1400 million")}),
        ("Take 5 pills [4].", {4: ("number", "5")}),
        ("It is 'safe to eat' 【4†source】.", {4: ("quote", "safe to eat")}),
        ("> Close the centre [1]", {1: ("quote", "Close the centre")}),
        ('They said "keep it shut. Always" [1].', {1: ("quote", "keep it shut. Always")}),
        ("The note of 21 February 2031 says so [1].", {1: ("number", "21")}),
        ("It was in 2029 [1].", {1: ("number", "2029")}),
        ("But 555 [1]. Fine [1].", {1: ("number", "555")}),
        ("It gave 555 g [1, 9].", {1: ("number", "555"), 9: ("unknown", "")}),
        ("Not years [1899] [2101].", {1899: ("unknown", ""), 2101: ("unknown", "")}),
    ],
)
def test_what_the_source_lacks_is_marked(answer, expected):
    assert faults(answer) == expected


@pytest.mark.parametrize(
    ("marker", "ids"),
    [("[1-20]", range(1, 21)), ("[1-21]", [1, 21]), ("[3-2]", [3, 2]), ("[1，3–4]", [1, 3, 4])],
)
def test_a_range_cites_every_number_in_it_unless_it_is_long_or_backwards(marker, ids):
    assert [found.ids for found in markers(f"So {marker}.")] == [tuple(ids)]


MARKERS = {"[1]": {1}, "【2】": {2}, "[3, 9]": {3, 9}, "[2-4]": {2, 3, 4}, "[2031]": set()}
PROSE = [*'12 ,-.:>\n"“”。a)', "\n\n", "\n- ", "Source: "]


@given(st.lists(st.sampled_from([*MARKERS]) | st.sampled_from(PROSE), min_size=1, max_size=30))
def test_every_marker_is_checked_whatever_stands_around_it(pieces):
    cited = {number for piece in pieces for number in MARKERS.get(piece, ())}
    citations = check_citations("".join(pieces), SOURCES)
    assert [(c.id, c.source) for c in citations] == [(n, SOURCES.get(n)) for n in sorted(cited)]


def test_a_fault_is_explained_and_a_sound_citation_needs_no_words():
    wrong, sound = check_citations("It gave 555 g [1]. Brew it [3].", SOURCES)
    assert "555" in wrong.problem and sound.problem == ""


def test_a_passage_keeps_its_number_and_a_new_one_gets_the_next():
    book = SourceBook([Source("A", "a", id=1), Source("C", "c", id=3)])
    book.add(book.number(Source("D", "d")))
    assert [book.number(Source("", text)).id for text in "adce"] == [1, 4, 3, 5]


def test_an_answer_is_recalled_without_its_markers_but_with_its_other_brackets():
    answer = "In [2031] it gave 1400 g [1], as `rows[1]` has it [1, 3]."
    recalled = without_markers(answer, check_citations(answer, SOURCES))
    assert recalled == "In [2031] it gave 1400 g, as `rows[1]` has it."


def test_only_a_sound_citation_of_a_note_is_marked_as_changed():
    note, page = Source("A", "a", path="a.md", digest="old"), Source("B", "b", url="https://example.org")
    citations = check_citations("So [1]. It is 5 [2]. So [3]. So [4].", {1: note, 2: note, 3: page})
    assert [c.fault for c in mark_changed(citations, lambda _: "new")] == [
        "changed",
        "number",
        None,
        "unknown",
    ]


@pytest.mark.parametrize(
    "change", [lambda path: path.write_text("Prune in June."), lambda path: path.unlink()]
)
def test_a_citation_is_marked_once_its_note_changes(chat, folder, open_workspace, change):
    chat.script(call("search_notes", {"query": "prune apple"}), say("In late February [1]."))
    workspace = open_workspace()
    conversation, turn = ask(workspace, "When do I prune?")
    assert turn.citations[0].verified

    change(folder / "garden/Apple tree.md")
    (citation,) = workspace.turns(conversation)[0].citations
    assert citation.fault == "changed" and "late February" in citation.source.text
