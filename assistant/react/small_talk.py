"""Messages that are nothing but a courtesy. Anything more may concern the notes, and keeps its tools."""

import re

from assistant.text.terms import fold

_GREETING = (
    r"hi+|hello|hey|howdy|good(morning|afternoon|evening)|thanks?(you)?|manythanks|thx|cheers"
    r"|你好|您好|嗨|哈喽|早上好|早安|下午好|晚上好|谢谢|多谢|感谢|辛苦了|こんにちは|ありがとう(ございます)?"
)
_GOODBYE = (
    r"(good)?bye|goodnight|see(you|ya)(later|soon|tomorrow)?|thatsall(fortoday|fornow)?"
    r"|再见|拜拜|晚安|下次见|回头见"
)
_PADDING = r"there|footnote|alot|somuch|verymuch|again|非常|啦|了|呀|啊|哦|你|您"
_COURTESY = re.compile(f"({_GREETING}|{_GOODBYE}|{_PADDING})+")


def is_small_talk(message: str) -> bool:
    letters = _letters(message)
    return len(letters) < 60 and bool(
        _COURTESY.fullmatch(letters) and re.search(f"{_GREETING}|{_GOODBYE}", letters)
    )


def is_goodbye(message: str) -> bool:
    return is_small_talk(message) and bool(re.search(_GOODBYE, _letters(message)))


def _letters(message: str) -> str:
    return re.sub(r"[\W_]", "", fold(message[:200]))
