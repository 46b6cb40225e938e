import codecs
import os
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.errors import Unreadable
from assistant.vault.files import file_digest, resolve_inside
from assistant.vault.links import LinkResolver
from assistant.vault.notes import read_note
from assistant.vault.walk import walk
from tests.documents import pdf


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "gb18030"])
def test_encoding_and_line_ends_change_only_the_digest_and_the_warnings(note, encoding, line_end):
    text = "---\ntags: [健康]\ndate: 2031-04-09\n---\n# 膝盖\n\n下周三去[[医院]]复查。\n"
    saved = note(text.replace("\n", line_end).encode(encoding))
    assert replace(saved, digest="", warnings=()) == replace(note(text), digest="")
    assert (saved.title, saved.tags) == ("膝盖", ("健康",))


MARKS = ["---\nprivate: true\n---\n", "---\n私密: true\n---\n", "私密：是\n", "private：true\n"]
ENCODINGS = [
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "utf-32",
    "utf-32-le",
    "gbk",
    "big5",
    "cp932",
    "euc_jp",
    "cp949",
]


@pytest.mark.parametrize("mark", MARKS)
@pytest.mark.parametrize("body", ["", "PIN 1234\n", "今日 12 時，山田先生。\n" * 5])
def test_a_private_note_stays_private_in_every_encoding(note, mark, body):
    text, as_utf8 = mark + body, (mark + body).encode()
    saved = [text.encode(encoding) for encoding in ENCODINGS]
    for stray in (b"\x92", b"\xe9", b"\xff"):
        saved += [stray + as_utf8, as_utf8 + stray + b"\n", codecs.BOM_UTF8 + as_utf8 + stray + b"\n"]
    for data in saved:
        # A file that is refused as binary is not sent either.
        with suppress(Unreadable):
            assert note(data).private, data
    assert not note(text.replace("true", "no").replace("是", "否").encode("gbk")).private


@pytest.mark.parametrize(
    ("text", "path", "title"),
    [
        ("---\ntitle: Cox\n---\n# Other", "a.md", "Cox"),
        ("---\ntitle:\n---\n\n# The [[Apple|Cox]] #", "a.md", "The Cox"),
        ("Cox\n===\ntext", "a.md", "Cox"),
        ("text\n# Later", "Cox 1.2.md", "Cox 1.2"),
        ("# {{title}}", "Template.md", "Template"),
        ("- # One block", "tools___saw%3F.md", "tools/saw?"),
        ("", f"Trip plan {'0f' * 16}.md", "Trip plan"),
        ("", "Cafe\u0301 50%de.md", "Café 50%de"),
        ("# Excalidraw Data", "Plan.excalidraw.md", "Plan"),
    ],
)
def test_the_title_is_the_property_then_the_first_heading_then_the_name(note, text, path, title):
    assert note(text, path).title == title


def test_the_digest_follows_the_bytes(root, note):
    first = note("one").digest
    assert file_digest(root, "note.md") == first != note("two").digest
    assert file_digest(root, "gone.md") is None


def test_a_pdf_is_cited_by_page(note):
    read = note(pdf(["Boiler manual", "# 1"], [], ["Bleed the radiators"]), "Boiler.PDF")
    assert [(chunk.page, chunk.text) for chunk in read.chunks] == [
        (1, "Boiler manual\n# 1"),
        (3, "Bleed the radiators"),
    ]
    assert read.lines[read.chunks[1].start_line - 1] == "Bleed the radiators"
    assert not read.warnings


@pytest.mark.parametrize(
    ("path", "data", "cause"),
    [
        ("a.pdf", lambda: pdf([]), "No text"),
        ("a.pdf", lambda: pdf(["text"])[:200], "damaged"),
        ("a.pdf", lambda: pdf(["text"], password="secret"), "encrypted"),
        ("a.md", lambda: bytes(range(256)), "not text"),
        ("a.md", lambda: b"a" * 20_100_000, "limit is 20 MB"),
        (".env", lambda: b"KEY=1", "These are: .md"),
    ],
)
def test_a_file_that_will_never_read_says_why(note, path, data, cause):
    with pytest.raises(Unreadable, match=cause) as refusal:
        note(data(), path)
    assert not refusal.value.temporary


def test_a_file_that_is_out_of_reach_is_worth_another_try(root, write, monkeypatch):
    def deny(*args, **options):
        raise PermissionError(13, "Permission denied")

    write("a.md")
    monkeypatch.setattr("assistant.vault.files.open", deny, raising=False)
    with pytest.raises(Unreadable, match="Permission denied") as refusal:
        read_note(root, "a.md")
    assert refusal.value.temporary


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and pipes")
def test_no_path_leads_out_of_the_folder_or_blocks(root, write, tmp_path):
    (tmp_path / "secret.md").write_text("secret")
    (root / "up").symlink_to(tmp_path)
    (root / "link.md").symlink_to(tmp_path / "secret.md")
    for path in ("../secret.md", str(tmp_path / "secret.md"), "up/secret.md", "link.md", "up/new.md"):
        with pytest.raises(Unreadable, match="leads out"):
            read_note(root, path)
    os.mkfifo(root / "pipe.md")
    for path in ("pipe.md", "a\0.md", "\ud800.md", ""):
        with pytest.raises(Unreadable):
            read_note(root, path)
    assert resolve_inside(root, "new/a.md") == root / "new/a.md"


FRAGMENTS = [
    b"---\n",
    b"+++\n",
    b"\n",
    b"a: ",
    b"tags: ",
    b"date: ",
    b"a = ",
    b"a:: ",
    b"- ",
    b"? ",
    b"&a ",
    b"*a",
]
FRAGMENTS += [
    b"[",
    b"]",
    b"{",
    b"}",
    b'"',
    b"\\ud800",
    b"\\0",
    b"#",
    b"!!x ",
    b"2031-04-09",
    b"\xff\xfe",
    b"\0",
]


@given(
    st.sampled_from([b"", b"---\n", b"+++\n"]), st.lists(st.sampled_from(FRAGMENTS) | st.binary(max_size=9))
)
def test_any_bytes_parse_or_are_refused_with_a_reason(note, fence, fragments):
    try:
        read = note(fence + b"".join(fragments) + b"\n" + fence)
    except Unreadable as refusal:
        assert str(refusal) and not set(fragments) <= {b""}
        return
    assert read.title.encode()
    assert read.chunks
    assert all(1 <= chunk.start_line <= chunk.end_line <= len(read.lines) for chunk in read.chunks)


def test_the_sample_notes_read_cleanly_and_all_their_links_resolve():
    root = Path(__file__).parents[2] / "notes"
    notes = [read_note(root, path) for path in walk(root).files]
    resolver = LinkResolver((note.path, note.title, note.aliases) for note in notes)
    assert [note.path for note in notes if note.private] == ["money/Household budget.md"]
    assert not any(note.warnings for note in notes)
    assert all(resolver.resolve(note.path, link) for note in notes for link in note.links)
