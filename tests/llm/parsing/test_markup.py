import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from assistant.config.settings import ModelSettings
from assistant.llm.messages import ReasoningPiece, TextPiece
from assistant.llm.parsing.stream import Draft, ReplyReader
from assistant.llm.presets import resolve_model
from tests.llm.asking import QUESTION, TOOLS, answered, ask, drain, on_screen, retries
from tests.servers.chat import say

MODEL = resolve_model(ModelSettings(provider="ollama", model="any"))
ARGUMENTS = {"query": 'tea & "cake"', "top_k": 5}
JSON = json.dumps(ARGUMENTS)
SEARCH = [("search_notes", ARGUMENTS)]


def dsml(mark, wrapper="calls", closer=None):
    invoke = (
        f'<{mark}invoke name="search_notes">\n'
        f'<{mark}parameter name="query" string="true">tea & "cake"</{mark}parameter>\n'
        f'<{mark}parameter name="top_k" string="false">5</{mark}parameter>\n</{mark}invoke>'
    )
    return f"<{mark}{wrapper}>\n{invoke}\n</{mark}{closer or wrapper}>" if wrapper else invoke


def deepseek(body):
    return f"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>{body}<｜tool▁call▁end｜><｜tool▁calls▁end｜>"


def k3(name, attributes, body):
    return f"<|open|>{name}{attributes}<|sep|>{body}<|close|>{name}<|sep|>"


def hermes(arguments):
    return f"<tool_call>\n{json.dumps({'name': 'search_notes', 'arguments': arguments})}\n</tool_call>"


TAGGED = {
    "dsml 4.1": dsml("｜DSML｜ "),
    "dsml 4": dsml("｜DSML｜", "tool_calls"),
    "dsml 3.2": dsml("｜DSML｜", "function_calls"),
    "doubled bars": dsml("｜｜DSML｜｜ "),
    "ascii bars": dsml("|DSML|"),
    "doubled ascii bars": dsml("||DSML||"),
    "spaced bars": dsml(" | DSML | "),
    "double lines": dsml("‖DSML‖"),
    "no wrapper": dsml("｜DSML｜", None),
    "unclosed wrapper": "<｜DSML｜ calls>\n" + dsml("｜DSML｜ ", None),
    "mixed wrapper": dsml("｜DSML｜", "tool_calls", "function_calls"),
    "json invoke": f'<｜DSML｜invoke name="search_notes">{JSON}</｜DSML｜invoke>',
    "deepseek v3": deepseek(f"function<｜tool▁sep｜>search_notes\n```json\n{JSON}\n```"),
    "deepseek v3.1": deepseek(f"search_notes<｜tool▁sep｜>{JSON}"),
    "hermes": hermes(ARGUMENTS),
    "hermes with a string": hermes(JSON),
    "sloppy hermes": f"<tool_call>{{'name': 'search_notes', 'arguments': {JSON},}}</tool_call>",
    "qwen": '<tool_call>\n<function=search_notes>\n<parameter=query>\ntea & "cake"\n</parameter>\n'
    "<parameter=top_k>\n5\n</parameter>\n</function>\n</tool_call>",
    "glm": '<tool_call>search_notes<arg_key>query</arg_key><arg_value>tea & "cake"</arg_value>'
    "<arg_key>top_k</arg_key><arg_value>5</arg_value></tool_call>",
    "kimi k2": "<|tool_calls_section_begin|><|tool_call_begin|>functions.search_notes:0"
    f"<|tool_call_argument_begin|>{JSON}<|tool_call_end|><|tool_calls_section_end|>",
    "kimi k3": k3(
        "tools",
        "",
        k3(
            "call",
            ' tool="search_notes" index="1"',
            k3("argument", ' key="query" type="string"', 'tea & "cake"')
            + k3("argument", ' key="top_k" type="number"', "5"),
        ),
    ),
}
LABELLED = {
    "english": f"Action: search_notes\nAction Input: {JSON}",
    "bold and fenced": f"**Action:** `search_notes`\n**Action Input:**\n```json\n{JSON}\n```",
    "chinese": f"行动：调用 search_notes\n行动输入：{JSON}",
    "chinese, unspaced": f"动作：使用search_notes工具\n参数：{JSON}",
    "japanese": f"アクション: search_notes\nアクション入力: {JSON}",
    "python": "Action: search_notes('tea & \"cake\"', top_k=5)",
    "inline json": f"行動: search_notes({JSON})",
    "json blob": f'Action:\n```\n{{"action": "search_notes", "action_input": {JSON}}}\n```',
    "made-up result": f"Action: search_notes\nAction Input: {JSON}\nObservation: none\nFinal Answer: No.",
}
FORMS = TAGGED | LABELLED
every_form = pytest.mark.parametrize("leak", FORMS.values(), ids=FORMS)


def read(chunks, field="content", finish="stop", allow_calls=True, starts_thinking=False):
    """A string is streamed one character at a time."""
    reader, draft, pieces = (
        ReplyReader(MODEL, {"messages": []}, TOOLS, allow_calls, starts_thinking),
        Draft(),
        [],
    )
    for chunk in chunks:
        draft.add({"choices": [{"delta": {field: chunk}}]})
        pieces += reader.advance(draft)
    draft.finish_reason = finish
    last, reply = drain(reader.finish(draft))
    assert on_screen(pieces + last) == (reply.reasoning.strip(), reply.content)
    return pieces + last, reply


def made(reply):
    return [(call.name, json.loads(call.arguments)) for call in reply.tool_calls]


def ever_shown(pieces, kind=TextPiece):
    return "".join(piece.text for piece in pieces if isinstance(piece, kind))


@every_form
def test_a_leaked_call_is_returned_and_never_shown(leak):
    pieces, reply = read(f"I'll look.\n\n{leak}")
    assert (made(reply), reply.content, ever_shown(pieces)) == (SEARCH, "I'll look.", "I'll look.")


@every_form
def test_a_forced_answer_neither_makes_nor_shows_a_leaked_call(leak):
    pieces, reply = read(f"Green tea.\n{leak}", allow_calls=False)
    assert (reply.tool_calls, ever_shown(pieces)) == ((), "Green tea.")


@every_form
@pytest.mark.parametrize("fence", ["````", "~~~"])
def test_markup_in_a_code_block_stays_text(leak, fence):
    text = f"It looks like this:\n\n{fence}text\n{leak}\n{fence}\nThat is all."
    pieces, reply = read(text)
    assert (reply.tool_calls, ever_shown(pieces)) == ((), text)


@pytest.mark.parametrize("leak", TAGGED.values(), ids=TAGGED)
def test_parallel_leaked_calls_keep_the_prose_around_them(leak):
    _, reply = read(f"First.{leak}\n{leak}\nThen.")
    assert (made(reply), reply.content) == (SEARCH * 2, "First.\n\nThen.")
    assert len({call.id for call in reply.tool_calls}) == 2


@pytest.mark.parametrize("leak", TAGGED.values(), ids=TAGGED)
def test_a_call_cut_off_inside_a_value_is_dropped_unseen(leak):
    pieces, reply = read("I'll look.\n" + leak[: leak.index("cake")], finish="length")
    assert (reply.tool_calls, ever_shown(pieces), reply.finish_reason) == ((), "I'll look.", "length")


@pytest.mark.parametrize("leak", TAGGED.values(), ids=TAGGED)
@pytest.mark.parametrize(("field", "opening"), [("content", "<think>"), ("reasoning_content", "")])
def test_a_call_that_opens_inside_reasoning_is_made(leak, field, opening):
    pieces, reply = read(f"{opening}The notes may know.\n\n{leak}", field)
    assert (made(reply), reply.content) == (SEARCH, "")
    assert ever_shown(pieces, ReasoningPiece) == "The notes may know."


@pytest.mark.parametrize(
    ("text", "calls"),
    [
        ('<｜DSML｜ invoke name="list_notes"/>', [("list_notes", {})]),
        ("<tool_call>list_notes</tool_call>", [("list_notes", {})]),
        ("Action: list_notes", [("list_notes", {})]),
        ("Action: search_notes[green tea]", [("search_notes", {"query": "green tea"})]),
        ('Action: search_notes\nAction Input: "green tea"', [("search_notes", {"query": "green tea"})]),
        ("Action: search_notes[a]\nAction: search_notes[b]", [("search_notes", {"query": q}) for q in "ab"]),
        (
            "<function=search_notes><parameter=query>\n7\n</parameter></function>",
            [("search_notes", {"query": "7"})],
        ),
        (hermes({"query": "</tool_call> ```"}), [("search_notes", {"query": "</tool_call> ```"})]),
        (hermes(ARGUMENTS).removesuffix("</tool_call>"), SEARCH),
        ('Action: look_up\nAction Input: {"q": 1}', [("look_up", {"q": 1})]),
    ],
)
def test_odd_calls_are_understood(text, calls):
    _, reply = read(text)
    assert (made(reply), reply.content) == (calls, "")


@pytest.mark.parametrize("label", ["Thought: ", "思考：", "**考え:** "])
def test_a_labelled_thought_becomes_the_content(label):
    pieces, reply = read(f"{label}I'll look.\n{LABELLED['english']}")
    assert (made(reply), ever_shown(pieces)) == (SEARCH, "I'll look.")


@pytest.mark.parametrize(
    "text",
    [
        "Thought: the pipe leaks.\nAction: call the plumber\nOwner: me",
        "Action: search_notes is the tool I would use.",
        "动作：squat\n参数：5 组",
        "Wrap it in `<think>` and `</think>`, or ``<tool_call>{`a`}</tool_call>``.",
        "Qwen writes a <tool_call> tag, and R1 a <think> tag.",
        'It reasons between <think> and </think>, so look for "</think>".',
        "Like so:\n\n    <tool_call>list_notes</tool_call>\n\nDone.",
        "- Example:\n  ```\n  <think>x</think>\n  ```",
        "1 < 2, a <b>bold</b> word, x <| f, one ` tick and a last <",
    ],
)
def test_prose_that_resembles_markup_stays_whole(text):
    pieces, reply = read(text)
    assert (ever_shown(pieces), reply.reasoning, reply.tool_calls) == (text, "", ())


@pytest.mark.parametrize(
    ("text", "reasoning"),
    [
        ("<think>\nHm.\n</think>\n\nGreen tea.", "Hm."),
        ("<think>\n\n</think>\n\nGreen tea.", ""),
        ("</think>Green tea.", ""),
        ("<think> hm </think> Green tea.", "hm"),
        ("<think>Is </think> a <think> tag?</think>Green tea.", "Is </think> a <think> tag?"),
        ("<think>Hm.\n```\nopen fence</think>Green tea.</think>", "Hm.\n```\nopen fence"),
        ("Green tea.<think>Hm.</think>", "Hm."),
        (k3("think", "", "Hm.") + k3("response", "", "Green tea."), "Hm."),
        (f"<think>Hm.{hermes({})}</think>Green tea.", "Hm."),
        ("Thought: Hm.\nFinal Answer: Green tea.", "Hm."),
        ("Green tea.<｜DS", ""),
    ],
)
def test_reasoning_never_shows_in_the_answer(text, reasoning):
    pieces, reply = read(text)
    assert (ever_shown(pieces), reply.reasoning, reply.tool_calls) == ("Green tea.", reasoning, ())


def test_an_explanation_above_its_answer_stays_in_the_answer():
    text = "**思路：** 笔记里写着 70 度 [1]，再加 10 度。\n\n**答案：** 80 度。"
    assert read(text)[1].content == text


QUOTES = [
    "Qwen ends its reasoning with </think> and then answers.",
    "It is simple. </think> ends the reasoning.",
    "</think> ends the reasoning.",
    "The tags:\n\n- <think> opens it\n- </think> closes it\n\nThat is all.",
    "The tags:\n</think> closes it.",
    "Split at the tag (</think>), or at **</think>**.",
    "Models write <think> before their reasoning and </think> after it.",
    "R1 writes <think>Hm.</think>Tea, and V4 writes reasoning</think>answer.",
    "The closing tag is </think>",
    "The closing tag is </think>\nIt comes last.",
    "模型用</think>结束思考，然后回答。",
    "</think>是结束标签。",
    "它用<think>开始思考。</think>则表示结束。",
    "结束标签是</think>",
]


@pytest.mark.parametrize("text", QUOTES)
@pytest.mark.parametrize("reasoning", ["", "<think>Hm.</think>", "Hm.\n</think>\n\n"])
def test_an_answer_that_quotes_a_think_tag_stays_whole(text, reasoning):
    pieces, reply = read(reasoning + text)
    assert (reply.content, reply.reasoning) == (text, "Hm." if reasoning else "")
    assert reasoning or ever_shown(pieces) == text


@pytest.mark.parametrize("text", [*QUOTES, "思考到此为止。</think>就是这个意思。"])
def test_a_quoted_tag_changes_neither_field_when_the_reasoning_comes_apart(chat, connect, text):
    reasoning = "They ask what </think> means.\n"
    chat.script(say(text, reasoning))
    _, reply = ask(connect())
    assert (reply.content, reply.reasoning) == (text, reasoning)


def test_a_model_known_to_think_first_may_quote_the_tag_in_its_reasoning_or_skip_reasoning():
    reply = read("They ask what </think> means</think>It ends it.", starts_thinking=True)[1]
    assert (reply.reasoning, reply.content) == ("They ask what </think> means", "It ends it.")
    assert read(QUOTES[0], starts_thinking=True)[1].content == QUOTES[0]


@pytest.mark.parametrize("chat", ["vllm"], indirect=True)
def test_reasoning_with_no_opening_tag_is_taken_back_once_and_expected_afterwards(chat, connect):
    chat.script(*[say("The user wants tea.</think>Green tea.")] * 3, say("Plain answer."))
    client = connect()
    pieces, reply = ask(client)
    assert on_screen(pieces) == (reply.reasoning, reply.content) == ("The user wants tea.", "Green tea.")
    assert [retry.attempt for retry in retries(pieces)] == [0]
    for warned in (client, connect({"LLM_MODEL": "Qwen/QwQ-32B"})):
        pieces, _ = ask(warned)
        assert (ever_shown(pieces), retries(pieces)) == ("Green tea.", [])
    assert on_screen(ask(client)[0]) == ("", "Plain answer.")


def test_an_answer_that_arrives_only_as_reasoning_is_used(chat, connect):
    chat.script(
        say("", "Green tea [1]."), say("", "Hm.</think>Green tea."), say("", "Hm, so", finish="length")
    )
    client = connect()
    assert on_screen(ask(client)[0]) == ("", "Green tea [1].")
    assert on_screen(ask(client)[0]) == ("Hm.", "Green tea.")
    assert on_screen(ask(client)[0]) == ("Hm, so", "")


def test_a_leaked_call_goes_back_as_an_ordinary_one(chat, connect):
    chat.script(say(TAGGED["dsml 4.1"], "Hm."), say("Green tea."))
    client = connect()
    ask(client, [*QUESTION, *answered(ask(client)[1])])
    assert chat.requests[1]["messages"][2]["tool_calls"][0]["function"]["arguments"] == JSON


def test_an_emoji_split_between_chunks_is_joined():
    assert ever_shown(read(["Tea \ud83c", "\udf75!"])[0]) == "Tea 🍵!"


SCRAPS = ["Tea", "绿茶。", " ", "\n", "\n\n", "`", "```", "    ", "<", ">", "|", '"', "{", "and", "**"]
SCRAPS += ["<think>", "</think>", "<tool_call>", "</tool_call>", "Thought: ", "Action: ", "Final Answer: "]
fragments = st.one_of(
    st.sampled_from(SCRAPS),
    st.sampled_from(list(FORMS.values())),
    st.builds(lambda form, end: form[:end], st.sampled_from(list(FORMS.values())), st.integers(1, 150)),
)
cuts = st.lists(st.integers(1, 30), min_size=1, max_size=8)


def chopped(text, sizes):
    chunks = []
    while text:
        size = sizes[len(chunks) % len(sizes)]
        chunks, text = [*chunks, text[:size]], text[size:]
    return chunks


@settings(max_examples=300)
@given(
    st.lists(fragments, max_size=8).map("".join),
    cuts,
    st.sampled_from(["content", "reasoning"]),
    st.booleans(),
)
def test_the_result_does_not_depend_on_where_the_stream_is_cut(text, sizes, field, starts_thinking):
    def outcome(chunks):
        _, reply = read(chunks, field, starts_thinking=starts_thinking)
        return reply.content, reply.reasoning, [(call.name, call.arguments) for call in reply.tool_calls]

    assert outcome(chopped(text, sizes)) == outcome([text])


@settings(max_examples=200)
@given(st.text("ab 茶。\n<>|*", max_size=30), st.sampled_from(list(FORMS.values())), cuts)
@example("a <", TAGGED["hermes"], [1])
def test_only_the_prose_before_a_leak_is_ever_shown(prose, leak, sizes):
    pieces, reply = read(chopped(f"{prose}.\n{leak}", sizes))
    assert (ever_shown(pieces), made(reply)) == (f"{prose}.".strip(), SEARCH)
