"""Markdown without what a reader doesn't see."""

import re

_LINK_ADDRESS = re.compile(r"\]\((?:[^()\s]|\([^()\s]{0,100}\)){1,2000}\)")
_WEB_ADDRESS = re.compile(r"<?https?://([^/\s<>]*)[^\s<>]*>?")
_BOOKKEEPING = re.compile(r"^[ \t]*(?:id|collapsed|heading|logseq\.[\w.-]+):: .*$", re.MULTILINE)
_DECORATION = re.compile(r"!?\[\[|\]\]|\{\{|\}\}|[`*]+|^[ \t]*(?:#{1,6} |[->] |[-+]{3,}$)", re.MULTILINE)
_NOT_PROSE = re.compile(
    r"\A(---|\+\+\+)\n(?s:.*?)\n\1[ \t]*$|^[ \t-]*(?:#{1,6} |[\w-]+:: ).*$|^\[[^^\]\n][^\]\n]*+\]: \S.*$"
    r"|!\[[^\]\n]{0,300}\](?:\([^)\n]{0,2000}\)(?:\{:[^}\n]{0,99}\})?|\])",
    re.MULTILINE,
)


def readable(text: str) -> str:
    text = _WEB_ADDRESS.sub(r"\1", _LINK_ADDRESS.sub("]", _BOOKKEEPING.sub("", text)))
    return re.sub(r"\s*\n\s*", "\n", _DECORATION.sub("", text)).strip()


def prose(text: str) -> str:
    """Without front matter, properties, headings, link definitions and images."""
    return _NOT_PROSE.sub("", text).strip()
