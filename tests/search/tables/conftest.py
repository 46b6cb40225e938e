import pytest

from tests.folders import write


@pytest.fixture
def vault(tmp_path, open_workspace):
    """A workspace on a folder with just these files."""

    def make(files, name="vault", **settings):
        return open_workspace(write(tmp_path / name, files), **settings)

    return make
