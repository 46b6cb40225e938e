import json
from datetime import UTC, date, datetime

import pytest
import yaml

from assistant import FootnoteError
from assistant.edits import chores
from assistant.edits.front_matter import typed
from assistant.edits.properties import with_property, with_tags, without_property
from assistant.edits.splices import Refused
from assistant.edits.tags import retagged
from assistant.edits.tasks import with_status
from assistant.vault.apps import AppSettings
from assistant.vault.daily import daily_settings, formatted


@pytest.mark.parametrize(
    ("text", "renamed", "removed"),
    [
        (
            "---\ntags: [a, work, b]  # work\n---\n",
            "---\ntags: [a, job, b]  # work\n---\n",
            "---\ntags: [a, b]  # work\n---\n",
        ),
        ("---\ntags: [a, 'Work/x']\n---\n", "---\ntags: [a, 'job/x']\n---\n", "---\ntags: [a]\n---\n"),
        (
            "---\ntags:\n  - work\n  - workshop\n---\n",
            "---\ntags:\n  - job\n  - workshop\n---\n",
            "---\ntags:\n  - workshop\n---\n",
        ),
        ("---\nt: work\ntags: work\n---\nx", "---\nt: work\ntags: job\n---\nx", "---\nt: work\n---\nx"),
        ("---\ntags: [work]\n---\nx", "---\ntags: [job]\n---\nx", "x"),
        ("---\ntags: [job, work]\n---\n", "---\ntags: [job]\n---\n", "---\ntags: [job]\n---\n"),
        ("---\ntags: #work #a\n---\n", "---\ntags: #job #a\n---\n", "---\ntags: #a\n---\n"),
        ("---\ntags: #a #work\n---\n", "---\ntags: #a #job\n---\n", "---\ntags: #a\n---\n"),
        ('---\ntags: "a, work"\n---\n', '---\ntags: "a, job"\n---\n', '---\ntags: "a"\n---\n'),
        ('+++\ntags = ["work", "a"]\n+++\n', '+++\ntags = ["job", "a"]\n+++\n', '+++\ntags = ["a"]\n+++\n'),
        ("tags:: [[work]], hard work\n\n- x", "tags:: [[job]], hard work\n\n- x", "tags:: hard work\n\n- x"),
        (
            "Call #work/boss #workshop `#work`\r\n",
            "Call #job/boss #workshop `#work`\r\n",
            "Call #workshop `#work`\r\n",
        ),
        ("At #work today. #work\n#Work\nEnd", "At #job today. #job\n#job\nEnd", "At work today.\nEnd"),
        ("- x #[[work]]\n```\n#work\n```", "- x #[[job]]\n```\n#work\n```", "- x\n```\n#work\n```"),
        ("x\n#work\n#work", "x\n#job\n#job", "x\n"),
    ],
)
def test_a_tag_is_renamed_merged_or_removed_with_its_children(text, renamed, removed):
    assert [retagged("a.md", text.encode(), "work", new).decode() for new in ("job", "")] == [
        renamed,
        removed,
    ]


def test_a_tag_may_become_its_own_child_or_a_word_of_yamls():
    assert (
        retagged("a.md", b"---\ntags: [a, a/b]\n---\n#a", "a", "a/b") == b"---\ntags: [a/b, a/b/b]\n---\n#a/b"
    )
    assert retagged("a.md", b"---\ntags: [a]\n---\n", "a", "no") == b'---\ntags: ["no"]\n---\n'


def test_a_note_that_cannot_be_retagged_is_named_and_the_others_go_ahead(vault):
    notes = vault({"a.md": "#private/x", "b.md": "---\na: b: c\n---\n#private", "c.md": "#private/x #私密"})
    chore = notes.tidying.retag("#private", "secret")
    assert [edit.path for edit in notes.edits.pending()] == ["c.md"]
    assert "private by this tag" in chore.left_out[0] and "header can't be read" in chore.left_out[1]
    with pytest.raises(FootnoteError, match="No note has the tag #none"):
        notes.tidying.retag("none", "x")


@pytest.mark.parametrize(
    ("text", "value"),
    [("done", "done"), ("8", 8), ("007", "007"), ("true", True), ("no", "no"),
     ("2031-04-09", date(2031, 4, 9)),
     ("a: b", "a: b"), ('["a", "b"]', ["a", "b"]), ("[[Note]]", "[[Note]]")],
)  # fmt: skip
def test_a_property_gets_the_type_that_was_meant(text, value):
    header = with_property("a.md", b"---\nstatus:\n  - x\nb: 1\n---\n", "status", typed(text), False).decode()
    assert yaml.safe_load(header.strip("-\n")) == {"status": value, "b": 1}
    assert with_property("a.md", b"+++\n+++\n", "status", typed(text), False).startswith(b"+++\nstatus = ")


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("---\na: 1\nStatus:\n  - x\n  - y\n# keep\nb: 2\n---\n", "---\na: 1\n# keep\nb: 2\n---\n"),
        ("---\r\nstatus: x\r\n---\r\nText", "Text"),
        ('+++\nstatus = [\n"x",\n]\nb = 2\n+++\n', "+++\nb = 2\n+++\n"),
        ("- status:: x\n  b:: 2\n- Text", "- b:: 2\n- Text"),
        ("No header", "No header"),
    ],
)
def test_a_property_is_removed_and_no_other_line(text, left):
    assert without_property("a.md", text.encode(), "status").decode() == left


def changed(line, status):
    text = f"# Day\n\n{line}\n"
    return with_status(
        "a.md", text.encode(), 9, text.split("\n")[2], status, AppSettings(), date(2031, 4, 9)
    ).decode()[7:-1]


@pytest.mark.parametrize(
    ("line", "done", "cancelled"),
    [
        ("> 1. [ ] Call", "> 1. [x] Call", "> 1. [-] Call"),
        (
            "- [ ] Pay 📅 2031-05-01 ^id",
            "- [x] Pay 📅 2031-05-01 ✅ 2031-04-09 ^id",
            "- [-] Pay 📅 2031-05-01 ❌ 2031-04-09 ^id",
        ),
        (
            "- [ ] Pay  [due:: 2031-05-01]",
            "- [x] Pay  [due:: 2031-05-01]  [completion:: 2031-04-09]",
            "- [-] Pay  [due:: 2031-05-01]  [cancelled:: 2031-04-09]",
        ),
        ("- TODO [#A] Call", "- DONE [#A] Call", "- CANCELED [#A] Call"),
    ],
)
def test_a_task_is_ticked_cancelled_and_reopened_in_its_own_dialect(line, done, cancelled):
    assert (changed(line, "done"), changed(done, "cancelled"), changed(cancelled, "open")) == (
        done,
        cancelled,
        line,
    )


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("- [ ] Water 🔁 every week", "repeats"),
        ("- TODO Water\n  SCHEDULED: <2031-04-09 Wed .+1d>", "repeats"),
        ("Text", "is no task"),
    ],
)
def test_a_task_that_repeats_is_left_to_its_app(line, cause):
    with pytest.raises(Refused, match=cause):
        changed(line, "done")


NOW = datetime(2027, 1, 2, 15, 4, tzinfo=UTC)
PERIODIC = ".obsidian/plugins/periodic-notes/data.json"


@pytest.mark.parametrize(
    ("files", "path", "beginning"),
    [
        ({"a.md": ""}, "2027-01-02.md", ""),
        ({"Log/2026/2026_05_01.md": "", "Log/2026/2026_05_02.md": ""}, "Log/2027/2027_01_02.md", ""),
        (
            {
                ".obsidian/daily-notes.json": json.dumps(
                    {"folder": "Daily/", "format": "YYYY/MMM/Do ddd", "template": "T/Day"}
                ),
                "T/Day.md": "# {{title}}\n{{date:YYYY-MM-DD}} {{time}}\n",
                ".footnoteignore": "T/",
            },
            "Daily/2027/Jan/2nd Sat.md",
            "# 2nd Sat\n2027-01-02 15:04\n\n",
        ),
        (
            {
                ".obsidian/daily-notes.json": '{"folder": "no"}',
                PERIODIC: json.dumps({"daily": {"enabled": True, "folder": "P"}}),
                "a.md": "",
            },
            "P/2027-01-02.md",
            "",
        ),
        (
            {
                "logseq/config.edn": '{;; :journals-directory "no"\n:default-templates\n {:journals "day"}}',
                "pages/t.md": "- Day\n  template:: day\n"
                "  template-including-parent:: false\n\t- Mood\n\t\t- Why\n- Other\n",
            },
            "journals/2027_01_02.md",
            "- Mood\n\t- Why\n",
        ),
    ],
)
def test_a_thought_goes_into_todays_note_as_the_vault_would_make_it(
    vault, monkeypatch, files, path, beginning
):
    monkeypatch.setattr(chores, "_now", lambda: NOW)
    notes = vault(files, obsidian=False)
    first, second = (notes.tidying.capture(text).conversation for text in ("Buy figs", "Two\nlines"))
    notes.edits.approve(first)
    notes.edits.approve(second)
    assert notes.text(path).replace("figs\n\n", "figs\n") == f"{beginning}- Buy figs\n- Two\n  lines\n"


def test_weeks_are_counted_as_moment_counts_them():
    assert formatted(NOW, "gggg-[W]ww GGGG-[W]WW [Q]Q h:mm a") == "2027-W01 2026-W53 Q1 3:04 pm"


def test_a_repeating_task_does_not_hold_back_its_neighbour():
    text = "> - [ ] bins 🔁 every week\n> - [ ] call Jo\n> - [ ] post 🔁 every day\n"
    done = with_status("a.md", text.encode(), 2, "> - [ ] call Jo", "done", AppSettings(), date(2031, 4, 9))
    assert done.decode() == text.replace("[ ] call", "[x] call")


def test_a_merge_keeps_an_alias_with_a_comma(vault):
    own = vault({"A.md": "---\naliases:\n  - Smith, Jo\n---\nOne.\n", "B.md": "Two.\n"})
    own.do("merge", ["A", "B"], "A")
    assert yaml.safe_load(own.text("A.md").split("---")[1]) == {"aliases": ["Smith, Jo", "B"]}


def test_a_tag_beside_dataviews_fields_has_its_sign():
    assert (
        with_tags("a.md", b"up:: [[Home]]\n\nText", ["plan"], False) == b"up:: [[Home]]\ntags:: #plan\n\nText"
    )


@pytest.mark.parametrize(
    ("seen", "next_"),
    [
        ("Journal/2031/March/2031-03-02.md", "Journal/2032/April/2032-04-09.md"),
        ("2031/2031-03/2031_03_02.md", "2032/2032-04/2032_04_09.md"),
        ("日记/2031年/3月/20310302.md", "日记/2032年/4月/20320409.md"),
        ("03 Days/2031/03-Mar/2031-03-02.md", "03 Days/2032/04-Apr/2032-04-09.md"),
        ("2031 plans/2031-03-02.md", "2031 plans/2032-04-09.md"),
    ],
)
def test_a_daily_note_goes_where_the_others_would_have_it(tmp_path, seen, next_):
    assert daily_settings(tmp_path, [seen]).path(datetime(2032, 4, 9, tzinfo=UTC)) == next_
