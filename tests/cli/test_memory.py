def test_facts_are_added_corrected_and_forgotten(footnote):
    footnote("memory", "add", "I", "live in Leeds")
    footnote("memory", "add", "我吃素\x1b[2J")
    assert "I live in York" in footnote("memory", "correct", 1, "I live in York").stdout
    listed = footnote("memory").stdout
    assert "2  我吃素" in listed and "\x1b" not in listed
    assert footnote("memory", "forget", 1, 9).returncode == footnote("memory", "forget").returncode == 2
    footnote("memory", "forget", 2)
    assert [fact["text"] for fact in footnote("memory", "--json").json["facts"]] == ["I live in York"]
    assert "Forgot 1 memory" in footnote("memory", "forget", "--all").stderr


def test_the_list_shows_what_a_confirmation_would_do(footnote, open_workspace):
    facts = open_workspace().facts
    facts.add("I live in York", notes=["Tea.md"], confirmed=False, replaces=facts.add("I live in Leeds").id)
    listed = footnote("memory").stdout
    assert "Tea.md" in listed and "memory confirm 2" in listed and "replace memory 1" in listed
    footnote("memory", "confirm", 2)
    assert [(fact.id, fact.confirmed) for fact in facts.all()] == [(2, True)]


def test_memory_is_turned_off_and_on(footnote):
    footnote("memory", "off")
    assert "Memory is off" in footnote("memory").stderr
    footnote("memory", "on")
    assert footnote("memory", "list", "--json").json == {"enabled": True, "facts": []}
