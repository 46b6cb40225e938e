"""Reads the plain "Thought: / Action:" style that some models fall back on."""

import ast
import json
import re
from contextlib import suppress
from itertools import pairwise

from assistant.llm.parsing.tool_calls import Call, Tools, dumped, json_calls, parameters_of
from assistant.text.code import outside_code, unquoted

_WORDS = {
    "thought": ("thought", "思考", "想法", "思路", "考え"),
    "action": ("action", "行动", "动作", "行動", "動作", "アクション"),
    "input": (
        "action input",
        "行动输入",
        "动作输入",
        "行動輸入",
        "参数",
        "行動入力",
        "アクション入力",
        "引数",
    ),
    "observation": ("observation", "观察", "观察结果", "觀察", "観察", "観察結果"),
    "answer": ("final answer", "answer", "最终答案", "最终回答", "答案", "回答", "最終回答", "最終的な答え"),
}
_KINDS = "|".join(f"(?P<{kind}>{'|'.join(words)})" for kind, words in _WORDS.items())
_LABEL = outside_code(rf"^[ *#]{{0,6}}(?:{_KINDS})(?: ?\d)?[ *]{{0,3}}[:：](?:\*\*)?")
_ACTION = re.compile(
    r"(?:调用|使用)?\s*[`*]*(?P<name>[A-Za-z_][A-Za-z0-9_-]*+)[`*]*\s*(?:工具|を\w+)?[.。]?"
    r"(?:(?P<json>\{.*\})|\((?P<python>.*)\)|\[(?P<plain>.*)\])?`?[ \t\r]*(?:\n|\Z)",
    re.DOTALL,
)


def before_labels(text: str) -> str:
    """The start of an unfinished text that can be shown, whatever follows."""
    for label in unquoted(_LABEL, text):
        if label.lastgroup in ("thought", "action"):
            return text[: label.start()].rstrip()
    earlier, _, line = text.rpartition("\n")
    begun = line.lstrip(" *#").rstrip(" *0123456789").lower()
    undecided = any(word.startswith(begun) for word in _WORDS["thought"] + _WORDS["action"])
    return earlier.rstrip() if undecided else text


def read_labels(text: str, tools: Tools) -> tuple[str, str, list[Call]]:
    """Reasoning, content and calls. A text that merely has such a label, like a to-do list, stays whole."""
    labels = list(unquoted(_LABEL, text))
    ends = [*(label.start() for label in labels), len(text)]
    opening = text[: ends[0]].strip()
    parts = [
        (label.lastgroup, text[label.end() : end].strip())
        for label, end in zip(labels, ends[1:], strict=True)
    ]
    calls: list[Call] = []
    said = [opening]
    for label, ((kind, body), (next_kind, next_body)) in zip(
        labels, pairwise([*parts, ("", "")]), strict=True
    ):
        if calls and kind in ("observation", "answer"):
            # The model made up the result, and all that follows rests on it.
            break
        if kind == "action" and (found := _calls(body, next_body if next_kind == "input" else None, tools)):
            calls += found
        elif not calls and kind == "answer" and parts[0][0] == "thought" and not opening:
            return "\n\n".join(filter(None, said)), text[label.end() :].strip(), []
        elif not calls:
            said.append(body if kind == "thought" else f"{label[0]} {body}")
    return ("", "\n\n".join(filter(None, said)), calls) if calls else ("", text, [])


def _calls(action: str, given: str | None, tools: Tools) -> list[Call]:
    if (written := _unfenced(action)).startswith("{"):
        known = [
            call for call in json_calls(written, repair=True) if parameters_of(call[0], tools) is not None
        ]
        return [(name, _arguments(name, arguments, tools)) for name, arguments in known]
    match = _ACTION.match(action)
    if not match or (given is None and parameters_of(match["name"], tools) is None):
        return []
    name = match["name"]
    if parameters_of(name, tools) is None and "_" not in name and not _unfenced(given or "").startswith("{"):
        return []
    if match["python"]:
        with suppress(SyntaxError, ValueError, TypeError, RecursionError):
            parsed = ast.parse(f"f({match['python']})", mode="eval").body
            if isinstance(parsed, ast.Call) and parsed.keywords:
                values = dict(zip(_order(name, tools), parsed.args, strict=False))
                values |= {keyword.arg or "": keyword.value for keyword in parsed.keywords}
                return [(name, dumped({key: ast.literal_eval(value) for key, value in values.items()}))]
    return [
        (name, _arguments(name, given or match["json"] or match["python"] or match["plain"] or "", tools))
    ]


def _arguments(name: str, written: str, tools: Tools) -> str:
    if (written := _unfenced(written)).startswith("{"):
        with suppress(ValueError, RecursionError):
            return written[: json.JSONDecoder().raw_decode(written)[1]]
        return written
    # A bare value is for the tool's first parameter.
    value = written.partition("\n")[0].strip().strip("\"'“”「」")
    return dumped(dict.fromkeys(_order(name, tools)[:1], value) if value.lower() not in ("", "none") else {})


def _order(name: str, tools: Tools) -> list[str]:
    schema = parameters_of(name, tools) or {}
    return list(dict.fromkeys([*schema.get("required", ()), *schema.get("properties", ())]))


def _unfenced(text: str) -> str:
    fenced = re.match(r"(?s)(`+)(?:json)?(.*?)\1", text)
    return (fenced[2] if fenced else text).strip()
