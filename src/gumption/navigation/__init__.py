"""Paths, flow fields, crowds that keep apart, sight and cover, on a level or a terrain."""

from gumption.navigation.flow import FlowField
from gumption.navigation.grid import NavGrid
from gumption.navigation.levels.items import Item
from gumption.navigation.paths import Path, Paths
from gumption.navigation.spots import Spots
from gumption.navigation.walkers import Walkers

__all__ = ["FlowField", "Item", "NavGrid", "Path", "Paths", "Spots", "Walkers"]
