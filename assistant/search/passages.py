"""A chunk as it is matched and embedded: without the markup that a reader doesn't see."""

import hashlib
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
_SENTENCE_END = re.compile(
    r"(?<=[。！？；])(?![”」）])|(?<=[。！？][”」）])|\n+"
    r"|(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[DMS][rst]\.)(?<!\bMrs\.)(?<!\bvs\.)(?<!\d\.\d)[ \t]+(?=[^a-z\s])"
)


def readable(text: str) -> str:
    text = _WEB_ADDRESS.sub(r"\1", _LINK_ADDRESS.sub("]", _BOOKKEEPING.sub("", text)))
    return re.sub(r"\s*\n\s*", "\n", _DECORATION.sub("", text)).strip()


def prose(text: str) -> str:
    """Without front matter, properties, headings, link definitions and images."""
    return _NOT_PROSE.sub("", text).strip()


def sentences(text: str) -> list[str]:
    return [sentence for part in _SENTENCE_END.split(text) if (sentence := part.strip())]


def passage_text(title: str, heading: str, text: str) -> str:
    """What is embedded: a first line that says where the chunk stands, then the chunk."""
    body = readable(text)
    for known in (title, heading.rpartition(" > ")[2]):
        body = body.removeprefix(f"{known}\n")
    return f"{title} > {heading}\n{body}" if heading else f"{title}\n{body}"


def passage_key(title: str, heading: str, text: str) -> int:
    digest = hashlib.blake2b(f"{title}\0{heading}\0{text}".encode(errors="replace"), digest_size=8)
    return int.from_bytes(digest.digest(), signed=True)
