"""The studio: see why a character did that, and fix it while the game runs."""

from gumption.studio.launch import Studio, attach

__all__ = ["Studio", "attach"]
