"""What a question asks for, in English or Chinese: a kind of value, a property, or a command."""

import re
from typing import NamedTuple

from assistant.text.dates import MONTH_NAME
from assistant.text.terms import term_set

_COUNT = (
    r"(?:(?<!\d)(?!(?:1[5-9]|20)\d\d\b)\d+|[½¼¾⅓⅔两二三四五六七八九十百千万半]"
    r"|\b(?i:one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|half|dozen|hundred|thousand|million)s?\b)"
)
_SPAN = (
    rf"(?:{_COUNT}|\b(?i:an?|every|each|few|several)\b|[一每几])[ 个多-]*"
    r"(?:(?:sec(?:ond)?|min(?:ute)?|h(?:ou)?r|h|day|night|week|month|year|decade|centurie)s?\b"
    r"|[秒天周]|分钟|小时|星期)"
    r"|个多?月|(?<!\d)\d{1,3} ?年|[一两三四五六七八九十半]年|\b(?:daily|weekly|monthly|overnight)\b"
)
_CLOCK = r"\d:\d\d|\d ?[ap]\.?m\b|\b(?:noon|midnight)\b|[\d一两三四五六七八九十] ?点"
_DAY = (
    rf"(?<![\d$.,])(?:1\d|20)\d\d(?!\d)|\b(?:{MONTH_NAME.title()}|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day)\b"
    r"|\bcentury\b|\b(?:BC|AD|ago|yesterday|tomorrow|spring|summer|autumn|winter)\b"
    r"|[\d一二三四五六七八九十] ?[年月日号]|(?:周|星期)[一二三四五六日天]|世纪|年间|[春夏秋冬][天季]"
)
_NAME = rf"(?<=[\w,] )(?!{_DAY})[A-Z][a-z]|^[A-Z][\w.]* [A-Z]"


class Kind(NamedTuple):
    # The words that ask for it, how a value of it looks, and the properties and columns that hold one.
    asked: str
    value: str
    names: str = ""
    # A line with no such value can't be the answer.
    strict: bool = False


# The first that is asked for counts.
_KINDS = (
    Kind(
        r"\b(?:tele)?phone number|电话(?:号码)?(?=是|多少)|手机号码?",
        r"(?<![\d-])(?!\d{4}-\d\d-)\d(?:[ ()-]{0,2}\d){6}",
        "phone tel mobile 电话 手机",
        True,
    ),
    Kind(r"\be-?mail(?: address|\W*$)|邮箱(?=是|地址)", r"\w@\w", "", True),
    Kind(
        r"\bhow (?:long|often)\b|多久|多长(?:时间)?|多少(?:时间|天|分钟)|几(?:天|分钟|小时)",
        _SPAN,
        "duration runtime time hours minutes length pages 时长",
    ),
    Kind(r"\bwhat time\b|几点", _CLOCK, "time 时间"),
    Kind(
        r"^\W*when\b|\bwhen\W*$|\bwhen (?:is|was|are|were|did|do|does|will)\b"
        r"|\b(?:what|which) (?:year|month|day|date|decade|century)\b|什么时[候间]|何时|哪一?[年天]|几[月号]",
        f"{_DAY}|{_CLOCK}",
        "date start end due year 日期",
    ),
    Kind(
        r"\bhow much (?:is|are|was|were)\b|\b(?:cost|price)\W*$|\bprice of\b|多少钱|价格|费用",
        r"[$€£¥] ?\d|\d ?(?:[万亿]?[美欧日]?元|块|[€£]|USD|EUR|dollars|euros)",
        "amount price cost total 价格 金额 费用",
    ),
    Kind(r"\btemperature\b|\bhow (?:hot|cold|warm)\b|温度|多少度", r"\d ?(?:°|℃|℉|[CF]\b|degrees|度)"),
    Kind(
        r"\bhow (?:many|much|far|old|big|tall|high|heavy)\b|\bwhat percent\w*|多少|多[大高远重]|几(?!乎)",
        _COUNT,
    ),
    Kind(r"^\W*who(?:m|se)?\b|\bwhom?\W*$|谁", _NAME, "author people attendees 作者"),
    Kind(
        r"^\W*where\b|在哪|哪里|哪儿",
        r"\b(?:in|at|near|from) (?:the )?[A-Z]|位于",
        "loc location place address city country 地点 地址",
    ),
)
_COMMAND = re.compile(r"\bcommands?\b|命令", re.IGNORECASE)
# Words that ask for a property, and the names that apps and clippers give it.
_PROPERTIES = [
    (re.compile(asked, re.IGNORECASE), term_set(names))
    for asked, names in (
        (r"\b(?:wr[io]te|written|author)\b|作者|谁写", "author writer"),
        (r"\bdirect(?:ed|or|s)?\b|导演", "director"),
        (r"\b(?:star(?:s|red)?|act(?:s|ed|ors?)|cast)\b|[主出]演|演员", "cast actor"),
        (r"\b(?:rat(?:ed?|ing)|score)\b|评分|[几少]分(?!钟)", "rating score"),
        (r"\b(?:published|released?|c[ao]me out)\b|上映|出版|发[布表行]", "published released year"),
        (r"\b(?:genre|kind|type)\b|类型", "genre type"),
        (r"\b(?:website|link|url)\b|网址|链接", "url source"),
        (r"国家", "country"),
        (r"\b(?:status|(?:un)?paid|finished)\b|状态", "status state"),
    )
]


def kind_asked(question: str) -> tuple[Kind | None, set[str]]:
    """With the terms that ask for it."""
    for kind in _KINDS:
        if found := re.search(kind.asked, question, re.IGNORECASE):
            return kind, term_set(found[0])
    return None, set()


def properties_asked(question: str) -> list[tuple[set[str], set[str]]]:
    """For each, the terms that ask for it and those that may name it."""
    return [(term_set(found[0]), names) for asks, names in _PROPERTIES if (found := asks.search(question))]


def asks_for_code(question: str) -> bool:
    return bool(_COMMAND.search(question))
