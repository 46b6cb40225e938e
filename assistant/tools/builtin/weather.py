"""The weather now, from Open-Meteo."""

from typing import Annotated, Any, Literal

from assistant.claims.citations import Source
from assistant.config.settings import Settings
from assistant.text.lines import one_line
from assistant.text.terms import fold, is_unspaced
from assistant.tools.tool import Result, ToolError, TryAgain, Web, tool

_FORECAST = "https://api.open-meteo.com"
_GEOCODING = "https://geocoding-api.open-meteo.com"
_TIMEOUT = 8
_MEASURES = "temperature_2m,apparent_temperature,relative_humidity_2m,wind_speed_10m,weather_code"
_SKIES = {0: "clear", 1: "mainly clear", 2: "partly cloudy", 3: "overcast", 45: "fog", 48: "rime fog"}
_SKIES |= {
    56: "light freezing drizzle",
    57: "freezing drizzle",
    66: "light freezing rain",
    67: "freezing rain",
}
_SKIES |= {77: "snow grains", 85: "light snow showers", 86: "heavy snow showers", 95: "thunderstorm"}
_SKIES |= {96: "thunderstorm with hail", 99: "thunderstorm with heavy hail"}
_GRADED = {"drizzle": (51, 53, 55), "rain": (61, 63, 65), "snow": (71, 73, 75), "showers": (80, 81, 82)}
_SKIES |= {
    code: f"{grade} {kind}"
    for kind, codes in _GRADED.items()
    for code, grade in zip(codes, ("light", "moderate", "heavy"), strict=True)
}
# Below this, a place that matches a Chinese name may be a village that shares it with a city.
_CITY = 100_000

Place = dict[str, Any]


@tool(timeout=45, sends=True, is_on=lambda settings: settings.weather.on)
def get_weather(
    settings: Settings,
    web: Web,
    /,
    location: Annotated[str, "A city, like 杭州 or Paris, France"],
    unit: Literal["celsius", "fahrenheit"] = "celsius",
) -> Result:
    """The weather now in one place."""
    service = settings.weather
    place = _find_place(web, settings.geocoding.url or service.url or _GEOCODING, location)
    reply = _get(
        web,
        f"{service.url or _FORECAST}/v1/forecast",
        latitude=place["latitude"],
        longitude=place["longitude"],
        current=_MEASURES,
        timezone="auto",
        temperature_unit=unit,
        wind_speed_unit="kmh" if unit == "celsius" else "mph",
    )
    now = {name: value for name, value in (reply.get("current") or {}).items() if value is not None}
    if "temperature_2m" not in now:
        raise ToolError("Open-Meteo has no current weather for this place.")
    degrees, speed = ("°C", "km/h") if unit == "celsius" else ("°F", "mph")
    facts = {
        "temperature_2m": f"{{}} {degrees}",
        "apparent_temperature": f"feels like {{}} {degrees}",
        "relative_humidity_2m": "humidity {}%",
        "wind_speed_10m": f"wind {{}} {speed}",
        "time": "at {} local time",
    }
    name = ", ".join(dict.fromkeys(str(place[key]) for key in ("name", "admin1", "country") if key in place))
    sky = _SKIES.get(now.get("weather_code", -1), "conditions unknown")
    text = f"{name}: {sky}, " + ", ".join(form.format(now[key]) for key, form in facts.items() if key in now)
    source = Source(f"Weather in {name} (Open-Meteo, CC BY 4.0)", text, url="https://open-meteo.com/")
    return Result("Name the place in your answer, so the user can see that it is the right one.", (source,))


def _find_place(web: Web, base: str, location: str) -> Place:
    name, _, region = (part.strip() for part in one_line(location, 100).replace("，", ",").partition(","))
    chinese = is_unspaced(name)
    # Two characters match only exactly, and a city may be listed with or without 市.
    bare = name.rpartition("省")[2].removesuffix("市") or name
    regions = [part.strip() for part in region.split(",") if part.strip()]

    def search(spelling: str) -> list[Place]:
        reply = _get(web, f"{base}/v1/search", name=spelling, count=20, language="zh" if chinese else "en")
        return list(reply.get("results") or ())

    # The service takes one region, also as TX, and applies it before it cuts its list.
    found = search(f"{name}, {regions[0]}") if regions else []
    found = [place for place in found if all(_is_in(place, other) for other in regions[1:])]
    for spelling in () if found else (bare, f"{bare}市", _pinyin(bare)) if chinese else (name,):
        found += [place for place in search(spelling) if all(_is_in(place, own) for own in regions)]
        if any((place.get("population") or 0) >= _CITY for place in found):
            break
    if not found:
        raise ToolError(
            f"No place is called {one_line(location, 100)!r}. Try its English name, or a city nearby."
        )
    exact = (fold(name), bare, f"{bare}市")
    return max(
        found, key=lambda place: (place.get("population") or 0) * (20 if fold(place["name"]) in exact else 1)
    )


def _pinyin(name: str) -> str:
    from pypinyin import lazy_pinyin

    return "".join(lazy_pinyin(name))


def _is_in(place: Place, region: str) -> bool:
    names = [fold(str(place.get(key, ""))) for key in ("country", "country_code", "admin1", "admin2")]
    wanted = fold(region)
    wanted = {"usa": "us", "uk": "gb"}.get(wanted, wanted)
    return any(name == wanted or (len(wanted.encode()) > 2 and name.startswith(wanted)) for name in names)


def _get(web: Web, url: str, **parameters: str | float) -> dict[str, Any]:
    import requests

    try:
        response = requests.get(url, web.send(url, "weather", parameters), timeout=_TIMEOUT)
        if response.status_code == 400:
            raise ToolError(f"Open-Meteo refused the request: {one_line(response.text)}")
        response.raise_for_status()
        return dict(response.json())
    except requests.RequestException as error:
        cause = f"status {error.response.status_code}" if error.response is not None else type(error).__name__
        raise TryAgain(
            f"Open-Meteo failed ({cause}). Tell the user that you could not get the weather."
        ) from None
