"""Rule bases in XML: symbols, chunks, conditions and actions."""

from gumption.formats.xml.reader import read
from gumption.formats.xml.writer import write

__all__ = ["read", "write"]
