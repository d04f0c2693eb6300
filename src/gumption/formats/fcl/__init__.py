"""The Fuzzy Control Language: IEC 61131-7, and as FFLL, jFuzzyLogic and fuzzylite read it."""

from gumption.formats.fcl.reader import read

__all__ = ["read"]
