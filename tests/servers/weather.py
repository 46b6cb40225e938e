"""Open-Meteo's geocoding and forecast."""

from urllib.parse import parse_qsl, urlsplit

from tests.servers.loopback import LoopbackServer

# The names in English and in Chinese, the region, the country, the population and the temperature.
PLACES = [
    ("Paris", "巴黎", "Texas", "United States", 24_000, 30.0),
    ("Paris", "巴黎", "Île-de-France", "France", 2_100_000, 10.0),
    ("Beijingcun", "北京", "Chongqing", "China", None, 15.0),
    ("Beijing", "北京市", "Beijing", "China", 18_000_000, -5.0),
    ("Hangzhou", None, "Zhejiang", "China", 9_000_000, 20.0),
    ("Portland", None, "Oregon", "United States", 650_000, 12.0),
    ("Portland", None, "Maine", "United States", 68_000, 2.0),
]
CODES = {"Texas": "tx", "United States": "us"}


class WeatherServer(LoopbackServer):
    def __init__(self):
        super().__init__()
        self.requests, self.status = [], 200

    def handle(self, http, _body):
        url = urlsplit(http.path)
        query = dict(parse_qsl(url.query))
        self.requests.append(query)
        if self.status != 200:
            return http.send(self.status, {"error": True, "reason": "Failed"})
        if url.path == "/v1/search":
            found = list(_places(query.get("name", "").lower(), query["language"] == "zh"))
            return http.send(200, {"results": found} if found else {"generationtime_ms": 0.1})
        if url.path != "/v1/forecast" or query["temperature_unit"] not in ("celsius", "fahrenheit"):
            self.problems.append(f"refused: {http.path}")
            return http.send(400, {"error": True, "reason": "Invalid request"})
        degrees = PLACES[int(query["latitude"])][-1]
        degrees = degrees * 9 / 5 + 32 if query["temperature_unit"] == "fahrenheit" else degrees
        now = {"temperature_2m": degrees, "apparent_temperature": degrees - 2, "relative_humidity_2m": 60}
        now |= {"wind_speed_10m": 12.5, "weather_code": 61}
        current = {name: now[name] for name in query["current"].split(",")}
        return http.send(200, {"current": current | {"time": "2031-04-09T10:00"}})


def _places(query, chinese):
    name, _, within = query.partition(", ")
    for number, (english, local, region, country, population, _) in enumerate(PLACES):
        if within not in ("", region.lower(), country.lower(), CODES.get(region), CODES.get(country)):
            continue
        names = [english.lower(), *([local] if chinese and local else [])]
        if any(known == name if len(name) < 3 else known.startswith(name) for known in names):
            place = {"name": names[-1] if len(names) > 1 else english, "admin1": region, "country": country}
            yield (
                place
                | {"latitude": number, "longitude": 0, "country_code": CODES.get(country, "").upper()}
                | ({"population": population} if population else {})
            )
