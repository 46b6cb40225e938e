from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.errors import SettingsError
from assistant.llm.tokens import estimate_tokens
from assistant.memory import matching
from assistant.memory.recall import PastTurn, Recall, split_turn
from assistant.storage.events import Stored
from tests.memory.stores import START, is_secret


def questions(found):
    return [hit.text.splitlines()[0].removeprefix("User: ") for hit in found]


def test_a_detail_of_the_first_of_200_turns_is_found(stores):
    chat = stores.say("The gate code is 4471")
    for number in range(199):
        stores.say(f"How do I format code, part {number}?", "Run the formatter.", chat)
    best = stores.recall.search("what did I say the gate code was?")[0]
    assert (best.conversation, best.number) == (chat, 1)
    assert best.text == "User: The gate code is 4471\nAssistant: Noted."


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("pruning", ["When do I prune?"]),
        ("我们之前聊过膝盖的事吗", ["膝盖什么时候复查？"]),
        ("复查", ["膝盖什么时候复查？"]),
        ("what did we say about volcanoes?", []),
        ("周末去火山", []),
        ("assistant", []),
        ('" OR * NEAR( %', []),
    ],
)
def test_words_find_only_related_turns(stores, query, expected):
    stores.say("When do I prune?", "We say February.")
    stores.say("膝盖什么时候复查？", "下周三去医院。")
    assert questions(stores.recall.search(query)) == expected


@pytest.mark.parametrize("query", ["我们之前讨论的关于锅炉的事是什么", "我們之前討論的關於鍋爐的事是什麼"])
def test_words_about_the_talk_itself_find_nothing_in_either_script(stores, query):
    stores.say("锅炉每年秋天检修")
    stores.say("我们讨论过关于绿茶的什么")
    assert questions(stores.recall.search(query)) == ["锅炉每年秋天检修"]


@pytest.mark.parametrize("filler", ["Nothing much happened that day. ", "那天没有发生什么事情", "word "])
@pytest.mark.parametrize("side", ["question", "answer"])
def test_a_detail_deep_in_a_long_turn_comes_back_in_a_short_part(stores, filler, side):
    long = filler * 700 + " The locker is B-217. " + filler * 700
    stores.say(**{"question": "Sum up my week", "answer": "A quiet one."} | {side: long})
    found = [hit.text for hit in stores.recall.search("locker")]
    assert any("The locker is B-217" in text for text in found) and max(map(estimate_tokens, found)) <= 330
    assert all(text.startswith("User: ") and "\nAssistant: " in text for text in found)


@given(st.integers(0, 500), st.integers(0, 500), st.sampled_from([" ", ". ", "\n", "，", " 很长的一句话"]))
def test_no_word_of_a_turn_is_left_out_of_its_parts(asked, answered, gap):
    question, answer = [f"q{n}x" for n in range(asked)], [f"a{n}x" for n in range(answered)]
    parts = split_turn(gap.join(question), gap.join(answer))
    shown, searched = (" ".join(side) for side in zip(*parts, strict=True))
    assert [word for word in question + answer if word not in shown or word not in searched] == []


def test_an_empty_query_gives_the_latest_turns_once_each(stores):
    chat = stores.say("first")
    stores.say("second", "A long answer. " * 500)
    stores.say("third", conversation=chat)
    assert questions(stores.recall.search(" ", 2)) == ["third", "second"]
    assert questions(stores.recall.search("", conversation=chat)) == ["third", "first"]


def test_a_range_counts_both_of_its_local_days(stores):
    for day, hour in ((1, 23), (2, 0), (3, 23), (4, 0)):
        stores.say(f"tea {day}", at=datetime(2031, 3, day, hour, 30).astimezone())
    found = stores.recall.search("tea", since=date(2031, 3, 2), until=date(2031, 3, 3))
    assert questions(found) == ["tea 3", "tea 2"]


def test_hidden_turns_take_no_place_among_the_results(stores):
    stores.say("salary bands")
    for _ in range(6):
        stores.say("my salary", notes=["Open.md", "Secret.md"])
    for query in ("salary", ""):
        assert questions(stores.recall.search(query, 1, hidden=is_secret)) == ["salary bands"]


def test_meaning_finds_a_turn_in_other_words(stores):
    stores.say("The boiler is cold")
    stores.say("Tea is ready")
    stores.use_model()
    assert questions(stores.recall.search("heating")) == ["The boiler is cold"]
    assert stores.recall.search("heating", keyword_only=True) == []
    assert stores.recall.search("volcano") == []


def test_an_english_model_is_not_asked_about_chinese(stores):
    stores.say("boiler")
    stores.use_model().multilingual = False
    assert stores.recall.search("家里的 heating 坏了") == []


def test_each_model_embeds_a_turn_once(stores):
    stores.say("The boiler is cold")
    first, _ = stores.use_model("one"), stores.recall.search("heating")
    second, _ = stores.use_model("two"), stores.recall.search("heating")
    again = stores.use_model("one")
    assert stores.recall.search("heating")
    assert (len(first.seen), len(second.seen), again.seen) == (1, 1, [])


def test_embedding_stops_when_time_is_up_and_goes_on_at_the_next_search(stores, monkeypatch):
    monkeypatch.setattr(matching, "_SECONDS", 0)
    chat = stores.say("The boiler is cold")
    for number in range(10):
        stores.say(f"tea {number}", conversation=chat)
    stores.use_model()
    assert [len(stores.recall.search("heating")) for _ in range(2)] == [0, 1]


@pytest.mark.parametrize("remote", [True, False])
def test_only_a_local_encoder_sees_a_private_turn(stores, remote):
    stores.say("The boiler bill", notes=["Secret.md"])
    encoder = stores.use_model(remote=remote)
    assert questions(stores.recall.search("bill")) == ["The boiler bill"]
    assert bool(encoder.seen) != remote


def test_words_still_work_when_the_encoder_fails(stores):
    stores.say("The boiler is cold")
    stores.use_model().broken = True
    assert questions(stores.recall.search("boiler")) == ["The boiler is cold"]


def test_only_changed_conversations_are_read_again_after_a_restart(stores, open_stores):
    chat, _ = stores.say("apples"), stores.say("pears")
    stores.recall.search("")
    stores.say("plums", conversation=chat)
    restarted = open_stores(stores.database.path)
    assert questions(restarted.recall.search("")) == ["plums", "pears", "apples"]
    assert restarted.reads == [chat]


def test_a_turn_whose_process_died_is_found_though_no_event_ended_it(stores):
    chat, finished = stores.conversations.create("apples").id, []
    stores.conversations.append(chat, Stored("TurnStarted", "{}"))
    recall = Recall(stores.database, lambda _: finished, lambda: None, is_secret)
    assert recall.search("apples") == []
    finished.append(PastTurn(chat, 1, START, "apples", "", ()))
    assert questions(recall.search("apples")) == ["apples"]


def test_deleting_a_conversation_leaves_none_of_its_words_in_the_file(stores):
    chat = stores.say("zanzibar boiler", "zanzibar again. " * 400)
    stores.say("pears")
    stores.use_model()
    assert stores.recall.search("zanzibar")
    stores.conversations.delete(chat)
    with stores.database.read() as db:
        assert db.execute("SELECT count(*) FROM recall_vectors").fetchone()[0] == 1
    stores.database.close()
    assert b"zanzibar" not in stores.database.path.read_bytes()
    assert stores.recall.search("zanzibar") == []


def test_the_users_search_gives_each_conversation_once_and_counts_titles(stores):
    chat, renamed, _ = stores.say("apple jam"), stores.say("hello"), stores.say("pears")
    stores.say("apple pie", conversation=chat, notes=["Secret.md"])
    stores.conversations.rename(renamed, "Apple harvest")
    assert sorted(hit.conversation for hit in stores.recall.conversations("apple")) == sorted([chat, renamed])
    assert questions(stores.recall.conversations("pie")) == ["apple pie"]
    assert [hit.title for hit in stores.recall.conversations("harvest")] == ["Apple harvest"]


def test_an_endless_query_is_refused(stores):
    with pytest.raises(SettingsError):
        stores.recall.search("x" * 10_001)


def test_the_users_search_matches_parts_of_words_in_any_case(stores):
    stores.say("When do I prune?", "At the Café, in February."), stores.say("hello")
    for typed in ("pru", "RUARY cafe", "pruning"):
        assert questions(stores.recall.conversations(typed)) == ["When do I prune?"]
    assert not stores.recall.conversations("ssistan")
