"""Files and folders that a sync client, a system or a package manager leaves among the notes."""

import re

from assistant.texts import t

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
            rf"\.conflict\d*{_END}",  # Resilio Sync and rclone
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
