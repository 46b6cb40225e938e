import io
import json
import zipfile
from pathlib import Path

import pytest

from assistant import SettingsError
from assistant.storage import restore

FIXTURES = Path(__file__).parents[1] / "fixtures"
MANIFEST = {"format": "footnote-backup", "version": 1}


def zipped(manifest, **files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("manifest.json", json.dumps(manifest))
        for name, content in {"state.db": (FIXTURES / "state-5.db").read_bytes(), **files}.items():
            archive.writestr(name, content)
    return data.getvalue()


def test_looking_into_an_upload_says_what_it_holds_and_changes_nothing(open_workspace):
    workspace = open_workspace()
    contents = workspace.look_into("../old.zip", (FIXTURES / "backup-1.zip").read_bytes())
    assert (contents.holdings.facts, contents.holdings.research, contents.personas) == (1, 1, ("教练.md",))
    assert contents.created_at and workspace.holdings() == restore.Holdings(0, 0, 0)
    assert workspace.look_into("odd.zip", zipped(MANIFEST | {"created_at": 5})).created_at is None


@pytest.mark.parametrize(
    ("upload", "error"),
    [
        (b"", "“x.zip” is not a Footnote backup"),
        (zipped([]), "“x.zip” is not a Footnote backup"),
        (zipped(MANIFEST | {"version": 2}), "^x.zip was written by a newer"),
        (zipped(MANIFEST, **{"state.db": b"Words." * 999}), "^x.zip is damaged"),
        (bytes(2**20 + 1), "too large"),
        (zipped(MANIFEST, **{"state.db": bytes(3 * 2**20)}), "too large"),
    ],
    ids=["empty", "foreign", "newer", "damaged", "large", "large unpacked"],
)
def test_a_bad_upload_is_refused_by_its_own_name(open_workspace, monkeypatch, upload, error):
    monkeypatch.setattr(restore, "UPLOAD_MB", 1)
    monkeypatch.setattr(restore, "_UNPACKED_MB", 2)
    workspace = open_workspace()
    workspace.facts.add("I keep bees.")
    for attempt in (workspace.look_into, workspace.restore):
        with pytest.raises(SettingsError, match=error):
            attempt("x.zip", upload)
    assert workspace.holdings().facts == 1
