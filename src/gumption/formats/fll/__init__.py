"""The FuzzyLite Language, as fuzzylite and pyfuzzylite read it."""

from gumption.formats.fll.reader import read

__all__ = ["read"]
