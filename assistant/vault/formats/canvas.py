"""The cards of an Obsidian canvas, from the top left, each with the arrows that leave it and have a label."""

import json
from collections import defaultdict
from typing import Any

from assistant.text.decoding import decode
from assistant.text.lines import one_line, plain_ends
from assistant.vault.formats import Part


def read(data: bytes) -> list[Part]:
    canvas = json.loads(decode(data).strip() or "{}", strict=False)
    cards = sorted(canvas.get("nodes") or (), key=lambda card: (card.get("y") or 0, card.get("x") or 0))
    numbers = {card.get("id"): number for number, card in enumerate(cards, 1)}
    arrows = defaultdict[object, list[str]](list)
    for edge in canvas.get("edges") or ():
        if label := edge.get("label"):
            # The other card's words are not repeated: cut short, a password would escape its mask.
            arrows[edge.get("fromNode")].append(
                f"{one_line(label, 2000)} → ({numbers.get(edge.get('toNode'), '?')})"
            )
    return [Part("\n\n".join([_text(card), *arrows[card.get("id")]]).strip()) for card in cards]


def _text(card: dict[str, Any]) -> str:
    match card:
        case {"type": "file", "file": str(file)}:
            return f"![[{file}{card.get('subpath') or ''}]]"
        case {"type": "group", "background": str(picture)}:
            return f"{_text(card | {'background': None})}\n\n![[{picture}]]"
        case {"type": "group", "label": str(label)}:
            return f"## {one_line(label, 2000)}"
        case {"text": str(text)} | {"url": str(text)}:
            return plain_ends(text)
    return ""
