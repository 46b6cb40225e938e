"""Screenshots and photos. Their words come later, from `vault/ocr.py`."""

import io
import warnings

from PIL import Image, ImageOps

from assistant.errors import Unreadable
from assistant.locales import t
from assistant.vault.formats import Part

MAX_MEGAPIXELS, MAX_PAGES = 120, 5000
# Pillow would run other programs for some of the rest, whatever a file is called.
_KINDS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")


def read(data: bytes) -> list[Part]:
    """A TIFF has pages. Of an animation, the first frame is read."""
    image = _opened(data)
    if (pages := getattr(image, "n_frames", 1) if image.format == "TIFF" else 1) > MAX_PAGES:
        raise Unreadable(t("vault.too_many_pages", limit=MAX_PAGES))
    return [Part("", is_scan=True)] * pages


def picture(data: bytes, page: int) -> Image.Image:
    image = _opened(data)
    image.seek(page - 1)
    upright = ImageOps.exif_transpose(image)
    if not upright.has_transparency_data:
        return upright.convert("RGB")
    # Writing on a clear ground may be black or white.
    return Image.alpha_composite(Image.new("RGBA", upright.size, "#aaa"), upright.convert("RGBA")).convert(
        "RGB"
    )


def _opened(data: bytes) -> Image.Image:
    too_large = Unreadable(t("vault.too_many_pixels", limit=MAX_MEGAPIXELS))
    with warnings.catch_warnings(action="ignore"):
        try:
            image = Image.open(io.BytesIO(data), formats=_KINDS)
        except Image.DecompressionBombError:
            raise too_large from None
    if image.width * image.height > MAX_MEGAPIXELS * 1e6:
        raise too_large
    return image
