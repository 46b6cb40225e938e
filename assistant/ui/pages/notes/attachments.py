"""Pictures and other files of the folder, in a note or by themselves."""

import base64
import hashlib
import posixpath
import re
from pathlib import Path

import streamlit as st

from assistant.locales import t
from assistant.ui.html.escaping import html_text, tag
from assistant.ui.pages.notes import address
from assistant.workspace import Attachment, Attachments, Unreadable, percent_decoded

_SCRIPT = (Path(__file__).parent / "attachments.js").read_text(encoding="utf-8")
_TOTAL_MB = 20
# Obsidian's `|300` and `|300x200`, and Foam's `|50%`. A lone digit is a figure's number.
_SIZE = re.compile(r"(?:^(?= *\d\d)|\|) *(\d{1,4}%?)(?:x\d+)?$")


class Delivery:
    """The files of one drawing of the page.

    They travel over the tab's own connection, so no address serves them to anyone else, and beside the text,
    because Streamlit's Markdown takes seconds over a few megabytes. And pictures are data URLs, because an
    SVG file served from this origin could run scripts in a tab of its own.
    """

    def __init__(self) -> None:
        self._urls: dict[str, str] = {}
        self._pictures: dict[str, str] = {}
        self._room = _TOTAL_MB * 1_000_000

    def picture(self, files: Attachments, source: str, label: str, linked: bool) -> str:
        """`linked` says that it stands inside a link."""
        name = percent_decoded(source)
        if (path := files.find(source)) is None:
            return not_shown(name, t("notes_page.file_missing"))
        try:
            if path not in self._pictures:
                if self._room <= 0:
                    raise Unreadable(t("notes_page.images_too_large", limit=_TOTAL_MB))
                self._pictures[path] = self.add(files.image(path))
        except Unreadable as error:
            notice = not_shown(name, str(error))
            return notice if linked else address.link(notice, file=path)
        size = _SIZE.search(label)
        alt, width = (label[: size.start()], f' width="{size[1]}"') if size else (label, "")
        style = ' class="fn-icon"' * (name.endswith("#icon") and not size)
        return f'<img {self._pictures[path]} alt="{html_text(alt or name)}"{width}{style}>'

    def add(self, file: Attachment) -> str:
        """The attribute for an element that is to get the file."""
        self._room -= len(file.data)
        key = hashlib.sha256(file.data).hexdigest()
        self._urls[key] = f"data:{file.media_type};base64,{base64.b64encode(file.data).decode()}"
        return f'data-attachment="{key}"'

    def send(self) -> None:
        if self._urls:
            with st.container(key="unseen_attachments"):
                st.components.v2.component("attachments", js=_SCRIPT)(key="attachments", data=self._urls)


def not_shown(name: str, reason: str) -> str:
    return tag("span", "no-image", t("notes_page.no_image", name=name, reason=reason))


def draw(files: Attachments, path: str) -> None:
    """One file: shown or played if that is harmless, and offered for download."""
    origin = st.query_params.get("from", "")
    st.html(address.back_link(t("notes_page.back_to_note" if origin else "notes_page.back"), note=origin))
    try:
        file = files.read(path)
    except Unreadable as error:
        raise Unreadable(t("notes_page.cannot_read", path=path, reason=error)) from None
    delivery, name = Delivery(), posixpath.basename(path)
    data = delivery.add(file)
    match kind := file.media_type.partition("/")[0]:
        case "image":
            shown = f'<img {data} alt="{html_text(name)}">'
        case "audio" | "video":
            shown = f"<{kind} {data} controls></{kind}>"
        case _:
            shown = tag("div", "empty", t("notes_page.download_only"))
    facts = tag("div", "meta", f"{path} · {len(file.data) / 1000:,.1f} kB")
    download = f'<a class="fn-download" {data} download="{html_text(name)}">{t("ui.download")}</a>'
    st.html(
        f"{address.arrival()}{tag('h1', 'note-title', name)}{facts}{download}"
        f'<div class="fn-reading fn-file">{shown}</div>'
    )
    delivery.send()
