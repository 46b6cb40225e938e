import pytest

from assistant import locales
from assistant.tools.builtin import TOOLS
from assistant.ui.widgets.steps import in_words
from assistant.workspace import ToolTrace

STATUSES = ("running", "ok", "error", "denied", "stopped")


@pytest.mark.parametrize("language", locales.LANGUAGES)
def test_every_tool_has_words_of_its_own_for_every_outcome(monkeypatch, language):
    monkeypatch.setattr(locales, "_language", language)
    names = [*(tool.name for tool in TOOLS), "record_debate", "post_finding", "judge_finding"]
    said = {in_words([ToolTrace(name, {}, status=status)]) for name in names for status in STATUSES}
    assert len(said) == len(names) * len(STATUSES) and not any("_" in words for words in said)
    assert not any("正在" in words.removeprefix("正在") for words in said)
    assert all(f"did_{name}" in locales.catalog(language, "chat") for name in names)
    assert all(in_words([ToolTrace(name, {}, status="empty")]) for name in names)


def test_a_new_tool_is_named_and_a_long_round_is_cut_with_its_failure_first():
    assert in_words([ToolTrace("count_words", {}, status="ok")]) == "Used the tool “count words”"
    tagged = [ToolTrace("add_tag", {"filename": f"a/{n}.md"}, status="ok") for n in range(5)]
    assert in_words([*tagged, ToolTrace("web_search", {"query": "tea"}, status="denied")]) == (
        "Searching the web for “tea” was not allowed; Proposed tags for “0”; and 4 more steps"
    )
