"""Tool calls that a model wrote as text: in tags that the server failed to parse, or after "Action:"."""

import ast
import html
import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

from assistant.text.code import outside_code, unquoted

Tools = Sequence[dict[str, Any]]
# A tool's name and its arguments.
Call = tuple[str, str]

_BAR = r" ?[|｜‖]{1,2} ?"
_DSML = f"{_BAR}DSML{_BAR}"
_NAME = r"[\w.-]+"


# Where leaked markup starts. A few characters decide, so a stream need not hold much back.
START = (
    rf"< ?/?{_BAR}(?:DSML|tool[▁_ ]|end▁of)|<\|(?:open|close)\|>(?:tools|call|argument)"
    r"|</?tool_call>|<function="
)
# Wrappers and leftovers. They carry nothing, and models mix them up or leave them unclosed.
_WRAPPER = re.compile(
    rf"< ?/?{_BAR}(?:DSML|tool[▁_ ]|end▁of)[^<>]*>?|<\|(?:open|close)\|>[^<]*(?:<\|sep\|>)?"
    r"|</tool_call>|<tool_call>(?=\s*(?:<function=|<tool_call>|</tool_call>|\Z))",
    re.IGNORECASE,
)
# Whole JSON strings are stepped over, since one may quote the closing tag.
_JSON_BODY = r'(?P<body>(?:"(?:[^"\\\n]|\\.)*+"|(?!</?tool_call>).)*+)(?P<end></tool_call>)?'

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
# Before an answer and no call, these head an explanation that is meant for the user.
_OF_AN_EXPLANATION = ("想法", "思路")
_KINDS = "|".join(f"(?P<{kind}>{'|'.join(words)})" for kind, words in _WORDS.items())
_LABEL = outside_code(rf"^[ *#]{{0,6}}(?:{_KINDS})(?: ?\d)?[ *]{{0,3}}[:：](?:\*\*)?")
_ACTION = re.compile(
    r"(?:调用|使用)?\s*[`*]*(?P<name>[A-Za-z_][A-Za-z0-9_-]*+)[`*]*\s*(?:工具|を\w+)?[.。]?"
    r"(?:(?P<json>\{.*\})|\((?P<python>.*)\)|\[(?P<plain>.*)\])?`?[ \t\r]*(?:\n|\Z)",
    re.DOTALL,
)


def _token(name: str) -> str:
    return f"<{_BAR}{name.replace(' ', '[▁_ ]')}{_BAR}>"


def _k3(edge: str, name: str) -> str:
    return rf"<\|{edge}\|>{name}<\|sep\|>"


def read_markup(text: str, tools: Tools) -> tuple[list[Call], int]:
    """The calls in the markup that `text` starts with, and its length: 0 if it is prose after all."""
    for pattern, read in _FORMS:
        if match := pattern.match(text):
            return read(match, tools), match.end()
    wrapper = _WRAPPER.match(text)
    return [], wrapper.end() if wrapper else 0


def _dsml(match: re.Match[str], tools: Tools) -> list[Call]:
    name, body = _attributes(match["head"]).get("name"), (match["body"] or "").strip()
    closer = rf"< ?/{_DSML}parameter ?>"
    if not name or (match["body"] is not None and _cut_off(match, rf"{closer}|\A\s*\{{.*\}}")):
        return []
    if body.startswith("{"):
        return [(name, body)]
    arguments = {}
    for head, text in re.findall(rf"(?s)<{_DSML}parameter([^>]*)>(.*?){closer}", body):
        attributes = _attributes(head)
        arguments[attributes.get("name", "")] = _value(text, attributes.get("string") == "true")
    return [(name, _dumped(arguments))]


def _tokens(match: re.Match[str], tools: Tools) -> list[Call]:
    """DeepSeek before DSML, and Kimi K2."""
    parts = re.split(f"{_token('tool sep')}|{_token('tool call argument begin')}", match["body"], maxsplit=1)
    if len(parts) < 2 or _cut_off(match, r"\}|\}\s*```"):
        return []
    name, arguments = map(str.strip, parts)
    if name == "function":
        name, _, arguments = arguments.partition("\n")
    name = re.sub(r"^functions\.|:\d+$", "", name.strip())
    return [(name, re.sub(r"\A```(?:json)?|```\Z", "", arguments.strip()).strip())] if name else []


def _kimi_k3(match: re.Match[str], tools: Tools) -> list[Call]:
    closer = _k3("close", "argument")
    if not (name := _attributes(match["head"]).get("tool")) or _cut_off(match, closer):
        return []
    arguments = {}
    for head, text in re.findall(f"(?s){_k3('open', 'argument([^<]*)')}(.*?){closer}", match["body"]):
        attributes = _attributes(head)
        arguments[html.unescape(attributes.get("key", ""))] = _value(text, attributes.get("type") == "string")
    return [(html.unescape(name), _dumped(arguments))]


def _qwen(match: re.Match[str], tools: Tools) -> list[Call]:
    if not match["name"] or _cut_off(match, "</parameter>"):
        return []
    if (body := match["body"].strip()).startswith("{"):
        return [(match["name"], body)]
    pairs = re.findall(r"(?s)<parameter=([^>]+)>\n?(.*?)\n?(?:</parameter>|(?=<parameter=)|\Z)", body)
    return [_by_schema(match["name"], pairs, tools)]


def _glm(match: re.Match[str], tools: Tools) -> list[Call]:
    pairs = re.findall(r"(?s)<arg_key>(.*?)</arg_key>\s*<arg_value>(.*?)</arg_value>", match["body"])
    return [] if _cut_off(match, "</arg_value>") else [_by_schema(match["name"], pairs, tools)]


def _hermes(match: re.Match[str], tools: Tools) -> list[Call]:
    return _json_calls(re.sub(r"\A```(?:json)?|```\Z", "", match["body"].strip()), repair=bool(match["end"]))


def _until(closer: str, following: str = "(?!)") -> str:
    """A body, ended by its closer or, where the model left that out, by what follows."""
    return rf"(?P<body>.*?)(?:(?P<end>{closer})|(?={following})|\Z)"


_DSML_END = _until(rf"< ?/{_DSML}invoke ?>", rf"<{_DSML}invoke|< ?/{_DSML}\w*calls")
_FORMS: list[tuple[re.Pattern[str], Callable[[re.Match[str], Tools], list[Call]]]] = [
    (re.compile(pattern, re.DOTALL), read)
    for pattern, read in (
        (rf"<{_DSML}invoke(?P<head>[^>]*?)(?:/>|>{_DSML_END})", _dsml),
        (_token("tool call begin") + _until(_token("tool call end"), _token("tool call begin")), _tokens),
        (_k3("open", "call(?P<head>[^<]*)") + _until(_k3("close", "call")), _kimi_k3),
        (rf"<function=(?:(?P<name>{_NAME})>|[\w.-]*\Z)" + _until("</function>|</tool_call>"), _qwen),
        (rf"<tool_call>\s*(?P<name>{_NAME})\s*(?=<arg_|</tool_call>|\Z)" + _until("</tool_call>"), _glm),
        (rf"<tool_call>(?=\s*(?:[{{\[]|```)){_JSON_BODY}", _hermes),
    )
]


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
    opens_with_thought = labels and not opening and labels[0]["thought"] not in (None, *_OF_AN_EXPLANATION)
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
        elif not calls and kind == "answer" and opens_with_thought:
            return "\n\n".join(filter(None, said)), text[label.end() :].strip(), []
        elif not calls:
            said.append(body if kind == "thought" else f"{label[0]} {body}")
    return ("", "\n\n".join(filter(None, said)), calls) if calls else ("", text, [])


def _json_calls(text: str, repair: bool) -> list[Call]:
    """Calls written as objects that hold both the name and the arguments."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        import json_repair

        try:
            value = json_repair.loads(text) if repair else None
        except (ValueError, RecursionError):
            return []
    calls = []
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, dict) and isinstance(name := item.get("name") or item.get("action"), str):
            arguments = item.get("arguments") or item.get("parameters") or item.get("action_input") or {}
            calls.append((name, arguments if isinstance(arguments, str) else _dumped(arguments)))
    return calls


def _parameters_of(name: str, tools: Tools) -> dict[str, Any] | None:
    schemas = {tool["function"]["name"]: tool["function"].get("parameters", {}) for tool in tools}
    return schemas.get(name)


def _dumped(arguments: Any) -> str:
    return json.dumps(arguments, ensure_ascii=False)


def _value(text: str, is_string: bool) -> Any:
    try:
        return text if is_string else json.loads(text)
    except (ValueError, RecursionError):
        return text


def _by_schema(name: str, pairs: list[tuple[str, str]], tools: Tools) -> Call:
    """For the forms whose values carry no type."""
    properties = (_parameters_of(name, tools) or {}).get("properties", {})
    arguments = {}
    for key, text in pairs:
        schema = properties.get(key, {})
        is_string = any("string" in option.get("type", "") for option in schema.get("anyOf", [schema]))
        arguments[key] = _value(text, is_string)
    return name, _dumped(arguments)


def _attributes(text: str) -> dict[str, str]:
    return dict(re.findall(r"""(\w+)\s*=\s*["']([^"']*)""", text))


def _cut_off(match: re.Match[str], last_closer: str) -> bool:
    """A call that stops inside a value is dropped: half a note must not be written."""
    return not match["end"] and not re.search(rf"(?:{last_closer})\s*\Z", match["body"])


def _calls(action: str, given: str | None, tools: Tools) -> list[Call]:
    if (written := _unfenced(action)).startswith("{"):
        known = [
            call for call in _json_calls(written, repair=True) if _parameters_of(call[0], tools) is not None
        ]
        return [(name, _arguments(name, arguments, tools)) for name, arguments in known]
    match = _ACTION.match(action)
    if not match or (given is None and _parameters_of(match["name"], tools) is None):
        return []
    name = match["name"]
    if _parameters_of(name, tools) is None and "_" not in name and not _unfenced(given or "").startswith("{"):
        return []
    if match["python"]:
        with suppress(SyntaxError, ValueError, TypeError, RecursionError):
            parsed = ast.parse(f"f({match['python']})", mode="eval").body
            if isinstance(parsed, ast.Call) and parsed.keywords:
                values = dict(zip(_order(name, tools), parsed.args, strict=False))
                values |= {keyword.arg or "": keyword.value for keyword in parsed.keywords}
                return [(name, _dumped({key: ast.literal_eval(value) for key, value in values.items()}))]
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
    return _dumped(dict.fromkeys(_order(name, tools)[:1], value) if value.lower() not in ("", "none") else {})


def _order(name: str, tools: Tools) -> list[str]:
    schema = _parameters_of(name, tools) or {}
    return list(dict.fromkeys([*schema.get("required", ()), *schema.get("properties", ())]))


def _unfenced(text: str) -> str:
    fenced = re.match(r"(?s)(`+)(?:json)?(.*?)\1", text)
    return (fenced[2] if fenced else text).strip()
