"""A turn as parts that are short enough to quote, and that hold all its text between them."""

import re
from collections.abc import Iterator

from assistant.llm.tokens import estimate_tokens

_PART_TOKENS = 300
# What a part of one side shows of the other, so that it makes sense alone.
_GLIMPSE_TOKENS = 50
_OVERLAP_TOKENS = 40
_SENTENCE_END = re.compile(r"(?<=[\n。！？；])|(?<=[.!?] )")
# A word, or a few characters of a script that has no spaces.
_RUN = re.compile(r"[!-~\u00a1-\u052f]{1,100}\s?|[^!-~\u00a1-\u052f]{1,8}")


def split_turn(question: str, answer: str) -> list[tuple[str, str]]:
    """Each part's text, and the share of it that no glimpse repeats. The first holds the answer's start."""
    question, answer = question.strip(), answer.strip()
    if estimate_tokens(question + answer) <= _PART_TOKENS:
        return [(_exchange(question, answer), f"{question}\n{answer}")]
    asked, answered = _glimpse(question), _glimpse(answer)
    parts = []
    if answered != answer:
        parts += [(_exchange(asked, piece), piece) for piece in _pieces(answer)]
        parts[0] = (parts[0][0], f"{asked}\n{parts[0][1]}")
    if asked != question:
        parts += [(_exchange(piece, answered), piece) for piece in _pieces(question)]
        if answered == answer:
            parts[0] = (parts[0][0], f"{parts[0][1]}\n{answer}")
    return parts


def _exchange(question: str, answer: str) -> str:
    return f"User: {question}\nAssistant: {answer}".rstrip()


def _glimpse(text: str) -> str:
    return text if estimate_tokens(text) <= _GLIMPSE_TOKENS else next(_pieces(text, _GLIMPSE_TOKENS))


def _pieces(text: str, room: int = _PART_TOKENS - _GLIMPSE_TOKENS) -> Iterator[str]:
    """An ellipsis marks each cut. A piece repeats the end of the one before, so no detail is cut in two."""
    held: list[tuple[str, int]] = []
    used, opening = 0, ""
    for unit in _units(text, room // 3):
        size = estimate_tokens(unit)
        if held and used + size > room:
            yield opening + "".join(words for words, _ in held).strip() + " …"
            opening = "… "
            while used > _OVERLAP_TOKENS:
                used -= held.pop(0)[1]
        held.append((unit, size))
        used += size
    yield opening + "".join(words for words, _ in held).strip()


def _units(text: str, room: int) -> Iterator[str]:
    for sentence in filter(None, _SENTENCE_END.split(text)):
        if estimate_tokens(sentence) <= room:
            yield sentence
        else:
            yield from _RUN.findall(sentence)
