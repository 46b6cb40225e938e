from datetime import date

import pytest


@pytest.mark.parametrize(
    ("header", "tags"),
    [
        ("tags:\n  - a\n  -\n  - b", ("a", "b")),
        ("tags: garden", ("garden",)),
        ("tags: a, b", ("a", "b")),
        ("tags: 园艺，果树、修剪", ("园艺", "果树", "修剪")),
        ("tags: #a #b", ("a", "b")),
        ("tags: a #b", ("a", "b")),
        ("tags: [#a, #b]", ("a", "b")),
        ("tags:\n- #a\n- '#b'", ("a", "b")),
        ("tags: [2031, no, C#]", ("2031", "no", "C#")),
        ("Tags: [Garden, garden]", ("Garden",)),
        ("tag: machine learning", ("machine learning",)),
        ("tags: [work]  # keep", ("work",)),
        ("tags: # none yet", ()),
        ("tags:", ()),
    ],
)
def test_tags_are_read_as_typed(note, header, tags):
    read = note(f"---\n{header}\n---\ntext")
    assert (read.tags, read.warnings) == (tags, ())


def test_inline_tags_count_outside_code_and_addresses(note):
    text = (
        "# Title\n#tag/child and #园艺，#🌱 #[[two words]] `#code` #12 #ff8800 C# x.org/#part [a](#top)\n"
        "```\n#include\n```"
    )
    assert note(text).tags == ("tag/child", "园艺", "🌱", "two words")


def test_values_are_kept_as_written(note):
    read = note("---\ntitle: 2031-04-09\nVersion: 1.10\ncontent: no\nat: 12:30\n2024: 01\nn: {a: b}\n---\n")
    assert read.title == "2031-04-09"
    assert read.properties == {
        "title": ("2031-04-09",),
        "version": ("1.10",),
        "content": ("no",),
        "at": ("12:30",),
        "2024": ("01",),
        "n.a": ("b",),
    }


def test_toml_properties_are_read(note):
    read = note('+++\ntitle = "Cox"\ntags = ["a"]\nversion = 1.10\ndraft = false\ndate = 2031-04-09\n+++\n')
    assert (read.title, read.tags, read.date) == ("Cox", ("a",), date(2031, 4, 9))
    assert (read.properties["version"], read.properties["draft"]) == (("1.10",), ("false",))


def test_logseq_page_properties_are_read_and_block_properties_are_not(note):
    read = note("title:: Cox\ntags:: a, [[b, c]], #d\nalias:: Pippin, [[Old tree]]\n\n- text\n  id:: 1\n")
    assert (read.title, read.tags, read.aliases) == ("Cox", ("a", "b, c", "d"), ("Pippin", "Old tree"))
    assert "id" not in read.properties


def test_notion_properties_under_the_title_are_read(note):
    read = note("# Trip\n\nCreated: April 9, 2031 10:00 AM\nTags: a, b\n\nText", f"Trip {'a1' * 16}.md")
    assert (read.tags, read.date) == (("a", "b"), date(2031, 4, 9))


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("---\ntags: [a]\ntitle: a: b\n---\nquince", 3),
        ("---\na: b\nday: @home\n---\nquince", 3),
        ("---\na: b\nc: [d\ne: f\n---\nquince", 3),
        ("---\na: b\n\tc: d\n---\nquince", 3),
        ("\n---\na: b\nquince", 2),
        ("---\nA line on quince.\n---\nmore", 2),
        ("---\n- quince\n---\nmore", 2),
        ("+++\na = 1\nb = \n+++\nquince", 3),
    ],
)
def test_a_broken_header_warns_with_file_and_line_and_loses_no_text(note, text, line):
    read = note(text, "sub/odd.md")
    assert [warning.partition(":")[0] for warning in read.warnings] == [f"sub/odd.md, line {line}"]
    assert [chunk.text for chunk in read.chunks] == [text.strip()]


@pytest.mark.parametrize("line", ["created: {{date}}", 'created: <% tp.date.now("YYYY: MM") %>'])
def test_a_templates_blank_is_nothing_to_mend(note, line):
    read = note(f"---\ntags: [album]\n{line}\n---\n")
    assert (read.tags, read.warnings) == (("album",), ())


def test_one_bad_line_keeps_the_other_properties(note):
    read = note("---\ntitle: Dune: notes\ntags:\n  - book\ncreated: 2031-04-09\n---\n")
    assert (read.title, read.tags, read.date) == ("Dune: notes", ("book",), date(2031, 4, 9))


EXPANDING = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    "header",
    [
        f"---\n{EXPANDING}---",
        f"---\na: {'[ ' * 50_000}{']' * 50_000}\n---",
        f"---\na: {'x' * 300_000}\n---",
        f"+++\na = {'[' * 50_000}\n+++",
        f"+++\n{'a.' * 50_000}b = 1\n+++",
    ],
    ids=["aliases", "nesting", "size", "toml-nesting", "toml-key"],
)
def test_a_header_beyond_the_limits_is_refused_and_the_text_is_kept(note, header):
    read = note(f"{header}\nquince")
    assert read.properties == {}
    assert "exceed" in read.warnings[0]
    assert "quince" in read.chunks[-1].text


@pytest.mark.parametrize(
    ("text", "path"),
    [
        ("---\ncreated: 2020-01-01\ndate: 2031-04-09\n---", "2019-01-01.md"),
        ("---\nDate Created: 9 April 2031\nmodified: 2032-01-01\n---", "a.md"),
        ("---\n创建时间: 2031年4月9日\n---", "a.md"),
        ("---\ndate: someday\n---", "2031_04_09.md"),
        ("", "Call with Jo 2031-04-09.md"),
        ("", "203104091200 idea.md"),
        ("", "diary/2031/04/09.md"),
        ("", "2031/04-April/09 Wednesday.md"),
        ("", "2031/04/09/standup.md"),
    ],
)
def test_the_date_comes_from_properties_then_the_path(note, text, path):
    read = note(text, path)
    assert (read.date, read.warnings) == (date(2031, 4, 9), ())


@pytest.mark.parametrize(
    ("value", "cause"), [("01/02/2024", "more than one"), ("1/2/24", "more than one"), ("2026-13-45", "real")]
)
def test_a_doubtful_date_warns_and_is_not_guessed(note, value, cause):
    read = note(f"---\na: b\ndate: {value}\n---")
    assert read.date is None
    assert "line 3" in read.warnings[0]
    assert cause in read.warnings[0]


@pytest.mark.parametrize(
    "text",
    [
        *(f"---\n{line}\n---" for line in ("private: true", "Private: YES", '"private": "True" # mine')),
        *(f"---\n{line}\n---" for line in ("private:true", "private：true", "私密: 是", "private: ture")),
        "---\nprivate: true\nprivate: false\n---",
        "---\ntitle: a: b\nprivate: true\n---",
        "---\n{a: [, private: true}\n---",
        "---\nprivate: true\nnever closed",
        f"---\n{EXPANDING}private: true\n---",
        "# Title\n---\nprivate: true\n---",
        "+++\nprivate = true\n+++",
        "+++\nbroken\nprivate = true\n+++",
        "private:: true\n- text",
        *("今天去医院#私密", "【#私密】", "**#private**", "Lunch (#private)", "<!-- tags: [private] -->"),
        *("private: true <!-- keep -->", "> [!note] private: true", "---\ntags: health private\n---"),
        *("Lunch [private:: true] today", "Lunch (private:: yes)", "> private: true", "**Private:** yes"),
        *("%% private: true %%", "Text <!-- private: true -->", "<!--\nprivate: true\n-->", "%%private%%"),
        *(
            "Lunch #private",
            "#Private/health",
            "%% #private %%",
            "午饭 #私密",
            "- a\n  tags:: [[private]], b",
        ),
        *(f"---\n{line}\n---" for line in ("tags: [a, private]", "tags:\n  - 私密", "隐私: true")),
        *("---\nvisibility: Private\n---", "visibility:: private", "# Title\n\nTags: work, private"),
        "\ufeff---\r\nprivate: true\r\n---\r\n",
    ],
)
def test_privacy_fails_closed(note, text):
    assert note(text).private


@pytest.mark.parametrize(
    "text",
    [
        "---\nprivate: false\n---",
        "---\nprivate:\n---",
        "A private matter",
        "See [[Plan#Private]], [[计划#私密]], [this](#private), https://a.example/#private and this.#private",
        "```\nprivate: true\n```",
        *(
            "#private-equity on a private beach",
            "Write `#private` or `[private:: true]`.",
            "# Private",
            "Private: only on Sundays",
        ),
        *(
            "---\ntags: [private equity]\nvisibility: public\n---",
            "Is it private: yes or no?",
            "隐私: 很重要",
        ),
    ],
)
def test_other_notes_are_not_private(note, text):
    assert not note(text).private
