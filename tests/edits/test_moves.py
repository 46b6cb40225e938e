import itertools
import json
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assistant import FootnoteError
from assistant.edits import writer
from assistant.edits.splices import Refused
from assistant.edits.undo import Blocked
from benchmarks.moves import graph_after
from tests.edits.test_changes import is_killed, needs_fork
from tests.folders import age, ask, write

LINKS = """---
up: "[[Old]]"
see: ['[[a/Old|it]]']
---
[[Old]] ![[Old#Part|label]] [[old#^b1]] [[a/Old.md]]
[text](../a/Old.md#Part) [wide](<../a/Old.md> "Title") [top](/a/Old.md)

| a | b |
|---|---|
| [[Old\\|cell]] | `[[Old]]` |

```
[[Old]]
```

    [[Old]]

[ref]: ../a/Old.md
"""
MENDED = """---
up: "[[It's new]]"
see: ['[[c/d/It''s new|it]]']
---
[[It's new]] ![[It's new#Part|label]] [[It's new#^b1]] [[c/d/It's new.md]]
[text](../c/d/It%27s%20new.md#Part) [wide](<../c/d/It's new.md> "Title") [top](/c/d/It%27s%20new.md)

| a | b |
|---|---|
| [[It's new\\|cell]] | `[[Old]]` |

```
[[Old]]
```

    [[Old]]

[ref]: ../c/d/It%27s%20new.md
"""


@pytest.mark.parametrize("obsidian", [True, False])
@pytest.mark.parametrize(("end", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")])
def test_each_link_is_rewritten_in_its_own_style_and_never_in_code(vault, obsidian, end, encoding):
    def saved(text):
        return text.replace("\n", end).encode(encoding)

    own = "# Old\n\n![](../img/p.png) [[Links]] <img src='../img/p.png'>\n"
    notes = vault({"a/Old.md": own, "b/Links.md": saved(LINKS), "img/p.png": b"\x89PNG"}, obsidian)
    before = notes.files()
    notes.do("move", "Old", "c/d/It's new")
    assert notes.files()["b/Links.md"] == saved(MENDED)
    assert notes.text("c/d/It's new.md") == own.replace("../img", "../../img")

    notes.do("move", "c/d/It's new.md", "a/Old.md")
    assert notes.files()["b/Links.md"] == saved(LINKS.replace("old#", "Old#"))
    notes.edits.undo()
    notes.edits.undo()
    assert notes.files() == before and not (notes.root / "c").exists()


def test_a_folder_and_an_attachment_move_with_their_links_and_canvases(vault):
    cards = [{"type": "file", "file": "图/猫.png"}, {"type": "text", "text": 'Say "hi"\n[[图/Cat]]'}]
    board = json.dumps({"nodes": cards}, indent="\t", ensure_ascii=False)
    files = {"图/猫.png": b"\0", "图/Cat.md": "![[猫.png]]", "图/.hidden": "x", "Board.canvas": board}
    notes = vault(files | {"Home.md": "![](%E5%9B%BE/%E7%8C%AB.png) [[Board.canvas]]"})
    before = notes.files()
    notes.do("move", "图", "旧/相册")
    assert (
        notes.text("Board.canvas") == board.replace("图/", "旧/相册/")
        and notes.text("旧/相册/.hidden") == "x"
    )
    notes.do("move", "猫.png", "kitten.png")
    assert notes.text("Home.md") == "![](kitten.png) [[Board.canvas]]"
    assert notes.text("旧/相册/Cat.md") == "![[kitten.png]]"
    notes.edits.undo()
    notes.edits.undo()
    assert notes.files() == before


def test_a_link_that_the_move_would_capture_stays_on_its_note(vault):
    notes = vault({"far/Plan.md": "A", "Draft.md": "B", "Home.md": "[[Plan]] [[Draft]] [[Nowhere]]"})
    notes.do("move", "Draft", "Plan")
    assert notes.text("Home.md") == "[[far/Plan]] [[Plan]] [[Nowhere]]"


def test_outside_obsidian_a_link_by_title_stays_and_one_by_name_follows(vault):
    files = {
        "pages/a___b.md": "- x",
        "pages/file.md": "title:: Title\n",
        "pages/c.md": "- [[a/b]] [[Title]] [[file]]",
    }
    notes = vault(files, obsidian=False)
    notes.do("move", "pages/a___b.md", "pages/a___z.md")
    notes.do("move", "pages/file.md", "pages/other.md")
    assert notes.text("pages/c.md") == "- [[a/z]] [[Title]] [[other]]"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("a.md", "B.MD", "already exists"),
        ("a.md", "b.txt", "already exists"),
        ("a.md", "SUB/A", "already exists"),
        ("a.md", "sub", "already exists"),
        ("a.md", "a", "there already"),
        ("sub", "sub/inner", "into itself"),
        ("a.md", "../a", "not a place"),
        ("a.md", ".trash/a", "hidden"),
        ("a.md", "C# notes", "no wikilink"),
        ("a.md", "b.md/c", "is a file"),
        ("none", "x", "no note, file or folder"),
        (".obsidian", "x", "no note, file or folder"),
        ("sub", "open", "would be read in the new place"),
    ],
)
def test_a_move_that_cannot_be_made_is_refused_with_its_cause(vault, old, new, cause):
    notes = vault({"a.md": "a", "b.md": "b", "sub/a.md": "c", "sub/s.md": "s", ".footnoteignore": "sub/s.md"})
    with pytest.raises(FootnoteError, match=cause):
        notes.tidying.move(old, new)
    assert not notes.edits.pending() and not notes.workspace.conversations.recent()


def test_only_the_letter_case_may_change(vault):
    notes = vault({"plan.md": "x", "b.md": "[[plan]]"})
    notes.do("move", "plan.md", "Plan")
    assert "Plan.md" in notes.files() and "plan.md" not in notes.files()


def test_a_place_that_is_taken_after_the_preview_is_a_conflict_and_no_link_changes(vault):
    notes = vault({"a.md": "a", "b.md": "[[a]]"})
    chat = notes.tidying.move("a", "c").conversation
    before = write(notes.root, {"C.md": "mine"}) and notes.files()
    assert "C.md is in the way" in notes.edits.with_warnings(notes.edits.pending(chat))[0].problem
    assert [edit.status for edit in notes.edits.approve(chat).edits] == [
        "conflict"
    ] and notes.files() == before


def test_links_follow_the_moves_that_are_chosen_and_what_was_typed_meanwhile(vault):
    notes = vault({"in/a.md": "[b](./b.md)", "in/b.md": "b", "Home.md": "[[in/a]] and [[in/b]]\n"})
    chat = notes.edits.new_conversation("File my inbox")
    notes.stage(chat, "move", "in/a.md", "x/")
    notes.stage(chat, "move", "in/b.md", "y/")
    notes.stage(chat, "set_property", ["in/a.md", "Home.md"], "status", "filed")
    write(notes.root, {"New.md": "[[in/a]]"})
    before = notes.files()
    notes.edits.approve(chat, only=["in/a.md", "Home.md"])
    assert notes.text("Home.md") == "---\nstatus: filed\n---\n[[x/a]] and [[in/b]]\n"
    assert (
        notes.text("x/a.md") == "---\nstatus: filed\n---\n[b](../in/b.md)"
        and notes.text("New.md") == "[[x/a]]"
    )
    after = notes.files()
    for again, files in [(notes.edits.undo, before), (notes.edits.redo, after)] * 2:
        again()
        assert notes.files() == files


def test_a_move_that_fails_takes_its_links_back_and_goes_on_waiting(vault, monkeypatch):
    def full(*_):
        raise Refused("The drive is full.")

    notes = vault({"a.md": "a", "b.md": "[[a]]"})
    before, chat = notes.files(), notes.tidying.move("a", "new/c").conversation
    with monkeypatch.context() as patch, pytest.raises(FootnoteError, match=r"1 of 1 .* drive is full"):
        patch.setattr(writer, "move", full)
        notes.edits.approve(chat)
    assert notes.files() == before and len(notes.edits.pending(chat)) == 2
    notes.edits.approve(chat)
    assert notes.text("b.md") == "[[c]]"


def test_an_undo_says_when_it_would_break_a_newer_link(vault):
    notes = vault({"a.md": "a"})
    notes.do("move", "a", "b")
    os.utime(write(notes.root, {"c.md": "[[b]]"}) / "c.md", (2**32, 2**32))
    with pytest.raises(Blocked, match=r"c\.md has gained a link"):
        notes.edits.undo()


def test_the_trash_keeps_every_note_and_the_preview_names_the_links_that_break(vault):
    notes = vault({"a.md": "one", "x/a.md": "two", "b.md": "Hello\n[[x/a]]", ".trash/A.md": "old"})
    before, chat = notes.files(), notes.tidying.trash(["a.md", "x/a.md"]).conversation
    assert [edit.warnings for edit in notes.edits.pending(chat)] == [
        (),
        ("The link in b.md, line 2, will break.",),
    ]
    notes.edits.approve(chat)
    assert [notes.text(f".trash/{name}.md") for name in ("A", "a 2", "a 3")] == ["old", "one", "two"]
    assert notes.workspace.index.paths() == {"b.md"}
    notes.edits.undo()
    assert notes.files() == before


def test_a_merge_takes_properties_tags_names_and_links_along(vault):
    notes = vault(
        {
            "Tea.md": "---\ntags: [drink]\nrating: 7\n---\n# Tea\n\nBrew it.[^1]\n\n[^1]: Mine.\n",
            "old/Cha.md": "---\ntags: [china]\naliases: [茶]\nrating: 9\nprice: 4\n---\n# Cha\n\n"
            "![](../p.png) Hot.[^1]\n\n[^1]: Theirs.\n",
            "Home.md": "[[Cha#Cha]] [c](old/Cha.md)",
            "p.png": b"\0",
        }
    )
    before = notes.files()
    notes.do("merge", ["Tea", "Cha"], "Tea")
    assert notes.text("Tea.md") == (
        '---\ntags: [drink, china]\nrating: 7\naliases: ["Cha", "茶"]\nprice: 4\n---\n'
        "# Tea\n\nBrew it.[^1]\n\n[^1]: Mine.\n\n"
        "## Cha\n\n![](p.png) Hot.[^1-2]\n\n[^1-2]: Theirs.\n\n- rating: 9\n"
    )
    assert (
        notes.text("Home.md") == "[[Tea#Cha]] [c](Tea.md)"
        and notes.files()[".trash/Cha.md"] == before["old/Cha.md"]
    )
    notes.edits.undo()
    assert notes.files() == before


def test_a_merge_is_whole_or_not_at_all(vault):
    notes = vault({"a.md": "Same.\n", "b.md": "Same.\n"})
    chat = notes.tidying.merge(["a", "b"], "c").conversation
    before = write(notes.root, {"b.md": "Same.\nMore.\n"}) and notes.files()
    assert {edit.status for edit in notes.edits.approve(chat, only=["a.md"]).edits} == {"conflict"}
    assert notes.files() == before
    write(notes.root, {"b.md": "Same.\n"})
    notes.do("merge", ["a", "b"], "a")
    assert notes.text("a.md").count("Same") == 1


def test_a_merge_keeps_a_lone_title_and_how_properties_were_written(vault):
    notes = vault({"a.md": "a\n", "d.md": '---\nDueDate: 2031-01-02\nv: "1.10"\n---\n# Call [[a]] back\n'})
    notes.do("merge", ["d"], "a")
    assert notes.text("a.md").endswith('DueDate: 2031-01-02\nv: "1.10"\n---\na\n\n## Call [[a]] back\n')


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.md": "A\n## My notes\n", "b.md": "B\n## My notes\n", "r.md": "[x](b.md#my-notes)"}, "My notes"),
        ({"a.md": "A ^b1\n", "b.md": "B ^b1\n\n[[#^b1]]"}, "b1"),
        ({"a.md": "[r]: https://a.example\n", "b.md": "[y][r]\n\n[r]: https://b.example\n"}, r"\[r\]"),
        ({"a.md": "```\nopen\n", "b.md": "B"}, "not closed"),
    ],
)
def test_a_merge_that_would_mislead_a_link_is_refused(vault, files, cause):
    with pytest.raises(FootnoteError, match=cause):
        vault(files).tidying.merge(["b"], "a")


def test_a_note_that_turns_private_while_its_merge_waits_is_not_published(vault):
    notes = vault({"a.md": "Public\n## Notes", "health/b.md": "Zebra\n## Notes"})
    conversation = notes.tidying.merge(["b"], "a").conversation
    notes.workspace.private.add("health")
    with pytest.raises(FootnoteError, match="has become private"):
        notes.edits.approve(conversation)
    assert "Zebra" not in notes.text("a.md")


def test_a_mere_name_renames_in_place_and_in_logseq_a_slash_is_a_namespace(vault):
    notes = vault({"x/a.md": "", "x/b.md": "", "r.md": "[b](x/b.md)"})
    notes.do("move", "a", "c")
    notes.do("move", "x", "X")
    assert notes.files().keys() >= {"X/c.md", "X/b.md"} and notes.text("r.md") == "[b](X/b.md)"
    with pytest.raises(FootnoteError, match="set 2 has moved"):
        notes.edits.undo(1)
    graph = vault(
        {"logseq/config.edn": "{}", "pages/foo.md": "- x", "pages/r.md": "- [[foo]]"}, obsidian=False
    )
    graph.do("move", "foo", "p/q")
    assert graph.text("pages/r.md") == "- [[p/q]]" and graph.text("pages/p___q.md") == "- x"


def test_a_broken_link_is_pointed_at_the_note_that_it_meant(vault):
    notes = vault({"x/Garden plan.md": "x", "b.md": "[[Gardn plan#Beds|beds]] [[gardn plan]]"})
    notes.workspace.index.refresh()
    assert notes.tidying.likely_targets("Gardn plan") == ["x/Garden plan.md"]
    notes.do("relink", "b.md", "Gardn plan", "Garden plan")
    assert notes.text("b.md") == "[[Garden plan#Beds|beds]] [[Garden plan]]"
    with pytest.raises(FootnoteError, match="has no link to"):
        notes.tidying.relink("b.md", "Gardn plan", "Garden plan")


def test_a_note_keeps_the_date_of_its_file_through_edits_moves_undo_and_a_new_index(vault, open_workspace):
    notes = vault({"a.md": "[b](./b.md) #x", "b.md": "b"})
    os.utime(notes.root / "a.md", (86400 * 365.5,) * 2)

    def dates(workspace=notes.workspace):
        workspace.index.refresh()
        return {note.path: note.date.year for note in workspace.index.notes().notes if "a.md" in note.path}

    notes.do("retag", "x", "y")
    notes.do("move", "a.md", "sub/")
    assert dates() == {"sub/a.md": 1971} and (notes.root / "sub/a.md").stat().st_mtime > 10**9
    notes.edits.undo()
    (notes.workspace.settings.data_dir / "index.db").unlink()
    assert dates(open_workspace(notes.root)) == {"a.md": 1971}
    write(notes.root, {"a.md": "Mine."})
    assert dates()["a.md"] > 2000


def test_citations_facts_and_waiting_edits_follow_a_moved_note(vault):
    notes = vault({"Tea.md": "Brew sencha hot.\n\n[p](./Pot.md)\n", "Pot.md": "Clay."})
    workspace, other = notes.workspace, notes.edits.new_conversation("Other")
    chat, _ = ask(workspace, "How to brew sencha?")
    workspace.facts.add("I like sencha", notes=list(workspace.parts.user_data.marks(["Tea.md"])))
    notes.stage(other, "set_property", ["Tea.md"], "rating", "8")
    notes.do("move", "Tea", "drinks/Sencha")

    (citation,) = workspace.turns(chat)[0].citations
    assert (citation.source.path, citation.verified) == ("drinks/Sencha.md", True)
    assert workspace.facts.all()[0].notes[0].startswith("drinks/Sencha.md//")
    notes.edits.approve(other)
    assert notes.text("drinks/Sencha.md").startswith("---\nrating: 8\n---\nBrew")


NAMES = st.sampled_from(["a", "b", "B c", "索引"])
FOLDERS = st.sampled_from(["", "x/", "x/y/", "z z/"])
PATHS = st.builds("{}{}.md".format, FOLDERS, NAMES)


def spelled(source, target, style):
    relative = os.path.relpath(target, os.path.dirname(source) or ".").replace(" ", "%20")  # noqa: PTH120
    name = target.rpartition("/")[2].removesuffix(".md")
    return [
        f"[[{name}]]",
        f"![[{target[:-3]}#h|l]]",
        f"[l]({relative})",
        f"[l](</{target}>)",
        f"[l](./{relative})",
    ][style]


@settings(max_examples=40)
@given(
    links=st.dictionaries(
        PATHS, st.lists(st.tuples(PATHS, st.integers(0, 4)), max_size=5), min_size=3, max_size=7
    ),
    wishes=st.lists(st.tuples(st.integers(0, 6), st.booleans(), PATHS), min_size=1, max_size=3),
    obsidian=st.booleans(),
)
def test_the_graph_is_the_same_after_any_moves_and_every_byte_comes_back(vault, links, wishes, obsidian):
    notes = vault(
        {path: "\n".join(spelled(path, *link) for link in own) + "\n" for path, own in links.items()},
        obsidian,
    )
    before, graph, chat, moves = notes.files(), notes.graph(), notes.edits.new_conversation("Q"), {}
    for number, whole_folder, to in wishes:
        path = sorted(links)[number % len(links)]
        path, to = (path.rpartition("/")[0], to[:-3]) if whole_folder and "/" in path else (path, to)
        try:
            moves |= {edit.path: edit.moved_to for edit in notes.stage(chat, "move", path, to).edits}
        except Refused as error:
            assert "can't be mended" not in str(error)
    if moves:
        assert {edit.status for edit in notes.edits.approve(chat).edits} == {"applied"}
        assert not graph_after(graph, moves) - {*map(tuple, notes.graph())}
        notes.edits.undo()
    assert notes.files() == before
    notes.workspace.close()


@needs_fork
@pytest.mark.parametrize("verb", ["approve", "undo"])
def test_a_move_and_a_merge_killed_at_any_step_are_finished_whole(vault, open_workspace, verb):
    files = {"diary/a.md": "[b](../b.md)", "b.md": "[[diary/a]] [[c]]", "c.md": "C", "d/e.md": "E"}

    def prepared():
        notes = vault(files)
        age(notes.root).joinpath("x").mkdir()
        notes.workspace.private.add("diary")
        chat, before = notes.edits.new_conversation("Q"), notes.files()
        for chore in (("move", "diary/a.md", "x/y/z"), ("merge", ["c.md"], "b.md"), ("move", "d", "f")):
            notes.stage(chat, *chore)
        changes = notes.workspace.parts.user_data.changes
        if verb == "undo":
            changes.approve(chat)
        notes.workspace.close()
        return (
            notes,
            before,
            lambda: getattr(open_workspace(notes.root).parts.user_data.changes, verb)(
                *[chat] * (verb == "approve")
            ),
        )

    notes, before, call = prepared()
    start = notes.files()
    call()
    end, seen = notes.files(), set()
    assert before in (start, end) and start != end
    for step in itertools.count(0, 2):
        notes, _, call = prepared()
        if not is_killed(step, call):
            break
        with open_workspace(notes.root) as workspace:
            assert notes.files() in (start, end) and workspace.private_notes().keys() & {
                "diary/a.md",
                "x/y/z.md",
            }
            workspace.privacy.check()
        seen.add(notes.files() == end)
    assert seen == {True, False}


IGNORED = {".footnoteignore": "old/\n*.draft.md\n", "Plan.md": "## Aims\n"}


@pytest.mark.parametrize("obsidian", [True, False])
def test_links_in_ignored_notes_are_mended_and_undone(vault, obsidian):
    left = dict.fromkeys(
        ("old/node_modules/a/b.md", "old/.git/a.md", "old/a (conflicted copy).md"), "[[Plan]]"
    )
    left |= {"old/own/Plan.md": "", "old/own/a.md": "[its own](Plan.md)", "old/binary.txt": b"\0\1\2" * 9}
    linking = {
        "old/a.md": '---\nup: "[[Plan]]"\n---\n[it](../Plan.md)',
        "b.draft.md": "[[Plan#Aims]]",
        "old/c.canvas": '{"nodes": [{"file": "Plan.md"}]}',
    }
    if obsidian:  # To which a whole path from the top comes before the note next door.
        left["old/own/a.md"] = "[its own](./Plan.md)"
    notes = vault(IGNORED | left | linking, obsidian)
    (notes.root / "old/link.md").symlink_to("a.md")
    before = notes.files()
    changed = {edit.path for edit in notes.do("move", "Plan.md", "Goal").edits}
    assert changed == {"Plan.md", *linking} and notes.workspace.index.paths() == {"Goal.md"}
    assert all(notes.text(path) == text.replace("Plan", "Goal") for path, text in linking.items())
    notes.edits.undo()
    assert notes.files() == before


def test_an_ignored_note_that_moves_with_its_folder_keeps_its_own_links(vault):
    notes = vault(IGNORED | {"a/n.md": "", "a/b.draft.md": "[it](../Plan.md)"})
    notes.do("move", "a", "deep/a")
    assert notes.text("deep/a/b.draft.md") == "[it](../../Plan.md)"


def test_the_review_names_the_links_of_ignored_notes_that_will_break(vault):
    notes = vault(IGNORED | {"old/a.md": "\n[[Plan]]"})
    (edit,) = notes.edits.pending(notes.tidying.trash(["Plan"]).conversation)
    assert edit.warnings == ("The link in old/a.md, line 2, will break.",)
    (notes.root / "old/a.md").chmod(0o444)
    (edit,) = notes.edits.pending(chat := notes.tidying.move("Plan", "Goal").conversation)
    assert "old/a.md or its folder is read-only" in edit.warnings[0]
    assert notes.edits.approve(chat).edits[0].status == "applied"


def test_a_merge_sends_no_link_of_an_ignored_note_to_the_wrong_heading(vault):
    notes = vault(IGNORED | {"Main.md": "Text\n## Aims\nOther", "Plan.md": "A\n## Aims\nB"})
    write(notes.root, {"old/a.md": "[[Plan#Aims]]"})
    with pytest.raises(Refused, match="both have"):
        notes.tidying.merge(["Plan"], "Main")


@pytest.mark.parametrize(
    "chore", [("move", "New.md", "sub/Newer"), ("move", "a.md", "sub/b"), ("merge", ["a.md"], "New.md")]
)
def test_a_set_that_creates_and_moves_is_undone_and_redone(vault, chore):
    notes = vault({"a.md": "[[New]]"})
    before, chat = notes.files(), notes.edits.new_conversation("Both")
    notes.edits.propose_note(chat, "", "[it](./a.md)", (), path="New")
    notes.stage(chat, *chore)
    notes.edits.approve(chat)
    after = notes.files()
    notes.edits.undo()
    assert notes.files() == before != after and not (notes.root / "sub").exists()
    notes.edits.redo()
    assert notes.files() == after
    notes.edits.undo()
    assert notes.files() == before


def test_a_linked_picture_a_wrapped_link_and_a_link_to_a_folder_are_mended(vault):
    text = "[![pic](img/t.png)](https://example.com) and the [long\nplan](b.md), or the [guide](guide/)\n"
    own = vault({"a.md": text, "img/t.png": "x", "b.md": "B.", "guide/README.md": "G."}, obsidian=False)
    for move in (("img", "pics"), ("b.md", "old/"), ("guide", "manual")):
        own.do("move", *move)
    assert own.text("a.md") == text.replace("img/", "pics/").replace("(b", "(old/b").replace(
        "guide/", "manual/"
    )


@pytest.mark.parametrize(
    ("names", "chore"),
    [
        (["Todo.md", "Todo.txt"], ("merge", ["Todo.md", "Todo.txt"], "Todo.md")),
        (["a/Todo.md", "b/Todo.txt"], ("trash", ["a/Todo.md", "b/Todo.txt"])),
        (["Inbox/a.md"], ("trash", ["Inbox"])),
        (["A.md", "b/B.md"], ("merge", ["A", "B"], "A")),
    ],
)
def test_a_namesake_or_an_emptied_folder_stops_no_undo(vault, names, chore):
    own = vault({name: f"On {name}\n" for name in names})
    before = own.files()
    own.edits.undo(own.do(*chore).id)
    assert own.files() == before


def test_the_review_names_an_org_file_whose_link_would_break(vault):
    own = vault({"a.org": "[[file:guide/b.md][g]]\n", "guide/b.md": "B."}, obsidian=False)
    conversation = own.tidying.move("guide/b.md", "c.md").conversation
    assert "a.org" in str(
        [edit.warnings for edit in own.edits.with_warnings(own.edits.pending(conversation))]
    )
