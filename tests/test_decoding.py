import codecs
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from assistant.decoding import decode, decode_exactly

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
        for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
    ),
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


def test_the_mark_and_byte_order_are_reported():
    exact = decode_exactly(codecs.BOM_UTF16_BE + "a\r\n".encode("utf-16-be"))
    assert (exact.text, exact.encoding, exact.bom) == ("a\r\n", "utf-16-be", codecs.BOM_UTF16_BE)


@pytest.mark.parametrize("data", [b"apple\0 tree", b"apple tree\0\0", b"apple tree" + b"\0" * 4096])
def test_stray_nuls_are_dropped_for_reading_and_kept_for_writing(data):
    assert decode(data) == "apple tree"
    assert decode_exactly(data).text.encode() == data


def test_one_damaged_character_does_not_garble_the_rest():
    data = "下周三去医院复查膝盖，记得带上片子".encode()[:-1]
    assert decode(data).startswith("下周三去医院复查膝盖，记得带上片\ufffd")
    exact = decode_exactly(data)
    assert exact.encode(exact.text) == data


@pytest.mark.parametrize(
    "data",
    [
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01\x08\x06\0\0\0\x1f\x15\xc4\x89",
        random.Random(0).randbytes(2000),
        b"\0" * 100,
        codecs.BOM_UTF16_LE + b"a\0b",
    ],
    ids=["image", "random", "zeros", "cut-utf-16"],
)
def test_binary_data_is_refused(data):
    with pytest.raises(UnicodeError, match="not text"):
        decode(data)


@given(st.binary(max_size=200))
def test_any_bytes_give_storable_text_or_a_unicode_error(data):
    try:
        text = decode(data)
    except UnicodeError:
        return
    assert b"\0" not in text.encode()
