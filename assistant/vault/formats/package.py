"""The zip archive of XML files that an Office file or a book is."""

import io
import posixpath
from collections.abc import Iterator
from urllib.parse import unquote
from xml.etree import ElementTree
from zipfile import ZipFile

from assistant.errors import Unreadable
from assistant.locales import t

# What is unpacked in order to be read. Pictures, sound, films and fonts are not.
_MARKUP = (".xml", ".rels", ".vml", ".html", ".xhtml", ".htm", ".opf")
# How an Office file with a password begins, and one in a format from before 2007.
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_AROUND_THE_TEXT = ("header", "footer", "drawing", "chart", "diagramData")
_COMMENTS = ("comments", "threadedComment")


class Package:
    def __init__(self, data: bytes, markup_mb: int) -> None:
        """Nothing is unpacked before its size is known to be within the limit."""
        if data.startswith(_COMPOUND_FILE):
            raise Unreadable(t("vault.locked_or_old"))
        self.zip = ZipFile(io.BytesIO(data))
        self._left = limit = markup_mb * 10**6
        self._too_large = Unreadable(t("vault.unpacks_too_large", limit=markup_mb))
        markup = sum(
            item.file_size for item in self.zip.infolist() if item.filename.lower().endswith(_MARKUP)
        )
        # Markup may go by any name, but media hardly shrink.
        others = sum(item.file_size - item.compress_size for item in self.zip.infolist()) - markup
        if markup > limit or others > 4 * limit:
            raise self._too_large

    def read(self, name: str) -> bytes:
        """A part may be asked for again and again, so the limit also holds for all that is read."""
        self._left -= self.zip.getinfo(name).file_size
        if self._left < 0:
            raise self._too_large
        return self.zip.read(name)

    def xml(self, name: str) -> ElementTree.Element:
        return ElementTree.fromstring(self.read(name))

    def related(self, name: str) -> dict[str, tuple[str, str]]:
        """The kind and the name of each part that an Office file's part refers to, by its id."""
        folder, file = posixpath.split(name)
        if (listing := posixpath.join(folder, "_rels", f"{file}.rels")) not in self.zip.NameToInfo:
            return {}
        return {
            entry.attrib["Id"]: (entry.attrib["Type"].rpartition("/")[2], part)
            for entry in self.xml(listing)
            if (part := beside(name, entry.attrib["Target"])) in self.zip.NameToInfo
        }

    def main(self) -> str:
        return next(part for kind, part in self.related("").values() if kind == "officeDocument")

    def words_around(self, name: str, comments: bool = False) -> list[str]:
        """What the libraries pass over: page headers, text boxes, charts and diagrams, and maybe comments."""
        found: list[str] = []
        for kind, part in self.related(name).values():
            if kind in _AROUND_THE_TEXT or (comments and kind in _COMMENTS):
                charts = [chart for own, chart in self.related(part).values() if own == "chart"]
                found += (line for each in (part, *charts) for line in _paragraphs(self.xml(each)))
        # Excel repeats each threaded comment behind a warning, for older programs.
        return [line for line in dict.fromkeys(found) if line and not line.startswith("[Threaded comment]")]


def beside(name: str, target: str) -> str:
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(name), unquote(target))).lstrip("/")


def _paragraphs(root: ElementTree.Element) -> Iterator[str]:
    for element in root.iter():
        match element.tag.rpartition("}")[2]:
            case "p" | "text":
                runs = (run.text or "" for run in element.iterfind(".//{*}t"))
                yield " ".join(("".join(runs) or element.text or "").split())
            case "ser":
                yield _series(element)


def _series(series: ElementTree.Element) -> str:
    """One line or set of bars of a chart, as in `Ducks: 2019 = 120, 2020 = 135`."""
    name, labels, values = (
        {
            point.get("idx"): "".join(point.itertext()).strip()
            for point in series.iterfind(f"{{*}}{tag}//{{*}}pt")
        }
        for tag in ("tx", "cat", "val")
    )
    points = ", ".join(f"{labels[at]} = {value}" if at in labels else value for at, value in values.items())
    return ": ".join(filter(None, [*name.values(), points]))
