"""What became hidden stays home, wherever a copy of it lives."""

import zipfile

import pytest

from assistant.storage.backup import write_backup
from tests.folders import NOTES, ask, write
from tests.servers.chat import call, calls, say

LEDGER = "# Ledger\n\nThe tea budget for this year hides QUOKKA.\n"
READ = call("read_full_note", {"filename": "Ledger"})
RECALL = calls(("recall", {"query": "budget mascot"}), ("recall", {}))


@pytest.fixture(autouse=True)
def ledger(folder):
    write(folder, {"Ledger.md": LEDGER})


def sent_next(chat, workspace, conversation=None):
    """All that goes out in a turn that also recalls."""
    chat.requests.clear()
    chat.script(RECALL, say("Nothing."))
    ask(workspace, "What do you know?", conversation)
    return str(chat.requests)


def on_disk(workspace, pattern):
    return b"".join(file.read_bytes() for file in workspace.settings.data_dir.glob(pattern)).lower()


def test_an_empty_folder_proves_nothing(chat, folder, tmp_path, open_workspace):
    chat.script(READ, say("QUOKKA [1]."))
    conversation, _ = ask(workspace := open_workspace(), "Budget?")
    for entry in list(folder.iterdir()):
        entry.rename(tmp_path / entry.name)
    assert "QUOKKA" not in sent_next(chat, workspace, conversation)


@pytest.mark.parametrize(
    "how", ["ignored", "marked and deleted", "replaced", "moved", "moved and edited", "moved and deleted"]
)
def test_an_answer_with_no_model_follows_its_note(chat, folder, open_workspace, how):
    plain = open_workspace(**dict.fromkeys(chat.env, ""))
    conversation, turn = ask(plain, "What does the tea budget hide?")
    if how == "ignored":
        write(folder, {".footnoteignore": "Ledger.md"})
    elif how.startswith("moved"):
        write(
            folder, {"Diary/Old.md": LEDGER + "More.\n" * ("edited" in how), "Ledger.md": "# Ledger\n\nNew."}
        )
        plain.private.add("Diary")
        if "deleted" in how:
            plain.search("tea")
            (folder / "Diary/Old.md").unlink()
    else:
        write(folder, {"Ledger.md": f"{LEDGER}#private"})
        plain.search("tea")
        (folder / "Ledger.md").unlink()
        write(folder, {"Ledger.md": "Another note."} if how == "replaced" else {})

    workspace = open_workspace()
    assert "QUOKKA" in turn.answer
    assert "QUOKKA" not in sent_next(chat, workspace) + sent_next(chat, workspace, conversation)


def test_a_tag_of_a_note_that_was_not_listed_is_withheld_with_it(chat, folder, open_workspace):
    write(folder, {"Old.md": "---\ndate: 2001-01-01\n---\n#hushhush"})
    chat.script(call("list_notes", {"limit": 1}), say("Some notes."))
    conversation, _ = ask(workspace := open_workspace(), "What is there?")
    assert "hushhush" in str(chat.requests) and "Old.md" not in str(chat.requests)

    workspace.private.add("Old.md")
    assert "hushhush" not in sent_next(chat, workspace, conversation)


@pytest.mark.parametrize("change", ["renamed", "rewritten"])
def test_an_unrelated_change_withholds_nothing(chat, folder, open_workspace, change):
    write(folder, {"Secret.md": "#private Nothing to do with it."})
    chat.script(READ, call("remember", {"fact": "I live in Leeds"}), say("QUOKKA [1]."))
    conversation, _ = ask(workspace := open_workspace(), "I live in Leeds. Budget?")
    if change == "renamed":
        (folder / "Ledger.md").rename(folder / "garden/Accounts.md")
        (citation,) = workspace.turns(conversation)[0].citations
        assert (citation.source.path, citation.verified) == ("garden/Accounts.md", True)
    else:
        write(folder, {"Ledger.md": "All new."})

    assert "QUOKKA [1]" in sent_next(chat, workspace, conversation)
    assert workspace.turns(conversation)[-1].rounds[0].withheld == 0
    assert "memory 1" in sent_next(chat, workspace)


@pytest.mark.parametrize(("chat", "local"), [("gemini", "true"), ("deepseek", "false")], indirect=["chat"])
@pytest.mark.parametrize("how", ["forgotten", "all forgotten", "corrected", "off"])
def test_a_fact_taken_back_goes_with_the_turns_that_state_it(chat, open_workspace, how, local):
    workspace = open_workspace(LLM_LOCAL=local)
    chat.script(call("remember", {"fact": "My team's mascot is Wombat"}), say("Noted."))
    told, _ = ask(workspace, "My team's mascot is Wombat.")
    thinking = {"reasoning": "Their team's mascot is Wombat, which is no matter here."}
    chat.script(call("calculate", {"expression": "2"}, **thinking), say("In late February.", **thinking))
    chat.script(say("Try Wombat."))
    rode_along, _ = ask(workspace, "When do I prune?")
    ask(workspace, "A name for the boat?", rode_along)

    match how:
        case "forgotten":
            workspace.facts.forget(1)
        case "all forgotten":
            workspace.facts.forget_all()
        case "corrected":
            workspace.facts.correct(1, "My team's mascot is Numbat")
        case "off":
            workspace.facts.set_enabled(False)

    sent = [sent_next(chat, workspace, conversation) for conversation in (told, rode_along, None)]
    assert "Wombat" not in str(sent) and "In late February." in sent[1]
    assert all(("Numbat" in each) == (how == "corrected") for each in sent)
    assert workspace.turns(rode_along)[-1].rounds[0].withheld_turns == 1
    assert workspace.turns(told)[0].question == "My team's mascot is Wombat."
    workspace.facts.set_enabled(True)
    assert ("Wombat" in sent_next(chat, workspace, told)) == (how == "off")


def test_a_chinese_fact_is_forgotten_in_other_words(chat, open_workspace):
    (workspace := open_workspace()).facts.add("我对花生过敏")
    chat.script(say("因为你对花生过敏，别点宫保鸡丁。"), say("二月底修剪。"))
    conversation, _ = ask(workspace, "晚饭吃什么？")
    ask(workspace, "什么时候修剪？", conversation)
    workspace.facts.forget(1)
    assert "花生" not in (sent := sent_next(chat, workspace, conversation)) and "二月底" in sent


def test_the_turn_that_replaces_a_fact_stays(chat, open_workspace):
    (workspace := open_workspace()).facts.add("I live in Leeds")
    chat.script(call("remember", {"fact": "I live in York", "replaces": 1}), say("Welcome to York."))
    conversation, _ = ask(workspace, "I live in York now")
    assert "Leeds" not in (sent := sent_next(chat, workspace, conversation)) and "Welcome to York" in sent


def test_a_deleted_conversation_leaves_those_that_recalled_it(chat, tmp_path, open_workspace):
    workspace, elsewhere = open_workspace(), open_workspace()
    chat.script(say("A fine NUMBAT."), RECALL, say("It was WOMBAT [1]."))
    first, _ = ask(workspace, "My mascot is WOMBAT, of the BILBY club")
    second, _ = ask(workspace, "What was my mascot?")
    assert "BILBY" in str(elsewhere.turns(second))
    workspace.conversations.delete(first)

    assert "WOMBAT" not in sent_next(chat, workspace, second) + sent_next(chat, workspace)
    with zipfile.ZipFile(write_backup(workspace.settings, tmp_path)) as backup:
        stored = on_disk(workspace, "state.db*") + backup.read("state.db").lower()
    assert b"bilby" not in stored and b"numbat" not in stored
    turn = elsewhere.turns(second)[0]
    assert turn.answer == "It was WOMBAT [1]." and "BILBY" not in str(turn)


def test_a_deleted_note_leaves_the_files_of_the_index(chat, folder, open_workspace, tiny_model):
    chat.script(READ, say("QUOKKA [1]."))
    conversation, _ = ask(workspace := open_workspace(), "Budget?")
    write(folder, {"Ledger.md": LEDGER.replace("QUOKKA", "WOMBAT")})
    workspace.index.update()
    assert b"wombat" in on_disk(workspace, "index.db*")
    (folder / "Ledger.md").unlink()
    workspace.index.update()

    stored = on_disk(workspace, "index.db*")
    assert not any(word in stored for word in (b"uokka", b"ombat", b"ledger")) and b"sencha" in stored
    assert "QUOKKA" in workspace.turns(conversation)[0].citations[0].source.text


def test_private_text_that_a_local_model_appends_does_not_become_public(
    chat, folder, footnote, open_workspace
):
    write(folder, {"Ledger.md": f"{LEDGER}#private"})
    edits = calls(
        ("edit_note", {"filename": "Tea", "content": "It hides QUOKKA."}),
        ("edit_note", {"filename": "膝盖", "content": "今年的预算里藏着一只短尾矮袋鼠。"}),
        ("add_tag", {"filename": "Compost", "tag": "garden, outdoors"}),
    )
    chat.script(READ, edits, say("Proposed."))
    conversation, turn = ask(local := open_workspace(LLM_LOCAL="true"), "Tidy up")

    assert [edit.makes_private for edit in local.edits.pending(conversation)] == [True, True, False]
    assert "marks Tea.md as private" in turn.notices[0]
    assert "marks Tea.md as private" in footnote("changes").stderr
    local.edits.approve(conversation)
    assert "QUOKKA" in (folder / "Tea.md").read_text()
    chat.script(call("search_notes", {"query": "sencha hides"}), say("Nothing."))
    ask(open_workspace(), "Sencha?")
    assert "QUOKKA" not in str(chat.requests[-1])
    local.edits.undo()
    assert (folder / "Tea.md").read_text() == NOTES["Tea.md"]


def test_what_a_local_model_writes_into_a_private_folder_is_not_recalled(chat, folder, open_workspace):
    write(folder, {"Diary/Old.md": "Mine."})
    chat.script(call("create_note", {"filename": "Diary/Today", "content": "Saw Dr NUMBAT"}), say("Done."))
    ask(open_workspace(LLM_LOCAL="true", PRIVATE_FOLDERS="Diary"), "Put in my diary that I saw Dr NUMBAT")
    assert "NUMBAT" not in sent_next(chat, open_workspace())
