import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.vault.markdown.scan import Scan

NOTE = """\
---
Up: "[[Home]]"
tags:
  - plan
---
# Trip

See `[[no]]` and ![[ Map.png|200]], #rome
or [the list](sub/A%20B.md#top "title").
- [ ] Book a room #todo
  by Friday
\t- DONE Pay
> - [x] Pack
> more

***
| Day | Where \\| how |
|:--|--:|
| 1 | [[Forum\\|ruins]] |
- ```
  - [ ] #no [[no]]
  | a |
  |---|
  ```
"""
SCAN = Scan(NOTE.split("\n"))


def test_blocks_cover_the_text_in_order():
    assert [(b.kind, b.lines.start, len(b.lines), b.column) for b in SCAN.blocks] == [
        ("heading", 5, 1, 0),
        ("paragraph", 7, 2, 0),
        ("item", 9, 2, 0),
        ("item", 11, 1, 1),
        ("quote", 12, 2, 0),
        ("rule", 15, 1, 0),
        ("table", 16, 3, 0),
        ("code", 19, 5, 0),
    ]


def test_a_link_knows_where_it_starts_and_where_its_target_is_written():
    def written(link):
        line = SCAN.lines[link.line]
        return line[link.column : link.target_columns.start], "".join(line[at] for at in link.target_columns)

    assert [(link.target, link.line, *written(link)) for link in SCAN.links] == [
        ("Home", 1, "[[", "Home"),
        ("Map.png", 7, "![[ ", "Map.png"),
        ("sub/A B.md", 8, "[the list](", "sub/A%20B.md"),
        ("Forum", 18, "[[", "Forum"),
    ]


def test_a_link_that_yaml_escapes_is_found_but_has_no_columns():
    (link,) = Scan(["---", "see: '[[Ann''s]]'", "---"]).links
    assert (link.target, len(link.target_columns)) == ("Ann's", 0)


def test_keys_tags_tasks_and_cells_have_their_places_and_code_has_none():
    assert SCAN.keys == [("up", 1, 0, 3), ("tags", 2, 0, 5)]
    assert SCAN.tags == [("rome", 7, 36), ("todo", 9, 18)]
    assert SCAN.tasks == [("[ ]", "Book a room #todo", 9, 2), ("DONE", "Pay", 11, 3), ("[x]", "Pack", 12, 4)]
    (table,) = SCAN.tables
    assert table.names == [("Day", 16, 2), ("Where | how", 16, 8)]
    assert list(map(SCAN.cells, table.rows)) == [[("1", 18, 2), ("[[Forum|ruins]]", 18, 6)]]


@pytest.mark.parametrize(
    "text",
    [
        "a | b\n--|--\n1 | 2\n\nx | y",
        "> | a | b |\n> | - | - |\n> | 1 | 2 |",
        "- | a | b |\n  |---|---|\n  | 1 | 2 |\n- next",
        "- | a | b |\n  |---|---|\n  | 1 | 2 |\n- see [[x|y]]",
        "Text\n|a|b|  \n|:-:|-|\n|1|2\n## x | y",
    ],
)
def test_a_table_is_read_however_it_is_typed(text):
    (table,) = (scan := Scan(text.split("\n"))).tables
    assert [[cell.text for cell in row] for row in (table.names, *map(scan.cells, table.rows))] == [
        ["a", "b"],
        ["1", "2"],
    ]


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("- Title:: T\n  a-b:: c\n- x:: y", [("title", 0, 2, 9), ("a-b", 1, 2, 7)]),
        ("+++\nA = 1\n[extra]\nb = 2\n+++", [("a", 1, 0, 3)]),
        ("---\n  'a: b': 1\n  c:\n    d: 2\n---", [("a: b", 1, 2, 9), ("c", 2, 2, 4)]),
    ],
)
def test_each_style_of_header_has_its_keys(text, keys):
    assert Scan(text.split("\n")).keys == keys


NOISE = ["\n", "\n\n", " ", "- ", "> ", "`", "```", "~~~", "|", "|-|", "# ", "[", "](", "中", "---", "[ ] "]
PIECES = st.lists(st.sampled_from([*NOISE, *[" #tag", "[[Note]]", "[a](b.md)"] * 3]), max_size=25)


@given(PIECES)
def test_every_place_holds_what_was_found_there(pieces):
    scan = Scan(lines := "".join(["[[First]] #first\n", *pieces]).split("\n"))
    assert scan.links and scan.tags
    for link in scan.links:
        assert "".join(lines[link.line][at] for at in link.target_columns) == link.target
    assert all(lines[tag.line].startswith("#", tag.column) for tag in scan.tags)
    assert all(lines[task.line].startswith(task.state, task.column) for task in scan.tasks)
    covered = [line for block in scan.blocks for line in block.lines]
    assert covered == sorted(set(covered))
    assert {number for number, line in enumerate(lines) if line.strip()} <= set(covered)


def test_comments_are_cut_out_of_their_lines_but_not_out_of_code():
    scan = Scan(["a %%x%% b <!-- y --> c %%z", "all", "end%% d", "`%%kept%%`", "100%% sure"])
    assert scan.uncommented == {0: "a  b  c ", 1: "", 2: " d"}


def test_sections_named_blocks_and_footnotes_have_their_lines():
    uuid = "60ab3eb7-c1e8-47ad-8a18-770896a10c5c"
    text = "# A\n## Same\n# B\n## Same\n- one ^Item\n  - child\n- two[^n]\n\n> quote\n\n^q\n\n"
    scan = Scan(f"{text}[^n]: Note.\n\n    More.\n[^unused]: x\n- ## C\n  id:: {uuid}\n\t- child".split("\n"))
    assert (scan.section("a"), scan.section("B#same"), scan.section("A#B")) == (range(2), range(3, 16), None)
    assert scan.named_blocks == {"item": range(4, 6), "q": range(8, 9), uuid: range(16, 19)}
    assert scan.footnotes == {"n": range(12, 15)}
