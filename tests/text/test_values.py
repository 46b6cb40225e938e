import pytest

from assistant import SettingsError
from assistant.search.filters import make_filters
from assistant.text.values import number_in
from tests.folders import write

VALUES = {
    "price": ["99", "1,200.00", "1.200,50 €", "$45", "9,5", "1 200", "1.5万", "-3", "free"],
    "due": ["March 3rd, 2026", "2026-04-01", "2026-04-01T18:30", "2026年4月2日", "19.04.2026", "someday"],
    "size": ["27", '27"', "27.0", "027", "8/10", "75 kg", "800 m"],
    "at": ["9:30", "10:00", "v1.9", "v1.10"],
}


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("price<100", ["99", "$45", "9,5", "-3"]),
        ("price>=1,200", ["1,200.00", "1.200,50 €", "1 200", "1.5万"]),
        ("price=1200", ["1,200.00", "1 200"]),
        ("price<$100", ["$45"]),
        ("price='Free'", ["free"]),
        ("due>2026-04-01", ["2026年4月2日", "19.04.2026"]),
        ("due<=1 April 2026", ["March 3rd, 2026", "2026-04-01", "2026-04-01T18:30"]),
        ("due>2026-04-01 09:00", ["2026-04-01T18:30", "2026年4月2日", "19.04.2026"]),
        ("due=2026-03", ["March 3rd, 2026"]),
        ("due!=2026-04", ["March 3rd, 2026", "someday"]),
        ("due>2025", VALUES["due"][:-1]),
        ('size=27"', ['27"']),
        ("size=027", ["027"]),
        ("size>70kg", ["75 kg"]),
        ("size<9", ["8/10"]),
        ("at<10:00", ["9:30"]),
        ("at>v1.9", ["v1.10"]),
    ],
)
def test_properties_are_compared_by_value(folder, open_workspace, condition, expected):
    notes = {f"{name}{at}.md": (name, v) for name, values in VALUES.items() for at, v in enumerate(values)}
    write(folder, {path: f"{name}:: {value}\n" for path, (name, value) in notes.items()})
    found = open_workspace().index.notes(make_filters(properties=(condition,))).notes
    assert sorted(notes[note.path][1] for note in found) == sorted(expected)


def test_a_date_that_could_be_two_days_is_refused():
    with pytest.raises(SettingsError, match="could be read two ways"):
        make_filters(properties=("due>01/02/2026",))


@pytest.mark.parametrize(
    ("text", "number"),
    [
        *[("$1.2M", 1_200_000), ("£2bn", 2e9), ("3 million", 3e6), ("800 m", 800), ("$20 m²", None)],
        *[("US$500", 500), ("₹1,20,000", 120_000), ("(45.00)", -45), ("($1,200)", -1200), ("(3)", None)],
    ],
)
def test_an_amount_is_read_as_people_write_it(text, number):
    assert number_in(text) == number
