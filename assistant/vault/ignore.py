"""The rules by which a notes folder leaves files out."""

import json
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pathspec import GitIgnoreSpec

from assistant.decoding import decode, other_readings, recognise
from assistant.errors import FootnoteError
from assistant.texts import t
from assistant.vault.parse import split_lines
from assistant.vault.records import Problem

IGNORE_FILE = ".footnoteignore"
_OBSIDIAN = ".obsidian/app.json"
_LOGSEQ = "logseq/config.edn"
_LOGSEQ_COPIES = ("/logseq/bak/", "/logseq/version-files/")


class IgnoreRules:
    def __init__(self, root: Path) -> None:
        self.problems: list[Problem] = []
        self._lines = split_lines(_read(root, IGNORE_FILE))
        self._spec = _own_rules(self._lines)
        if misread := list(_misread_rules(root / IGNORE_FILE, self._lines)):
            self._lines = misread + self._lines
            self._spec = _own_rules(self._lines)
        # Each of an app's rules: its pattern, its file and its text.
        self._app_rules: list[tuple[re.Pattern[str], str, str]] = []
        self._add_obsidian(_read(root, _OBSIDIAN))
        self._add_logseq(_read(root, _LOGSEQ))

    def reason(self, path: str) -> str | None:
        """Why a file, or a folder given with a final slash, is left out. Its parents are not checked."""
        if path.endswith("/") and f"/{path}".endswith(_LOGSEQ_COPIES):
            return t("vault.logseq_copies")
        path = unicodedata.normalize("NFC", path)
        if self._spec and (match := self._spec.check_file(path.lower())).include and match.index is not None:
            rule = [line for line in self._lines if line.strip()][match.index]
            return t("vault.ignored", rule=rule.strip(), file=IGNORE_FILE)
        for pattern, file, rule in self._app_rules:
            if pattern.search(path):
                return t("vault.ignored", rule=rule, file=file)
        return None

    def _add_obsidian(self, text: str) -> None:
        """Each of Obsidian's "Excluded files" is the start of a path, or a /regular expression/."""
        try:
            rules = [rule.strip() for rule in json.loads(text or "{}").get("userIgnoreFilters") or ()]
        except (ValueError, AttributeError, TypeError, RecursionError):
            self.problems.append(Problem(_OBSIDIAN, t("vault.bad_obsidian")))
            return
        for rule in filter(None, rules):
            is_pattern = len(rule) > 2 and rule[0] == rule[-1] == "/"
            try:
                pattern = re.compile(rule[1:-1] if is_pattern else f"^{re.escape(rule)}", re.IGNORECASE)
                self._app_rules.append((pattern, _OBSIDIAN, rule))
            except re.error:
                self.problems.append(Problem(_OBSIDIAN, t("vault.bad_obsidian_rule", rule=rule)))

    def _add_logseq(self, text: str) -> None:
        hidden = re.search(r"^[^;\n]*:hidden\s*\[([^\]]*)\]", text, re.MULTILINE)
        for rule in re.findall(r'"([^"]+)"', hidden[1]) if hidden else ():
            self._app_rules.append((re.compile(f"^{re.escape(rule.strip('/'))}(?:/|$)"), _LOGSEQ, rule))


def _read(root: Path, name: str) -> str:
    """Rules that can't be read stop the walk: going on would index what the user meant to keep out."""
    try:
        path = root / name
        return unicodedata.normalize("NFC", decode(path.read_bytes())) if path.is_file() else ""
    except (OSError, UnicodeError) as error:
        reason = getattr(error, "strerror", error)
        raise FootnoteError(t("vault.rules_unreadable", path=root / name, reason=reason)) from None


def _misread_rules(file: Path, lines: list[str]) -> Iterator[str]:
    """A wrong guess at the file's encoding garbles a name, and must not let that note in."""
    data = file.read_bytes() if any(lines) else b""
    for text in other_readings(data, recognise(data)) if data else ():
        for line in split_lines(unicodedata.normalize("NFC", text)):
            if not line.isascii() and not line.lstrip().startswith("!") and line not in lines:
                with suppress(FootnoteError):
                    _own_rules([line])
                    yield line


def _own_rules(lines: list[str]) -> GitIgnoreSpec | None:
    """Letter case is ignored, and a backslash before a name is a Windows separator."""
    rules = []
    for number, line in enumerate(lines, 1):
        if line.strip():
            rule = re.sub(r"\\(?=[\w.]|\*\.|$)", "/", line.lstrip().lower()).removeprefix("./")
            try:
                GitIgnoreSpec.from_lines([rule])
            except (ValueError, re.error):
                raise FootnoteError(t("vault.bad_rule", file=IGNORE_FILE, line=number, rule=line)) from None
            rules.append(rule)
    return GitIgnoreSpec.from_lines(rules) if rules else None
