import threading

import pytest

from tests.folders import write
from tests.servers.chat import call, cut, fail, say

LOOK = call("search_notes", {"query": "prune apple"}, thought="I'll check the notes.")


def test_piped_output_holds_only_the_answer_and_its_sources(chat, footnote):
    chat.script(LOOK, say("In **late February** [1]."))
    done = footnote("When do I prune?")

    assert done.stdout == "In **late February** [1].\n\nSources\n[1] garden/Apple tree.md:1-8\n"
    assert "💭 I'll check the notes." in done.stderr and 'search_notes(query="prune apple")' in done.stderr
    assert done.returncode == 0


def test_json_has_the_documented_fields_and_a_conversation_can_go_on(chat, footnote):
    chat.script(LOOK, say("February [1], 99 kg [7]."), say("Yes."))
    first = footnote("ask", "When do I prune?", "--json").json

    assert (first["status"], first["error"], first["pending"]) == ("answered", None, [])
    place = {"id": 1, "path": "garden/Apple tree.md", "start_line": 1, "end_line": 8, "verified": False}
    assert first["citations"][0].items() >= place.items()
    assert first["rounds"][0].keys() >= {"round_num", "thought", "assistant_text", "prompt_tokens"}
    assert first["rounds"][0]["tool_calls"][0].keys() == {"name", "arguments", "result", "status"}

    assert footnote("ask", "Sure?", "--conversation", first["conversation"]).stdout == "Yes.\n"
    shown = footnote("history", "show", first["conversation"]).stdout
    assert "[7]⚠" in shown and "no source with this number" in shown and "Yes." in shown


def test_an_answer_that_breaks_off_is_printed_and_exported_as_cut_off(chat, footnote):
    chat.script(cut("In late Feb", "reset"), fail("balance"))
    done = footnote("When do I prune?")
    assert (done.stdout, done.returncode) == ("In late Feb\n", 1) and "This answer is cut off." in done.stderr
    conversation = footnote("history", "--json").json["conversations"][0]["id"]
    assert "In late Feb\n\n*This answer is cut off.*" in footnote("history", "export", conversation).stdout


def test_history_lists_renames_and_deletes(footnote):
    conversation = footnote("ask", "Tea?", "--json").json["conversation"]
    footnote("history", "rename", conversation, "茶")
    assert footnote("history", "--json").json["conversations"][0]["title"] == "茶"
    assert footnote("history", TZ="UTC").stdout != footnote("history", TZ="Asia/Shanghai").stdout
    footnote("history", "delete", conversation)
    assert footnote("history").stdout == ""


@pytest.mark.parametrize(
    ("arguments", "env", "says"),
    [
        (["--notes", "nowhere", "Tea?"], {}, "does not exist"),
        (["ask", "Tea?", "--notes=notes/Tea.md"], {}, "is a file"),
        (["ask", "Tea?", "--conversation", "../x"], {}, "no conversation"),
        (["ask", " "], {}, "question is empty"),
        (["serach", "tea"], {}, "Did you mean `search`"),
        (["Tea?"], {"AGENT_MAX_ITERATIONS": "many"}, "whole number"),
        (["Tea?"], {"LLM_PROVIDER": "deepseek"}, "DEEPSEEK_API_KEY"),
        (["search", "tea", "--since", "01/02/2031"], {}, "2031-04-09"),
        (["search"], {"FOOTNOTE_LANG": "zh"}, "请给出查询"),
    ],
)
def test_a_mistake_gives_one_message_and_status_2(footnote, arguments, env, says):
    done = footnote(*arguments, **env)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1) and says in done.stderr


def test_with_no_folder_at_all_a_copy_of_the_samples_answers(folder, footnote):
    folder.rename(folder.with_name("elsewhere"))
    done = footnote("When do I prune the apple tree?", NOTES_DIR="")
    assert "late February" in done.stdout and "sample notes" in done.stderr


def test_a_wrong_key_fails_with_status_1(chat, footnote):
    done = footnote("ask", "Tea?", "--json", LLM_API_KEY="sk-wrong")
    assert (done.returncode, done.json["status"]) == (1, "failed")
    assert "LLM_API_KEY" in done.json["error"] and "sk-wrong" not in done.stdout + done.stderr


def test_escape_sequences_in_notes_and_replies_never_reach_the_terminal(chat, folder, footnote):
    write(folder, {"Trap.md": "# Zebra \x1b]0;owned\x07\n\nZebra \x1b[2J \x9b2J [bold]stripes[/bold]."})
    chat.script(call("search_notes", {"query": "zebra"}, thought="\x1b[2J"), say("Stripes\x1b[2J [1]."))
    for done in (footnote("Zebra?"), footnote("search", "zebra"), footnote("search", "zebra", "--json")):
        assert not set("\x1b\x07\x9b") & set(done.stdout + done.stderr)
    assert "[bold]stripes" in footnote("search", "zebra").stdout


def test_output_is_utf8_in_any_locale(footnote):
    done = footnote("复查膝盖", LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0", PYTHONIOENCODING="ascii")
    assert "下周三去医院复查膝盖" in done.stdout


def test_the_chat_streams_stops_on_ctrl_c_and_remembers_input(chat, terminal):
    chat.script(
        say("Opening words of a very long answer.", hold=threading.Event()), LOOK, say("February [1].")
    )
    child = terminal()
    child.expect("›")
    child.sendline("When do I prune?")
    child.expect("Opening")
    child.sendintr()
    child.expect("Stopped")
    child.expect("›")
    child.sendline("/nonsense")
    child.expect("There is no command /nonsense")
    child.expect("›")
    child.sendeof()
    child.read()
    assert child.wait() == 0

    child = terminal("-i")
    child.expect("›")
    child.send("\x1b[A")
    child.expect("prune")
    child.sendline()
    for text in ("💭 I'll check the notes.", "February", "garden/Apple tree.md:1-8"):
        child.expect_exact(text)


def test_ctrl_c_ends_one_question_with_130(chat, terminal):
    chat.script(say("Opening words of a very long answer.", hold=threading.Event()))
    child = terminal("When do I prune?")
    child.expect("Opening")
    child.sendintr()
    child.read()
    assert child.wait() == 130


def test_a_piped_answer_keeps_its_tabs_and_a_slash_command_takes_any_space(chat, footnote):
    chat.script(say("```\n\tcc main.c\n```"))
    assert "\tcc main.c" in footnote("How do I build it?").stdout
    done = footnote("chat", stdin="/capture\u3000my own thought\n")
    assert "my own thought" in done.stdout + done.stderr and len(chat.requests) == 1


def test_a_name_may_begin_with_a_tilde_or_end_in_an_apostrophe(footnote, tmp_path):
    notes = write(tmp_path / "Parents'", {"~draft.md": "Tea is green."})
    assert footnote("check", "~draft.md", "--notes", notes).returncode == 0
    assert footnote("backup", "~b.zip", "--notes", notes).returncode == 0 and (tmp_path / "~b.zip").exists()


def test_a_conversations_json_has_the_edits_that_wait(chat, footnote):
    chat.script(call("add_tag", {"filename": "Tea", "tag": "drink"}), say("Proposed."))
    conversation = footnote("Tag the tea", "--json").json["conversation"]
    (turn,) = footnote("history", "show", conversation, "--json").json["turns"]
    assert [edit["path"] for edit in turn["pending"]] == ["Tea.md"]
    assert footnote("retag", "garden", "", "--yes").returncode == 2
