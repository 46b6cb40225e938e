from datetime import date, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assistant import FootnoteError, SettingsError
from assistant.search.filters import make_filters
from assistant.search.tables import worker
from tests.folders import write

LINES = ["", "  ", "# Tea", "- tea, TEA", "Straße 绿茶", "```", "a.b " * 400 + "tea", "word " * 150]


def test_it_finds_the_lines_that_reading_each_file_would(vault):
    workspace = vault({"n.md": ""})

    @settings(max_examples=25)
    @given(st.lists(st.sampled_from(LINES), max_size=30), st.sampled_from(["\n", "\r\n"]))
    def check(lines, end):
        write(workspace.settings.notes_dir, {"n.md": end.join(lines)})
        for text in ("tea", "茶", "STRASSE", "a.b tea", "word word"):
            expected = [(n, line) for n, line in enumerate(lines, 1) if text.casefold() in line.casefold()]
            assert [match[1:3] for match in workspace.grep(text).matches] == expected

    check()


def test_case_patterns_and_filters(vault):
    workspace = vault({"a/x.md": "Call 555-0142.\ncall 555 0142 at the cafe\u0301", "y.md": "#t 555.0142"})

    assert workspace.grep("555.0142").total == 1
    assert [match.line for match in workspace.grep("Call", case=True).matches] == [1]
    assert workspace.grep("CAFÉ").total == workspace.grep(r"\bcafé$", regex=True).total == 1
    found = workspace.grep(r"555\W?0142", regex=True)
    assert (found.total, found.notes) == (3, 2) and found.matches[0][3:] == (5, 13)
    assert workspace.grep("0142", make_filters(folder="a")).total == 2


@pytest.mark.parametrize(
    ("pattern", "said"),
    [("(", "not a valid"), (" ", "no text"), ("a\nb", "one line"), ("a" * 2001, "limit is 2,000")],
)
def test_a_bad_pattern_is_refused(vault, pattern, said):
    with pytest.raises(SettingsError, match=said):
        vault({"n.md": "a"}).grep(pattern, regex=True)


def test_a_pattern_that_runs_away_is_stopped(vault, monkeypatch):
    monkeypatch.setattr(worker, "MAX_SECONDS", 1)
    with pytest.raises(FootnoteError, match="repeat inside a repeat"):
        vault({"n.md": "a" * 60 + "!"}).grep("(a+)+$", regex=True)


def test_a_long_log_stays_whole_when_it_grows(vault):
    log = "| site | password |\n|-|-|\n| bank | Tulip-4471x |\n\n"
    log += "".join(f"## {date(2020, 1, 1) + timedelta(n)}\nI walked.\n\n" for n in range(600))
    workspace = vault({"log.md": log, "other.md": "Tea."})
    assert workspace.grep("walked").total == 600

    write(workspace.settings.notes_dir, {"log.md": f"{log}## 2031-01-01\nI walked.\n"})
    assert workspace.grep("walked").total == 601
    assert "Tulip" not in str(workspace.query("SELECT cells FROM table_rows", remote=True).rows)


@pytest.mark.parametrize("regex", [False, True])
def test_a_match_is_marked_where_the_line_has_it(vault, regex):
    workspace = vault({"n.md": "Die große Straße zum Haus\n\nCafe\u0301 e\u0301te\u0301 Haus und Hof"})
    found = workspace.grep("haus", regex=regex).matches
    assert [match.text[match.start : match.end] for match in found] == ["Haus", "Haus"]
