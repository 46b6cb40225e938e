import pytest

from assistant.search.scope import offers, scope_of
from tests.folders import write

ODD = [
    "tags",
    "v1.2",
    "Plan(old)",
    "a/Same",
    "b/Same",
    "My folder/It's [x]",
    "q]]r",
    "garden",
    "甲、乙",
    "C#",
]


@pytest.fixture
def index(folder, open_workspace):
    workspace = open_workspace(write(folder, {f"{name}.md": "Text." for name in ODD}))
    workspace.index.catch_up()
    return workspace.index


def test_the_punctuation_of_the_sentence_is_no_part_of_a_name(index):
    endings = [
        *")]}>\"'”’*_`~.,;:!?…—）】》」』〉、。，；：！？～",
        ").",
        "...",
        "'s idea",
        "）里面",
        "」中",
        "（上文）",
        "(a)",
    ]
    for ending in endings:
        for mention in ("@tags", "@膝盖", "@health/", "@#garden/soil", "@v1.2", "@Plan(old)"):
            scope = scope_of(index, f"(see {mention}{ending}")
            assert (scope.rest, scope.unknown) == (f"(see  {ending}", ()), ending
    assert scope_of(index, "@tags、@Tea。").subjects == ("tags.md", "Tea.md")
    assert scope_of(index, "#garden? Yes").limits == ("#garden",)
    assert scope_of(index, "见@甲、乙").subjects == ("甲、乙.md",)
    assert scope_of(index, "(see @health/none), me@Tea or (@)").unknown == ("@health/none",)


def test_whatever_is_offered_is_understood_as_just_that(index):
    offered = {offer for typed in [*index.paths(), "#"] for n in (2, 7) for offer in offers(index, typed[:n])}
    assert {offer.path for offer in offered} >= index.paths() | {"My folder/", "garden/"}
    for offer in offered:
        scope = scope_of(index, f"See {offer.mention} now")
        wanted = {"note": offer.path, "folder": offer.path, "tag": f"#{offer.name}"}[offer.kind]
        meant = (*scope.subjects, *scope.filters.tags, *filter(None, [scope.filters.folder]))
        assert (scope.rest, meant) == ("See   now", (wanted,))


def test_offers_are_few_begin_with_the_best_and_follow_the_folder(index, folder):
    assert len(offers(index, "@")) == 8
    assert [offer.mention for offer in offers(index, "＠apple t")] == ["@[[Apple tree]]"]
    assert [offer.mention for offer in offers(index, "#gar")] == ["@#garden", "@#garden/soil"]
    assert offers(index, "@tea ") == []
    write(folder, {"Quince.md": "New."})
    index.catch_up()
    assert offers(index, "@qu")[0].mention == "@Quince"
