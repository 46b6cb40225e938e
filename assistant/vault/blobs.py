"""Takes out data that is not for reading, and keeps every line in its place."""

import re
import string

_BASE64_TO_X = bytes.maketrans(f"{string.ascii_letters}{string.digits}+/".encode(), b"x" * 64)
_DATA_URI = re.compile(r"(data:[\w.+/-]{0,80}(?:;[\w=.-]{1,40}){0,3};base64,)[A-Za-z0-9+/=%]+")
_BASE64 = re.compile(r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{200,}={0,2}")
_WRAPPED_BASE64 = re.compile(r"(?:^[A-Za-z0-9+/]{60,}\n){4,}(?:[A-Za-z0-9+/]*={1,2}(?=$|[)\"]))?", re.M)
_DRAWING = re.compile(
    r"^(?:%%\n)?(?:#{1,2} Drawing\n+```(?:compressed-)?json|```compressed-json)\n(?:(?!```).*\n)*+"
    r"(?:```(?:\n+%%)?|.*)",
    re.M,
)


def without_blobs(text: str) -> str:
    if "```compressed-json" in text or ("# Drawing\n" in text and "excalidraw" in text):
        text = _DRAWING.sub(_line_ends, text)
    # Few notes have such a run, and this finds it ten times faster than a regular expression.
    if b"x" * 60 in text.encode("utf-8", "replace").translate(_BASE64_TO_X):
        text = _BASE64.sub(_if_encoded, _WRAPPED_BASE64.sub(_if_encoded, text))
    return _DATA_URI.sub(r"\1", text) if ";base64," in text else text


def _line_ends(found: re.Match[str]) -> str:
    return "\n" * found[0].count("\n")


def _if_encoded(found: re.Match[str]) -> str:
    """A long number, a list of hashes or a gene sequence is text. Base64 mixes both cases."""
    return found[0] if found[0] in (found[0].lower(), found[0].upper()) else _line_ends(found)
