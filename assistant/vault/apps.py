"""What a folder's own app has been told: where the templates are, and what counts as a task."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from assistant.errors import Problem
from assistant.locales import t
from assistant.text.terms import folder_key
from assistant.vault.markdown.tasks import status_of

OBSIDIAN = ".obsidian"
_TASKS = "plugins/obsidian-tasks-plugin/data.json"
# Each file of Obsidian's, with its keys that name a template or a folder of them.
_TEMPLATES = {
    "templates.json": ("folder",),
    "daily-notes.json": ("template",),
    "plugins/templater-obsidian/data.json": ("templates_folder",),
    "plugins/periodic-notes/data.json": ("template", "templatePath"),
}
_USUAL_NAME = re.compile(r"(?:^|/)[\W\d_]*(?:templates?|templater|模板|模版)[\W_]*/", re.IGNORECASE)
_STATUSES = {"DONE": "done", "CANCELLED": "cancelled", "NON_TASK": ""}


@dataclass(frozen=True)
class AppSettings:
    # The folder is an Obsidian vault, so links resolve by Obsidian's rule.
    obsidian: bool = False
    # Files and folders, each by its `folder_key`.
    templates: tuple[str, ...] = ()
    # The settings name a folder of templates, so no other is taken for one by its name.
    names_templates: bool = False
    # Logseq's `template::` marks a block as one. In Obsidian, that is a field like any other.
    has_template_blocks: bool = True
    # Each box that the Tasks plug-in gives a meaning, with its status. That is empty if it makes no task.
    statuses: tuple[tuple[str, str], ...] = ()
    # The Tasks plug-in's global filter: a box makes a task only in a line that has this text.
    task_filter: str = ""
    # Where the app puts a new note. Empty is the top.
    new_notes: str = ""
    problems: tuple[Problem, ...] = ()

    def is_template(self, path: str) -> bool:
        if not self.names_templates and _USUAL_NAME.search(path):
            return True
        key = f"{folder_key(path)}/" if self.templates else ""
        return any(key.startswith((f"{name}/", f"{name}.md/")) for name in self.templates)

    def status(self, state: str, text: str) -> str:
        """Empty if the line is no task here."""
        if state.startswith("[") and self.task_filter not in text:
            return ""
        return next((status for box, status in self.statuses if box == state), status_of(state))


def read_app_settings(root: Path) -> AppSettings:
    if not (root / OBSIDIAN).is_dir():
        return AppSettings()
    problems: list[Problem] = []

    def records(name: str) -> list[dict[str, object]]:
        """Every object in the file, at any depth."""
        found: list[dict[str, object]] = []
        try:
            json.loads((root / OBSIDIAN / name).read_bytes().strip() or "{}", object_hook=found.append)
        except (FileNotFoundError, NotADirectoryError):
            pass
        except (OSError, ValueError, RecursionError):
            problems.append(Problem(f"{OBSIDIAN}/{name}", t("vault.bad_settings", path=f"{OBSIDIAN}/{name}")))
        return found

    named = [
        (key, place)
        for name, keys in _TEMPLATES.items()
        for key, value in _texts(records(name), keys)
        if (place := folder_key(value))
    ]
    tasks = records(_TASKS)
    return AppSettings(
        obsidian=True,
        templates=tuple(place for _, place in named),
        names_templates=any("folder" in key for key, _ in named),
        has_template_blocks=(root / "logseq").is_dir(),
        statuses=tuple(
            (f"[{record['symbol']}]", _STATUSES.get(str(record["type"]), "open"))
            for record in tasks
            if {"symbol", "type"} <= record.keys()
        ),
        task_filter=next((value.strip() for _, value in _texts(tasks, ("globalFilter",))), ""),
        new_notes=next(
            (
                str(own.get("newFileFolderPath") or "")
                for own in records("app.json")
                if own.get("newFileLocation") == "folder"
            ),
            "",
        ),
        problems=tuple(problems),
    )


def _texts(records: list[dict[str, object]], keys: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    return ((key, value) for record in records for key in keys if isinstance(value := record.get(key), str))
