"""What a notes folder leaves out: by its own rules, and what other programs leave among the notes."""

import json
import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from assistant.errors import FootnoteError
from assistant.locales import t
from assistant.text.decoding import decode, other_readings, recognise
from assistant.text.lines import split_lines
from assistant.vault.names import places_along

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

IGNORE_FILE = ".footnoteignore"
_OBSIDIAN = ".obsidian/app.json"
_LOGSEQ = "logseq/config.edn"
_RULE_FILES = (IGNORE_FILE, _OBSIDIAN, _LOGSEQ)
# A folder that holds one of these may have rules of its own.
RULE_HOLDERS = frozenset(name.partition("/")[0] for name in _RULE_FILES)

_CLUTTER = {
    **dict.fromkeys(("#recycle", "$recycle.bin", "@recycle", "recycler"), "vault.recycle_bin"),
    **dict.fromkeys(("#snapshot", "@recently-snapshot", "@eadir", "__macosx"), "vault.system_folder"),
    **dict.fromkeys(("system volume information", "lost+found"), "vault.system_folder"),
    **dict.fromkeys(("node_modules", "bower_components", "site-packages"), "vault.packages"),
}
_END = r"(?=(?:\.\w{1,8})?$)"
_CONFLICT = re.compile(
    "|".join(
        (
            # Dropbox, Nextcloud, Obsidian Sync, Seafile, pCloud and 坚果云
            r" ?[(（][^()（）]*(?:conflicted copy|冲突副本|衝突的?複本|sfconflict )[^()（）]*[)）]",
            r" [(\[](?:conflicted|(?:case|selective sync|unicode encoding) conflict)(?: \d+)?[)\]]",
            r"\.sync-conflict-\d{8}-\d{6}(?:-[a-z0-9]{7})?",  # Syncthing
            r"_conflict-\d{8}-\d{6}",  # ownCloud
            rf"_[^_]+_[a-z]{{3}}-\d\d-\d+-\d{{4}}_\w*conflict(?:_\d+)?{_END}",  # Synology Drive
            rf"-nsconflict-.*?{_END}",  # 坚果云
            rf"_冲突文件_.*?{_END}",  # 百度网盘
            rf"\.(?:(?-i:Conflict)\d*|conflict\d+){_END}",  # Resilio Sync and rclone
            rf"(?-i:-(?:DESKTOP|LAPTOP)-[A-Z0-9]{{7,8}})(?:-\d+)?{_END}",  # OneDrive
        )
    ),
    re.IGNORECASE,
)
# iCloud, Google Drive, OneDrive and file managers name a copy as people also name a note of its own.
_LIKELY_COPY = re.compile(
    r"(?<=.)(?=[ _(（的副-])(?=((?:"
    r"[ _]\d\d?| ?\([Cc]onflict[^()]{0,60}\)| ?[(（]\d\d?[)）]"
    r"|(?: -)? [Cc]opy(?: \(?\d\d?\)?)?|(?: - |的)?副本(?: ?\(?\d\d?\)?)?"
    r"|-[A-Z][A-Z0-9-]{3,14}|-[^/]{0,30}(?:MacBook|iMac|Mac[ -](?:mini|Studio)|Laptop|Desktop)[\w ()-]{0,20}"
    rf"){{1,2}}){_END})"
)
_HINT = re.compile("conflict|冲突|衝突|-desktop-|-laptop-")


class IgnoreRules:
    """As in git, each folder's rules hold for all that is below it, and the nearest rule wins."""

    def __init__(self, root: Path) -> None:
        self._root = root
        # Each file that was looked for, whether or not it exists.
        self.files = [above / name for above in root.parents for name in _RULE_FILES]
        # For each folder with rules: what to cut from the start of a path, and what to put there.
        self._scopes: list[tuple[str, str, _FolderRules]] = []
        for above in reversed(root.parents):
            way = f"{root.relative_to(above).as_posix()}/"
            if any(os.path.lexists(above / name) for name in RULE_HOLDERS):
                rules = _FolderRules(above, "../" * way.count("/"))
                if not rules.reason(way):  # A folder that the user opens is not ignored as a whole.
                    self._scopes.append(("", way, rules))
        self.enter("")

    def enter(self, folder: str) -> None:
        """Takes on the rules of a folder, given with a final slash."""
        rules = _FolderRules(self._root / folder, folder)
        self.files += (self._root / folder / name for name in _RULE_FILES)
        self._scopes = [scope for scope in self._scopes if folder.startswith(scope[0])]
        if rules.exist:
            self._scopes.append((folder, "", rules))

    def reason(self, path: str) -> str | None:
        """Why a file, or a folder given with a final slash, is left out. Its parents are not checked."""
        return self._verdict(path) or None

    def reason_along(self, path: str) -> str | None:
        """Like `reason`, with its parents checked too, and with the rules that they hold."""
        for folder in places_along(path.removesuffix("/"))[:-1]:
            if reason := self.reason(f"{folder}/"):
                return reason
            self.enter(f"{folder}/")
        return self.reason(path)

    def doubtful(self, folder: str, names: list[str]) -> set[str]:
        """Those of the folder's files that a rule, or their own name, might keep out."""
        if any(folder.startswith(cut) for cut, _, _ in self._scopes):
            return set(names)
        is_any = _HINT.search("/".join(names).lower())
        return {name for name in names if _HINT.search(name.lower())} if is_any else set()

    def original_of(self, path: str) -> str | None:
        """The ignored file or folder that this is likely a copy of."""
        if not self._scopes or self._verdict(path) is not None:
            return None
        folder, slash, name = path.removesuffix("/").rpartition("/")
        originals = (folder + slash + plain + "/" * path.endswith("/") for plain in likely_originals(name))
        return next(filter(self.reason, originals), None)

    def _verdict(self, path: str) -> str | None:
        for cut, put, rules in reversed(self._scopes):
            if path.startswith(cut) and (reason := rules.reason(put + path.removeprefix(cut))) is not None:
                return reason
        return None


class _FolderRules:
    def __init__(self, folder: Path, label: str) -> None:
        self._label = label
        self._lines = split_lines(_read(folder, IGNORE_FILE))
        self._lines[:0] = list(_misread_rules(folder / IGNORE_FILE, self._lines))
        self._spec = _own_rules(self._lines, label)
        # Each of an app's rules: its pattern, its file and its text.
        self._app_rules: list[tuple[re.Pattern[str], str, str]] = []
        self._add_obsidian(_read(folder, _OBSIDIAN))
        self._add_logseq(_read(folder, _LOGSEQ))
        self.exist = bool(self._spec or self._app_rules)

    def reason(self, path: str) -> str | None:
        """Empty if a rule lets it in, and None if none applies."""
        path = unicodedata.normalize("NFC", path)
        match = self._spec.check_file(path.lower()) if self._spec else None
        if match and match.include and match.index is not None:
            rule = [line for line in self._lines if line.strip()][match.index]
            return t("vault.ignored", rule=rule.strip(), file=self._label + IGNORE_FILE)
        for pattern, file, rule in self._app_rules:
            if pattern.search(path):
                return t("vault.ignored", rule=rule, file=self._label + file)
        return "" if match and match.include is False else None

    def _add_obsidian(self, text: str) -> None:
        """Each of Obsidian's "Excluded files" is the start of a path, or a /regular expression/."""
        try:
            rules = [rule.strip() for rule in json.loads(text or "{}").get("userIgnoreFilters") or ()]
        except (ValueError, AttributeError, TypeError, RecursionError):
            raise FootnoteError(t("vault.bad_obsidian", path=self._label + _OBSIDIAN)) from None
        for rule in filter(None, rules):
            is_pattern = len(rule) > 2 and rule[0] == rule[-1] == "/"
            try:
                pattern = re.compile(rule[1:-1] if is_pattern else f"^{re.escape(rule)}", re.IGNORECASE)
                self._app_rules.append((pattern, _OBSIDIAN, rule))
            except re.error:
                raise FootnoteError(t("vault.bad_obsidian_rule", rule=rule)) from None

    def _add_logseq(self, text: str) -> None:
        hidden = re.search(r"^[^;\n]*:hidden\s*\[([^\]]*)\]", text, re.MULTILINE)
        for rule in re.findall(r'"([^"]+)"', hidden[1]) if hidden else ():
            self._app_rules.append((re.compile(f"^{re.escape(rule.strip('/'))}(?:/|$)"), _LOGSEQ, rule))


def why_not_a_note(name: str, is_folder: bool) -> str | None:
    lower = name.lower()
    if is_folder and lower in _CLUTTER:
        return t(_CLUTTER[lower])
    if _HINT.search(lower) and (original := _CONFLICT.sub("", name)) != name:
        return t("vault.conflict_copy", original=original)
    return None


def likely_originals(name: str) -> list[str]:
    """The names of the files or folders that this may be a copy of."""
    originals = [name[: found.start(1)] + name[found.end(1) :] for found in _LIKELY_COPY.finditer(name)]
    return [*originals, name.removeprefix("Copy of ")] if name.startswith("Copy of ") else originals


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
                    _own_rules([line], "")
                    yield line


def _own_rules(lines: list[str], label: str) -> "GitIgnoreSpec | None":
    """Letter case is ignored, and a backslash before a name is a Windows separator."""
    if not any(map(str.strip, lines)):
        return None

    from pathspec import GitIgnoreSpec

    rules = []
    for number, line in enumerate(lines, 1):
        if line.strip():
            rule = re.sub(r"\\(?=[\w.]|\*\.|$)", "/", line.lstrip().lower()).removeprefix("./")
            try:
                GitIgnoreSpec.from_lines([rule])
            except (ValueError, re.error):
                file = label + IGNORE_FILE
                raise FootnoteError(t("vault.bad_rule", file=file, line=number, rule=line)) from None
            rules.append(rule)
    return GitIgnoreSpec.from_lines(rules)
