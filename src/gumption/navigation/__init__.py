"""Paths, flow fields, crowds that keep apart, and cover, on a grid or a terrain."""

from gumption.navigation.flow import FlowField
from gumption.navigation.grid import NavGrid
from gumption.navigation.paths import Path, Paths
from gumption.navigation.spots import Spots
from gumption.navigation.walkers import Walkers

__all__ = ["FlowField", "NavGrid", "Path", "Paths", "Spots", "Walkers"]
