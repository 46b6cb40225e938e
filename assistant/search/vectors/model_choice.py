"""Which embedding model `auto` means. The choice is stored, so a few new notes never restart the work."""

import sqlite3

from assistant.search.indexing.store import get_meta, set_meta

ENGLISH = "ibm-granite/granite-embedding-30m-english"
MULTILINGUAL = "ibm-granite/granite-embedding-107m-multilingual"
# Older and a little weaker, for a mirror that carries only the best-known models.
STAND_INS = {
    ENGLISH: "intfloat/e5-small-v2",
    MULTILINGUAL: "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}
# A share of notes in other languages that is more than a stray quotation or a wrong guess.
_MANY = 0.05


def note_languages(db: sqlite3.Connection) -> dict[str, int]:
    """Notes by language, the commonest first."""
    return dict(db.execute("SELECT language, count(*) FROM notes GROUP BY 1 ORDER BY 2 DESC").fetchall())


def many_foreign(languages: dict[str, int]) -> bool:
    total = sum(languages.values())
    return total - languages.get("English", 0) > _MANY * total


def reads_english_only(model: str) -> bool:
    return model in (ENGLISH, STAND_INS.get(ENGLISH))


def stored_choice(db: sqlite3.Connection) -> tuple[str, str] | None:
    """The model that answers searches, and the one being filled. They differ during a switch."""
    serving = get_meta(db, "serving model")
    return (serving, get_meta(db, "wanted model") or serving) if serving else None


def choose(db: sqlite3.Connection, interface_language: str) -> tuple[str, str]:
    if (stored := stored_choice(db)) is not None:
        return stored
    model = ENGLISH if interface_language == "en" and not many_foreign(note_languages(db)) else MULTILINGUAL
    set_meta(db, "serving model", model)
    return model, model


def want(db: sqlite3.Connection, model: str) -> None:
    set_meta(db, "wanted model", model)
    if stored_choice(db) is None:
        serve(db, model)


def serve(db: sqlite3.Connection, model: str) -> None:
    set_meta(db, "serving model", model)


def substitute(db: sqlite3.Connection, model: str, stand_in: str) -> None:
    db.execute("UPDATE meta SET value = ? WHERE key LIKE '% model' AND value = ?", (stand_in, model))
