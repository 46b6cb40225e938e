import pytest

from assistant import SettingsError
from assistant.config.sources import config_file
from assistant.workspace.export import Debate, debate_in
from tests.folders import ask, write
from tests.servers.chat import call, say, without_ids


def result(turn):
    return turn.rounds[0].tool_calls[0].result


def test_two_hundred_turns_stay_in_budget_and_the_first_can_be_recalled(chat, open_workspace):
    chat.context_tokens = 8000
    chat.respond_with(lambda _: say("Noted, and here is a fairly long reply about nothing much. " * 4))
    workspace = open_workspace(LLM_CONTEXT_TOKENS="8000")
    conversation, _ = ask(workspace, "The gate code at the allotment is 4711")
    for number in range(199):
        assert list(workspace.ask(f"Filler number {number}", conversation))[-1].status == "answered"
    assert chat.refusals == [] and "4711" not in without_ids(chat.requests[-1])

    chat.script(call("recall", {"query": "allotment gate code"}), say("You said 4711 [1]."))
    _, turn = ask(workspace, "What was the code?", conversation)
    assert "earlier chat, not a note" in result(turn) and turn.citations[0].verified


def test_after_a_restart_the_last_conversation_is_recalled_until_it_is_deleted(chat, open_workspace):
    recall = call("recall", {"query": "what did we just talk about"})
    chat.script(say("Quinces ripen in October."), recall, say("Fruit."), recall, say("Nothing."))
    first, _ = ask(open_workspace(), "When is the harvest?")
    workspace = open_workspace()
    assert "Quinces ripen" in result(ask(workspace, "What did we just talk about?")[1])
    workspace.conversations.delete(first)
    assert "Quinces" not in result(ask(workspace, "And before that?")[1])


def test_a_fact_is_announced_offered_shown_and_replaced(chat, open_workspace):
    chat.script(call("remember", {"fact": "The user lives in Leeds"}), say("Noted."))
    chat.script(
        call("remember", {"fact": "The user lives in York", "replaces": 1}), say("Noted."), say("York.")
    )
    workspace = open_workspace()
    assert "Leeds" in ask(workspace, "I live in Leeds")[1].notices[0]
    assert ask(workspace, "I live in York now")[1].memories == ("The user lives in Leeds",)
    assert ask(workspace, "Where do I live?")[1].memories == ("The user lives in York",)
    assert "lives in York" in str(chat.requests[-1]) and "Leeds" not in str(chat.requests[-1])


@pytest.mark.parametrize(("count", "context"), [(8, "4096"), (12, "4096"), (40, "128000")])
def test_an_allergy_is_offered_for_a_menu_though_they_share_no_word(chat, open_workspace, count, context):
    chat.script(say("Soup."))
    workspace = open_workspace(LLM_CONTEXT_TOKENS=context)
    for text in ["I am allergic to peanuts", *(f"I own lamp {number}" for number in range(1, count))]:
        workspace.facts.add(text)
    assert len(ask(workspace, "Plan a dinner menu")[1].memories) == count
    assert "allergic to peanuts" in chat.requests[0]["messages"][-1]["content"]


def test_with_memory_off_nothing_is_kept_offered_or_recalled(chat, open_workspace):
    chat.script(say("Leeds is nice."), call("recall", {"query": "Leeds"}), say("No idea."))
    workspace = open_workspace()
    ask(workspace, "About Leeds")
    workspace.facts.add("I live in Leeds")
    workspace.facts.set_enabled(False)
    _, turn = ask(workspace, "Where do I live?")
    assert (
        turn.memories == ()
        and "nice" not in result(turn)
        and "'remember'" not in str(chat.requests[-1]["tools"])
    )


def test_a_debate_keeps_its_topic_side_and_verdict_across_a_restart(chat, open_workspace):
    saved = {"topic": "Tea beats coffee", "side": "for"}
    chat.script(call("record_debate", saved), say("Rebuttal: no."))
    chat.script(call("record_debate", saved | {"verdict": "You won."}), say("You won."))
    started, *_ = open_workspace().ask("Tea beats coffee, I am for", persona="Debate Coach")
    workspace = open_workspace()
    ask(workspace, "Your verdict?", started.conversation)

    assert "opponent and coach" in chat.requests[-1]["messages"][0]["content"]
    assert debate_in(workspace.turns(started.conversation)) == Debate("Tea beats coffee", "for", "You won.")
    with pytest.raises(SettingsError, match="Start a new one"):
        workspace.start("Hm", started.conversation, persona="assistant")


def test_a_persona_of_ones_own_is_a_markdown_file(chat, open_workspace):
    own = {"Pirate.md": "---\nname: Pirate\nvoice: Salty {x}\n---\nSay arr.", "bad.md": "---\na: b: c\n---\n"}
    write(config_file().parent / "personas", own)
    chat.script(say("Arr."))
    workspace = open_workspace()
    list(workspace.ask("Well?", persona="pirate"))

    assert chat.requests[0]["messages"][0]["content"].endswith("Your voice: Salty {x}\n\nSay arr.")
    for name, says in (("bad", "can't be read"), ("../x", "Choose from")):
        with pytest.raises(SettingsError, match=says):
            workspace.start("Well?", persona=name)


@pytest.mark.parametrize(
    ("question", "paths"),
    [
        ("How often? @Compost", {"garden/Compost.md"}),
        ("@[[Apple tree]] when?", {"garden/Apple tree.md"}),
        ("What about tea in @garden/ ?", {"garden/Apple tree.md", "garden/Compost.md"}),
        ("@Tea and @garden/ @health/", {"Tea.md", "garden/Apple tree.md", "garden/Compost.md"}),
        ("#garden/soil what about tea?", {"garden/Compost.md"}),
        (
            "Mail me@example.org the tea and @nobody the #garden",
            {"Tea.md", "garden/Apple tree.md", "garden/Compost.md"},
        ),
    ],
)
def test_with_no_model_a_mention_limits_the_question(open_workspace, question, paths):
    _, turn = ask(open_workspace(), f"{question} sencha prune heap")
    assert {source.path for source in turn.rounds[0].tool_calls[0].sources} == paths


def test_conversations_can_be_searched_and_exported(footnote):
    conversation = footnote("ask", "How hot for sencha?", "--json").json["conversation"]
    footnote("ask", "When do I prune?")
    assert [c["id"] for c in footnote("history", "search", "degrees", "--json").json["conversations"]] == [
        conversation
    ]
    export = footnote("history", "export", conversation).stdout
    assert export.startswith("# How hot for sencha?") and "[[Tea]]" in export


@pytest.mark.parametrize(
    ("replaces", "left"), [(1, ["I am vegetarian"]), (2, ["I live in Leeds", "I am vegetarian"])]
)
def test_after_a_search_the_users_words_replace_only_a_fact_like_them(chat, open_workspace, replaces, left):
    fact = {"fact": "I live in York", "replaces": replaces}
    chat.script(call("search_notes", {"query": "sencha"}), call("remember", fact), say("Noted."))
    workspace = open_workspace()
    workspace.facts.add("I live in Leeds")
    workspace.facts.add("I am vegetarian")
    ask(workspace, "I live in York now. How do I brew sencha?")

    *old, new = workspace.facts.all()
    assert [fact.text for fact in old] == left and new.confirmed == (replaces == 1)


def test_a_recalled_answer_loses_its_citation_numbers_and_a_full_result_says_so(chat, open_workspace):
    chat.script(*(say("Fine.") for _ in range(5)), call("search_notes", {"query": "sencha"}))
    chat.script(say("Brew it cool [1]. Tea came late [1998]."), call("recall", {}), say("Tea."))
    workspace = open_workspace()
    for number in range(6):
        ask(workspace, f"Question {number}")

    recalled = result(ask(workspace, "What did we talk about?")[1])
    assert "Brew it cool. Tea came late [1998]." in recalled
    assert recalled.count("<passage>") == 5 and "There is more" in recalled
