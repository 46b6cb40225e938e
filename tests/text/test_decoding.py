import codecs
import random

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from assistant.edits.splices import NoteText, Refused, Splice
from assistant.text.decoding import decode, decode_exactly

SIMPLIFIED = [
    "下周三去医院复查膝盖",
    "买牛奶",
    "# 相册\n用 Docker 部署了家里的相册。\n",
    "NOTES_DIR=D:\\笔记\n",
]
TRADITIONAL = ["下週三去醫院複查膝蓋", "買牛奶", "你好", "# 相簿\n用 Docker 部署了家裡的相簿。\n"]
WESTERN = [
    "café",
    "Crème brûlée à 5 €",
    "It’s 20°C — “warm”",
    "Größe: 3 m²",
    "¿Mañana? Ação",
    "£5 for a cœur",
]
JAPANESE = "# 会議\n\n予算は三百万円です。\n"
LITHUANIAN = "# Pirkiniai\n\n„Ąžuolas“ – sūris, duona ir kiaušiniai.\n"
SAVED = [
    *(
        (text, "gb18030")
        for text in [*SIMPLIFIED, "這是我們的會議記錄，請大家確認。", "今天种下了一棵小树🌱"]
    ),
    *((text, "big5") for text in TRADITIONAL),
    *((text, "cp1252") for text in WESTERN),
    *(
        (text, encoding)
        for text in ["Prune in February.\r\n", "Hi", "Привет, мир\n", "नमस्ते दुनिया\n", *SIMPLIFIED[::2]]
        for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32")
    ),
    (SIMPLIFIED[2], "utf-16-le"),
    (SIMPLIFIED[2], "utf-16-be"),
    (JAPANESE, "euc_jp"),
    (LITHUANIAN, "cp1257"),
    ("Trešdien jāiet uz slimnīcu pārbaudīt ceļgalu.", "cp1257"),
    ("W środę trzeba pójść do szpitala.", "cp1250"),
    ("Çarşamba günü hastaneye gideceğim.", "cp1254"),
    ("来週の水曜日に病院へ行きます。", "cp932"),
    ("다음 주 수요일에 병원에 가서 무릎 검사를 한다.", "cp949"),
    ("В среду нужно сходить в больницу и проверить колено, а потом купить молока.", "cp1251"),
]


@pytest.mark.parametrize(("text", "encoding"), SAVED)
def test_a_short_note_reads_the_same_in_any_encoding_and_writes_back_exactly(text, encoding):
    data = text.encode(encoding)
    assert decode(data) == text
    exact = decode_exactly(data)
    assert exact.encode(exact.text) == data


def appended(data, text):
    source = NoteText("note.md", data)
    return source.spliced(Splice(len(source.text), len(source.text), text))


@pytest.mark.parametrize(
    ("text", "more", "encoding"),
    [
        (JAPANESE, "次の会議は金曜日です。", "euc_jp"),
        (LITHUANIAN, "Dar reikia „ančių“ ir žąsų.", "cp1257"),
        ("\ufeff" + SIMPLIFIED[2], "周末再备份一次。", "gb18030"),
        ("\ufeffHi", "é", "utf-16-be"),
    ],
)
def test_an_append_is_written_in_the_notes_own_encoding(text, more, encoding):
    assert decode(text.encode(encoding)) == text.removeprefix("\ufeff")
    assert appended(text.encode(encoding), more) == (text + more).encode(encoding)


@pytest.mark.parametrize(
    "data",
    [
        "Prune in February.\n".encode("utf-16-le"),
        "Hi".encode("utf-16-be"),
        "Un café à Paris. It".encode() + b"\x92s good.",
        codecs.BOM_UTF8 + b"It\x92s good.",
        "下周三去医院复查膝盖，记得带上片子".encode()[:-1],
        "Prune in February.".encode("utf-16")[:-1],
    ],
    ids=["no-mark", "no-mark-short", "stray-byte", "mark-and-stray-byte", "cut-utf-8", "cut-utf-16"],
)
def test_an_append_that_would_mix_encodings_is_refused(data):
    with pytest.raises(Refused, match="Save it as UTF-8"):
        appended(data, "Olé")


@pytest.mark.parametrize("data", [b"", codecs.BOM_UTF8])
def test_an_empty_file_is_whole_utf8_and_logs_nothing(data, caplog):
    assert appended(data, "é") == data + "é".encode()
    assert not decode_exactly(data).damaged and not caplog.records


def test_the_mark_and_byte_order_are_reported():
    exact = decode_exactly(codecs.BOM_UTF16_BE + "a\r\n".encode("utf-16-be"))
    assert (exact.text, exact.encoding, exact.bom) == ("a\r\n", "utf-16-be", codecs.BOM_UTF16_BE)


@pytest.mark.parametrize("data", [b"apple\0 tree", b"apple tree\0\0", b"apple tree" + b"\0" * 4096])
def test_stray_nuls_are_dropped_for_reading_and_kept_for_writing(data):
    assert decode(data) == "apple tree"
    assert decode_exactly(data).text.encode() == data


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_english_in_utf16_needs_no_mark(encoding):
    assert decode("Prune in February.\r\n".encode(encoding)) == "Prune in February.\r\n"


def test_a_cut_last_character_does_not_garble_the_rest():
    data = "下周三去医院复查膝盖，记得带上片子".encode()[:-1]
    assert decode(data) == "下周三去医院复查膝盖，记得带上片\ufffd"


@pytest.mark.parametrize(
    "data",
    [
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\x06\0\0\0\x1f\x15\xc4\x89",
        random.Random(0).randbytes(2000),
        b"\0" * 100,
    ],
    ids=["image", "random", "zeros"],
)
def test_binary_data_is_refused(data):
    with pytest.raises(UnicodeError, match="not text"):
        decode(data)


@given(st.binary(max_size=200))
@example(b"plain text")
def test_any_bytes_give_storable_text_or_a_unicode_error(data):
    try:
        text = decode(data)
    except UnicodeError:
        assert any(byte < 32 or byte > 126 for byte in data), "plain text was refused"
        return
    assert b"\0" not in text.encode()
