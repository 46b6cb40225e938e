import pytest


def test_search_is_basic_with_a_short_answer_and_three_cut_results(tavily, tools):
    tavily.results[0]["content"] = "x" * 2000
    outcome = tools()("web_search", query="moons " * 200)

    (request,) = tavily.requests
    assert (request["search_depth"], request["include_answer"], request["max_results"]) == ("basic", True, 3)
    assert tavily.answer in outcome.text and len(outcome.sources) == 3
    assert outcome.sources[0].text == "x" * 1600


def test_a_result_that_is_not_a_web_address_is_dropped(tavily, tools):
    tavily.results[0]["url"] = "javascript:alert(1)"
    assert "javascript" not in tools()("web_search", query="x").text


@pytest.mark.parametrize(
    ("status", "says", "requests"),
    [
        (401, "TAVILY_API_KEY", 1),
        (432, "credits", 1),
        (429, "rate limit", 2),
        (502, "could not be reached", 2),
    ],
)
def test_a_failure_names_its_cause_and_only_a_passing_one_is_retried(tavily, tools, status, says, requests):
    tavily.fail_with(status)
    outcome = tools()("web_search", query="x")
    assert outcome.result.status == "error" and says in outcome.text and len(tavily.requests) == requests


def test_one_hiccup_goes_unnoticed(tavily, tools):
    tavily.fail_with(503, times=1)
    assert tools()("web_search", query="x").result.status == "ok"


@pytest.mark.parametrize(
    "question", ["Read https://example.org/a.", "看看https://example.org/a的内容", "(see example.org/a)"]
)
def test_a_page_that_the_user_named_is_read(tavily, tools, question):
    tavily.pages["https://example.org/a"] = "The page's text."
    assert tools(question)("read_web_page", url="https://example.org/a").sources[0].text == "The page's text."


def test_only_a_given_address_is_opened(tavily, tools):
    tavily.pages["https://example.org/1"] = "word " * 20_000
    use = tools("What about https://example.org/a ?")
    for url in ("https://example.org/1", "https://example.org/a?q=secret", "https://example.org"):
        assert use("read_web_page", url=url).result.status == "denied"
    assert tavily.requests == []

    use("web_search", query="x")
    assert use("read_web_page", url="https://example.org/1#secret", page=2).text.startswith("Page 2 of")
    assert tavily.requests[-1]["urls"] == ["https://example.org/1"]
    assert "could not be read" in use("read_web_page", url="https://example.org/2").text


def test_half_a_character_in_a_result_can_be_stored(tavily, tools):
    tavily.results[0] |= {"title": "a\ud83d", "content": "b\ud83d"}
    assert "a?" in tools()("web_search", query="x").text.encode().decode()


def test_a_typed_address_may_end_in_a_bracket_before_the_question_mark(tavily, tools):
    url = "https://en.wikipedia.org/wiki/Mercury_(planet)"
    assert tools(f"What is on {url}?")("read_web_page", url=url).result.status != "denied"
