"""A model's messages at the door out: secrets leave as placeholders, and come back as they were."""

import re
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import TypeVar

from assistant.llm.messages import Message, Piece, Reply, Retry
from assistant.outbound.secrets import Secrets, each_string, in_json

M = TypeVar("M", bound=Message)
_LAST_WORD = re.compile(r"(?<![!-~])[!-~]{1,2000}\Z")


def masked(messages: Sequence[Message], secrets: Secrets) -> list[Message]:
    def learnt(text: str) -> str:
        secrets.learn(text)
        return text

    for message in messages:
        _changed(message, learnt)
    return [_changed(message, secrets.masked) for message in messages]


def restored(pieces: Generator[Piece, None, Reply], secrets: Secrets) -> Generator[Piece, None, Reply]:
    """A placeholder can arrive in parts, so a word is held back until it has ended."""
    held: Piece | None = None
    with closing(pieces):
        while True:
            try:
                piece = next(pieces)
            except StopIteration as end:
                yield from _released(held, secrets)
                reply: Reply = end.value
                return _changed(reply, secrets.restored)
            except Exception:
                yield from _released(held, secrets)
                raise
            if isinstance(piece, Retry) or type(piece) is not type(held):
                yield from _released(held, secrets)
            elif held:
                piece = replace(piece, text=held.text + piece.text)
            held = None
            if not isinstance(piece, Retry) and (word := _LAST_WORD.search(piece.text)):
                piece, held = replace(piece, text=piece.text[: word.start()]), replace(piece, text=word[0])
            yield from _released(piece, secrets)


def _released(piece: Piece | None, secrets: Secrets) -> list[Piece]:
    if isinstance(piece, Retry):
        return [piece]
    return [replace(piece, text=secrets.restored(piece.text))] if piece and piece.text else []


def _changed(message: M, change: Callable[[str], str]) -> M:
    if not isinstance(message, Reply):
        return replace(message, content=change(message.content))
    return replace(
        message,
        content=change(message.content),
        reasoning=change(message.reasoning),
        tool_calls=tuple(replace(c, arguments=in_json(c.arguments, change)) for c in message.tool_calls),
        passback=each_string(message.passback, change),
    )
