"""Building a brain from Python values rather than from text."""

from gumption.builder.builder import Builder
from gumption.builder.names import NamedValue
from gumption.builder.values import Value

__all__ = ["Builder", "NamedValue", "Value"]
