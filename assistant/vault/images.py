"""The images that notes show, and never a file outside the notes folder."""

import os
import posixpath
import stat
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from assistant.locales import t
from assistant.text.terms import folded
from assistant.vault.names import percent_decoded
from assistant.vault.notes import resolve_inside
from assistant.vault.problems import Unreadable

MAX_IMAGE_MB = 5
_MEDIA_TYPES = {f".{kind}": f"image/{kind}" for kind in ("png", "jpeg", "gif", "webp", "avif", "bmp")} | {
    ".jpg": "image/jpeg",
    ".svg": "image/svg+xml",
}


@dataclass(frozen=True)
class Image:
    media_type: str
    data: bytes


def is_image(name: str) -> bool:
    return posixpath.splitext(name)[1].lower() in _MEDIA_TYPES


class Images:
    """Those of one note. The folder is listed at most once, so make a new one for each reading."""

    def __init__(self, root: Path, note: str) -> None:
        self._root, self._folder = root, posixpath.dirname(note)

    def read(self, target: str) -> Image:
        file = resolve_inside(self._root, self._find(target))
        if not is_image(file.name):  # Checked here, where a link has been followed.
            raise Unreadable(t("notes_page.not_an_image"))
        try:
            status = file.stat()
            if not stat.S_ISREG(status.st_mode):
                raise Unreadable(t("vault.not_a_file"))
            if status.st_size > MAX_IMAGE_MB * 1_000_000:
                raise Unreadable(t("notes_page.image_too_large", limit=MAX_IMAGE_MB))
            return Image(_MEDIA_TYPES[file.suffix.lower()], file.read_bytes())
        except OSError as error:
            raise Unreadable(t("vault.unavailable", reason=error.strerror or error)) from None

    def _find(self, target: str) -> str:
        """Beside the note, from the top of the folder, or else by the end of its path, the nearest first."""
        names = [name.replace("\\", "/") for name in dict.fromkeys((target, percent_decoded(target)))]
        # Logseq writes `../assets/x.png` however deep the page lies.
        tails = [posixpath.normpath(f"/{name}").lstrip("/") for name in names]
        beside = [posixpath.normpath(posixpath.join(self._folder, name)) for name in names]
        for path in beside + tails:
            if not path.startswith(("/", "../")) and os.path.lexists(f"{self._root}/{path}"):
                return path
        for tail in map(folded, tails):
            namesakes = self._by_name.get(posixpath.basename(tail), [])
            if matches := [path for path in namesakes if f"/{folded(path)}".endswith(f"/{tail}")]:
                return min(matches, key=self._distance)
        raise Unreadable(t("notes_page.image_missing"))

    def _distance(self, path: str) -> tuple[int, int, str]:
        shared = posixpath.commonpath([self._folder, posixpath.dirname(path)])
        return -len(shared), path.count("/"), path

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for folder, subfolders, files in os.walk(self._root):
            subfolders[:] = [name for name in subfolders if not name.startswith(".")]
            for name in filter(is_image, files):
                paths[folded(name)].append(Path(folder, name).relative_to(self._root).as_posix())
        return paths
