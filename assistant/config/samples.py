"""The sample notes, for someone who has named no folder and has no `./notes`."""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

IN_CHECKOUT = Path(__file__).resolve().parents[2] / "notes"
_IN_WHEEL = Path(__file__).parents[1] / "sample_notes"


def copy_in(data_root: Path) -> Path:
    """They are used as a copy, because they can be edited, and an upgrade must not undo that."""
    return data_root / "Sample notes"


def make_copy(folder: Path) -> None:
    """All or nothing. If it fails, the folder is reported as missing, with the fix."""
    with suppress(OSError):
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            shutil.copytree(_IN_WHEEL if _IN_WHEEL.exists() else IN_CHECKOUT, Path(scratch, "notes")).rename(
                folder
            )
