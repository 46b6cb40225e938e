"""With no model, a question that asks for nothing but the user's tasks is answered from the tasks."""

import re
from datetime import date, timedelta
from typing import Literal

from assistant.text.dates import end_of_week
from assistant.text.terms import fold

Asked = Literal["overdue", "today", "week", "open"]

_WORDS: dict[Asked, str] = {
    "week": r"\b(?:this|the) week\b|[本这]个?(?:周|星期|礼拜)",
    "today": r"\btoday\b|今[天日]",
    "overdue": r"\b(?:overdue|past due|late)\b|[逾过超]期",
}
_TASKS = r"\b(?:overdue|due|tasks?|to[ -]?dos?|deadlines?)\b|任务|待办|[逾超到]期|截止|要做"
_FILLER = (
    r"\b(?:what|whats|which|how many|s|is|are|was|there|do|i|my|me|we|our|have|has|need|any|anything|all|of"
    r"|the|and|or|for|by|on|in|still|left|open|unfinished|pending|outstanding|list|show|please|notes|now)\b"
    r"|有没有|哪些|什么|多少|事项|事情|列出|看看|已经|现在|[未没要待]有?完成"
    r"|[我的有还没未是了吗呢些个都和或已事内请]"
)


def asked_for(question: str) -> Asked | None:
    """The widest span that it names. "When is the rent due?" asks about the rent, and is none."""
    text = fold(question[:200]).replace("'", " ")
    rest = re.sub("|".join([*_WORDS.values(), _TASKS, _FILLER]), "", text)
    if re.search(r"\w", rest) or not re.search(f"{_TASKS}|过期", text):
        return None
    return next((span for span, words in _WORDS.items() if re.search(words, text)), "open")


def last_day(asked: Asked, today: date) -> str:
    days = {"overdue": today - timedelta(1), "today": today, "week": end_of_week(today)}
    return days[asked].isoformat() if asked in days else ""
