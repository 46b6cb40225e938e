"""The folder's own templates, and a new note that starts from one."""

import re
import textwrap
from datetime import datetime
from itertools import dropwhile, pairwise

from assistant.edits import body, naming, properties
from assistant.edits.front_matter import typed
from assistant.edits.splices import NoteText, Refused, Splice
from assistant.errors import Unreadable
from assistant.locales import t
from assistant.search.index import NoteIndex
from assistant.text.decoding import decode
from assistant.text.lines import split_lines
from assistant.text.terms import folded
from assistant.vault.apps import read_app_settings
from assistant.vault.daily import from_template
from assistant.vault.files import read_bytes
from assistant.vault.links import files_in
from assistant.vault.markdown.header import TAG_KEYS
from assistant.vault.markdown.scan import LIST_ITEM, Scan
from assistant.vault.names import clean_name, is_markdown
from assistant.vault.properties import listed_tags

# In Logseq a template is a block that has this property.
_BLOCK = re.compile(r"^[ \t-]*template:: *(\S.*?) *$", re.MULTILINE)


def templates_in(index: NoteIndex) -> dict[str, str]:
    """The note that holds each, by its name. People often keep their folder of templates out of search."""
    root, app = index.root, read_app_settings(index.root)
    ignored = [name for name in index.ignored() if app.is_template(f"{name}/") or app.is_template(name)]
    hidden = (*ignored, *(f"{name}/{path}" for name in ignored for path in files_in(root / name)))
    found = {clean_name(path): path for path in sorted({*index.templates(), *hidden}) if is_markdown(path)}
    if (root / "logseq").is_dir():
        entries = index.copy().entries.values()
        found |= {name: entry.path for entry in entries for name in _BLOCK.findall(entry.text)}
    return found


def template_text(index: NoteIndex, name: str, home: str | None = None) -> str:
    """`home` is the note that holds it, if that is known."""
    root = index.root
    blocks = {folded(own): path for own, path in templates_in(index).items()} if not home else {}
    paths = (
        [home]
        if home
        else [*filter(None, [blocks.get(folded(name))]), *index.resolver().find(name), name, f"{name}.md"]
    )
    for path in paths:
        try:
            text = decode(read_bytes(root, path))
        except (Unreadable, UnicodeError):
            continue
        return _block(split_lines(text), name) or text
    raise Refused(t("edits.no_template", name=name))


def from_own_template(
    index: NoteIndex, path: str, template: str, content: str, now: datetime
) -> tuple[bytes, bytes]:
    """The template with its date and title filled in, and that with the content in its places."""
    start = data = from_template(index.root, template, now, clean_name(path)).encode()
    logseq, new = naming.is_logseq(index.root, path), Scan(split_lines(content))
    for name, values in new.header.properties.items():
        if name in TAG_KEYS:
            data = properties.with_tags(path, data, listed_tags(values), logseq)
        elif values:
            is_list = len(values) > 1 or properties.is_list(NoteText(path, content.encode()), name)
            value = list(values) if is_list else typed(values[0])
            data = properties.with_property(path, data, name, value, logseq)
    own = Scan(split_lines(decode(start)))
    sections = {folded(heading.text) for line, heading in own.headings.items() if line != own.title_line}
    first = (
        new.title_line + 1 if new.title_line is not None and own.title_line is not None else new.header.end
    )
    cuts = [
        line for line, heading in new.headings.items() if line >= first and folded(heading.text) in sections
    ]
    if loose := "\n".join(new.lines[first : cuts[0] if cuts else None]).strip():
        data = _before_sections(NoteText(path, data), loose) if cuts else body.appended(path, data, loose)
    extra, top = list[str](), min((new.headings[line].level for line in cuts), default=0)
    for line, stop in pairwise([*cuts, len(new.lines)]):
        heading = new.headings[line]
        # A section that the template lacks goes to the end.
        peers = (n for n, other in new.headings.items() if line < n < stop and other.level <= top)
        end = next(peers, stop)
        if text := "\n".join(new.lines[line + heading.height : end]).strip():
            data = body.with_lead(path, data, heading.text, text)
        extra += new.lines[end:stop]
    if extra:
        data = body.appended(path, data, "\n".join(extra))
    return start, data


def _before_sections(source: NoteText, text: str) -> bytes:
    at = source.starts[next(line for line in source.scan.headings if line != source.scan.title_line)]
    return source.spliced(Splice(at, at, f"{text}\n\n"))


def _block(lines: list[str], name: str) -> str:
    """The block that has `template:: name`, or only those under it."""
    own = {at for at, line in enumerate(lines) if folded(name) in map(folded, _BLOCK.findall(line))}
    block = [lines[at] for at in sorted(Scan(lines).within_items(own))]
    if any(re.fullmatch(r"\s*template-including-parent:: *false\s*", line) for line in block):
        block = list(dropwhile(lambda line: not LIST_ITEM.match(line), block[1:]))
    kept = (line for line in block if not re.match(r"\s*(?:template[\w-]*|id)::", line))
    return textwrap.dedent("".join(f"{line}\n" for line in kept))
