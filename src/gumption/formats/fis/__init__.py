"""Fuzzy inference system files, as MATLAB, Octave and fuzzylite read them."""

from gumption.formats.fis.reader import read
from gumption.model import Model

__all__ = ["read", "write"]


def write(model: Model) -> str:
    from gumption.formats.fis import writer  # loading a file should not wait for this

    return writer.write(model)
