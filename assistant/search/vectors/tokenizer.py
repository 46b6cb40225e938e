"""A model's tokenizer, with no wait for the pieces of its vocabulary that a text can't use.

Compiling a multilingual vocabulary takes a second, which is several times the rest of a search. So its pieces
are kept in SQLite, and a short text gets a tokenizer of just those that may occur in it. A piece that does
not occur has no say in where a text is split, so the tokens are the same.
"""

import json
import sqlite3
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import tokenizers
from filelock import FileLock

from assistant.search.indexing.store import IN_LIST, as_list

# A piece is looked up by so many of its first bytes.
_HEAD = 8
# A query costs a few milliseconds this way, however many there are.
_QUERY_LENGTH = 1000
# Byte-level pieces spell each byte as a character that prints.
_PRINTING = [*range(33, 127), *range(161, 173), *range(174, 256)]
_BYTES = {256 + at: byte for at, byte in enumerate(byte for byte in range(256) if byte not in _PRINTING)}

_EACH_BYTE = {
    "type": "BPE",
    "vocab": {f"<0x{byte:02X}>": byte for byte in range(256)},
    "merges": [],
    "byte_fallback": True,
}

_Json = dict[str, Any]


class Tokenizer:
    def __init__(self, file: Path, cache: Path) -> None:
        self._file, self._cache = file, cache
        self._whole: tokenizers.CompiledTokenizer | None = None
        self._compiling = threading.Lock()
        with FileLock(cache.with_suffix(".lock")):
            frame, facts = _frame_in(cache) or self._store()
        self._frame: _Json = frame
        # Its tokens are the bytes of a text as the model sees it, which the library gives in no other way.
        self._normalizer = _compile(frame | {"pre_tokenizer": None, "model": _EACH_BYTE})
        # The ids that go before a text, and those after it.
        self.opening: list[int] = facts["marks"][:1]
        self.closing: list[int] = facts["marks"][1:]
        # A character here costs about as much as a piece does there. Once that is spent, all is compiled.
        self._allowance: int = facts["size"] if facts["can_be_cut"] else -1

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        if (size := sum(map(len, texts))) > _QUERY_LENGTH:
            self._allowance -= size
        if self._whole is None and self._allowance >= 0 and size:
            with suppress(sqlite3.Error):  # The cache was cleared meanwhile.
                few, ids = self._cut_for(texts)
                return [[ids[at] for at in _ids(few, text)] for text in texts]
        return [_ids(self._compiled(), text) if text else [] for text in texts]

    def _compiled(self) -> tokenizers.CompiledTokenizer:
        with self._compiling:
            self._whole = self._whole or tokenizers.Tokenizer.from_file(self._file).compile()
        return self._whole

    def _cut_for(self, texts: Sequence[str]) -> tuple[tokenizers.CompiledTokenizer, list[int]]:
        """A tokenizer for these texts alone, and the model's id for each of its own."""
        normal = b" ".join(bytes(_ids(self._normalizer, text)) for text in texts)
        heads = {
            word[start : start + size].hex()
            for word in set(normal.split())
            for start in range(len(word))
            for size in range(1, min(_HEAD, len(word) - start) + 1)
        }
        with closing(_opened(self._cache)) as db:
            rows = db.execute(
                f"SELECT id, piece, more FROM pieces WHERE head {IN_LIST} ORDER BY id",
                (as_list(["", *heads]),),
            ).fetchall()
        ids, model = [row[0] for row in rows], dict(self._frame["model"])
        if model["type"] == "Unigram":
            model["vocab"] = [row[1:] for row in rows]
            model["unk_id"] = None if model["unk_id"] is None else ids.index(model["unk_id"])
        else:
            model["vocab"] = {row[1]: at for at, row in enumerate(rows)}
        if model["type"] == "BPE":
            merges = sorted(merge for *_, more in rows for merge in json.loads(more))
            model["merges"] = [pair for _, *pair in merges if all(part in model["vocab"] for part in pair)]
        return _compile(self._frame | {"model": model}), ids

    def _store(self) -> tuple[_Json, _Json]:
        config = json.loads(self._file.read_bytes())
        model, can_be_cut = config["model"], _can_be_cut(config)
        marks = self._compiled().encode("", padding=None, truncation=None).ids
        facts = {"marks": marks, "size": len(model["vocab"]), "can_be_cut": can_be_cut}
        frame = config | dict.fromkeys(("post_processor", "decoder", "padding", "truncation"))
        frame |= {
            "added_tokens": [],
            "model": {k: v for k, v in model.items() if k not in ("vocab", "merges")},
        }
        self._cache.unlink(missing_ok=True)
        with closing(sqlite3.connect(self._cache)) as db, db:
            db.execute("CREATE TABLE pieces (head, id, piece, more, PRIMARY KEY (head, id)) WITHOUT ROWID")
            db.execute("CREATE TABLE frame (json)")
            db.executemany(
                "INSERT INTO pieces VALUES (?, ?, ?, ?)", sorted(_rows(config)) if can_be_cut else []
            )
            db.execute("INSERT INTO frame VALUES (?)", (json.dumps([frame, facts]),))
        return frame, facts


def _frame_in(cache: Path) -> Any:
    """The tokenizer without its vocabulary, and some facts about it. None if the file is missing or torn."""
    with suppress(sqlite3.Error, TypeError, ValueError), closing(_opened(cache)) as db:
        return json.loads(db.execute("SELECT json FROM frame").fetchone()[0])


def _opened(cache: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{cache.absolute().as_uri()}?mode=ro", uri=True)


def _can_be_cut(config: _Json) -> bool:
    """Only if each piece is spelled as the text that it stands for."""
    model, splitter = config["model"], (config.get("pre_tokenizer") or {}).get("type")
    is_marked = model.get("end_of_word_suffix") or model.get("continuing_subword_prefix")
    spelled = {
        "BPE": splitter == "ByteLevel" and not is_marked,
        "Unigram": "ByteLevel" not in str(config.get("pre_tokenizer")),
        "WordPiece": splitter in ("BertPreTokenizer", "Whitespace"),
    }
    only_marks = all(token["special"] for token in config.get("added_tokens", ()))
    return bool(spelled.get(model.get("type")) and only_marks and not model.get("byte_fallback"))


def _rows(config: _Json) -> Iterator[tuple[str, int, str, object]]:
    """Each piece with its head, which is empty if every text needs it, and with its score or its merges."""
    model = config["model"]
    if model["type"] == "Unigram":
        # What an unknown character costs follows from the lowest score.
        needed = (model["unk_id"], min(enumerate(model["vocab"]), key=lambda entry: entry[1][1])[0])
        for at, (piece, score) in enumerate(model["vocab"]):
            yield "" if at in needed else _head(piece.replace("▁", " ").encode()), at, piece, score
    elif model["type"] == "WordPiece":
        for piece, at in model["vocab"].items():
            text = piece.removeprefix(model["continuing_subword_prefix"])
            yield "" if piece == model["unk_token"] else _head(text.encode()), at, piece, None
    else:
        merges = defaultdict(list)
        for rank, merge in enumerate(model["merges"]):
            left, right = merge.split(" ") if isinstance(merge, str) else merge
            merges[left + right].append((rank, left, right))
        for piece, at in model["vocab"].items():
            is_needed = len(piece) == 1 or piece == model["unk_token"]
            data = piece.translate(_BYTES).encode("latin-1", "ignore")
            yield "" if is_needed else _head(data), at, piece, json.dumps(merges[piece])


def _head(piece: bytes) -> str:
    return b"".join(piece.split()[:1])[:_HEAD].hex()


def _compile(config: _Json) -> tokenizers.CompiledTokenizer:
    return tokenizers.Tokenizer.from_str(json.dumps(config)).compile()


def _ids(tokenizer: tokenizers.CompiledTokenizer, text: str) -> list[int]:
    return tokenizer.encode(
        text, add_special_tokens=False, encode_special_tokens=True, padding=None, truncation=None
    ).ids
