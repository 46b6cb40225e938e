import re

import pytest

from assistant.llm.tokens import estimate_tokens
from tests.folders import write

BLOCK = "0123abcd-0123-0123-0123-0123456789ab"
BASE = 'filters:\n  and:\n    - categories.contains(link("Books"))\n'


def test_a_long_note_is_read_in_pages_that_fit_and_miss_no_line(folder, tools):
    write(
        folder,
        {"Long.md": "\n\n".join(f"Paragraph {n} says a few things about nothing." for n in range(300))},
    )
    use = tools(room=3000)
    pages = int(re.search(r"of (\d+)", use("read_full_note", filename="long", page=1).text)[1])
    use = tools(room=3000)
    texts = [use("read_full_note", filename="[[Long]]", page=n).text for n in range(1, pages + 1)]

    assert pages > 3 and max(map(estimate_tokens, texts)) <= 1000
    passages = "".join(re.findall(r"(?s)<passage>.*?</passage>", "".join(texts)))
    assert re.findall(r"Paragraph (\d+)", passages) == [str(n) for n in range(300)]
    assert f"ends at page {pages}" in use("read_full_note", filename="Long.md", page=pages + 1).text


@pytest.mark.parametrize("name", ["../secret.md", "/etc/hostname", ".hidden/key.md", "nothing", "", "a\0b"])
def test_only_indexed_notes_can_be_read(folder, tools, name):
    write(folder, {"../secret.md": "SECRET", ".hidden/key.md": "SECRET"})
    outcome = tools()("read_full_note", filename=name)
    assert outcome.result.status == "error" and "No note is called" in outcome.text


def test_an_ambiguous_name_lists_the_paths(folder, tools):
    write(folder, {"a/Plan.md": "one", "b/Plan.md": "two"})
    assert "a/Plan.md; b/Plan.md" in tools()("read_full_note", filename="Plan").text


def test_a_long_note_has_an_outline_and_is_entered_at_a_heading_a_block_or_a_line(folder, tools):
    parts = [
        f"## Part {n}\n\n" + f"Words of part {n}. " * 150 + f"\n\nEnd {n}. ^end{n}\n\n" for n in range(40)
    ]
    write(folder, {"Book.md": "".join(parts)})

    def read(**where):
        return tools()("read_full_note", **{"filename": "Book"} | where)

    assert "\n223 ## Part 37\n" in read().text and "Part 37" not in read(page=2).text
    for outcome in (read(heading="part 37"), read(heading="## Part 37"), read(filename="[[Book#Part 37]]")):
        assert set(re.findall(r"[Pp]art (\d+)", "".join(source.text for source in outcome.sources))) == {"37"}
    assert [(s.start_line, s.text) for s in read(heading="^end37").sources] == [(227, "End 37. ^end37")]
    assert read(line=227).sources[0].start_line in range(223, 228)
    assert "has no 'Index'" in (missing := read(heading="Index").text) and "## Part 39" in missing
    assert "ends at line" in read(line=999).text


def test_an_outline_reaches_the_end_of_a_note_with_no_headings(folder, tools):
    write(folder, {"Log.md": "".join(f"- Day {n}\n\t- Some words about the day.\n" for n in range(1500))})
    assert "\n2941 - Day 1470\n" in tools()("read_full_note", filename="Log").text


def test_embedded_notes_sections_and_blocks_are_read_in_place_and_cited_to_their_source(folder, tools):
    notes = {
        "Hub.md": f"Quince hub.\n![[Tea]] ![[Parts#Two|label]] ![[Parts#^b]] ![[Diary]] ![[Hub]]"
        f" (({BLOCK}))\n```\n![[Compost]]\n```\n`![[Compost]]`",
        "Parts.md": "# One\n\nFirst. ^b\n\n# Two\n\nSecond. ![[Hub]]\n\n# Three\n\nThird.",
        "Outline.md": f"- Other\n- Referred to\n  id:: {BLOCK}",
        "Diary.md": "Quokka. #private",
    }
    write(folder, notes)
    outcome = tools()("read_full_note", filename="Hub")

    places = [(source.path, source.start_line, source.end_line) for source in outcome.sources]
    assert places == [
        ("Hub.md", 1, 6),
        ("Tea.md", 1, 3),
        ("Parts.md", 5, 8),
        ("Parts.md", 3, 3),
        ("Outline.md", 2, 3),
    ]
    assert "embedded in Hub.md" in outcome.text and not re.search("Quokka|Third|heap", outcome.text)
    assert "70 degrees" in tools()("search_notes", query="quince hub", top_k=1).text


def test_a_base_comes_with_its_definition_unless_it_is_private_or_ignored(folder, tools):
    notes = {"Shelf.md": "![[Books.base#Best]] ![[Mine.base]] ![[Old.base]]", "bases/Books.base": BASE}
    write(folder, notes | {"own/Mine.base": "quokka", "Old.base": "wombat", ".footnoteignore": "Old.base"})
    text = tools(PRIVATE_FOLDERS="own")("read_full_note", filename="Shelf").text
    assert BASE in text and "query_notes" in text and not re.search("quokka|wombat", text)


def test_related_notes_gives_every_backlink_with_its_sentence_and_every_name(folder, tools):
    notes = {
        f"day{n}.md": f"Rain all day. Picked {n} from [[Apple tree]]. Then bed. Sencha tea."
        for n in range(40)
    }
    notes["garden/Compost.md"] = "It goes under [the tree](Apple%20tree.md)."
    notes["Pie.md"] = "Fruit from the apple tree, with tea."
    write(folder, notes)
    use = tools()
    outcome = use("related_notes", filename="Apple tree")

    assert "41 notes link to garden/Apple tree.md." in outcome.text and "Cut" not in outcome.text
    assert "day7.md:1 | Picked 7 from [[Apple tree]].\n" in outcome.text and len(outcome.sources) == 1 + 41
    assert "It links to (1 of 1):\n- garden/Compost.md" in outcome.text
    assert "do not link to it (1 of 1):\n- Pie.md" in outcome.text
    assert "does not link to them (2 of 2)" in use("related_notes", filename="Pie").text
    assert re.search(
        r"Cut: only \d+ are listed", tools(room=1500)("related_notes", filename="Apple tree").text
    )
