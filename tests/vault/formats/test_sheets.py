"""A sheet or a CSV file as people save it gives the rows of a clean one."""

import json
from contextlib import suppress
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.comments import Comment
from openpyxl.styles import Font
from openpyxl.worksheet.table import Table

from assistant.errors import NoWords
from assistant.text.values import number_in
from assistant.vault.structure import structure_of
from tests.documents import archive, workbook

CLEAN = "Name,Amount,Day\nRenée Müller,1234.50,2031-04-09\nJürgen Weiß,7.25,2031-04-10\nSøren,3,2031-04-11\n"
ROWS = [
    {"Name": "Renée Müller", "Amount": "1234.50", "Day": "2031-04-09"},
    {"Name": "Jürgen Weiß", "Amount": "7.25", "Day": "2031-04-10"},
    {"Name": "Søren", "Amount": "3", "Day": "2031-04-11"},
]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def rows_of(note):
    return [json.loads(cells) for _, _, cells in structure_of(note).get("table_rows", ())]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        GERMAN,
        GERMAN.replace("1234", "1.234"),
        GERMAN.replace("1234", "1\u202f234"),
        GERMAN.replace("\n", "\r\n").encode("cp1252"),
        "sep=;\n" + GERMAN,
        "Costs, as of April\n\n" + GERMAN,
        "Account;DE12\nPeriod;April\n;;\n" + GERMAN,
        CLEAN.replace("1234.50", '"1,234.50"'),
        CLEAN.replace("1234.50", '"1234,50"').replace("7.25", '"7,25"'),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("\n", ",,\n"),
        "," + CLEAN.replace("\n", "\n,"),
        "Costs,,\n,,\n" + CLEAN + ",,\n,,\n",
        CLEAN.encode("utf-8-sig"),
        CLEAN + "Total,1244.75,\n",
        CLEAN.replace("Søren", "Subtotal:,1241.75\nSøren") + "合计,1244.75\n",
        CLEAN.replace("Søren", "Friends total,1241.75\nSøren") + "Others total,3\nTotal of all,1244.75\n",
        CLEAN.replace("7.25", "7.25E+00"),
        CLEAN.replace("2031-04-09", "09-Apr-31").replace("2031-04-10", "10 Apr 31"),
        CLEAN.replace("2031-04-09", "9 Apr 2031").replace("2031-04-10", "2031/4/10"),
        CLEAN.replace("Renée Müller", '"Renée\nMüller"'),
    ],
)
def test_a_csv_file_as_people_save_it_reads_like_a_clean_one(note, saved):
    assert rows_of(note(saved, "Costs.csv")) == ROWS


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("Amount\n12,50\n3,10\n", [{"Amount": "12.50"}, {"Amount": "3.10"}]),
        ("Guests\n\nName\nAnna\nBo\n", [{"Name": "Anna"}, {"Name": "Bo"}]),
        ("Tea,3\nRice,4\n", [{"column 1": "Tea", "column 2": "3"}, {"column 1": "Rice", "column 2": "4"}]),
        ("Item,2030,2031\nTea,3,4\n", [{"Item": "Tea", "2030": "3", "2031": "4"}]),
        (",a,b\nx,1,2\n", [{"column 1": "x", "a": "1", "b": "2"}]),
        ("a;b\n1,250;2,5\n", [{"a": "1.250", "b": "2.5"}]),
        ("Shop,Paid\nAldi,3\nTotal,45\n", [{"Shop": "Aldi", "Paid": "3"}, {"Shop": "Total", "Paid": "45"}]),
        ("Shop,Paid\nAldi,3\nTotal Wine,3\n", [{"Shop": s, "Paid": "3"} for s in ("Aldi", "Total Wine")]),
        ("Item,2030,2031\nTea,3,4\nTotal,3,4\n", [{"Item": "Tea", "2030": "3", "2031": "4"}]),
        (
            "In,A,,Out,B\nPay,9,,Rent,5\nTotal,9,,Gas,1\n",
            [
                {"In": "Pay", "A": "9", "column 3": None, "Out": "Rent", "B": "5"},
                {"In": None, "A": None, "column 3": None, "Out": "Gas", "B": "1"},
            ],
        ),
        (
            "Al,a@x.org\nBo,b@x.org\n",
            [{"column 1": n, "column 2": f"{n[0].lower()}@x.org"} for n in ("Al", "Bo")],
        ),
        ("a\n28.03.25\n04.03.25\n", [{"a": "2025-03-28"}, {"a": "2025-03-04"}]),
        ("a\n3/28/25\n", [{"a": "2025-03-28"}]),
        ("a\n25/03/28\n25/03/04\n", [{"a": "25/03/28"}, {"a": "25/03/04"}]),
        ("a;b\n(1,50);3,00-\n", [{"a": "-1.50", "b": "-3.00"}]),
        ("a,b\n4.3.2031 09:30,19.03.2031\n", [{"a": "2031-03-04 09:30", "b": "2031-03-19"}]),
        ("a\n4/3/2031\n3/19/2031\n", [{"a": "2031-04-03"}, {"a": "2031-03-19"}]),
        ("Phone,Code\n123 456 789,007\n", [{"Phone": "123 456 789", "Code": "007"}]),
        ("Part,Code\na|b,1.2.3\n", [{"Part": "a|b", "Code": "1.2.3"}]),
        (
            "Name,Paid\nAnna,3\n\nBo,n/a\nCy,4\n",
            [{"Name": n, "Paid": p} for n, p in [("Anna", "3"), ("Bo", "n/a"), ("Cy", "4")]],
        ),
        (
            "Name,Paid\nAnna,3\n\nShopping\nItem,Price\nTea,4\n",
            [{"Name": "Anna", "Paid": "3"}, {"Item": "Tea", "Price": "4"}],
        ),
    ],
)
def test_the_header_is_the_row_that_a_person_would_take_for_it(note, text, rows):
    assert rows_of(note(text, "a.csv")) == rows


PAID, ROLES = "Name,Paid\nAnna,3\nBo,4\n", "Name,Role\nAnna,Cook\nBo,Host\n"


@pytest.mark.parametrize(
    ("text", "first_columns"),
    [
        (PAID + "\nGuest,Diet\nCy,vegan\nDi,none\n", "Name Name Guest Guest"),
        (PAID + "\nGuest,Diet\nCy,vegan\n\nItem,Price\nTea,4\n", "Name Name Guest Item"),
        ("Name,Mail\nAl,a@x.org\n\nGuest,Diet\nCy,vegan\n", "Name Guest"),
        (ROLES + "\nItem,Name\nTent,Anna\n", "Name Name Item"),
        ("A1,B1,C1\nup,to,us\n\nItem,Owner,Place,Use\nTent,Anna,Attic,Camp\n", "A1 Item"),
        (PAID + "Cy,5\n\nItem,Owner,Place\nTent,Anna,Attic\nStove,Bo,Shed\n", "Name Name Name Item Item"),
        (ROLES + "\nName,Role\nCy,Guest\n", "Name Name Name"),
        (PAID + "\nPrices as of April\n", "Name Name"),
        (PAID + "Cy\n\nItem,Price\nTea,4\n", "Name Name Name Item"),
        # These go on with the table above.
        ("Task,Who,Due\nTile,Bo,2031-01-05\n\nLater\nRoof,Cy\nFence,Di\n", "Task " * 4),
        (PAID + "Cy,5,late\nDi,6,in cash\n", "Name " * 4),
        (ROLES + "\nCy,Guest,late\nDi,Guest,early\n", "Name " * 4),
        (PAID + "\nCy,\nDi,\nEd,\n", "Name " * 5),
        (PAID + "\nCy,later\nDi,\n", "Name " * 4),
        (ROLES + "\nFamily\nCy,Guest\nDi,Driver\n", "Name " * 5),
        (PAID + "\nCy,owes\nDi,owes\n", "Name Name Name Name"),
        (PAID + "\nCy,n/a\nDi,-\n", "Name Name Name Name"),
        (PAID + "\nCy,unknown\nDi,6\n", "Name " * 4),
        (PAID + "\nCy,待定\nDi,6\n", "Name " * 4),
        (PAID + "\nCy,??\nDi,6\n", "Name " * 4),
        (PAID + "Cy\n\nDi\n", "Name Name Name Name"),
        (ROLES + "\nCy,Guest\nDi,Driver\n", "Name Name Name Name"),
        (ROLES + "\nFamily\nCy,Cook\nDi,Driver\n", "Name Name Name Name Name"),
        ("Name,Role\nFamily\n" + "Al,Cook\n" * 50 + "\nFriends\nCy,Host\nDi,Driver\n", "Name " * 54),
        ("Name,Note\nAnna,2\nBo,likes tea\n\nCy,late\nDi,early\n", "Name Name Name Name"),
        ("Name,Paid\n\nAnna\n", "Name"),
        ((PAID + "Cy\n").replace("\n", "\n\n"), "Name Name Name"),
    ],
)
def test_a_lower_table_of_words_has_its_own_columns(note, text, first_columns):
    assert [next(iter(row)) for row in rows_of(note(text, "a.csv"))] == first_columns.split()


@pytest.mark.parametrize("is_bold", [True, False])
def test_a_header_in_bold_or_of_a_formatted_table_begins_a_table(note, is_bold):
    def mark(book):
        if is_bold:
            book["Trip"]["A4"].font = book["Trip"]["B4"].font = Font(bold=True)
        else:
            book["Trip"].add_table(Table(displayName="Gear", ref="A4:B5"))

    rows = [["Name", "Role"], ["Anna", "Cook"], [], ["Item", "Owner"], ["Tent", "Bo"]]
    read = note(workbook(mark, Trip=rows), "a.xlsx")
    assert rows_of(read) == [{"Name": "Anna", "Role": "Cook"}, {"Item": "Tent", "Owner": "Bo"}]


def test_the_lines_above_a_statement_with_no_header_are_no_rows_of_it(note):
    text = "Holder,Anna\nBank,Main\n\n2031-04-01,Rent,900\n2031-04-02,Tea,4\n2031-04-03,Bus,2\n"
    assert len(rows_of(note(text, "a.csv"))) == 3


def test_a_bold_row_that_repeats_a_value_of_its_column_is_no_header(note):
    def mark(book):
        book["Trip"]["A4"].font = book["Trip"]["B4"].font = Font(bold=True)

    rows = [["Name", "Role"], ["Anna", "Lead"], [], ["Cy", "Lead"], ["Di", "Cook"]]
    assert [row["Name"] for row in rows_of(note(workbook(mark, Trip=rows), "a.xlsx"))] == ["Anna", "Cy", "Di"]


@pytest.mark.parametrize(
    ("value", "code", "shown", "number"),
    [
        (0.25, "0%", "25%", 25),
        (0.07, "0.00%", "7%", 7),
        (-0.12345, "+0.0%;[Red]-0.0%", "-12.345%", -12.345),
        (25, '0"%"', "25%", 25),
        (1200.5, '"$"#,##0.00', "$1200.5", 1200.5),
        (-3, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_(@_)', "-$3", -3),
        (9.9, "#,##0.00\\ [$€-407]", "9.9 €", 9.9),
        (9.9, "[$CHF-807]\\ #,##0.00", "9.9 CHF", 9.9),
        (8, '"￥"#,##0', "¥8", 8),
        (1234, "00000", "01234", 1234),
        (1234.567, "#,##0.0", "1234.567", 1234.567),
        (1200000, '0.0,,"M"', "1200000", 1200000),
        ("0.5", "0%", "0.5", 0.5),
        (date(2031, 4, 9), "[$-409]d\\-mmm\\-yy", "2031-04-09", None),
    ],
)
def test_a_number_keeps_the_unit_of_its_format_and_all_its_digits(note, value, code, shown, number):
    def styled(book):
        book["Rates"]["AB3"].number_format = code

    margin = [None] * 26
    read = note(workbook(styled, Rates=[[], [*margin, "Of", "Rate"], [*margin, "Tea", value]]), "a.xlsx")
    assert rows_of(read) == [{"Of": "Tea", "Rate": shown}] and number_in(shown) == number


@settings(max_examples=300)
@given(
    st.lists(
        st.lists(
            st.sampled_from(["", " ", "word", "7", "2031-04-09", "a|b", "- x", "1,5", "\\", ">"]), max_size=4
        ),
        max_size=8,
    )
)
def test_whatever_the_layout_each_row_keeps_its_number_and_its_words(note, rows):
    with suppress(NoWords):
        read = note("sep=;\n" + "".join(f"{';'.join(row)}\n" for row in rows), "a.csv")
        assert [line.count("word") for line in read.lines] == [row.count("word") for row in rows][
            : len(read.lines)
        ]
        assert "".join(read.lines).count("word") == str(rows).count("word")
        assert all(read.lines[line - 1] for line, _, _ in structure_of(read).get("table_rows", ()))


def test_what_could_be_read_two_ways_is_named(note):
    assert "“Amount”, the comma in 1,250" in note("Name;Amount\nAnna;1,250\n", "a.csv").warnings[0]
    assert "“Day”, 4/3/2031 could" in note("Name,Day\nAnna,4/3/2031\n", "a.csv").warnings[0]
    stray = note('Name,Size\n"Anna,5\nBo,6\n', "a.csv")
    assert "quotation mark" in stray.warnings[0] and rows_of(stray)[-1] == {"Name": "Bo", "Size": "6"}
    assert (
        "read as gb18030"
        in note("姓名,金额\n张三,十二元整\n李四,五十元整\n".encode("gbk"), "a.csv").warnings[0]
    )


def test_a_workbook_gives_each_sheets_rows_as_they_are_seen(note):
    def more(book):
        book["Costs"].merge_cells("B4:B5")
        book["Costs"]["C4"].comment = Comment("Ask for a receipt", "")
        book["Far"]["A1"], book["Far"]["XFD1048576"] = "near", "far"

    costs = [[], [None, "April"], [None, "Room", "Sum", "Day", "Paid"]]
    costs += [[None, "Hall", 0.1 + 0.2, date(2031, 4, 9), True], [None, None, 12345678901234, None, False]]
    read = note(workbook(more, Guests=[["Name"], ["Anna"]], Far=[], Costs=costs), "Party.xlsx")
    assert rows_of(read) == [
        {"Name": "Anna"},
        {"Room": "Hall", "Sum": "0.3", "Day": "2031-04-09", "Paid": "TRUE"},
        {"Room": "Hall", "Sum": "12345678901234", "Day": None, "Paid": "FALSE"},
    ]
    line, heading, _ = structure_of(read)["table_rows"][1]
    assert (heading, line - read.chunk_at(line).sheet.above) == ("Costs", 4)
    assert "Ask for a receipt" in read.lines and "Far is damaged" in read.warnings[0]


def test_a_damaged_sheet_costs_no_other(note):
    whole = workbook(First=[["a", "b"], [1, 2]], Second=[["c", "d"], [3, 4]])
    read = note(archive({"xl/worksheets/sheet1.xml": "<worksheet><sheetData><row><c"}, whole), "a.xlsx")
    assert rows_of(read) == [{"c": "3", "d": "4"}] and "First" in read.warnings[0]
