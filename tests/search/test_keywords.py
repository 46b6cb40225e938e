import os
import unicodedata
from datetime import datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant import SettingsError
from assistant.search.filters import make_filters
from tests.folders import NOTES

OTHERS = {
    "other/retry.md": "The max count of a retry is 3, in version 2 or 1. Plan C is not good.",
    "other/phrase.md": "A long way round: phrase books, and a word.",
    "other/周报.md": "这周部门开会，讨论了预算。",
}


def paths(index, query, **filters):
    return [hit.path for hit in index.search(query, 10, make_filters(**filters)).hits]


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("下周三去医院复查膝盖", "复查"),
        ("下周三去医院复查膝盖", "盖"),
        ("用 Docker 部署了家里的相册", "Docker 相册部署方法"),
        ("用Docker部署", "ｄｏｃｋｅｒ"),
        ("明日は東京でラーメンを食べる", "ﾗｰﾒﾝ"),
        ("내일 병원에서 검사를 받는다", "병원"),
        ("พรุ่งนี้ไปโรงพยาบาล", "โรงพยาบาล"),
        ("कल अस्पताल जाना है", "अस्पताल"),
        ("Купить новые книги", "КНИГА"),
        ("اَلْكِتَاب جديد", "الكتاب"),
        (unicodedata.normalize("NFD", "Crème brûlée"), "creme brulee"),
        ("Die Straße in İstanbul", "STRASSE istanbul"),
        ("Pruning the trees", "prune tree"),
        ("Set max_retry_count to five.", "max_retry_count"),
        ("Upgraded to v3.2.1 today", "v3.2.1"),
        ("Upgraded to v3.2.1 today", "3.2.1"),
        ("Notes on C++ templates", "C++"),
        ("Notes on C# generics", "c#"),
        ("Send an e-mail", "email"),
        ("It cost 12,500 in all", "12500"),
        ("Maria’s birthday", "maria's"),
        ("This is just a phrase among many other words that dilute it a good deal.", '"a phrase"'),
        ("To be or not to be", "to be or not to be"),
        ("not x", "NOT (x*"),
    ],
)
def test_keywords_alone_find_it(indexed, text, query):
    assert paths(indexed(OTHERS | {"wanted.md": text}), query)[0] == "wanted.md"


def test_no_query_is_a_syntax_error(indexed):
    index = indexed(NOTES)

    @given(st.text(min_size=1, max_size=40) | st.text("\"*:^(){}+-#._'NEAR OR,\0复", min_size=1, max_size=20))
    def any_query(query):
        if query.strip():
            assert {hit.path for hit in index.search(query).hits} <= NOTES.keys()

    any_query()
    with pytest.raises(SettingsError, match="limit"):
        index.search("x" * 10_001)


@pytest.mark.parametrize(
    "files",
    [
        {"Quince.md": ""},
        {"a.md": "---\naliases: [Quince]\n---\n" + "Text about nothing.\n\n" * 200},
        {"a.md": "---\nfruit: quince\n---\nText."},
        {"a.md": "tags:: quince\n\n- Text."},
        {"quince/a.txt": "Text."},
    ],
)
def test_names_aliases_properties_tags_and_folders_count(indexed, files):
    assert paths(indexed(OTHERS | files), "quince")[0] in files


def test_a_title_beats_a_passing_mention(indexed):
    index = indexed({"Sourdough.md": "Flour, water, salt. Fold four times.", "Day.md": "Bought sourdough."})
    assert paths(index, "sourdough") == ["Sourdough.md", "Day.md"]


@pytest.mark.parametrize("reference", ["[[Ines Varga|her]]", "[her](people/Ines%20Varga.md)", "Ines Varga"])
def test_a_note_that_the_best_hit_points_to_comes_along(indexed, reference):
    files = {f"n{n}.md": f"Somebody lives at number {n}, and lives well there." for n in range(30)}
    files["Boiler.md"] = f"The boiler was repaired by {reference}."
    files["people/Ines Varga.md"] = "She lives in Leeds, with two dogs and a large collection of records."
    assert paths(indexed(files), "Where does the person who repaired the boiler live?")[:2] == [
        "Boiler.md",
        "people/Ines Varga.md",
    ]


@pytest.mark.parametrize(
    "when", ["in March 2031", "on 2031-03-09", "on 9 March", "2031年3月9日", "March 9th, 2031"]
)
def test_a_date_in_the_query_favours_the_notes_of_that_time(indexed, when):
    files = {f"2031_{month:02}_09.md": "Went running by the river." for month in range(1, 13)}
    assert paths(indexed(files), f"Where did I go running {when}?")[0] == "2031_03_09.md"


@pytest.mark.parametrize(
    ("when", "day"),
    [
        ("on 30 June 2031", "2031-07-02"),
        ("on 30 December", "2032-01-02"),
        ("in the autumn of 2031", "2031-10-09"),
        ("2031年秋天", "2031-10-09"),
        ("in 2030", "2030-08-09"),
        ("on 30 February 2031", "2031-02-09"),
    ],
)
def test_the_note_nearest_to_the_time_comes_first_across_a_month_or_a_year(indexed, when, day):
    days = ["2030-08-09", "2031-02-09", "2031-06-03", "2031-07-02", "2031-10-09", "2032-01-02"]
    index = indexed({f"{name}.md": "Went running by the river." for name in days})
    assert paths(index, f"running {when}")[0] == f"{day}.md"


@pytest.mark.parametrize(("when", "days"), [("yesterday", 1), ("last week", 7), ("上周", 7)])
def test_a_time_may_be_counted_back_from_today(indexed, when, days):
    today = datetime.now().astimezone().date()
    index = indexed({f"{today - timedelta(ago)}.md": "Went running." for ago in (days, 40, 80)})
    assert paths(index, f"running {when}")[0] == f"{today - timedelta(days)}.md"


def test_a_question_finds_the_past_tense_of_an_irregular_verb(indexed):
    index = indexed({"a.md": "Ann sold a bike.", "b.md": "Ann bought a bike.", "c.md": "We swam."})
    assert paths(index, "Which bike did Ann buy?")[0] == "b.md"
    assert index.search("When did we swim?").relevant


def test_filters_apply_before_the_best_are_taken(indexed, tiny_model):
    files = {f"work/{n}.md": f"Budget {n}: the budget for budgets." for n in range(600)}
    files["Home/house.md"] = (
        "---\nTags: [Home/Money]\nstatus: Open\ndate: 2031-03-31\n---\nRoof, windows, budget."
    )
    files["homework/x.md"] = "budget #homes"
    index = indexed(files)
    for filters in (
        {"folder": "home/"},
        {"folder": ".\\HOME"},
        {"tags": ("#home",)},
        {"tags": ("HOME/money",)},
        {"properties": ("Status=open",)},
        {"properties": ("status",)},
        {"since": "2031-03-31", "until": "2031/3/31"},
        {"since": "2031-03", "until": "2031-03"},
    ):
        assert paths(index, "budget", **filters) == ["Home/house.md"], filters
        assert paths(index, "zzz", **filters) == ["Home/house.md"], filters
    assert paths(index, "budget", folder="hom") == []


def test_dates_come_from_front_matter_then_the_name_then_the_file(indexed):
    index = indexed({"2030-01-01.md": "---\ndate: 2031-03-05\n---\nx", "2031-03-06.md": "x", "plain.md": "x"})
    moment = datetime(2031, 3, 7, 23, 30).astimezone().timestamp()
    for path in index.root.iterdir():
        os.utime(path, (moment, moment))
    index.update()
    assert [(note.path, note.date.day) for note in index.notes().notes] == [
        ("plain.md", 7),
        ("2031-03-06.md", 6),
        ("2030-01-01.md", 5),
    ]


@pytest.mark.parametrize(
    ("query", "path"),
    [
        ("What do my notes say about compost?", "garden/Compost.md"),
        ("Did I ever write anything about compost?", "garden/Compost.md"),
        ("Can you find notes on sencha?", "Tea.md"),
        ("我的笔记里有没有关于膝盖的？", "health/膝盖.md"),
        ("my notes", "Meta.md"),
    ],
)
def test_talk_about_the_notes_is_not_searched_for(indexed, query, path):
    result = indexed(NOTES | {"Meta.md": "My notes are a mess."}).search(query)
    assert (result.hits[0].path, result.relevant) == (path, True)


@pytest.mark.parametrize(("when", "days"), [("Yesterday", 1), ("昨天", 1), ("前天", 2), ("last month", None)])
def test_a_day_or_month_may_be_named_from_today(indexed, when, days):
    today = datetime.now().astimezone().date()
    wanted = today - timedelta(days or today.day)
    files = {f"{day}.md": "Cooked soup." for day in (today, wanted, today - timedelta(90))}
    assert paths(indexed(files), f"What soup did I cook {when}?")[0] == f"{wanted}.md"


def test_the_named_day_beats_a_better_match_from_another(indexed):
    files = {"2031-03-09.md": "The office flooded.", "2031-03-02.md": "What happened at work: nothing."}
    assert paths(indexed(files), "What happened at work on 9 March?")[0] == "2031-03-09.md"


def test_the_index_of_a_note_with_many_tags_and_sections_grows_in_step_and_finds_each_tag(indexed):
    def stored(count):
        sections = (f"## Part {n}\n\n{'Some more words here. ' * 15}#topic{n}\n\n" for n in range(count))
        aliases = ", ".join(f"alias{n}" for n in range(count))
        index = indexed({"Log.md": f"---\naliases: [{aliases}]\n---\n{''.join(sections)}"})
        assert index.search(f"topic{count - 1}").hits[0].heading == f"Part {count - 1}"
        assert paths(index, f"alias{count - 1}")[0] == "Log.md" and len(index.tags()) == count
        with index._file.database().read() as db:
            return db.execute("SELECT sum(length(names) + length(words)) FROM chunk_terms").fetchone()[0]

    assert stored(600) < 15 * stored(60)
