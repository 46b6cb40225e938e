import pypdfium2
import pytest
from pypdf.annotations import Text
from pypdf.generic import ArrayObject, NameObject, NumberObject, RectangleObject, TextStringObject

from assistant.errors import Untranscribed
from tests.documents import names, pdf, picture

CHINESE = "下周三去医院复查"


def cid_font(encoding, ordering):
    """With no table of its own from its codes to Unicode."""
    system = names(
        Registry=TextStringObject("Adobe"), Ordering=TextStringObject(ordering), Supplement=NumberObject(0)
    )
    described = names(Type="/FontDescriptor", FontName="/STSong-Light", Flags=NumberObject(4))
    inner = names(
        Type="/Font",
        Subtype="/CIDFontType0",
        BaseFont="/STSong-Light",
        CIDSystemInfo=system,
        FontDescriptor=described,
    )
    return names(
        Type="/Font",
        Subtype="/Type0",
        BaseFont="/STSong-Light",
        Encoding=f"/{encoding}",
        DescendantFonts=ArrayObject([inner]),
    )


@pytest.mark.parametrize(
    ("encoding", "ordering", "codes", "text"),
    [
        ("GBK-EUC-H", "GB1", CHINESE.encode("gbk"), CHINESE),
        ("GBKp-EUC-H", "GB1", CHINESE.encode("gbk"), CHINESE),
        ("B5pc-H", "CNS1", "下週去醫院".encode("big5"), "下週去醫院"),
        # Adobe numbers the characters of GB 2312 from 940.
        ("Identity-H", "GB1", bytes.fromhex("03ac03ad03ae"), "啊阿埃"),
    ],
)
def test_chinese_in_a_font_with_no_map_of_its_own_is_read(note, encoding, ordering, codes, text):
    assert note(pdf([f"<{codes.hex()}>"], font=cid_font(encoding, ordering)), "a.pdf").lines == (text,)


def test_codes_that_nothing_can_map_are_never_taken_for_words(note):
    with pytest.raises(Untranscribed):
        note(pdf(["<b0a1b0a2b0a3>"], font=cid_font("Identity-H", "Identity")), "a.pdf")


@pytest.mark.parametrize("is_shared", [False, True])
def test_a_comment_and_a_filled_in_field_are_on_their_page(note, is_shared):
    def fill(writer):
        box, typed = (
            RectangleObject((50, 50, 200, 70)),
            {"T": TextStringObject("Tenant"), "V": TextStringObject("Renée")},
        )
        writer.add_annotation(1, Text(rect=box, text="Ask about the deposit"))
        widget = writer.add_annotation(1, names(Subtype="/Widget", Rect=box, **({} if is_shared else typed)))
        if is_shared:
            field = writer._add_object(
                names(FT="/Tx", Kids=ArrayObject([widget.indirect_reference]), **typed)
            )
            widget[NameObject("/Parent")] = field
            writer.root_object[NameObject("/AcroForm")] = names(Fields=ArrayObject([field]))

    read = note(pdf(["Lease"], ["Sign here"], change=fill), "a.pdf")
    assert (read.chunks[1].page, read.chunks[1].text) == (
        2,
        "Sign here\nAsk about the deposit\nTenant: Renée",
    )


def test_a_word_that_was_broken_at_the_end_of_a_line_is_whole_again(note):
    assert note(pdf(["The conser-", "vatory is north-", "facing."]), "a.pdf").lines == (
        "The conservatory is north-facing.",
    )


def test_a_bad_page_costs_no_other(note, monkeypatch):
    def fails_once(document, index, get=pypdfium2.PdfDocument.get_page):
        if index == 1:
            raise pypdfium2.PdfiumError("Failed to load page.")
        return get(document, index)

    def garble(writer):
        writer.pages[2]["/Contents"][NameObject("/Filter")] = NameObject("/FlateDecode")
        writer.pages[2][NameObject("/Resources")] = NumberObject(7)

    monkeypatch.setattr(pypdfium2.PdfDocument, "get_page", fails_once)
    read = note(pdf(["One"], ["Two"], ["Three"], ["Four"], change=garble), "a.pdf")
    assert {(1, "One"), (4, "Four")} <= {(chunk.page, chunk.text) for chunk in read.chunks}
    assert "page 2 is damaged" in read.warnings[0]


def test_the_typed_pages_beside_a_scan_do_not_wait_for_it(note):
    read = note(pdf(["Lease"], picture("Signed")), "a.pdf")
    assert read.waiting == 1 and read.chunks[0].text == "Lease" and "page 2 is a scan" in read.warnings[0]
