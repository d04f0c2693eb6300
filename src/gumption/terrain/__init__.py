"""Heightmap terrain with exact line of sight, for one character or a crowd."""

from gumption.terrain.land import Hit, Terrain
from gumption.terrain.perception import Sightings

__all__ = ["Hit", "Sightings", "Terrain"]
