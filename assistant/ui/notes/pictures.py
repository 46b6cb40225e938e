"""A note's images in the page.

They travel beside the text, because Streamlit's Markdown takes seconds over a few megabytes. And they are
data URLs, because an SVG file served from this origin could run scripts in a tab of its own.
"""

import base64
import hashlib
import re
from pathlib import Path

import streamlit as st

from assistant.locales import t
from assistant.ui.literal import html_text, tag
from assistant.workspace import Images, Unreadable, percent_decoded

_SCRIPT = (Path(__file__).parent / "pictures.js").read_text(encoding="utf-8")
_TOTAL_MB = 20


class Pictures:
    def __init__(self, images: Images) -> None:
        self._images = images
        self._urls: dict[str, str] = {}
        self._room = _TOTAL_MB * 1_000_000

    def html(self, source: str, label: str) -> str:
        try:
            key = self._load(source)
        except Unreadable as error:
            return not_shown(percent_decoded(source), str(error))
        size = re.search(r"(?:^|\|)(\d{1,4})(?:x\d+)?$", label)  # Obsidian's `|300`.
        alt, width = (label[: size.start()], f' width="{size[1]}"') if size else (label, "")
        return f'<img data-picture="{key}" alt="{html_text(alt or source)}"{width}>'

    def send(self) -> None:
        """Fills in those that `html` has named."""
        if self._urls:
            with st.container(key="unseen_pictures"):
                st.components.v2.component("pictures", js=_SCRIPT)(key="pictures", data=self._urls)

    def _load(self, source: str) -> str:
        if self._room <= 0:
            raise Unreadable(t("library.images_too_large", limit=_TOTAL_MB))
        image = self._images.read(source)
        self._room -= len(image.data)
        key = hashlib.sha256(image.data).hexdigest()
        self._urls[key] = f"data:{image.media_type};base64,{base64.b64encode(image.data).decode()}"
        return key


def not_shown(name: str, reason: str) -> str:
    return tag("span", "no-image", t("library.no_image", name=name, reason=reason))
