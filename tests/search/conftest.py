import pytest

from tests.folders import write


@pytest.fixture
def indexed(tmp_path, open_workspace):
    """`indexed(files)` is the up-to-date index of a folder with just those files."""

    def build(files, **settings):
        (root := tmp_path / "vault").mkdir(exist_ok=True)
        index = open_workspace(write(root, files), **settings).index
        index.update()
        return index

    return build
