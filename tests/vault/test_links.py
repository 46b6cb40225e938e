import pytest

from assistant.vault.links import LinkResolver
from assistant.vault.markdown.inline import Link

ID = "0123456789abcdef" * 2
NOTES = [
    ("garden/Apple tree.md", "The Cox", ["Pippin"]),
    ("garden/todo.md", "todo", []),
    ("work/todo.md", "todo", []),
    ("work/index.md", "Office", []),
    ("work/Report.md", "Report", []),
    ("work/Report.pdf", "Report", []),
    ("Cafe\u0301.MD", "Café", []),
    ("C# 1.2.md", "C# 1.2", []),
    ("pages/tools___saw.md", "tools/saw", []),
    ("pages/a%2Fb.md", "a/b", []),
    ("journals/2031_04_09.md", "2031_04_09", []),
    (f"Trips {ID}/Rome {ID}.md", "Rome", []),
]


def test_links_come_from_prose_and_properties(note):
    text = """---
up: [[Home]]
see:
  - "[[A|a]]"
  - [[B]], [[C]]
---
[[D#Part|shown]] ![[E]] | [[F\\|f]] | [[C# basics]] [[#Here]] [[D]]
[g](sub/G%20(1).md#top "title") [h](<H h.md>) [web](https://x.org/a.md) [m](mailto:a@x.org) [up](#top)
![pic](pic.png) ![[pic.JPG]] `[[code]]`
[ref]: I.md
[^1]: Footnote
```
[[fenced]]
```"""
    assert [(link.target, link.wiki) for link in note(text).links] == [
        *((target, True) for target in ("Home", "A", "B", "C", "D", "E", "F", "C# basics", "D")),
        *((target, False) for target in ("sub/G (1).md", "H h.md", "pic.png")),
        ("pic.JPG", True),
        ("I.md", False),
    ]


@pytest.mark.parametrize(
    ("target", "wiki", "path"),
    [
        ("apple TREE", True, "garden/Apple tree.md"),
        ("garden/Apple tree", True, "garden/Apple tree.md"),
        ("apple-tree", True, "garden/Apple tree.md"),
        ("pippin", True, "garden/Apple tree.md"),
        ("The Cox", True, "garden/Apple tree.md"),
        ("todo", True, "work/todo.md"),
        ("../../garden/todo.md", False, "garden/todo.md"),
        ("..\\..\\garden\\todo.md", False, "garden/todo.md"),
        ("/garden/todo.md", False, "garden/todo.md"),
        ("work", True, "work/index.md"),
        ("Report", True, "work/Report.md"),
        ("Report.pdf", True, "work/Report.pdf"),
        ("café", True, "Cafe\u0301.MD"),
        ("tools/saw", True, "pages/tools___saw.md"),
        ("a/b", True, "pages/a%2Fb.md"),
        ("Apr 9th, 2031", True, "journals/2031_04_09.md"),
        (f"../../Trips {ID}/Rome {ID}.md", False, f"Trips {ID}/Rome {ID}.md"),
        ("2031-04-09 Standup", True, None),
        ("other/todo", True, None),
        ("Pear", True, None),
    ],
)
def test_a_link_leads_where_its_app_would_go(target, wiki, path):
    assert LinkResolver(NOTES).resolve("work/2031/plan.md", Link(target, wiki)) == path


@pytest.mark.parametrize(
    "name",
    [
        "Apple tree",
        "apple-tree.md",
        "[[garden/Apple tree#Pruning|it]]",
        "./garden/Apple%20tree.md",
        "“Pippin”",
    ],
)
def test_a_note_is_found_by_any_of_its_names(name):
    assert LinkResolver(NOTES).find(name) == ["garden/Apple tree.md"]


def test_an_exact_path_wins_and_a_shared_name_gives_every_match():
    find = LinkResolver(NOTES).find
    assert find("work/todo.md") == ["work/todo.md"]
    assert find("todo") == ["garden/todo.md", "work/todo.md"]
    assert find("C# 1.2") == ["C# 1.2.md"]
    assert find("") == find("Pear") == []


def test_of_many_namesakes_each_folder_links_to_the_nearest():
    paths = ["a/index.md", "a/b/c/index.md", "a/b/d/e/index.md", "z/y/index.md"]
    resolver = LinkResolver((path, "", ()) for path in paths)
    nearest = {"a/b/n.md": paths[1], "a/b/d/n.md": paths[2], "a/x/n.md": paths[0], "z/n.md": paths[3]}
    for source, expected in (nearest | {"n.md": paths[0]}).items():
        assert resolver.resolve(source, Link("index", wiki=True)) == expected
    assert resolver.resolve("n.md", Link("d/e/index", wiki=True)) == paths[2]
