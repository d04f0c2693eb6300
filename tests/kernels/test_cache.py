"""A cache that is damaged, or cannot be written, costs only the time to compile."""

import importlib.util
import sys

import numba
import pytest

SOURCE = """
from gumption.kernels.jit import kernel

@kernel
def double(x):
    return 2 * x
"""


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """Gives the kernel as a new process would find it."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "doubling.py").write_text(SOURCE)

    def load():
        spec = importlib.util.spec_from_file_location("doubling", tmp_path / "doubling.py")
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "doubling", module)
        spec.loader.exec_module(module)
        return module.double

    return load


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("kept", [0, 40])
def test_a_file_that_is_cut_off_is_replaced(fresh, tmp_path, suffix, kept):
    assert fresh()(2) == 4
    (path,) = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(path.read_bytes()[:kept])
    assert fresh()(3) == 6
    third = fresh()
    assert third(4) == 8 and third.stats.cache_hits


def test_a_folder_that_can_no_longer_be_written(fresh, tmp_path):
    double = fresh()
    (folder,) = (tmp_path / "cache").iterdir()
    folder.rmdir()
    folder.touch()
    assert double(2) == 4


def test_a_full_disk(fresh, monkeypatch):
    def refuse(*_):
        raise OSError(28, "No space left on device")

    double = fresh()
    monkeypatch.setattr("os.replace", refuse)
    assert double(2) == 4
