import base64
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.vault.chunks import CHUNK_TOKENS, estimate_tokens
from assistant.vault.notes import parse_note

BLOB = base64.b64encode(random.Random(0).randbytes(3000)).decode()


def paragraph(name, sentences=12):
    return " ".join(f"Sentence {number} is about {name}." for number in range(sentences))


def chunks(text):
    return parse_note("note.md", text, "").chunks


def places(text):
    return [(chunk.heading, chunk.start_line, chunk.end_line) for chunk in chunks(text)]


def test_sections_carry_their_trail_without_the_title():
    a, b, c = map(paragraph, "abc")
    text = f"# Tree\n{a}\n\n## Care\n### **Pruning**\n{b}\n\nUse\n---\n{c}"
    assert places(text) == [("", 1, 2), ("Care > Pruning", 4, 6), ("Use", 8, 10)]


def test_a_hash_in_code_is_no_heading():
    assert places(f"## Run\n{paragraph('a')}\n````\n```\n# comment\n{paragraph('b')}\n````") == [
        ("Run", 1, 7)
    ]


def test_a_logseq_outline_has_sections():
    text = f"- # Plan\n\t- {paragraph('a')}\n\t- ```\n\t  # no\n\t  ```\n\t- ## Later\n\t\t- {paragraph('b')}"
    assert places(text) == [("Plan", 1, 5), ("Plan > Later", 6, 7)]


@pytest.mark.parametrize(
    ("text", "end"), [("", 1), (" \n\n", 1), ("---\nrating: 7\n---\n", 3), ("# A\nx\n## B\ny\n## C\nz", 6)]
)
def test_a_small_note_is_one_chunk(text, end):
    assert [(chunk.start_line, chunk.end_line, chunk.text) for chunk in chunks(text)] == [
        (1, end, text.strip())
    ]


def test_a_section_is_split_evenly():
    sizes = [len(chunk.text) for chunk in chunks("\n\n".join(paragraph(name, 5) for name in "abcdefghij"))]
    assert len(sizes) == 2
    assert sizes[0] == sizes[1]


@pytest.mark.parametrize(
    "whole",
    [
        "You will need:\n\n- flour",
        "**材料：**\n- 面粉",
        "Then run:\n\n```sh\nmake\n```",
        "- #+BEGIN_TIP\n  Water first.\n\n  Then feed.\n  #+END_TIP",
    ],
)
def test_a_lead_in_stays_with_what_it_introduces_and_a_block_stays_whole(whole):
    for before in range(20, 32):
        found = chunks(f"{paragraph('a', before)}\n\n{whole}\n\n{paragraph('b', 52 - before)}")
        assert len(found) > 1
        assert any(whole in chunk.text for chunk in found)


@pytest.mark.parametrize(
    ("line", "end"), [(paragraph("a", 200), "."), ("下周三去医院复查膝盖。" * 100, "。")]
)
def test_a_long_line_is_split_at_sentence_ends_and_keeps_its_heading(line, end):
    found = chunks(f"## Log\n{line}")
    assert len(found) > 3
    assert "".join(chunk.text for chunk in found) == f"## Log\n{line}"
    assert all(chunk.end_line == 2 and chunk.text.rstrip().endswith(end) for chunk in found)
    assert all(estimate_tokens(chunk.text) <= CHUNK_TOKENS * 1.2 for chunk in found)


def test_an_edit_to_a_long_note_changes_few_chunks():
    paragraphs = [paragraph(number, 2 + number % 7) for number in range(300)]
    before = {chunk.text for chunk in chunks("\n\n".join(paragraphs))}
    changed = []
    for place in range(0, 300, 15):
        edited = [*paragraphs[:place], paragraph("news", 5), *paragraphs[place:]]
        changed.append(len({chunk.text for chunk in chunks("\n\n".join(edited))} - before))
    assert len(before) > 40
    assert sum(changed) / len(changed) <= 2.5


WRAPPED = "\n".join(BLOB[start : start + 76] for start in range(0, 3952, 76))


@pytest.mark.parametrize(
    "blob",
    [
        f"![leaf](data:image/png;base64,{BLOB})",
        f'<img src="data:image/png;base64,{BLOB[:40]}">',
        WRAPPED,
        f"%%\n## Drawing\n```compressed-json\n{BLOB[:50]}\n\n{BLOB[:50]}\n```\n%%",
        f'%%\n# Drawing\n```json\n{{"type": "excalidraw",\n"id": "{BLOB[:20]}"}}\n```\n%%',
    ],
    ids=["image", "html", "wrapped", "compressed-drawing", "drawing"],
)
def test_blobs_go_and_line_numbers_stay(blob):
    text = f"before\n{blob}\nafter"
    note = parse_note("note.md", text, "")
    (chunk,) = note.chunks
    assert BLOB[:20] not in chunk.text
    assert chunk.text.split("\n") == list(note.lines)
    assert (note.lines[0], note.lines[-1], chunk.end_line) == ("before", "after", text.count("\n") + 1)


def test_a_list_of_hashes_is_not_a_blob():
    text = f"{'ab12' * 16}\n" * 6
    assert chunks(text)[0].text == text.strip()


LINES = st.sampled_from(
    [
        *("", " ", "---", "+++", "===", "a: b", "a:: b", "# A", "## B", "\t- ## C", "- item", "```", "~~~"),
        *("form\x0cfeed\u2028and\x85more", paragraph("a"), paragraph("b", 60), "膝盖" * 200, "x" * 1500),
    ]
)


@given(
    st.lists(LINES | st.text("ab #-`[]中。", max_size=30), max_size=40), st.sampled_from(["\n", "\r\n", "\r"])
)
def test_chunks_match_the_lines_of_the_file_and_miss_nothing(lines, line_end):
    found = chunks("".join(line + line_end for line in lines))
    for chunk in found:
        cited = lines[chunk.start_line - 1 : chunk.end_line]
        assert chunk.text in "\n".join(cited)
        assert chunk.text.count("\n") == chunk.end_line - chunk.start_line
        if chunk.text and all(estimate_tokens(line) <= CHUNK_TOKENS for line in cited):
            assert chunk.text == "\n".join(cited)
        assert estimate_tokens(chunk.text) <= CHUNK_TOKENS * 2
    assert "".join("".join(chunk.text for chunk in found).split()) == "".join("".join(lines).split())
