"""Overviews: made from the notes, known to be stale without a model, and refreshed by a small diff."""

import difflib
import re
import shutil

import pytest

from assistant.errors import SettingsError
from assistant.workspace import McpCalls
from tests.folders import age, ask, write
from tests.servers.chat import call, citing, say

FIGS = {
    "garden/Fig.md": "## Care\n\nWater the fig once a week in summer.\nThe fig likes a south wall.\n",
    "2024-05-01.md": "- Wrapped the fig in fleece against the late frost.\n- Rang Anna.\n",
    "2025-06-02.md": "The fig needs no fleece at all, says the nursery.\n",
}
SAID = (
    "Water the fig once a week in summer [garden/Fig.md]. It likes a south wall [garden/Fig.md].\n\n"
    "## Frost\n\n"
    "- The fig was wrapped in fleece against the late frost [2024-05-01.md].\n"
    "- The nursery says that the fig needs no fleece [2025-06-02.md]."
)
NAME = "fig (overview).md"


def run(chat, workspace, command, text):
    chat.respond_with(citing(text))
    conversation, turn = ask(workspace, command)
    assert turn.status == "awaiting_approval", turn.error
    workspace.edits.approve(conversation)
    return turn


def stale(workspace):
    return {own.path: sorted(own.sources) for own in workspace.health().stale}


def change(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new))


@pytest.fixture
def made(chat, folder, open_workspace):
    workspace = open_workspace(age(write(folder, FIGS | {".obsidian/app.json": "{}"}), 3))
    run(chat, workspace, "/overview fig", SAID)
    return workspace


def test_it_records_its_question_and_the_lines_that_it_rests_on(chat, folder, made):
    text = (folder / NAME).read_text()
    assert 'question: "fig"\nnotes_read: "3 / 3"' in text
    assert "Water the fig once a week in summer[^1]. It likes a south wall[^2]." in text
    assert "[^2]: [[garden/Fig#Care]]: “The fig likes a south wall.”" in text
    assert "[^3]: [[2024-05-01]] (2024-05-01): “Wrapped the fig in fleece against the late frost.”" in text
    (turn,) = made.turns(made.conversations.recent()[0].id)
    assert "Read 3 of the 3 notes that mention “fig”." in turn.notices
    assert len(chat.requests) == 1 and "create_note" not in str(chat.requests[0]["tools"])
    assert stale(made) == {} and made.health().broken_links == []


def test_it_holds_on_another_machine_and_goes_stale_there(folder, made, open_workspace, tmp_path):
    other = shutil.copytree(folder, tmp_path / "other", copy_function=shutil.copy)
    for file in other.rglob("*.md"):
        file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert stale(there := open_workspace(other)) == {}
    change(other / "garden/Fig.md", "likes a south", "dislikes a south")
    assert stale(there) == {NAME: [("garden/Fig.md", "changed")]}


def test_a_changed_line_a_deleted_note_and_a_new_note_are_told_apart(chat, folder, made):
    change(folder / "garden/Fig.md", "once a week", "twice a week")
    (folder / "2024-05-01.md").unlink()
    write(folder, {"Jam.md": "Figs make good jam.", "Plum.md": "No news."})
    assert stale(made) == {NAME: [("2024-05-01.md", "gone"), ("Jam.md", "new"), ("garden/Fig.md", "changed")]}
    watering, frost = made.overviews.stale(NAME).sentences
    assert "once a week" in watering.text and "now says “Water the fig twice a week" in watering.reason
    assert "fleece" in (folder / NAME).read_text().split("\n")[frost.line - 1]
    assert len(chat.requests) == 1
    listed = McpCalls(made).answer("health", '{"only": "stale overview"}')[1]
    assert "Jam.md (new)" in listed and "orphan" not in listed


@pytest.mark.parametrize(
    "new", ["It is false that the fig likes a south wall.", "The fig likes a south wall only in Spain."]
)
def test_words_around_the_quote_change_it(folder, made, new):
    change(folder / "garden/Fig.md", "The fig likes a south wall.", new)
    assert stale(made) == {NAME: [("garden/Fig.md", "changed")]}


def test_a_line_that_has_only_moved_is_not_stale(folder, made):
    moved = "# Fig\n\nNew words.\n\n## Place\n\n  - The [[Fig|fig]] likes a **south** wall. #garden\n"
    write(folder, {"garden/Fig.md": moved})
    change(folder / "Tea.md", "minute.\n", "minute.\n\nWater the fig once a week in summer.\n")
    (folder / "2024-05-01.md").rename(folder / "garden/Frost.md")
    assert stale(made) == {}


@pytest.mark.parametrize(
    ("path", "text", "is_new"),
    [
        ("garden/Fig.md", "Update: figs do better in the shade.\n", True),
        ("2024-05-01.md", "- Lost the fig after all.\n", True),
        ("2024-05-01.md", "- Rang Bo.\n", False),
        ("2024-05-01.md", "\n## The fig\n\n- The fig likes a south wall.\n", False),
    ],
)
def test_a_known_note_that_says_more_on_the_topic_is_new(folder, made, path, text, is_new):
    write(folder, {path: FIGS[path] + text})
    assert stale(made) == ({NAME: [(path, "new")]} if is_new else {})


def test_a_sentence_added_to_a_long_log_reaches_the_model_and_is_then_known(chat, folder, open_workspace):
    days = "".join(f"## Day {n}\n\nThe quince had {n} buds. {'It rained. ' * 80}\n\n" for n in range(150))
    workspace = open_workspace(age(write(folder, {"Log.md": days}), 3), LLM_CONTEXT_TOKENS="16000")
    run(chat, workspace, "/overview quince", "The quince had buds [Log.md].")
    assert stale(workspace) == {}
    write(folder, {"Log.md": f"{days}## Last\n\n{'It snowed. ' * 90}A storm felled the quince.\n"})
    assert stale(workspace) == {"quince (overview).md": [("Log.md", "new")]}
    run(chat, workspace, "/refresh quince (overview)", "Nothing to add.")
    assert "It snowed" in str(chat.requests[-1]) and stale(workspace) == {}


def test_a_topic_with_too_many_sentences_to_record_is_not_stale_for_that(chat, folder, open_workspace):
    workspace = open_workspace(
        write(folder, {"Log.md": "".join(f"- Quince {n} fell.\n" for n in range(1200))})
    )
    run(chat, workspace, "/overview quince", "A quince fell [Log.md].")
    assert stale(workspace) == {} and len((folder / "quince (overview).md").read_text()) < 2000
    write(folder, {"Jam.md": "Quince jam is red."})
    assert stale(workspace) == {"quince (overview).md": [("Jam.md", "new")]}


def test_the_title_gives_some_of_the_topics_words_also_in_chinese(chat, folder, open_workspace):
    text = "二月底修剪。\n"
    workspace = open_workspace(age(write(folder, {"梨树.md": text}), 3))
    run(chat, workspace, "/overview 梨树的修剪", "二月底修剪[梨树.md]。")
    write(folder, {"梨树.md": f"{text}\n院子里还有一棵树。\n"})
    assert stale(workspace) == {}
    write(folder, {"梨树.md": f"{text}\n改到八月修剪。\n"})
    assert list(stale(workspace).values()) == [[("梨树.md", "new")]]


def test_a_refresh_changes_only_what_is_stale_and_keeps_what_the_user_wrote(chat, folder, made):
    change(folder / NAME, "## Frost\n", "Ask Anna for a cutting.\n\n## Frost\n")
    change(folder / "garden/Fig.md", "once a week", "twice a week")
    (folder / "2024-05-01.md").unlink()
    write(folder, {"Jam.md": "Figs make good jam."})
    before = (folder / NAME).read_text()
    said = "Water the fig twice a week in summer [garden/Fig.md].\nA south wall is what the fig likes"
    run(chat, made, "/refresh fig (overview)", f"{said} [garden/Fig.md].\nFigs make good jam [Jam.md].")

    assert "New sentences" not in str(chat.requests[-1])
    after = (folder / NAME).read_text()
    lines = [line for line in difflib.ndiff(before.split("\n"), after.split("\n")) if line[0] in "+-"]
    assert [line for line in lines if re.match(r". [A-Z-]", line)] == [
        "- Water the fig once a week in summer[^1]. It likes a south wall[^2].",
        "+ Water the fig twice a week in summer[^5]. It likes a south wall[^2].",
        "- - The fig was wrapped in fleece against the late frost[^3].",
        "+ Figs make good jam[^6].",
    ]
    assert "## Added since\n\nFigs make" in after
    assert "Ask Anna" in after and "once a week" not in after and stale(made) == {}
    made.edits.undo()
    assert (folder / NAME).read_text() == before


def test_a_sentence_that_the_user_reworded_stays_and_loses_its_backing(chat, folder, made):
    change(folder / NAME, "Water the fig once a week in summer[^1]", "I water it on Sundays[^1]")
    change(folder / "garden/Fig.md", "once a week", "twice a week")
    run(chat, made, f"/refresh {NAME}", "Water the fig twice a week in summer [garden/Fig.md].")
    text = (folder / NAME).read_text()
    assert "I water it on Sundays[^1]⚠. Water the fig twice a week in summer[^5]." in text
    assert "[^1]: ⚠ Its source has changed since." in text and stale(made) == {}


def test_sources_that_still_stand_are_shown_to_the_model_and_never_dropped(chat, folder, made):
    both = "It was wrapped against the late frost, but the nursery says that the fig needs no fleece"
    run(chat, made, "/overview fleece", f"{both} [2024-05-01.md][2025-06-02.md].")
    change(folder / "2025-06-02.md", "no fleece at all", "thick fleece")
    run(chat, made, "/refresh fleece (overview)", "The fig needs thick fleece [2025-06-02.md].")
    assert "2024-05-01.md still says “Wrapped" in str(chat.requests[-1])
    assert "Rang Anna" in str(chat.requests[-1])
    text = (folder / "fleece (overview).md").read_text()
    assert "no fleece[^1][^2]⚠. The fig needs thick fleece[^3]." in text and "[^1]: [[2024-05-01]]" in text


def test_a_new_note_that_adds_nothing_is_not_asked_about_again(chat, folder, made):
    write(folder, {"shop/Fig.md": "fig"})
    run(chat, made, f"/refresh {NAME}", "Nothing to add.")
    assert "Nothing to add" not in (folder / NAME).read_text() and stale(made) == {}
    assert "is up to date" in ask(made, f"/refresh {NAME}")[1].answer and len(chat.requests) == 2


def test_an_overview_is_no_evidence_for_itself_or_another(chat, folder, made):
    change(folder / "garden/Fig.md", "The fig likes a south wall.\n", "")
    assert stale(made) == {NAME: [("garden/Fig.md", "changed")]}
    assert made.check("The fig likes a south wall.").checked.claims[0].verdict != "backed"
    run(chat, made, "/overview fig care", "Water the fig once a week in summer [garden/Fig.md].")
    assert "south wall" not in str(chat.requests[-1]) and list(stale(made)) == [NAME]

    chat.respond_with(citing(f"It likes a south wall [{NAME}]."))
    conversation, _ = ask(made, f'What does @"{NAME}" say about the wall?')
    saved = made.edits.save_answer(conversation, path="Wall.md").diff
    assert "a note that a model wrote, which is no evidence" in saved


def test_a_saved_answer_is_an_overview_too(chat, folder, open_workspace):
    chat.script(call("search_notes", {"query": "prune"}), say("Prune it in late February [1]."))
    workspace = open_workspace()
    conversation, _ = ask(workspace, "When should I prune the apple tree?")
    workspace.edits.save_answer(conversation, path="Pruning.md")
    workspace.edits.approve(conversation)
    assert stale(workspace) == {}
    change(folder / "garden/Apple tree.md", "late February", "August")
    assert stale(workspace) == {"Pruning.md": [("garden/Apple tree.md", "changed")]}


def test_a_sentence_with_no_source_is_flagged_and_no_source_at_all_makes_no_note(chat, folder, made):
    run(
        chat, made, "/overview fig wall", "The fig likes a south wall [garden/Fig.md]. Figs come from Persia."
    )
    assert re.search(r"Persia\[\^\d\]⚠", (folder / "fig wall (overview).md").read_text())
    chat.respond_with(citing("The notes say nothing on this."))
    turn = ask(made, "/overview quokka")[1]
    assert turn.status == "answered" and "no overview was proposed" in turn.notices[-1]


def test_more_notes_than_fit_are_counted(chat, folder, open_workspace):
    write(
        folder,
        {f"n/{n}.md": f"Quince number {n} gave fruit. " + "It was a fine year. " * 20 for n in range(200)},
    )
    chat.respond_with(lambda _: say("A quince gave fruit [1]."))
    turn = ask(open_workspace(LLM_CONTEXT_TOKENS="16000"), "/overview quince")[1]
    read = len(re.findall("<passage>", str(chat.requests[0])))
    assert 10 < read < 200 and f"Read {read} of the 200 notes that mention “quince”." in turn.notices


def test_private_notes_and_passwords_stay_out_of_it(chat, folder, open_workspace):
    secret = {"Diary.md": "#private The fig is zqdying.", "Shop.md": "The fig shop's password: Zq9!hunter22"}
    workspace = open_workspace(write(folder, FIGS | secret))
    turn = run(chat, workspace, "/overview fig", f"{SAID}\n- The fig shop has a password [Shop.md].")
    assert "Read 4 of the 4 notes that mention “fig”." in turn.notices and stale(workspace) == {}
    assert not re.search("zq|Diary", f"{chat.requests} {(folder / NAME).read_text()}", re.IGNORECASE)

    workspace.private.add("2025-06-02.md")
    assert "2025-06-02.md, which is private" in str(workspace.private_notes()[NAME])
    assert workspace.grep("nursery says", remote=True).matches == []
    change(folder / "garden/Fig.md", "once a week", "twice a week")
    assert workspace.health(remote=True).stale == []
    with pytest.raises(SettingsError, match="private"):
        ask(workspace, f"/refresh {NAME}")


@pytest.mark.parametrize(
    ("command", "cause"),
    [("/overview", "Name a topic"), ("/refresh Tea", "is no overview"), ("/refresh Zq", "No note is called")],
)
def test_a_wrong_request_says_why_and_starts_nothing(chat, open_workspace, command, cause):
    with pytest.raises(SettingsError, match=cause):
        ask(workspace := open_workspace(), command)
    assert not workspace.conversations.recent()


def test_the_commands_make_judge_and_refresh_one_in_chinese(chat, folder, footnote):
    chat.respond_with(citing("医生说每天拉伸二十分钟[health/膝盖.md]。"))
    (edit,) = footnote("overview", "膝盖", "--yes", "--json").json["changes"]["edits"]
    change(folder / "health/膝盖.md", "每天拉伸二十分钟", "不要每天拉伸")
    (found,) = footnote("health", "--json").json["stale"]
    assert (found["path"], found["sources"]) == (
        edit["path"],
        [{"path": "health/膝盖.md", "change": "changed"}],
    )
    assert "now says “医生说不要每天拉伸。”" in footnote("health").stdout
    chat.respond_with(citing("医生说不要每天拉伸[health/膝盖.md]。"))
    assert footnote("refresh", edit["path"], "--yes").returncode == 0
    assert "二十分钟" not in (folder / edit["path"]).read_text()
    assert footnote("health", "--json").json["stale"] == []


def test_a_models_note_is_no_source_in_a_folder_with_templates(chat, folder, open_workspace):
    write(
        folder, {"Templates/Day.md": "Mood:", "Old.md": "---\ngenerated_by: m\n---\nSencha takes 99 degrees."}
    )
    chat.script(say("Brew sencha at 70 degrees [1]."))
    turn = ask(open_workspace(), "/overview sencha")[1]
    assert [source.path for source in turn.rounds[0].tool_calls[0].sources] == ["Tea.md"]
