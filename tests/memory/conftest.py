import pytest

from tests.memory.stores import Stores


@pytest.fixture
def open_stores():
    opened = []

    def open_one(path):
        opened.append(Stores(path))
        return opened[-1]

    yield open_one
    for stores in opened:
        stores.database.close()


@pytest.fixture
def stores(open_stores, tmp_path):
    return open_stores(tmp_path / "state.db")
