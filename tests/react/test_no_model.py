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
