"""Reads the tool calls that a model wrote in its own tags, and that the server failed to parse."""

import html
import json
import re
from collections.abc import Callable, Sequence
from typing import Any

Tools = Sequence[dict[str, Any]]
# A tool's name and its arguments.
Call = tuple[str, str]

_BAR = r" ?[|｜‖]{1,2} ?"
_DSML = f"{_BAR}DSML{_BAR}"
_NAME = r"[\w.-]+"


def _token(name: str) -> str:
    return f"<{_BAR}{name.replace(' ', '[▁_ ]')}{_BAR}>"


def _k3(edge: str, name: str) -> str:
    return rf"<\|{edge}\|>{name}<\|sep\|>"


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


def read_markup(text: str, tools: Tools) -> tuple[list[Call], int]:
    """The calls in the markup that `text` starts with, and its length: 0 if it is prose after all."""
    for pattern, read in _FORMS:
        if match := pattern.match(text):
            return read(match, tools), match.end()
    wrapper = _WRAPPER.match(text)
    return [], wrapper.end() if wrapper else 0


def json_calls(text: str, repair: bool) -> list[Call]:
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
            calls.append((name, arguments if isinstance(arguments, str) else dumped(arguments)))
    return calls


def parameters_of(name: str, tools: Tools) -> dict[str, Any] | None:
    schemas = {tool["function"]["name"]: tool["function"].get("parameters", {}) for tool in tools}
    return schemas.get(name)


def dumped(arguments: Any) -> str:
    return json.dumps(arguments, ensure_ascii=False)


def _value(text: str, is_string: bool) -> Any:
    try:
        return text if is_string else json.loads(text)
    except (ValueError, RecursionError):
        return text


def _by_schema(name: str, pairs: list[tuple[str, str]], tools: Tools) -> Call:
    """For the forms whose values carry no type."""
    properties = (parameters_of(name, tools) or {}).get("properties", {})
    arguments = {}
    for key, text in pairs:
        schema = properties.get(key, {})
        is_string = any("string" in option.get("type", "") for option in schema.get("anyOf", [schema]))
        arguments[key] = _value(text, is_string)
    return name, dumped(arguments)


def _attributes(text: str) -> dict[str, str]:
    return dict(re.findall(r"""(\w+)\s*=\s*["']([^"']*)""", text))


def _cut_off(match: re.Match[str], last_closer: str) -> bool:
    """A call that stops inside a value is dropped: half a note must not be written."""
    return not match["end"] and not re.search(rf"(?:{last_closer})\s*\Z", match["body"])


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
    return [(name, dumped(arguments))]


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
    return [(html.unescape(name), dumped(arguments))]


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
    return json_calls(re.sub(r"\A```(?:json)?|```\Z", "", match["body"].strip()), repair=bool(match["end"]))


def _until(closer: str, following: str = "(?!)") -> str:
    """A body, ended by its closer or, where the model left that out, by what follows."""
    return rf"(?P<body>.*?)(?:(?P<end>{closer})|(?={following})|\Z)"


_DSML_END = _until(rf"< ?/{_DSML}invoke ?>", rf"<{_DSML}invoke|< ?/{_DSML}\w*calls")
# Whole JSON strings are stepped over, since one may quote the closing tag.
_JSON_BODY = r'(?P<body>(?:"(?:[^"\\\n]|\\.)*+"|(?!</?tool_call>).)*+)(?P<end></tool_call>)?'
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
