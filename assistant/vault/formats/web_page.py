"""The article of a saved page, without its menus and scripts."""

import re
import warnings

from bs4 import Tag

from assistant.errors import Unreadable
from assistant.locales import t
from assistant.text.decoding import decode
from assistant.vault.formats import Part
from assistant.vault.formats.markup import markdown_of, parsed

# Without the pictures and fonts that a page saved as one file holds.
MAX_MARKUP_MB = 20
_EMBEDDED = re.compile(r";base64,[A-Za-z0-9+/=]+")
_LOCAL = re.compile(r"^(?!https?:|data:|//).")
_CONTENT = "article, main, [role=main]"
_MENUS = "nav, [role=navigation], [role=banner], [role=contentinfo], [role=dialog], button, [hidden]"
_AROUND_THE_CONTENT = "header, footer, aside"
_OF_A_SITE = re.compile(
    r"(?:^|[-_])(?:menu|nav(?:bar|igation)?|sidebar|footer|cookies?|banner)(?:$|[-_])", re.I
)


def read(data: bytes) -> list[Part]:
    if len(html := _EMBEDDED.sub("", decode(data))) > MAX_MARKUP_MB * 10**6:
        raise Unreadable(t("vault.too_much_text", limit=MAX_MARKUP_MB))
    page = parsed(html)
    title = " ".join(page.title.get_text().split()) if page.title else ""
    for part in page.select(f"{_MENUS}, {_AROUND_THE_CONTENT}"):
        is_own = part.name in _AROUND_THE_CONTENT.split(", ") and not part.decomposed and _in_article(part)
        if not (part.decomposed or is_own or part.select_one(_CONTENT)):
            part.decompose()
    for image in page("img", src=_LOCAL):  # Its file is private if the page is.
        image.replace_with(f" ![{image.get('alt') or ''}]({str(image['src']).replace(' ', '%20')}) ")
    text = _article(page)
    return [Part(f"# {title}\n\n{text}" if title not in text else text)]


def _article(page: Tag) -> str:
    """Guessing loses words, so it is only for a site's page that does not say where its content is."""
    marked = page.select("main, [role=main]")[:1] or [a for a in page("article") if not _in_article(a)]
    # Under a heading that stands outside them, articles are replies or teasers.
    if page.h1 and not any(part.name != "article" or part.h1 for part in marked):
        marked = []
    if 5 * sum(len(part.get_text(strip=True)) for part in marked) >= len(page.get_text(strip=True)):
        return "\n\n".join(map(markdown_of, marked))
    if page.find(class_=_OF_A_SITE) or page.find(id=_OF_A_SITE):
        with warnings.catch_warnings(action="ignore"):  # Of proxies, though it is never asked to download.
            import trafilatura

        # It takes all of a short page, menus included.
        for part in [*page(class_=_OF_A_SITE), *page(id=_OF_A_SITE)]:
            if not part.decomposed and _is_mostly_links(part) and part.name not in ("html", "body"):
                part.decompose()
        if found := trafilatura.extract(str(page), output_format="markdown", favor_recall=True):
            return found
    return markdown_of(page)


def _in_article(part: Tag) -> bool:
    return part.find_parent(["article", "main"]) is not None


def _is_mostly_links(part: Tag) -> bool:
    return 2 * sum(len(link.get_text(strip=True)) for link in part("a")) > len(part.get_text(strip=True))
