import warnings

import pytest

import gumption
from gumption.runtime import kernels


@pytest.fixture(params=["native", "numpy"])
def either_back_end(request, monkeypatch):
    """Runs a test twice: as usual, and as on a machine that cannot make code."""
    with warnings.catch_warnings():
        if request.param == "numpy":
            monkeypatch.setattr(kernels, "_native_error", lambda: "none in this test")
            warnings.filterwarnings("ignore", "native code cannot be made")
        yield


@pytest.fixture
def thrust():
    return gumption.load(gumption.example("thrust"))


@pytest.fixture
def guard():
    return gumption.load(gumption.example("guard"))


@pytest.fixture
def soldier():
    return gumption.load(gumption.example("soldier"))
