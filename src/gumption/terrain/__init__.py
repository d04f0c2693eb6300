"""Heightmap terrain with exact line of sight, for one character or a crowd."""

from gumption.perception import Sightings
from gumption.terrain.terrain import Hit, Terrain

__all__ = ["Hit", "Sightings", "Terrain"]
