"""Files of each format, made by other libraries than those that read them, where there is one."""

import io
import json
import zipfile

import docx
import openpyxl
import pptx
import pypdf
from PIL import Image, ImageDraw, ImageFont
from pypdf.generic import ContentStream, DictionaryObject, NameObject


def saved(save, *args, **options):
    save(file := io.BytesIO(), *args, **options)
    return file.getvalue()


def names(**entries):
    """A PDF dictionary. A value that begins with a slash is a name."""
    return DictionaryObject(
        {NameObject(f"/{key}"): NameObject(v) if type(v) is str else v for key, v in entries.items()}
    )


def pdf(*pages, password=None, font=None, change=lambda writer: None):
    """A page is its lines, or the bytes of a picture. A line in angle brackets is hexadecimal."""
    writer = pypdf.PdfWriter()
    for lines in pages:
        if isinstance(lines, bytes):
            writer.append(io.BytesIO(saved(Image.open(io.BytesIO(lines)).save, "PDF", resolution=150)))
            continue
        page = writer.add_blank_page(600, 800)
        own = font or names(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica")
        page[NameObject("/Resources")] = names(Font=names(F=own))
        shown = "".join(f"{x if x.startswith('<') else f'({x})'} Tj T* " for x in lines)
        content = ContentStream(None, writer)
        content.set_data(f"BT /F 12 Tf 14 TL 50 700 Td {shown}ET".encode())
        page.replace_contents(content)
    change(writer)
    if password:
        writer.encrypt(password)
    return saved(writer.write)


def picture(*lines, size=(700, 160), top=20, mode="RGB", ground="white", ink="black", kind="PNG", **options):
    image = Image.new(mode, size, ground)
    ImageDraw.Draw(image).text((20, top), "\n".join(lines), ink, ImageFont.load_default(36), spacing=20)
    return saved(image.save, kind, **options)


def word(*paragraphs, change=lambda document: None):
    document = docx.Document()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    change(document)
    return saved(document.save)


def workbook(change=lambda book: None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    change(book)
    return saved(book.save)


def slides(*pages, change=lambda deck: None):
    """A page is its title, its text and the speaker's notes."""
    deck = pptx.Presentation()
    for title, text, notes in pages:
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, text
        slide.notes_slide.notes_text_frame.text = notes
    change(deck)
    return saved(deck.save)


def archive(files, beside=None):
    """With the other files of the archive `beside`."""
    if beside:
        with zipfile.ZipFile(io.BytesIO(beside)) as old:
            files = {name: old.read(name) for name in old.namelist()} | files
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as new:
        for name, data in files.items():
            new.writestr(name, data)
    return file.getvalue()


def book(*chapters, **others):
    """The manifest lists them backwards. A chapter that is None is missing."""
    numbers = range(len(chapters))
    items = "".join(f'<item id="c{n}" href="text/c%20{n}.xhtml"/>' for n in reversed(numbers))
    spine = "".join(f'<itemref idref="c{n}"/>' for n in numbers)
    return archive(
        {
            "META-INF/container.xml": '<container><rootfile full-path="O/b.opf"/></container>',
            "O/b.opf": '<package xmlns="http://www.idpf.org/2007/opf"><metadata><title>Orchards</title>'
            f"</metadata><manifest>{items}</manifest><spine>{spine}</spine></package>",
            **{
                f"O/text/c {n}.xhtml": f'<?xml version="1.0"?><html><head><title>x</title></head>'
                f"<body>{text}</body></html>"
                for n, text in enumerate(chapters)
                if text
            },
            **{f"META-INF/{name}.xml": text for name, text in others.items()},
        }
    )


def canvas(*cards, edges=()):
    """A card is its text, or its fields. Each stands above the one before."""
    nodes = [
        {"id": f"n{n}", "x": 0, "y": -n, "width": 250, "height": 60}
        | (card if isinstance(card, dict) else {"type": "text", "text": card})
        for n, card in enumerate(cards)
    ]
    return json.dumps({"nodes": nodes, "edges": list(edges)})
