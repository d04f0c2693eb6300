import pytest

from gumption.terrain import Terrain


@pytest.fixture
def load(tmp_path):
    def write_and_load(name, data, **options):
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return Terrain.load(tmp_path / name, **options)

    return write_and_load
