"""The FuzzyLite Language, as fuzzylite and pyfuzzylite read it."""

from gumption.formats.fll.reader import read
from gumption.model import Model

__all__ = ["read", "write"]


def write(model: Model) -> str:
    from gumption.formats.fll import writer  # loading a file should not wait for this

    return writer.write(model)
