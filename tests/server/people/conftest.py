import pytest

from arena_server.store import Store


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store", create=True)
