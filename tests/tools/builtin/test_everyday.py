import re
from datetime import UTC, datetime

import pytest


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("(4-2)*3", "6"),
        ("0.1 + 0.2", "0.3"),
        ("2032-03-01 - 2032-02-01", "29 days"),
        ("(2032-03-01 - 2032-02-01 + 1) / 3", "10"),
        ("2032-02-01 + 30", "Tue 2032-03-02"),
        ("1500-12-25+3", "1466"),
        ("1865-12-15 - 1865-11-12", "33 days"),
        ("2^10", "1024"),
        ("（４－２）×３÷４", "1.5"),
        ("1,200 * 15%", "180"),
        ("max(1,200) % 7", "4"),
        ("round(math.sqrt(2), 3)", "1.414"),
        ("2**64", "18446744073709551616"),
    ],
)
def test_arithmetic(tools, expression, value):
    assert tools()("calculate", expression=expression).text == f"{expression} = {value}"


@pytest.mark.parametrize(
    ("expression", "says"),
    [
        ("1/0", "zero"),
        ("max(1,200, 950)", "no commas"),
        ("2032-02-01 + 7 * 6", "Dates work only"),
        ("9**9**9", "too large"),
        ("factorial(10**9)", "too large"),
        ("1e308*10", "too large"),
        ("(-8)**0.5", "not a real number"),
        ("1<<10**9", "not arithmetic"),
        ("'a'*10**9", "not arithmetic"),
        ("__import__('os').getcwd()", "not arithmetic"),
        ("().__class__", "not arithmetic"),
        ("1+" * 300 + "1", "500 characters"),
    ],
)
def test_anything_else_is_refused(tools, expression, says):
    outcome = tools()("calculate", expression=expression)
    assert outcome.result.status == "error" and says in outcome.text


@pytest.mark.parametrize(
    ("zone", "offset"),
    [
        ("Asia/Tokyo", "+09:00"),
        ("asia/kolkata", "+05:30"),
        ("北京", "+08:00"),
        ("UTC-3", "-03:00"),
        ("UTC", "+00:00"),
    ],
)
def test_the_time_has_its_weekday_and_offset(tools, zone, offset):
    before = datetime.now(UTC).replace(microsecond=0)
    weekday, stamp, shown = re.match(
        r"(\w+) (.*) \(UTC(.*)\)", tools()("get_current_time", timezone=zone).text
    ).groups()
    moment = datetime.fromisoformat(stamp + shown)
    assert shown == offset and weekday == f"{moment:%A}" and before <= moment <= datetime.now(UTC)


def test_another_moment_gets_the_offset_of_its_own_day(tools):
    text = tools()("get_current_time", timezone="America/Los_Angeles", at="2023-09-12T09:00+09:00").text
    assert text.startswith("Monday 2023-09-11 17:00:00 (UTC-07:00)")


def test_a_bad_zone_gets_a_suggestion(tools):
    use = tools()
    assert "Europe/London" in use("get_current_time", timezone="Europe/Londn").text
    assert "Unknown time zone" in use("get_current_time", timezone="../../etc/passwd").text


@pytest.mark.parametrize(
    ("location", "says"),
    [
        (
            "Paris",
            "Paris, Île-de-France, France: light rain, 10.0 °C, feels like 8.0 °C,"
            " humidity 60%, wind 12.5 km/h",
        ),
        ("Paris, Texas", "Paris, Texas, United States"),
        ("北京", "北京市, Beijing, China"),
        ("浙江省杭州市", "Hangzhou, Zhejiang, China"),
        ("Paris, TX", "Paris, Texas"),
        ("Portland, Maine, USA", "Portland, Maine"),
        ("Atlantis", "No place is called"),
        ("Paris, Peru", "No place is called"),
    ],
)
def test_the_weather_names_the_place_it_resolved(weather, tools, location, says):
    assert says in tools()("get_weather", location=location).text


def test_fahrenheit_and_a_failing_service(weather, tools):
    use = tools()
    assert "50.0 °F" in use("get_weather", location="Paris", unit="°F").text
    weather.status = 503
    assert "could not get the weather" in use("get_weather", location="Paris").text
