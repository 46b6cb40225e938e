from tests.folders import ask, write
from tests.servers.chat import call, say

SOUND = """The nursery said to "keep the centre open", and I say "do the thing you fear most" of the "Cox".
See [[Apple tree#Apple tree]], [tea](Tea.md), ![[map.png]] and [[Later]]. `a[1]` [[Plan#Sources]]
> [!tip]
> A callout is not a quote of anybody.

It gave 14 kg [2].
## Sources
- [2] [[Apple tree]]
"""
FLAWED = (
    'They said "cut it right down to the ground" [1].\n[[Pear tree]] [[Apple tree#Harvest|x]] [[Diary]]\n'
)


def test_the_model_is_told_what_is_wrong_and_the_review_shows_what_is_left(
    chat, folder, open_workspace, footnote
):
    write(folder, {"map.png": "", "Diary.md": "#private"})
    chat.script(
        call("create_note", {"filename": "Plan", "content": SOUND + FLAWED}),
        call("create_note", {"filename": "Later", "content": "Soon."}),
        say("Proposed."),
    )
    conversation, turn = ask(workspace := open_workspace(), 'Plan it. "Do the thing you fear most."')
    told = turn.rounds[0].tool_calls[0].result.split("\n- ")[1:]
    plan, later = workspace.edits.with_warnings(workspace.edits.pending(conversation))

    named = ["[1]", "cut it right down", "Later", "Pear tree", "Harvest", "Diary"]
    assert len(told) == len(named) and all(name in flaw for name, flaw in zip(named, told, strict=True))
    assert list(plan.warnings) == [told[at] for at in (0, 1, 3, 4)] and later.warnings == ()
    assert f"⚠ {told[1]}" in footnote("changes").stderr
    assert footnote("changes", "--json").json["pending"][0]["warnings"] == list(plan.warnings)


def test_what_a_note_already_had_is_not_held_against_an_edit(chat, folder, open_workspace):
    write(folder, {"Old.md": FLAWED})
    chat.script(
        call("edit_note", {"filename": "Old", "old_text": "They said", "content": "He said"}), say("Done.")
    )
    text = ask(open_workspace(), "Reword it.")[1].rounds[0].tool_calls[0].result
    assert "Proposed" in text and "Mend" not in text


def test_the_model_is_told_when_it_has_taken_back_its_own_proposal(chat, folder, open_workspace):
    write(folder, {"Old.md": "Rent is due.\n"})
    chat.script(
        call("edit_note", {"filename": "Old", "old_text": "due", "content": "paid"}),
        call("edit_note", {"filename": "Old", "old_text": "paid", "content": "due"}),
        say("I left it."),
    )
    conversation, turn = ask(workspace := open_workspace(), "Change it, or rather don't.")
    assert "takes back" in turn.rounds[1].tool_calls[0].result and not workspace.edits.pending(conversation)
