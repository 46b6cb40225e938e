"""A rough guess at a text's language: enough to pick an embedding model, and to tell the agent."""

import re
from collections import Counter

_SAMPLE = 1200
_SCRIPTS = {
    "Chinese": "\u3400-\u9fff",
    "Japanese": "\u3041-\u30fa",
    "Korean": "\uac00-\ud7af",
    "Cyrillic-script": "\u0400-\u04ff",
    "Arabic-script": "\u0620-\u06ff",
    "Greek": "\u0386-\u03ce",
    "Hebrew": "\u05d0-\u05ea",
    "Indic-script": "\u0900-\u0df3",
    "Thai": "\u0e01-\u0e4e",
}
_SCRIPT_RUN = re.compile("|".join(f"([{letters}]+)" for letters in _SCRIPTS.values()))
_ANY_SCRIPT = re.compile(f"[{''.join(_SCRIPTS.values())}]+")
_COMMON_WORDS = {
    "English": "the and of to is that with for this are was what when how which from it you",
    "German": "der das und ist nicht ein eine mit für von zu auf ich wird wie wann einen",
    "French": "le les des une est dans pour avec sur qui pas du au je quand sont",
    "Spanish": "el los las una del por cómo qué cuándo más está pero muy",
    "Portuguese": "um uma não com são mais dos ao você também",
    "Italian": "il di che gli della è sono nel anche più",
    "Dutch": "het een van niet voor zijn naar ik wordt bij",
    "Polish": "się nie jest że oraz dla przez jak",
    "Turkish": "bir için ile bu olarak değil nasıl",
    "Indonesian": "yang dan untuk dengan dari ini tidak",
    "Swedish": "och att är för inte ett från",
    "Vietnamese": "và của là không được trong một",
}
_LANGUAGE_OF = {word: name for name, words in _COMMON_WORDS.items() for word in words.split()}


def script_of(language: str) -> str:
    """Texts in different scripts share few words, whatever they are about."""
    return "Latin" if language in _COMMON_WORDS else "Chinese" if language == "Japanese" else language


def language_of(text: str) -> str:
    text = text[:_SAMPLE].lower()
    if not text.isascii() and (runs := _SCRIPT_RUN.findall("".join(_ANY_SCRIPT.findall(text)))):
        sizes = dict(zip(_SCRIPTS, [len("".join(parts)) for parts in zip(*runs, strict=True)], strict=True))
        if sizes["Japanese"] * 5 > sizes["Chinese"]:
            sizes["Japanese"] += sizes["Chinese"]
        script = max(sizes, key=sizes.__getitem__)
        # Notes in other scripts are full of English names, code and addresses.
        if sizes[script] * 2 >= len(re.findall(r"[a-z]+", text)):
            return script
    votes = Counter([_LANGUAGE_OF[word] for word in text.split() if word in _LANGUAGE_OF])
    best, count = (votes.most_common(1) or [("English", 0)])[0]
    return best if count >= 2 and count > votes["English"] else "English"
