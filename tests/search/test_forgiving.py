"""A word is found as people type it. What was typed comes first, and a guess is named."""

import pytest

from tests.folders import write

GERMAN = "Das Buch ist nicht auf dem Tisch, und ich suche es."
FRENCH = "Le cheval est dans le pré avec une vache."


@pytest.fixture
def find(tmp_path, open_workspace):
    def find(query, **notes):
        root = write(
            tmp_path / "own",
            {"Tea.md": "Brew sencha."} | {f"{name}.md": text for name, text in notes.items()},
        )
        return open_workspace(root).search(query)

    return find


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Rendez-vous à l'hôpital", "hôpital"),
        ("Un giorno nell’ospedale", "ospedale"),
        ("Ask O'Brien", "obrien"),
        ("Met Ren&eacute;e at the M&uuml;nster&nbsp;market", "Renée Münster market"),
        ("Met Ren&#233;e", "renee"),
        ("以後再說頭髮", "我什么时候说过头发"),
    ],
)
def test_the_same_word_in_another_spelling_needs_no_guess(find, text, query):
    assert find(query, a=text).hits[0].path == "a.md"


@pytest.mark.parametrize(
    ("text", "query", "other"),
    [
        ("下週要去辦簽證", "签证", "簽證"),
        ("下周要去办签证", "簽證", "签证"),
        ("Booked the dermatologist", "dermat", "dermatologist"),
        ("Moved the appointment", "appointm", "appointment"),
        ("Die Hausratversicherung läuft aus", "Versicherung", "Hausratversicherung"),
        ("Der Termin ist nicht beim Zahnarzt und das ist gut", "Arzt", "Zahnarzt"),
        ("The bug is in fetchInvoiceTotals", "invoice totals", "fetchInvoiceTotals"),
        ("Restart the HTTPServer", "server", "HTTPServer"),
        (GERMAN, "Bücher", "Buch"),
        (GERMAN.replace("Das Buch", "Die Bücher"), "Buch", "Bücher"),
        (FRENCH, "chevaux", "cheval"),
        (FRENCH.replace("cheval", "chevaux"), "cheval", "chevaux"),
        ("The restaurant opens at six", "resturant", "restaurant"),
        ("The restaurants open at six", "when does the restaraunt open", "restaurants"),
        ("Move the meeting", "meetnig", "meeting"),
    ],
)
def test_another_word_is_found_and_named(find, text, query, other):
    found = find(query, a=text)
    assert found.hits[0].path == "a.md" and found.relevant
    assert f"also searched for: {other}." in found.notices[-1]


@pytest.mark.parametrize(
    ("exact", "near", "query"),
    [
        ("办了签证，还有很多别的事情要做", "簽證簽證", "签证"),
        ("A dermat is what she calls him, among many other things", "dermatologist", "dermat"),
        ("Die Versicherung hat uns gestern einen Brief geschrieben", "Hausratversicherung", "Versicherung"),
        ("Send the invoice with all of its totals to the bakery", "fetchInvoiceTotals", "invoice totals"),
        (GERMAN.replace("Das Buch", "Die alten Bücher"), f"Buch! {GERMAN}", "Bücher"),
    ],
)
def test_what_was_typed_stays_first(find, exact, near, query):
    assert [hit.path for hit in find(query, a=near, z=exact).hits[:2]] == ["z.md", "a.md"]


@pytest.mark.parametrize("query", ["desert", "dessert"])
def test_two_real_words_stay_apart(find, query):
    found = find(query, desert="We crossed the desert.", dessert="We had a dessert.")
    assert [hit.path for hit in found.hits] == [f"{query}.md"] and "also" not in str(found.notices)


@pytest.mark.parametrize(
    "query",
    [
        "nbsp",
        "zeppelin",
        "xqzvw",
        "desert",
        "hypotension",
        "plum",
        "shelf",
        "ration",
        "Marvin",
        '"resturant"',
    ],
)
def test_a_word_that_is_in_no_note_is_never_relevant(find, query):
    text = "Martin, the plumber,&nbsp;had dessert at the restaurant. A celebration: hypertension, bookshelf."
    assert not find(query, a=text).relevant


def test_a_real_word_that_starts_another_is_still_shown(find):
    found = find("photo", a="Frame the photograph")
    assert found.hits[0].found_as == (("photo", "photograph"),) and not found.relevant


def test_a_guess_spells_out_neither_a_private_note_nor_a_password(folder, footnote):
    write(folder, {"a.md": "#private\nBooked the dermatologist", "b.md": "Wifi password: Summer-holidays-77"})
    for query, word in (("dermat", "dermatologist"), ("holida", "holidays")):
        assert word in str(footnote("search", query, "--json").json)
        assert word not in str(footnote("search", query, "--json", "--remote").json)


def test_the_answer_with_no_model_quotes_the_line_of_a_guess(folder, footnote):
    assert "Brew sencha" in footnote("ask", "degrese for sencah").stdout


@pytest.mark.parametrize("query", ["Küche", "Sicherung"])
def test_a_real_word_of_another_language_is_not_taken_for_its_neighbour(find, query):
    assert not find(
        query, a=f"{GERMAN} Am Montag gibt es Kuchen, und die Hausratversicherung ist da."
    ).relevant


def test_a_slip_is_not_mended_into_a_foreign_word_with_an_english_stem(find):
    assert (
        find("mortage", a=f"{GERMAN} Montag", b=f"Montag. {GERMAN}", c="The mortgage").hits[0].path == "c.md"
    )
