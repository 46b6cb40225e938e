import codecs
import tomllib
from contextlib import suppress

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from assistant.edits.properties import with_property, with_tags
from assistant.edits.splices import Refused
from assistant.vault.notes import parse_note

YAML = [
    ("aliases: [Q2]  # keep\ntags: [work]", "aliases: [Q2]  # keep\ntags: [work, plan]"),
    ("tags: [ work, ]  # a ] b", "tags: [ work, plan, ]  # a ] b"),
    ("tags: []", "tags: [plan]"),
    ("Tags: ['a]']", "Tags: ['a]', 'plan']"),
    ("tags: [\n  a, # one\n  b # two\n]\nx: 1", "tags: [\n  a, # one\n  b, plan # two\n]\nx: 1"),
    ("tags:\n  [a]", "tags:\n  [a, plan]"),
    ("tags:\n    - a # one\n\n# next\nx: no", "tags:\n    - a # one\n    - plan\n\n# next\nx: no"),
    ('tags: # mine\n- "a"', 'tags: # mine\n- "a"\n- "plan"'),
    ("tags:\n  - #a", "tags:\n  - #a\n  - plan"),
    ("tags:\n  - ", "tags:\n  - \n  - plan"),
    ("tags:\nx: 01234", "tags: [plan]\nx: 01234"),
    ("tags:  # later", "tags: [plan]  # later"),
    ("tags: null", "tags: [plan]"),
    ('tags: ""', "tags: [plan]"),
    ("tags: work # one", "tags: [work, plan] # one"),
    ("tags: a, b", "tags: a, b, plan"),
    ('tags: "a, b"', 'tags: "a, b, plan"'),
    ("tags: #a #b", "tags: #a #b #plan"),
    ("tags: [#a, #b]", "tags: [#a, #b, plan]"),
    ("tags: [[A]]", "tags: [[A]], [[plan]]"),
    ("标签: [工作]", "标签: [工作, plan]"),
    ("  a: 1\n  tags: [b]", "  a: 1\n  tags: [b, plan]"),
    ("x:\n  tags: [a]\nl: [[N]]", "x:\n  tags: [a]\nl: [[N]]\ntags: [plan]"),
    ("# only a comment", "# only a comment\ntags: [plan]"),
]
TOML = [
    ('tags = ["a"] # keep', 'tags = ["a", "plan"] # keep'),
    ("tags = [\n  'a',\n]", "tags = [\n  'a',\n  'plan',\n]"),
    ('tags = "a"', 'tags = ["a", "plan"]'),
    ("a = 1\n\n[extra]\ntags = []", 'a = 1\ntags = ["plan"]\n\n[extra]\ntags = []'),
    ("[taxonomies]\ntags = []", '[taxonomies]\ntags = ["plan"]'),
    ('a = """\n[x]\ntags = 1\n"""', 'a = """\n[x]\ntags = 1\n"""\ntags = ["plan"]'),
]
LOGSEQ = [
    ("tags:: a, b\n\n- x", "tags:: a, b, plan\n\n- x"),
    ("tags:: [[a b]]", "tags:: [[a b]], [[plan]]"),
    ("tags:: #a", "tags:: #a #plan"),
    ("tags::\n", "tags:: plan\n"),
    ("title:: T\n- x\n  tags:: a", "title:: T\ntags:: plan\n- x\n  tags:: a"),
    ("- title:: T\n- x", "- title:: T\n  tags:: plan\n- x"),
    ("- x\n", "tags:: plan\n- x\n"),
    ("# T\n", "tags:: plan\n\n# T\n"),
]
NOTES = [
    *([f"---\n{header}\n---\n正文" for header in pair] for pair in YAML),
    *([f"+++\n{header}\n+++\nText\n" for header in pair] for pair in TOML),
    *LOGSEQ,
]


def tagged(text, *tags, logseq=False, path="n.md"):
    return with_tags(path, text.encode(), tags, logseq).decode()


@pytest.mark.parametrize(("before", "after"), NOTES)
def test_a_tag_joins_the_others_in_their_style_whatever_the_encoding_and_line_ends(before, after):
    for end in ("\n", "\r\n", "\r"):
        for bom, encoding in ((b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_BE, "utf-16-be")):
            old, new = (bom + text.replace("\n", end).encode(encoding) for text in (before, after))
            assert with_tags("n.md", old, ["#plan"], True) == new
            assert with_tags("n.md", new, ["PLAN"], True) == new


def test_a_note_without_a_header_gets_one():
    assert tagged("  Text", "a", "A", "no", "b/c") == '---\ntags: [a, "no", b/c]\n---\n  Text'
    assert tagged("", "a") == "---\ntags: [a]\n---\n"


def test_a_tag_in_the_text_counts_as_had():
    assert tagged("About #Plan", "plan") == "About #Plan"


def test_mixed_line_ends_and_nuls_stay():
    note = b"---\na: 1\r\ntags:\n  - a\r\n---\r" + "笔记".encode() * 9 + b"\0\0\n"
    assert with_tags("n.md", note, ["b"], False) == note.replace(b"- a\r\n", b"- a\r\n  - b\r\n")
    assert tagged("\0\0---\ntags: [a]\n---\nText", "b") == "\0\0---\ntags: [a, b]\n---\nText"


def test_a_legacy_encoding_is_kept_and_what_it_lacks_is_refused():
    text = "---\ntags: [工作]\n---\n今天我们开会，讨论了明年的计划。"
    result = with_tags("n.md", text.encode("gbk"), ["计划"], False)
    assert result == text.replace("工作", "工作, 计划").encode("gbk")
    with pytest.raises(Refused, match=r"cp1252.*UTF-8"):
        with_tags("n.md", "Un café crème".encode("cp1252"), ["计划"], False)


def test_a_notion_export_keeps_its_properties_under_the_title():
    path = f"Trip {'a' * 32}.md"
    assert tagged("# Trip\n\nTags: a\n\nText", "b", path=path) == "# Trip\n\nTags: a, b\n\nText"
    assert tagged("# Trip\n\nBy: Jo\n\nText", "b", path=path) == "# Trip\n\nBy: Jo\nTags: b\n\nText"


@pytest.mark.parametrize(
    ("note", "line"),
    [
        ("---\na: 1\ntitle: a: b\n---\n", 3),
        ("---\ntags: [a\n---\n", 2),
        ("\n---\ntags: [a]\nText", 2),
        ("---\nJust prose\n---\n", 2),
        ("+++\na = 1\nb = \n+++\n", 3),
        ("---\ntags: [a]\ntags: [b]\n---\n", 3),
    ],
)
def test_a_broken_header_is_refused_with_its_line(note, line):
    with pytest.raises(Refused, match=f"line {line}"):
        tagged(note, "plan")


@pytest.mark.parametrize("header", ["tags: &t [a]\nb: *t", "tags: |\n  a", "{a: 1}", "tags:\n  a: b"])
def test_a_header_that_cannot_be_changed_in_place_is_refused(header):
    with pytest.raises(Refused, match="by hand"):
        tagged(f"---\n{header}\n---\n", "plan")


@pytest.mark.parametrize("tag", ["", "#", "two words", "a,b", "a]", "a\nb: c", "2024", "x" * 101, "a\0"])
def test_what_is_no_tag_is_refused(tag):
    with pytest.raises(Refused):
        tagged("Text", tag)


def test_a_logseq_tag_can_have_several_words():
    assert tagged("tags:: #a", "two words") == "tags:: #a [[two words]]"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("---\na: 1\n---\n", '---\na: 1\nsummary: "New"\n---\n'),
        ("---\nSummary:  old  # keep\nb: 1\n---\n", '---\nSummary:  "New"  # keep\nb: 1\n---\n'),
        ("---\nsummary: 'a # b' # keep\n---\n", '---\nsummary: "New" # keep\n---\n'),
        ("---\nsummary: >- # keep\n  a\n  # b\n# next\n---\n", '---\nsummary: "New" # keep\n# next\n---\n'),
        ("---\nsummary:\n  - a\n  - b\nc: 1\n---\n", '---\nsummary: "New"\nc: 1\n---\n'),
        ("---\nsummary: # keep\n---\n", '---\nsummary: "New" # keep\n---\n'),
        ("---\nsummary: New\n---\n", "---\nsummary: New\n---\n"),
        ("+++\nsummary = '''\na\n''' # keep\n+++\n", '+++\nsummary = "New" # keep\n+++\n'),
        ("summary:: old\n- x", "summary:: New\n- x"),
        ("Text", '---\nsummary: "New"\n---\nText'),
    ],
)
def test_a_property_is_added_or_replaced(before, after):
    assert with_property("n.md", before.encode(), "summary", "New", False).decode() == after


def test_private_is_a_boolean_and_is_not_half_removed():
    assert with_property("n.md", b"- x", "private", True, True) == b"private:: true\n- x"
    assert with_property("n.md", b"x", "private", False, False) == b"---\nprivate: false\n---\nx"
    with pytest.raises(Refused, match="another line"):
        with_property("n.md", "---\n私密: 是\n---\n".encode(), "private", False, False)


@given(st.text(st.sampled_from("a中 \n\t\"'\\#:[]{}-|>&*😀\x85\u2028\ufeff")).map(str.strip).filter(bool))
def test_other_parsers_read_any_summary_as_given(value):
    in_yaml = with_property("n.md", b"---\nsummary: old\n---\n", "summary", value, False)
    in_toml = with_property("n.md", b"+++\n+++\n", "summary", value, False)
    assert yaml.safe_load(in_yaml[4:-4]) == tomllib.loads(in_toml[4:-4].decode()) == {"summary": value}


def assert_only_the_tag_is_new(before, after):
    old, new = (set(parse_note("n.md", text, "").tags) for text in (before, after))
    assert new == old - {"null"} | {"plan"} and after.endswith("\n---\nText")
    assert len([line for line in before.split("\n") if line not in after.split("\n")]) <= 1


OTHER_PROPERTIES = [
    "b: 1 # c",
    "# tags: [x]",
    "c:\n  - tags",
    "d: |\n  tags: [x]",
    "e: 'a: b'",
    "f: [[N]]",
    "",
]


@given(
    st.sampled_from([header for header, _ in YAML if not header.startswith(" ")]),
    st.lists(st.sampled_from(OTHER_PROPERTIES), unique=True),
    st.integers(0, len(OTHER_PROPERTIES)),
)
def test_a_sound_header_gains_the_tag_and_nothing_else(header, others, at):
    before = "\n".join(["---", *others[:at], header, *others[at:], "---", "Text"])
    assert_only_the_tag_is_new(before, tagged(before, "plan"))


def test_a_jumbled_header_is_refused_or_gains_the_tag_and_nothing_else():
    accepted = []

    @settings(max_examples=200)
    @given(st.lists(st.sampled_from([line for header, _ in YAML for line in header.split("\n")]), max_size=5))
    def tag(lines):
        before = "\n".join(["---", *lines, "---", "Text"])
        with suppress(Refused):
            assert_only_the_tag_is_new(before, tagged(before, "plan"))
            accepted.append(before)

    tag()
    assert len(accepted) >= 20
