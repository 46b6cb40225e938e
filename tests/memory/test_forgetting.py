"""A fact that is taken back goes with the turns that saved it or took it up, in whatever words."""

import json
from pathlib import Path

import pytest

from tests.folders import ask
from tests.servers.chat import call, say

TOLD = "Satay makes my throat swell"
REMEMBER = call("remember", {"fact": "The user is allergic to peanuts"})


@pytest.fixture
def workspace(chat, open_workspace):
    return open_workspace()


@pytest.fixture
def told(chat, workspace):
    """Turn 0 saves the fact, which the user put in other words. Turn 1 is about something else."""
    chat.script(REMEMBER, say("Noted."), say("In late February."))
    conversation, _ = ask(workspace, TOLD)
    ask(workspace, "When do I prune the quince?", conversation)
    return conversation


def sent_next(chat, workspace, conversation):
    chat.script(say("Nothing."))
    ask(workspace, "What do you know?", conversation)
    return str(chat.requests[-1])


def withheld(workspace, conversation):
    return sorted(number for number, _ in workspace.conversations.withheld(conversation))


def test_the_turn_that_saved_a_fact_goes_though_a_correction_only_adds_words(chat, workspace, told):
    workspace.facts.correct(1, "the user is allergic to peanuts.")
    assert withheld(workspace, told) == []
    workspace.facts.correct(1, "The user is not allergic to peanuts")
    assert "Satay" not in (sent := sent_next(chat, workspace, told)) and "late February" in sent


def test_turns_that_recalled_or_cited_it_go_and_so_do_those_that_recalled_them(chat, workspace, told):
    chat.script(call("recall", {"query": "satay throat"}), say("Skip the skewers [1]."))
    chat.script(say("Mind the sauce [1]."), say("Lisbon."))
    second, _ = ask(workspace, "Any dinner advice?")
    ask(workspace, "And at lunch?", second)
    ask(workspace, "The capital of Portugal?", second)
    chat.script(call("recall", {"query": "skewers"}), say("No kebabs."))
    third, _ = ask(workspace, "Street food?")
    chat.script(call("recall", {"query": "prune quince"}), say("Before March."))
    unrelated, _ = ask(workspace, "The garden?")

    workspace.facts.forget(1)
    assert [withheld(workspace, own) for own in (told, second, third, unrelated)] == [[0], [0, 1], [0], []]
    assert "Satay" not in (sent := sent_next(chat, workspace, second)) and "Lisbon" in sent


@pytest.mark.parametrize(("question", "turns"), [(None, [0, 2]), ("What is satay?", [0])])
def test_a_retry_of_that_turn_goes_and_another_question_in_its_place_stays(
    chat, workspace, told, question, turns
):
    chat.script(call("recall", {"query": "satay throat"}), say("Skip the skewers."), say("I see."))
    second, _ = ask(workspace, "Any dinner advice?")
    assert workspace.ask_again(told, 0, question).wait(30)
    assert not workspace.recall.search("prune quince")

    workspace.facts.forget(1)
    assert withheld(workspace, told) == turns and withheld(workspace, second) == [0]


def test_a_call_that_spells_the_fact_in_escapes_states_it(chat, workspace):
    chat.script(call("search_notes", json.dumps({"query": "对花生过敏"})), say("没有找到。"))
    workspace.facts.add("我对花生过敏")
    conversation, _ = ask(workspace, "晚饭吃什么？")
    workspace.facts.forget(1)
    assert withheld(workspace, conversation) == [0]


@pytest.mark.parametrize(
    "file", sorted(Path(__file__).parents[1].glob("fixtures/state-*.db")), ids=lambda file: file.stem
)
def test_the_turns_of_every_released_format_can_be_withheld(open_stores, tmp_path, file):
    (tmp_path / "state.db").write_bytes(file.read_bytes())
    stores = open_stores(tmp_path / "state.db")
    stores.facts.forget(stores.facts.add(stores.conversations.questions()[0]).id)
    assert any(stores.conversations.withheld(own.id) for own in stores.conversations.recent())
