import pytest

from assistant.errors import SettingsError
from tests.memory.stores import is_secret, texts

OTHERS = ("I play the cello", "My dog is Biscuit", "I work nights", "我对花生过敏", "I live in Leeds")


@pytest.fixture
def facts(stores):
    return stores.facts


@pytest.fixture
def many(facts):
    for text in ("I'm vegetarian", *OTHERS):
        facts.add(text)
    return facts


def test_facts_and_the_switch_survive_a_restart(stores, facts, open_stores):
    chat = stores.say("hello")
    added = facts.add(" I live\nin Leeds ", chat, ["Home.md"])
    assert facts.enabled
    facts.set_enabled(False)
    restarted = open_stores(stores.database.path).facts
    assert restarted.all() == [added] and not restarted.enabled
    assert (added.text, added.conversation, added.notes) == ("I live in Leeds", chat, ("Home.md",))


def test_a_fact_outlives_its_conversation(stores, facts):
    chat = stores.say("hello")
    fact = facts.add("I live in Leeds", chat)
    stores.conversations.delete(chat)
    assert facts.get(fact.id).conversation is None


@pytest.mark.parametrize("text", [" \n", "x" * 501])
def test_an_empty_or_long_fact_is_refused(facts, text):
    with pytest.raises(SettingsError, match="1 to 500"):
        facts.add(text)


def test_the_same_text_twice_is_one_fact_even_when_it_replaces_itself(facts):
    first = facts.add("I live in Leeds")
    assert facts.add("i live in  leeds.", replaces=first.id).id == first.id
    assert texts(facts.all()) == ["I live in Leeds"]


def test_an_outdated_fact_is_replaced_and_ids_are_never_reused(facts):
    new = facts.add("I live in Bristol", replaces=facts.add("I live in Leeds").id)
    assert facts.all() == [new]
    assert facts.forget_all() == 1
    assert facts.add("I live in York").id == 3


def test_an_unconfirmed_fact_is_not_offered_and_replaces_nothing_until_confirmed(facts):
    old = facts.add("I live in Leeds")
    new = facts.add("I live in Bristol", confirmed=False, replaces=old.id)
    assert facts.relevant("where do I live") == [old] and new.replaces == old.id
    facts.confirm(new.id)
    assert texts(facts.all()) == texts(facts.relevant("where do I live")) == ["I live in Bristol"]


def test_repeating_a_known_fact_unconfirmed_removes_no_other(facts):
    before = [facts.add("I live in Leeds"), facts.add("I work nights")]
    facts.add("I work nights", confirmed=False, replaces=before[0].id)
    assert facts.all() == before


def test_saying_an_unconfirmed_fact_confirms_it_but_not_what_it_would_replace(facts):
    old = facts.add("I live in Leeds")
    facts.add("I work nights", notes=["Secret.md"], confirmed=False, replaces=old.id)
    said = facts.add("I work nights")
    assert facts.all() == [old, said] and said.confirmed and said.notes == ()


def test_a_correction_changes_what_a_fact_is_found_by(stores, many):
    stores.use_model()
    assert texts(many.relevant("what should I cook tonight?")) == ["I'm vegetarian"]
    many.correct(1, "The boiler is new")
    assert many.relevant("what should I cook tonight?") == []
    assert texts(many.relevant("heating")) == ["The boiler is new"]
    with pytest.raises(SettingsError, match="Memory 2 already"):
        many.correct(1, OTHERS[0])


def test_a_fact_corrected_while_it_is_embedded_keeps_no_old_vector(stores, many):
    encoder = stores.use_model()
    encoder.meanwhile = lambda: many.correct(1, "The boiler is new")
    assert many.relevant("cook") == []


@pytest.mark.parametrize("number", [7, -1, 10**30])
def test_an_unknown_id_is_named(facts, number):
    for act in (facts.get, facts.confirm, facts.forget, lambda n: facts.add("x", replaces=n)):
        with pytest.raises(SettingsError, match=f"no memory {number}"):
            act(number)
    assert facts.all() == []


def test_a_few_facts_are_all_offered_with_the_likeliest_first(facts):
    facts.add("I play the cello")
    facts.add("I'm vegetarian")
    assert texts(facts.offered("cello strings")) == ["I play the cello", "I'm vegetarian"]


def test_all_facts_are_offered_until_they_outgrow_their_room(many):
    for number in range(30):
        many.add(f"I own lamp {number}")
    many.add("I cook for the clinic", notes=["Secret.md"])
    many.add("I own a yacht", confirmed=False)
    assert len(many.offered("dogs", is_secret)) == 36
    assert texts(many.offered("dogs", is_secret, room=300)) == ["My dog is Biscuit"]
    for number in range(5):
        many.add(f"Story {number}: {'and so on, ' * 44}")
    assert texts(many.offered("dogs", is_secret)) == ["My dog is Biscuit"]


def test_a_fact_is_relevant_when_it_shares_words(many):
    assert texts(many.relevant("food for dogs")) == ["My dog is Biscuit"]
    assert texts(many.relevant("这道菜有花生吗")) == ["我对花生过敏"]
    assert many.relevant("volcano " * 20_000) == []


def test_a_private_fact_is_hidden_and_never_sent_to_a_service(stores, many):
    many.add("I cook for the clinic", notes=["Secret.md"])
    encoder = stores.use_model(remote=True)
    assert "I cook for the clinic" in texts(many.relevant("clinic"))
    assert many.relevant("clinic", hidden=is_secret) == many.similar("the clinic", hidden=is_secret) == []
    assert len(encoder.seen) == 6 and "clinic" not in str(encoder.seen)


def test_similar_facts_are_those_a_new_one_may_outdate(stores, many):
    assert texts(many.similar("I live in Bristol")) == ["I live in Leeds"]
    assert many.similar("I live in Leeds") == []
    stores.use_model()
    assert texts(many.similar("I eat meat again")) == ["I'm vegetarian"]


@pytest.mark.parametrize("user", ["用户", "用戶", "使用者"])
def test_two_facts_are_not_alike_for_being_about_the_user(stores, user):
    stores.facts.add(f"{user}住在杭州")
    assert not stores.facts.similar(f"{user}养猫")
