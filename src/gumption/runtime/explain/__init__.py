"""Explanations: the same tape, with the values between its inputs and outputs kept."""

from gumption.runtime.explain.explanation import Explanation

__all__ = ["Explanation"]
