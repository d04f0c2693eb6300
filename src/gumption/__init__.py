"""Minds for game characters: readable brain files, compiled to native code."""

from gumption.support.errors import BrainError, BrainWarning

__all__ = ["BrainError", "BrainWarning"]
