import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.claims.citations import Source
from assistant.claims.matching import match
from assistant.claims.verdicts import check_answer, tally
from benchmarks.claims import passes

TEXTS = {
    "Apple tree": 'It gave 1,400 g. They said "keep the **centre** open. Always."',
    "膝盖": "每天拉伸二十分钟，花了3万元。医生说「不要跑步」。\n房东同意修窗户，但没有同意换热水器。",
    "Tea": "Brew for three minutes, twenty-five grams, at 15:30, in March. It costs $4.50.",
    "Flat": "The landlord did not agree to replace the boiler. He fixed the window.\n"
    "Rent is 900 euros. The deposit was 1800 euros.\nIt was -5 degrees in the hall.\n"
    "Anna fixed the roof.\nBen painted the fence.\nRang the plumber yesterday on 020-7946-0321.",
    "Rides": "| Date | Route | Distance |\n|---|---|--:|\n| 2031-05-03 | Coast road | 104 km |\n"
    "| 2031-05-31 | Three hills | 118 km |\n| 2031-06-02 | Canal path | 24 km |",
    "Launch": "## Actions\n- [ ] Tomas: test the address form, by 30 April\n"
    "- [ ] Hannah: take over the reviews\n- [x] Priya: write the rollback steps 📅 2031-05-08",
    "Invoice 102": "---\nclient: Harbour Bakery\namount: $850\nstatus: unpaid\n---\nGift vouchers.",
    "Invoice 104": "---\nclient: Harbour Bakery\namount: $425.50\nstatus: unpaid\n---\nFixes.",
    "Miete": "Die Miete ist nicht hoch und wird am Ersten mit 900 Euro von der Bank abgebucht.",
    "Party": "Anna will book the venue, and she said it is cheap. Ben will order the cake.",
}
SOURCES = {
    n: Source(title, text, n, f"{title}.md", start_line=11, end_line=11 + text.count("\n"), date="2031-02-20")
    for n, (title, text) in enumerate(TEXTS.items(), 1)
}


def claims(answer):
    return check_answer(answer, SOURCES).claims


@pytest.mark.parametrize(
    "answer",
    [
        "It gave 1400 g [1].",
        "The tree gave 1400 g [1], but the note doesn't say when.",
        "Your notes don't mention pears, though the tree gave 1400 g [1].",
        "Your notes give the rent as 900 euros [4], but sadly don't say when it is due.",
        "On Thursday, 20 February 2031, the apple tree gave 1,400 g.[1]",
        "They said “Keep the centre open. Always.” [1]",
        '> They said "keep … open" [1]',
        "每天拉伸 20 分钟，花了 30000 元【2】。",
        "医生说不能跑步[2]。房东不同意换热水器[2]。",
        "Brew 25 g for 3 minutes at 3:30 pm for $4.5 [3].",
        "7. Brew it [3]\n8. Step 9: (7) brew it, as lines 40-41 say [Source 3]",
        "The tree gave 1400 g, and tea costs $4.50 [1, 3].",
        "- The tree [1]:\n  - 1400 g\n- The tea [3]:\n  - 25 g",
        "The landlord refused to replace the boiler [4].",
        "No, the landlord didn't agree to a new boiler, but he fixed the window [4].",
        "The rent is €900, not €1,000, and the deposit was €1,800 [4].",
        "The hall was 5 degrees below zero [4].",
        "You rang the plumber on 02079460321 on 19 February [4].",
        "The Coast road was 104 km on May 3rd, and Three hills 118 km [5].",
        "Three hills was 14 km longer than the Coast road [5].",
        "Your 3 rides come to 246 km in total [5].",
        "The Coast road was over 100 km [5].",
        "| Route | km |\n|---|---|\n| Canal path | 24 [5] |\n| Coast road | 104 | [5]",
        "**Due Date:** Tomas is to test the address form by April 30 [6].",
        "Harbour Bakery has not paid invoice 102, for $850 [7].",
        "Harbour Bakery owes $1,275.50 in all [7][8].",
        "Stretch for 20 minutes a day, and the doctor said “no running” [2].",
        "房租是 900 欧元[4]。",
        "The rent of 900 euros is debited by the bank [9].",
        "- Rent is 900 euros. The deposit was 1800 euros [4].\n- Anna fixed the roof. [4]",
    ],
)
def test_what_the_lines_say_is_backed_in_any_spelling(answer):
    assert {(claim.verdict, claim.fault, claim.detail) for claim in claims(answer)} == {("backed", None, "")}


@pytest.mark.parametrize(
    ("answer", "fault", "detail"),
    [
        ("It is so [19].", "unknown", ""),
        ("It gave 140 g [1].", "number", "140"),
        ("Your notes don't mention pears, but the tree gave 140 g [1].", "number", "140"),
        ("I checked your notes and the tree gave 140 g [1].", "number", "140"),
        ("Do not give the tree more than 140 g [1].", "number", "140"),
        ("Sure, 140 g [1].", "number", "140"),
        ("笔记没有提到跑步，但每天拉伸30分钟[2]。", "number", "30"),
        ("医生没找到原因，花了5万元[2]。", "number", "5万"),
        ("The landlord did not find the window and the rent is 90 euros [4].", "number", "90"),
        ("I couldn't find the lease; the roof was fixed by Carlos [4].", "name", "Carlos"),
        ("It gave 1500 g. [1]", "number", "1500"),
        pytest.param("It gave 1500 g." + "\n \n" * 30_000 + "[1]", "number", "1500", id="blank lines"),
        ("It gave 99 kg. (Source: [1])", "number", "99"),
        ("**去年收了99公斤。**[1]", "number", "99"),
        ("It gave 20 kg [1].", "number", "20"),
        ("It gave 1400 million [1].", "number", "1400 million"),
        ("It gave that on 21 February 2031 [1].", "number", "21"),
        ("每天拉伸３０分钟[2]。", "number", "30"),
        ("花了 3 元[2]。", "number", "3"),
        ("Brew 5 grams [3].", "number", "5"),
        ("Brew for four minutes [3].", "number", "four"),
        ("Brew for four hours [3].", "number", "four"),
        ("Brew it in April [3].", "number", "April"),
        ("It was 5 degrees in the hall [4].", "number", "5"),
        ("The rent is 1800 euros [4].", "number", "1800"),
        ("The Coast road was 118 km [5].", "number", "118"),
        ("The Coast road was 118 km, and Three hills 104 km [5].", "number", "118"),
        ("You rode the Canal path on 31 May [5].", "number", "31"),
        ("The rides come to 250 km in total [5].", "number", "250"),
        ("Hannah takes over the reviews by 30 April [6].", "number", "30"),
        ("Stretch for 40 minutes a day [2].", "number", "40"),
        ('They said "close the centre" [1].', "quote", "close the centre"),
        ("> Close the centre [1]", "quote", "Close the centre"),
        ("医生说「多跑步」[2]。", "quote", "多跑步"),
        ("The window was fixed by Carlos, like the roof [4].", "name", "Carlos"),
        ("Ben fixed the roof [4].", "name", "Ben"),
        ("Hannah is to test the address form [6].", "name", "Hannah"),
        ("Ben will book the venue [10].", "name", "Ben"),
        ("The landlord agreed to replace the boiler [4].", "negation", ""),
        ("The landlord did not fix the window [4].", "negation", ""),
        ("Invoice 102 is paid [7].", "negation", ""),
        ("Harbour Bakery has paid invoice 102 [7].", "negation", ""),
        ("房东同意换热水器[2]。", "negation", ""),
        ("The garage door needs a new spring [4].", "words", ""),
        ("护照明年就要过期了[2]。", "words", ""),
    ],
)
def test_what_the_lines_do_not_say_is_doubtful(answer, fault, detail):
    (claim,) = claims(answer)
    assert (claim.verdict, claim.fault, claim.detail) == (
        "doubtful",
        fault,
        detail,
    ) and detail in claim.reason


def test_each_sentence_has_its_own_verdict_and_lines():
    answer = "Hello!\n\n## Flat\n\nRent is 900 euros [4]. The deposit was 900 euros [4]. Rents are rising.\n"
    answer += (
        "The notes don't say when it is due. Shall I look?\n\n- Ben painted the fence [4]\n```\nx[1] = 2\n```"
    )
    checked = check_answer(answer, SOURCES)

    assert [(c.text, c.verdict, [line.start_line for line in c.evidence]) for c in checked.claims] == [
        ("Rent is 900 euros.", "backed", [12]),
        ("The deposit was 900 euros.", "doubtful", [12]),
        ("Rents are rising.", "uncited", []),
        ("Ben painted the fence", "backed", [15]),
    ]
    assert answer[checked.claims[3].start : checked.claims[3].end] == "Ben painted the fence [4]"
    assert [(c.id, c.fault) for c in checked.citations] == [(4, "number")]
    assert tally(checked.claims) == "2 of 4 sentences match their sources · 1 doubtful · 1 with no source"


@pytest.mark.parametrize(
    "answer",
    [
        "I couldn't find that in your notes.",
        "Your notes do not mention the dentist [1].",
        "笔记里没有提到牙医。还需要我查别的吗？",
        "You're welcome! Let me know if you need more.",
        "Here are your tasks:",
        "Your notes don't mention the dentist, the vet, or the years 2024, 2025 or 2026 [1].",
        "I looked through your notes, but couldn't find it.",
        "I wasn't able to find that, but I can search the web.",
        "I've proposed the edit; approve it to save it.",
        "The notes don't record your weight on 3 March and 4 March [1].",
        "Sorry, couldn't find that.",
        "根据笔记[1]，没有提到牙医。",
    ],
)
def test_these_are_no_claims(answer):
    assert claims(answer) == ()


@pytest.mark.parametrize(
    "answer",
    [
        "I helped Anna move on 9 May.",
        "I checked the oil.",
        "Your notes don't mention pears, but pears ripen indoors.",
    ],
)
def test_these_state_something(answer):
    assert [(claim.text, claim.verdict) for claim in claims(answer)] == [(answer, "uncited")]


@pytest.mark.parametrize(
    ("written", "same", "others"),
    [
        ("9 am", ["9:00", "09:00", "9", "9 a.m.", "上午9点"], ["9 pm", "21:00", "9:45", "晚上9点", "9点半"]),
        ("09:15", ["9:15", "9.15 am", "9点15分", "9点一刻"], ["21:15", "9:00", "15:09", "9:15 PM"]),
        ("9:30", ["9:30 pm", "09:30", "21:30", "晚上9点半"], ["9:00", "9 pm"]),
        ("下午三点一起", ["下午3点", "3 pm"], ["15:30"]),
        ("晚上1点", ["凌晨1点", "1 am"], ["1 pm"]),
        ("00:30", ["12:30 am", "12:30"], ["12:30 pm"]),
    ],
)
def test_a_time_is_compared_as_a_whole(written, same, others):
    source = Source("Trip", f"The flight to Oslo leaves at {written}.", 1, "a.md")
    found = {time: match(f"The flight to Oslo leaves at {time}.", [source]) for time in [*same, *others]}
    assert [time for time, own in found.items() if own.fault == "number" and own.contradicts] == others


def test_a_line_that_repeats_the_title_does_not_draw_the_sentence_to_it():
    source = Source(
        "Apple tree", "Planted in 2019.\nPrune the apple tree in winter.", 1, "a.md", start_line=1
    )
    (claim,) = check_answer("The apple tree was planted in 2019 [1].", {1: source}).claims
    assert (claim.verdict, [line.start_line for line in claim.evidence]) == ("backed", [1])


def test_a_sentence_about_something_else_is_shown_no_lines():
    (claim,) = claims("The garage door needs a new spring [4].")
    assert (claim.verdict, claim.evidence) == ("doubtful", ())


def test_a_year_in_brackets_is_no_citation_and_a_made_up_number_spoils_no_real_one():
    checked = check_answer("From [1900] to [2100] it is so. It gave 1400 g [1, 1899].", SOURCES)
    assert [(c.id, c.fault) for c in checked.citations] == [(1, None), (1899, "unknown")]
    assert [claim.verdict for claim in checked.claims] == ["uncited", "doubtful"]


MARKERS = {"[1]": {1}, "【2】": {2}, "[3, 19]": {3, 19}, "[2-4]": {2, 3, 4}, "[2031]": set()}
PROSE = [*'12 ,-.:>|\n"“”。a)点万', "\n\n", "\n- ", "Source: ", "May ", "not "]


@given(st.lists(st.sampled_from([*MARKERS]) | st.sampled_from(PROSE), min_size=1, max_size=30))
def test_every_marker_is_a_citation_and_claims_never_overlap(pieces):
    cited = {number for piece in pieces for number in MARKERS.get(piece, ())}
    checked = check_answer("".join(pieces), SOURCES)
    bounds = [at for claim in checked.claims for at in (claim.start, claim.end)]
    assert [(c.id, c.source) for c in checked.citations] == [(n, SOURCES.get(n)) for n in sorted(cited)]
    assert bounds == sorted(bounds) and all(len(claim.evidence) <= 3 for claim in checked.claims)


def test_nearly_all_everyday_paraphrases_pass_and_fail_beside_another_passage():
    lines = (Path(__file__).parents[2] / "benchmarks/everyday.jsonl").read_text(encoding="utf-8").splitlines()
    rows = list(map(json.loads, lines))
    own = [passes(row["passage"], row["claim"], lambda checked: checked) for row in rows]
    others = [
        passes(rows[n - 1]["passage"], row["claim"], lambda checked: checked) for n, row in enumerate(rows)
    ]
    assert sum(own) >= 0.95 * len(rows) and sum(others) <= 0.08 * len(rows)


@pytest.mark.parametrize(
    ("text", "answer", "verdict"),
    [
        ("The dose is 5 mg a day.", "The dose is 5 g a day [1].", "doubtful"),
        ("The trip took 3 days.", "The trip took 3 weeks [1].", "doubtful"),
        ("The crop was 43 kg.", "The crop was 43 kilos [1].", "backed"),
        ("The total is 1915.5", "The total is $1,915.50 [1].", "backed"),
        ("The total is $2,024.10", "The total is 2024.1 [1].", "backed"),
    ],
)
def test_a_number_keeps_its_unit_and_a_sum_may_look_like_a_month(text, answer, verdict):
    assert check_answer(answer, {1: Source("Note", text, 1, "a.md")}).claims[0].verdict == verdict


def test_water_that_covers_something_is_no_denial():
    sources = {1: Source("Note", "加热水没过肉，小火炖 70 分钟。\n\n茶水没烧开。", 1, "a.md")}
    found = check_answer("肉要用小火炖 70 分钟 [1]。茶水烧开了 [1]。", sources).claims
    assert [claim.fault for claim in found] == [None, "negation"]


def test_a_sentence_counts_as_a_match_only_for_what_was_compared():
    row = Source("Jobs", "Ring the plumber | open", 11, "Jobs.md", is_row=True)
    answer = "Tea costs $4.50 [3]. 苹果树结了 1400 克 [1]。苹果树已经枯死 [1]。"
    answer += "Ring the plumber [11]. Sell the car [11]."
    found = check_answer(answer, SOURCES | {11: row}).claims
    assert [claim.grade for claim in found] == ["words", "numbers", "unchecked", "words", "unchecked"]
    assert {claim.verdict for claim in found} == {"backed"}
    assert tally(found) == "3 of 5 sentences match their sources · 2 not checked"
