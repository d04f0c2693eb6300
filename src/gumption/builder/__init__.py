"""Building a brain from Python values rather than from text."""

from gumption.builder.builder import Builder
from gumption.builder.values import NamedValue, Value

__all__ = ["Builder", "NamedValue", "Value"]
