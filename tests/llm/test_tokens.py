import base64
import hashlib
import threading

import pytest

from assistant.llm import tokens
from assistant.llm.tokens import TokenCounter, estimate_tokens
from tests.servers.loopback import LoopbackServer

# Every byte is a token, and nothing else is.
VOCABULARY = b"".join(b"%s %d\n" % (base64.b64encode(bytes([n])), n) for n in range(256))


class Mirror(LoopbackServer):
    def __init__(self):
        super().__init__()
        self.content, self.downloads, self.open = VOCABULARY, 0, threading.Event()
        self.open.set()

    def handle(self, http, body):
        self.downloads += 1
        self.open.wait(30)
        http.send(200, self.content)


@pytest.fixture
def mirror(monkeypatch):
    monkeypatch.setattr(tokens, "VOCABULARY_SHA256", hashlib.sha256(VOCABULARY).hexdigest())
    with Mirror() as server:
        yield server


def loaded(folder, url):
    counter = TokenCounter(folder, url)
    counter.load_in_background().join()
    return counter


def test_the_estimate_stands_in_until_the_vocabulary_arrives(mirror, tmp_path):
    mirror.open.clear()
    counter = TokenCounter(tmp_path, mirror.origin)
    counter.load_in_background()
    assert (counter.exact, counter.count("green tea")) == (False, 2)
    mirror.open.set()
    counter.load_in_background().join()
    assert (counter.exact, counter.count("green tea"), counter.count("<|endoftext|>")) == (True, 9, 13)


def test_the_vocabulary_is_fetched_once_and_again_if_damaged(mirror, tmp_path):
    folder = tmp_path / "new"
    assert [loaded(folder, mirror.origin).exact for _ in range(2)] == [True, True]
    assert mirror.downloads == 1
    next(folder.iterdir()).write_bytes(VOCABULARY[:100])
    assert (loaded(folder, mirror.origin).exact, mirror.downloads) == (True, 2)


def test_a_wrong_download_is_neither_used_nor_kept(mirror, tmp_path):
    mirror.content = b"<html>Sign in to this network</html>"
    assert not loaded(tmp_path / "new", mirror.origin).exact
    assert not (tmp_path / "new").exists()


# The counts are o200k_base's.
@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("", 0),
        ("Prune the apple tree in late winter, before the buds open, and never take more than a third.", 22),
        ("苹果树应该在冬末发芽之前修剪，每次剪掉的枝条不要超过三分之一。", 24),
    ],
)
def test_the_estimate_suits_english_and_chinese(text, count):
    assert estimate_tokens(text) == pytest.approx(count, rel=0.2)
