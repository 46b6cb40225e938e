"""The OpenAPI document as a page. FastAPI's own pages would run scripts from a CDN next to the notes."""

import json
from collections.abc import Iterator
from html import escape

from assistant.locales import language, t
from assistant.workspace.documents import Json

_STYLE = (
    ":root{color-scheme:light dark}"
    "body{font:16px/1.5 system-ui;max-width:52rem;margin:2rem auto;padding:0 1rem}"
    "h3{font-family:monospace;margin:2rem 0 0;overflow-wrap:anywhere}p{margin:.3rem 0}"
    "th,td{text-align:left;vertical-align:top;padding:0 1rem 0 0;font:14px/1.6 monospace}"
)


def reference_page(document: Json) -> str:
    title = escape(document["info"]["title"])
    parts = [
        f'<!doctype html><html lang="{language()}"><meta charset="utf-8"><title>{title}</title>',
        f'<meta name="viewport" content="width=device-width"><style>{_STYLE}</style><h1>{title}</h1>',
        f'<p>{escape(document["info"]["description"])} <a href="openapi.json">openapi.json</a></p>',
    ]
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            parts.append(f"<h3>{method.upper()} {escape(path)}</h3><p>{escape(operation['summary'])}</p>")
            parts.append(_table(_operation_rows(operation)))
    parts.append(f"<h2>{t('api.shapes')}</h2>")
    for name, schema in document["components"]["schemas"].items():
        required = schema.get("required", ())
        rows = ((key + "?" * (key not in required), _type(s)) for key, s in schema["properties"].items())
        parts.append(f'<h3 id="{escape(name)}">{escape(name)}</h3>{_table(rows)}')
    return "\n".join(parts)


def _operation_rows(operation: Json) -> Iterator[tuple[str, str]]:
    for parameter in operation.get("parameters", ()):
        name = parameter["name"] + "?" * (not parameter["required"])
        yield f"{name} ({parameter['in']})", _type(parameter["schema"])
    for label, message in [("body", operation.get("requestBody")), *operation["responses"].items()]:
        if message:
            kinds = [
                _type(content["schema"]) if media == "application/json" else escape(media)
                for media, content in message.get("content", {}).items()
            ]
            yield label, " | ".join(kinds) or escape(message["description"])


def _table(rows: Iterator[tuple[str, str]]) -> str:
    return "<table>" + "".join(f"<tr><th>{escape(name)}<td>{html}" for name, html in rows) + "</table>"


def _type(schema: Json) -> str:
    if "$ref" in schema:
        name = escape(schema["$ref"].rpartition("/")[2])
        return f'<a href="#{name}">{name}</a>'
    if "anyOf" in schema:
        return " | ".join(map(_type, schema["anyOf"]))
    if choices := [schema["const"]] if "const" in schema else schema.get("enum"):
        return escape(" | ".join(map(json.dumps, choices)))
    return f"[{_type(schema['items'])}]" if "items" in schema else escape(schema.get("type", "any"))
