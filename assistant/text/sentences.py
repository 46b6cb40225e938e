"""Where sentences end."""

import re

_SENTENCE_END = re.compile(
    r"(?<=[。！？；])(?![”」）])|(?<=[。！？][”」）])|\n+"
    r"|(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[DMS][rst]\.)(?<!\bMrs\.)(?<!\bvs\.)(?<!\d\.\d)[ \t]+(?=[^a-z\s])"
)


def sentences(text: str) -> list[str]:
    return [sentence for part in _SENTENCE_END.split(text) if (sentence := part.strip())]
