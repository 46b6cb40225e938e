"""Arithmetic, with no `eval` and a bound on every step, and the time, here or elsewhere."""

import ast
import difflib
import math
import operator
import re
import unicodedata
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from typing import Annotated, Any
from zoneinfo import ZoneInfo, available_timezones

from simpleeval import InvalidExpression, SimpleEval

from assistant.text.dates import with_weekday
from assistant.text.lines import one_line
from assistant.tools.tool import Result, ToolError, tool

_LONGEST = 500
_MOST_DIGITS = 1000
_SIGNS = str.maketrans({"×": "*", "÷": "/", "−": "-", "^": "**", "π": "pi", "²": "**2", "³": "**3"})
_NODES = (ast.Expression, ast.BinOp, ast.UnaryOp, ast.Call, ast.Name, ast.Load, ast.operator, ast.unaryop)
_FROM_MATH = ("sqrt", "log", "log2", "log10", "exp", "sin", "cos", "tan", "asin", "acos", "atan", "radians")
_FUNCTIONS = {name: getattr(math, name) for name in (*_FROM_MATH, "floor", "ceil")}
_DAY = r"(?<![\d.])(?:19|20)\d\d-(?:0\d|1[0-2])-[0-3]\d(?![\d.])"
# Two of them are dates in any century, where one alone, such as 1500-12-25, may be a subtraction.
_SPAN = re.compile(r"(?<![\d.])(\d{4}-\d\d-\d\d) *- *(\d{4}-\d\d-\d\d)(?![\d.])")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")

_OFFSET = re.compile(r"(?:utc|gmt)?_?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?")
_ALIASES = dict.fromkeys(("beijing", "asia/beijing", "china", "北京", "北京时间", "中国"), "Asia/Shanghai")


def _power(base: float, exponent: float) -> Any:
    if base and abs(exponent * math.log10(abs(base))) > _MOST_DIGITS:
        raise OverflowError
    return base**exponent


def _days(span: re.Match[str]) -> str:
    return f"({(date.fromisoformat(span[1]) - date.fromisoformat(span[2])).days})"


def _factorial(number: int) -> int:
    if number > 400:
        raise OverflowError
    return math.factorial(number)


def _round(number: float, digits: int = 0) -> float:
    return round(number, max(min(digits, 100), -100))


_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _power,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_FUNCTIONS |= {"abs": abs, "min": min, "max": max, "round": _round, "pow": _power, "factorial": _factorial}


@tool()
def calculate(expression: Annotated[str, "Like (4-2)*3, or for days 2031-04-09 - 2030-12-01"]) -> Result:
    """Do arithmetic. Never do it yourself."""
    if len(expression) > _LONGEST:
        raise ToolError(f"The expression is over {_LONGEST} characters. Split it.")
    text = unicodedata.normalize("NFKC", expression.translate(_SIGNS)).strip(" =?\n").replace("math.", "")
    text = re.sub(r"%(?=\s*(?:$|[-+*/)]))", "/100", text)
    if not re.search(r"[a-z]\w*\(", text):  # Elsewhere a comma may separate arguments.
        text = _THOUSANDS.sub("", text)
    elif ", " in text and _THOUSANDS.search(text):
        raise ToolError("Write numbers with no commas, and put a space after each comma between arguments.")
    try:
        if later := re.fullmatch(rf"({_DAY}) *([-+]) *(\d+)(?: days?)?", text):
            day = date.fromisoformat(later[1]) + timedelta(int(later[2] + later[3]))
            return Result(f"{text} = {with_weekday(day.isoformat())}")
        unit = " days" * bool(_SPAN.fullmatch(text))
        if re.search(_DAY, text := _SPAN.sub(_days, text)):
            raise ToolError("Dates work only as in 2031-04-09 - 2030-12-01, or 2031-04-09 + 30.")
        tree = ast.parse(text, mode="eval")
        for node in ast.walk(tree):
            is_number = isinstance(node, ast.Constant) and type(node.value) in (int, float)
            if not (is_number or isinstance(node, _NODES)):
                raise SyntaxError
        value = SimpleEval(_OPERATORS, _FUNCTIONS, {"pi": math.pi, "e": math.e}).eval(text)
        if not isinstance(value, int | float):
            raise ValueError
        if not abs(value) < 10**_MOST_DIGITS:
            raise OverflowError
    except ZeroDivisionError:
        raise ToolError("Division by zero.") from None
    except OverflowError:
        raise ToolError(f"The result is too large: the limit is {_MOST_DIGITS} digits.") from None
    except ValueError:
        raise ToolError("The result is not a real number, or a date does not exist.") from None
    except (SyntaxError, TypeError, InvalidExpression, RecursionError, MemoryError):
        allowed = f"numbers, + - * / // % **, pi, e and {', '.join(_FUNCTIONS)}"
        raise ToolError(f"That is not arithmetic. Use {allowed}.") from None
    return Result(f"{expression.strip()} = {value if isinstance(value, int) else f'{value:.15g}'}{unit}")


@tool()
def get_current_time(
    timezone: Annotated[str, "Like Asia/Tokyo. Default: the user's"] = "",
    at: Annotated[str, "To convert, like 2031-04-09T08:00+09:00"] = "",
) -> Result:
    """The date, weekday and time now."""
    zone = _zone(timezone)
    try:
        moment = datetime.fromisoformat(at) if at else datetime.now(UTC)
        now = (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(zone)
    except (ValueError, OverflowError, OSError):
        raise ToolError("Write `at` like 2031-04-09T08:00+09:00.") from None
    name = zone or f"the user's time zone, {now.tzname()}"
    return Result(f"{now:%A %Y-%m-%d %H:%M:%S} (UTC{now.isoformat()[-6:]}) in {name}")


def _zone(name: str) -> tzinfo | None:
    wanted = name.strip().lower().replace(" ", "_")
    if wanted in ("", "local"):
        return None
    if offset := _OFFSET.fullmatch(wanted):
        delta = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-delta if offset[1] == "-" else delta)
    zones = sorted(available_timezones())
    known = (
        {zone.rpartition("/")[2].lower(): zone for zone in zones} | {z.lower(): z for z in zones} | _ALIASES
    )
    if wanted in known:
        return ZoneInfo(known[wanted])
    near = dict.fromkeys(known[key] for key in difflib.get_close_matches(wanted[:60], known, 3, 0.75))
    examples = " or ".join(near) or "Europe/Paris"
    raise ToolError(f"Unknown time zone {one_line(name, 60)!r}. Give an IANA name, like {examples}.")
