"""An Org file as the Markdown outline that Logseq would write for it. Each line keeps its number."""

import re
from collections.abc import Iterator

from assistant.text.decoding import decode
from assistant.text.lines import split_lines
from assistant.vault.formats import Part

_HEADLINE = re.compile(r"(\*+)(?: +(.*?))?(?: +:([\w@#%:/-]+):)?")
_SETTING = re.compile(r"#\+([\w-]+): *(.*)|:(?!LOGBOOK:|END:)([\w.-]+):(?: +(.*))?", re.IGNORECASE)
_CODE = re.compile(r"#\+(BEGIN|END)_(?:SRC|EXAMPLE)\b *(\w*).*", re.IGNORECASE)
_LINK = re.compile(r"\[\[(?:file:)?([^\[\]]+)\](?:\[([^\[\]]*)\])?\]")


def read(data: bytes) -> list[Part]:
    return [Part("\n".join(_lines(decode(data))))]


def _lines(text: str) -> Iterator[str]:
    indent, in_code, in_drawer = "", False, False
    for line in split_lines(text):
        bare = line.strip()
        if code := _CODE.fullmatch(bare):
            in_code = code[1].upper() == "BEGIN"
            yield f"{indent}```{code[2]}"
        elif in_code:
            yield indent + line
        elif bare.upper() == ":PROPERTIES:" or (in_drawer and bare.upper() == ":END:"):
            in_drawer = not in_drawer
            yield ""
        elif line[:1] == "*" and (headline := _HEADLINE.fullmatch(" ".join(bare.split()))):
            tabs, tags = "\t" * (len(headline[1]) - 1), (headline[3] or "").split(":")
            indent = f"{tabs}  "
            yield " ".join([f"{tabs}-", _linked(headline[2] or ""), *(f"#{tag}" for tag in tags if tag)])
        elif setting := _SETTING.fullmatch(bare):
            name, value = (setting[1] or setting[3]).lower(), setting[2] or setting[4] or ""
            if name == "filetags":
                name, value = "tags", ", ".join(value.replace(":", " ").split())
            yield f"{indent}{name}:: {'true' if value == 't' else _linked(value)}"
        else:
            yield indent + _linked(line.replace("+", "|") if bare.startswith("|-") else line) if bare else ""


def _linked(text: str) -> str:
    def link(found: re.Match[str]) -> str:
        target, label = found.groups()
        if "://" in target:
            return f"[{label or target}]({target})"
        return f"[[{target}|{label}]]" if label else f"[[{target}]]"

    return _LINK.sub(link, text)
