import ctypes
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import chromadb
import numpy as np

from assistant.config import windows
from assistant.search.vectors.chroma import Chroma


def test_on_windows_chroma_opens_a_chinese_path_by_its_short_name(tmp_path, monkeypatch):
    """Its vector index takes paths as narrow strings. A link stands in for the short name."""
    opened, client = [], chromadb.PersistentClient

    def short_name(path, buffer, size):
        (tmp_path / "BIJI~1").symlink_to(Path(path))
        buffer.value = str(tmp_path / "BIJI~1")
        return len(buffer.value)

    kernel = SimpleNamespace(kernel32=SimpleNamespace(GetShortPathNameW=short_name))
    monkeypatch.setattr(windows, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(ctypes, "windll", kernel, raising=False)
    monkeypatch.setattr(
        chromadb, "PersistentClient", lambda *given: opened.append(given[0]) or client(*given)
    )

    with closing(Chroma(tmp_path / "笔记" / "model", None)) as chroma:
        with chroma.use("vectors") as collection:
            collection.put([7], np.ones((1, 4), np.float32))
        assert opened == [tmp_path / "BIJI~1"] and chroma.is_intact("vectors")
    assert (tmp_path / "笔记/model/chroma.sqlite3").exists()
