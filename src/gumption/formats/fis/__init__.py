"""Fuzzy inference system files, as MATLAB, Octave and fuzzylite read them."""

from gumption.formats.fis.reader import read

__all__ = ["read"]
