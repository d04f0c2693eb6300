"""The Fuzzy Control Language: IEC 61131-7, and as FFLL, jFuzzyLogic and fuzzylite read it."""

from gumption.formats.fcl.reader import read
from gumption.model import Model

__all__ = ["read", "write"]


def write(model: Model) -> str:
    from gumption.formats.fcl import writer  # loading a file should not wait for this

    return writer.write(model)
