from datetime import date

import pytest

from assistant.text.dates import parse_date

SPELLINGS = """2031-04-19|2031/4/19|2031.04.19|2031_04_19|20310419|203104191530|2031-04-19T23:30:00-08:00
2031-04-19 09:05|[[2031-04-19]]|2031年4月19日|2031 年 04 月 19 号 星期六
二〇三一年四月十九日|２０３１－０４－１９
April 19, 2031|Apr 19th, 2031|19 April 2031|19th of April, 2031|19-APR-2031|Sat, 19 Apr 2031 10:00:00 GMT
Saturday, April 19th 2031, 9:05:00 am|19/04/2031|4/19/2031|19.04.2031|2031-Apr-19
19-04-2031-10-30|19_04_2031_10_05 call|Apr 19 2031 10 05|14-35-2031-04-19|2031-04-19-2031-04-22"""


@pytest.mark.parametrize("text", SPELLINGS.replace("\n", "|").split("|"))
def test_every_usual_spelling_gives_the_day(text):
    assert parse_date(text) == date(2031, 4, 19)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "soon",
        "2031",
        "2031-04",
        "April 2031",
        "2031-13-45",
        "2031-02-30",
        "01/02/2024",
        "1/2/24",
        "Q1 May 2031",
    ],
)
def test_what_is_not_one_certain_day_gives_none(text):
    assert parse_date(text) is None


def test_equal_day_and_month_are_not_ambiguous():
    assert parse_date("04/04/2031") == date(2031, 4, 4)


def test_a_timestamp_counts_in_seconds_or_milliseconds():
    assert parse_date("1700049600000") == parse_date("1700049600")
    assert parse_date("1700049600") in (date(2023, 11, 15), date(2023, 11, 16))
