"""The chapters of an EPUB book, in the order in which they are read."""

from urllib.parse import unquote

from assistant.errors import Unreadable
from assistant.locales import t
from assistant.text.decoding import decode
from assistant.vault.formats import Part
from assistant.vault.formats.markup import markdown_of, parsed
from assistant.vault.formats.package import Package, beside

MAX_MARKUP_MB = 50
_LOCKS = "META-INF/encryption.xml"


def read(data: bytes) -> list[Part]:
    package = Package(data, MAX_MARKUP_MB)
    name = package.xml("META-INF/container.xml").findall(".//{*}rootfile")[0].attrib["full-path"]
    contents = package.xml(name)
    files = {item.get("id"): beside(name, item.get("href", "")) for item in contents.iterfind(".//{*}item")}
    chapters = [files.get(entry.get("idref"), "") for entry in contents.iterfind(".//{*}itemref")]
    # Books that anyone can read may still have their fonts scrambled.
    locks = package.xml(_LOCKS).iterfind(".//{*}CipherReference") if _LOCKS in package.zip.NameToInfo else ()
    if {unquote(lock.get("URI", "")) for lock in locks}.intersection(chapters):
        raise Unreadable(t("vault.locked"))
    about = (fact.text for tag in ("title", "creator") for fact in contents.iterfind(f".//{{*}}{tag}"))
    return [Part(" · ".join(filter(None, about))), *(_chapter(package, chapter) for chapter in chapters)]


def _chapter(package: Package, name: str) -> Part:
    try:
        return Part(markdown_of(parsed(decode(package.read(name)))))
    except Unreadable:
        raise
    except Exception:  # A damaged chapter raises nearly any type.
        return Part("", is_damaged=True)
