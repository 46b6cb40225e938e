import pytest

from assistant.ui.widgets.results import chart_of, in_order
from assistant.workspace import Place, Table


def table(columns, rows):
    return Table(columns.split(), rows, len(rows), [Place("a.md", at) for at in range(len(rows))])


def test_sorting_keeps_each_row_with_its_line_and_empty_cells_last():
    mixed = table("value", [[None], ["b"], [10], ["A"], [9.5]])
    assert [place.line for place in in_order(mixed, 0, False).places] == [4, 2, 3, 1, 0]
    assert in_order(mixed, 0, True).rows == [["b"], ["A"], [10], [9.5], [None]]


@pytest.mark.parametrize(
    ("columns", "rows", "labels"),
    [
        ("year n", [[2030, 1], [2031, 2], [None, 3]], ["2030-01-01", "2031-01-01"]),
        ("month n", [["2031-12", 1], ["2031-13", 2]], ["2031-12", "2031-13"]),
        (
            "path line day km",
            [["a.md", 1, "2031-04-09", 5], ["a.md", 2, "2031-04-10", None]],
            ["2031-04-09", "2031-04-10"],
        ),
        ("path words", [["a.md", 1], ["b.md", 2]], ["a.md", "b.md"]),
        ("path line", [["a.md", 1], ["b.md", 2]], None),
        ("tag n", [["a", 1]], None),
        ("tag n", [["a", 1], ["a", 2]], None),
        ("tag n", [["a", 1], ["b", "two"]], None),
        ("tag n", [["a", 1], ["b", float("inf")]], None),
    ],
)
def test_only_a_number_by_date_or_category_is_charted(columns, rows, labels):
    chart = chart_of(table(columns, rows))
    assert (chart and [bar["label"] for bar in chart[1]]) == labels
