import re

import pytest

from assistant.react.task_questions import asked_for
from tests.folders import ask, write


def test_with_no_model_the_best_sentences_are_quoted_and_cited(open_workspace):
    _, turn = ask(open_workspace(), "When should I prune the apple tree?")

    assert turn.answer.splitlines()[2] == "- Prune the apple tree in late February. [1]"
    assert "No model wrote this" in turn.answer and "tags:" not in turn.answer
    assert turn.citations[0].source.path == "garden/Apple tree.md" and turn.citations[0].verified


def test_it_answers_in_chinese_too(open_workspace):
    _, turn = ask(open_workspace(FOOTNOTE_LANG="zh"), "什么时候复查膝盖？")
    assert "下周三去医院复查膝盖。 [1]" in turn.answer and "并非由模型撰写" in turn.answer


def test_it_says_when_the_notes_have_nothing(open_workspace):
    _, turn = ask(open_workspace(), "How many moons has Jupiter?")
    assert turn.answer.startswith("Your notes have nothing on this.") and not turn.citations


def test_a_notes_own_brackets_and_markup_stay_text(folder, open_workspace):
    write(folder, {"Quince.md": "Quince ripens in October [7] and costs $5 at <shop>."})
    _, turn = ask(open_workspace(), "When does quince ripen?")

    assert r"October \[7\] and costs \$5 at \<shop\>. [1]" in turn.answer
    assert [citation.id for citation in turn.citations] == [1]


def test_an_empty_folder_gives_one_clear_message(tmp_path, open_workspace):
    (tmp_path / "empty").mkdir()
    _, turn = ask(open_workspace(tmp_path / "empty"), "Anything?")
    assert turn.status == "failed" and "There are no notes in" in turn.error


def test_front_matter_and_images_are_quoted_only_when_asked_for(folder, open_workspace):
    body = "![quince](quince.png)\n\nA quince is a hard, yellow fruit. " + "It needs long cooking. " * 40
    write(folder, {"Quince.md": f"---\ntitle: Quince\nrating: 7\nid: {'x ' * 150}\n---\n{body}"})
    workspace = open_workspace()

    plain = ask(workspace, "What is a quince?")[1].answer
    assert "- A quince is a hard, yellow fruit. [1]" in plain and "title:" not in plain and "png" not in plain
    assert "- rating: 7" in ask(workspace, "What rating has the quince?")[1].answer


FILM = """---
categories:
  - "[[Movies]]"
director:
  - "[[Mara Quill]]"
  - "[[Jon Oak]]"
datePublished: 1984-06-01
created: 2031-01-05
---
"""
STORY = "\n\n".join(f"## Part {n}\n\n" + "The keeper waits for a ship. " * 25 for n in range(6))
SERVICES = "| Service | Port |\n|---|---|\n| Photos | 2283 |\n| [[Films\\|Cinema]] | `8096` |\n"


@pytest.fixture
def quoted(folder, open_workspace):
    def items(notes, question):
        write(folder, notes)
        turn = ask(open_workspace(), question)[1]
        return re.findall(r"^- (.*) \[\d+\]$", turn.answer.replace("\\", ""), re.MULTILINE)

    return items


@pytest.mark.parametrize(
    ("question", "lines"),
    [
        ("Who directed Night Harbour?", ["director: Mara Quill, Jon Oak"]),
        ("Night Harbour 的导演是谁？", ["director: Mara Quill, Jon Oak"]),
        ("When did Night Harbour come out?", ["datePublished: 1984-06-01"]),
        ("What did Mara Quill direct?", ["director: Mara Quill, Jon Oak (Night Harbour)"]),
    ],
)
def test_the_property_that_is_asked_for_is_quoted_alone(quoted, question, lines):
    assert quoted({"Night Harbour.md": FILM}, question) == lines


def test_a_notes_own_dates_come_before_the_day_that_its_file_was_made(quoted):
    trip = "---\ncreated: 2030-01-01\nstart: 2031-05-02\nend: 2031-05-09\nloc: Peru\n---\n"
    assert quoted({"Peru trip.md": trip}, "When was my trip to Peru?") == [
        "start: 2031-05-02",
        "end: 2031-05-09",
    ]


def test_a_property_of_another_note_says_whose_it_is(quoted):
    notes = {"Invoice 7.md": "---\namount: $640\n---\n"}
    assert quoted(notes, "What is the amount of invoice 8?") == ["amount: $640 (Invoice 7)"]


def test_properties_that_the_search_missed_are_read_by_a_call_on_record(folder, open_workspace):
    ending = "\n\n## Ending\n\n" + "The lighthouse film ends as Night Harbour burns. " * 12
    others = {f"Other {n}.md": "A lighthouse film, not Night Harbour." for n in range(5)}
    write(folder, {"Night Harbour.md": FILM + STORY + ending, **others})
    _, turn = ask(open_workspace(), "Who directed the lighthouse film Night Harbour?")

    search, read = (each.tool_calls[0] for each in turn.rounds if each.tool_calls)
    assert not any("Mara Quill" in source.text for source in search.sources)
    cited = re.search(r"- director: Mara Quill, Jon Oak \[(\d+)\]", turn.answer)[1]
    assert "Mara Quill" in next(source.text for source in read.sources if source.id == int(cited))


def test_a_row_is_quoted_with_the_names_of_its_columns(quoted):
    assert quoted({"Server.md": SERVICES}, "Which port has Cinema?") == ["Service: Cinema · Port: 8096"]


def test_a_row_far_down_a_long_table_has_its_column_names_too(quoted):
    rows = "".join(f"| Filler number {n} | {n} |\n" for n in range(150))
    table = f"{SERVICES}{rows}| Jukebox | 4533 |\n"
    assert quoted({"Server.md": table}, "What about the jukebox?") == ["Service: Jukebox · Port: 4533"]


@pytest.mark.parametrize(
    ("question", "value"),
    [
        ("How long do I bake the pie?", "35 minutes"),
        ("What temperature do I bake the pie at?", "200 °C"),
        ("When do I bake the pie?", "14 November"),
        ("Who bakes the pie?", "Aunt Rosa"),
        ("How much is it to bake the pie?", "$9"),
        ("馅饼要烤多久？", "四十分钟"),
        ("什么时候烤馅饼？", "11 月 14 日"),
    ],
)
def test_a_line_with_the_kind_of_value_asked_for_is_quoted_alone(quoted, question, value):
    ways = ("with care", "for 35 minutes", "at 200 °C", "on 14 November", "with Aunt Rosa", "for about $9")
    notes = {
        "Pie.md": "".join(f"- Bake the pie {way}.\n" for way in ways),
        "馅饼.md": "- 烤馅饼要用心。\n- 馅饼要烤四十分钟。\n- 11 月 14 日烤馅饼。\n",
    }
    (line,) = quoted(notes, question)
    assert value in line


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("> [!tip] 1. **Oil** the [[Tools|kayak]] _often_[^1] ^ab12", "Oil the kayak often"),
        ("- [x] Oil the <b>kayak</b> [here](https://a.example/b) ![](k.png)", "Oil the kayak here"),
        ("- Oil the kayak {{embed [[Oil]]}}\n  collapsed:: true", "Oil the kayak"),
        ("Oil the kayak with `oil *.kayak` %%secretly%%", "Oil the kayak with oil *.kayak"),
        (
            "Oil the *kayak*, 60*90 cm, 2**3 or 4 * 5 **times**",
            "Oil the kayak, 60*90 cm, 2**3 or 4 * 5 times",
        ),
        ("Oil the kayak with:\n\n- linseed\n- a rag", "Oil the kayak with: linseed; a rag"),
    ],
)
def test_a_line_is_shown_as_a_reader_sees_it(quoted, written, shown):
    assert quoted({"Boat.md": written}, "How do I oil the kayak?") == [shown]


def test_code_is_quoted_only_when_a_command_is_asked_for(quoted):
    notes = {"Backups.md": "Snapshots are kept on the second drive.\n\n```sh\nrestic list snapshots\n```\n"}

    assert quoted(notes, "What about snapshots?") == ["Snapshots are kept on the second drive."]
    assert quoted(notes, "Which command lists snapshots?")[0] == "restic list snapshots"


def test_a_sentence_that_refers_back_comes_with_the_one_before(quoted):
    text = "Ines Vidal lives across the lane. She repaired the weathervane."
    assert quoted({"Roof.md": text}, "Who repaired the weathervane?") == [text]


@pytest.mark.parametrize(
    "question", ["What is my dentist's phone number?", "When does the shop lease expire?"]
)
def test_near_misses_are_left_to_the_search_and_not_quoted(folder, open_workspace, question):
    write(folder, {"Shop.md": "The shop has a new phone number, 555-0142."})
    _, turn = ask(open_workspace(), question)

    assert turn.answer.startswith("Your notes seem to have nothing on this.") and not turn.citations
    assert turn.rounds[0].tool_calls[0].sources[0].path == "Shop.md"


def test_a_likely_line_is_quoted_with_doubt_though_the_search_is_unsure(open_workspace):
    _, turn = ask(open_workspace(), "How long should I brew sencha in a porcelain teapot?")

    assert turn.rounds[0].tool_calls[0].status == "empty"
    assert turn.answer.startswith("Your notes may not answer this.") and "one minute. [1]" in turn.answer


def test_the_definition_of_an_embedded_base_is_not_quoted(quoted):
    notes = {
        "Kayaks.md": "Both kayaks hang in the shed.\n\n![[Boats.base]]",
        "Boats.base": "views:\n  - name: kayaks\n",
    }
    assert quoted(notes, "What about kayaks?") == ["Both kayaks hang in the shed."]


def test_a_note_that_is_only_code_is_quoted_as_it_is(quoted):
    assert quoted({"Unpack.md": "```sh\ntar -xf *.tar\n```\n"}, "How do I unpack?") == ["tar -xf *.tar"]


def test_a_question_asked_twice_in_one_chat_gets_the_same_answer(folder, open_workspace):
    write(folder, {"Night Harbour.md": FILM + STORY})
    workspace = open_workspace()
    chat, first = ask(workspace, "Who directed Night Harbour?")

    assert "Mara Quill" in first.answer
    assert ask(workspace, "Who directed Night Harbour?", chat)[1].answer == first.answer


@pytest.mark.parametrize(
    ("question", "asked"),
    [("还没完成的任务有哪些？", "open"), ("已完成的任务有哪些？", None), ("我完成了多少任务", None)],
)
def test_a_question_about_finished_tasks_is_none_about_open_ones(question, asked):
    assert asked_for(question) == asked
