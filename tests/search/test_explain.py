import pytest

from assistant.search.filters import make_filters
from tests.folders import NOTES, write

FILES = NOTES | {".footnoteignore": "old/\n", "old/Tea.md": "tea", "bad.md": bytes(range(256)) * 8}
FILES |= {
    "old/2020/Old plans.md": "",
    "scans/Lease.pdf": "not a PDF",
    "work/Minutes.doc": "",
    "Tea/pot.md": "",
}


@pytest.mark.parametrize(
    ("note", "filters", "verdict", "says"),
    [
        ("old/Tea.md", {}, "ignored", ".footnoteignore"),
        ("bad.md", {}, "unreadable", "could not be read"),
        ("old plans", {}, "ignored", ".footnoteignore"),
        ("old/Tea", {}, "ignored", ".footnoteignore"),
        ("bad", {}, "unreadable", "could not be read"),
        ("[[lease.pdf]]", {}, "unreadable", "damaged"),
        ("Minutes", {}, "ignored", "Save a copy as .docx"),
        ("Tea", {}, "unmatched", "not among the best"),
        ("nothing.md", {}, "missing", "Not in the index"),
        ("garden/Apple tree.md", {"tags": ("work",)}, "filtered", "its tags are garden"),
        ("garden/Apple tree.md", {"until": "2030"}, "filtered", "2031-02-20"),
        ("Tea.md", {}, "unmatched", "not among the best"),
        ("apple tree", {}, "ranked", "ranks number 1"),
    ],
)
def test_it_says_why(indexed, note, filters, verdict, says):
    explanation = indexed(FILES).explain("pruning apples", note, make_filters(**filters))
    assert explanation.verdict == verdict and says in " ".join(explanation.reasons)


def test_a_low_rank_matches_the_search_and_names_what_is_lacking(indexed, tiny_model):
    index = indexed({f"n{n}.md": "Pruning apples." for n in range(13)})
    write(index.root, {"mine.md": "Apples are in the shed, next to the ladder."})
    index.update(keyword_only=True)
    explanation = index.explain("pruning apples", "mine.md")

    assert explanation.rank == 14 and index.search("pruning apples", 20).hits[13].path == "mine.md"
    text = " ".join(explanation.reasons)
    assert "lacks: pruning" in text and "First is n" in text and "Not embedded yet" in text
