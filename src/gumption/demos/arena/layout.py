"""The arena's ground, spawn points and pickups, from a plan drawn in text."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import numpy as np

from gumption.demos.deathmatch.body import Entity
from gumption.demos.deathmatch.feelers import Feelers
from gumption.terrain import Terrain

TILE = 2.0  # steps
CELL = 0.5
PIT = -12.0
WALL = 6.0
RIDGE = 3.4
STAIR = 0.6
ICE, MUD = 0.15, 1.6  # friction, where plain floor is 1

# # wall   ^ ridge   x pit   1-4 stairs   ~ ice   , mud   @ spawn point
# h health   a armour   m ammunition   R G C B rocket launcher, railgun, chaingun, hyperblaster
# The south is the north turned half round.
_NORTH = """
##################################
#444444321.....#..h......^^......#
#4a4444321.....#.........^^...@..#
#444444.....@..#.....m...^^^.....#
#4444G4..........................#
#444444....................#..B..#
#33.......####....##~~~~~..#.....#
#22...m...#.a.....#~~~~~~~.###...#
#11.......#.......#~~~~~~~.......#
#.....,,..#..xxx.....~~~~....h...#
#.@..,,,,....xxx..xx.....^^......#
###..,,,,.C.....R........^^......#
"""
PLAN = _NORTH.rstrip() + _NORTH[::-1]

_HEIGHTS = {"#": WALL, "^": RIDGE, "x": PIT} | {str(k): k * STAIR for k in range(1, 5)}
_FRICTIONS = {"~": ICE, ",": MUD}
_PICKUPS = {"h": "health", "a": "armour", "m": "ammo"}
_WEAPONS = {"R": "rocket_launcher", "G": "railgun", "C": "chaingun", "B": "hyperblaster"}


@dataclass(frozen=True)
class Layout:
    land: Terrain
    feelers: Feelers
    spawns: tuple[Entity, ...]
    #: Each pickup, and which weapon it is if it is one.
    pickups: tuple[tuple[Entity, str | None], ...]


@cache
def layout_of(plan: str = PLAN) -> Layout:
    """North is at the top. Whatever stands on a tile takes the floor of the tile to its west."""
    tiles = [list(line) for line in reversed(plan.split())]
    spawns, pickups = [], []
    for row, line in enumerate(tiles):
        for col, mark in enumerate(line):
            if mark == "@" or mark in _PICKUPS or mark in _WEAPONS:
                line[col] = line[col - 1] if line[col - 1] in "1234~," else "."
                place = (col + 0.5) * TILE, (row + 0.5) * TILE, _HEIGHTS.get(line[col], 0.0)
                if mark == "@":
                    spawns.append(Entity("spawn", *place))
                else:
                    pickups.append(
                        (Entity(_PICKUPS.get(mark, "weapon"), *place), _WEAPONS.get(mark))
                    )
    land = _terrain(tiles)
    return Layout(land, Feelers(land), tuple(spawns), tuple(pickups))


def _terrain(tiles: list[list[str]]) -> Terrain:
    block = np.ones((round(TILE / CELL),) * 2)
    heights, friction = (
        np.kron([[table.get(mark, plain) for mark in line] for line in tiles], block)
        for table, plain in ((_HEIGHTS, 0.0), (_FRICTIONS, 1.0))
    )
    ridge = heights == RIDGE
    neighbours = [np.roll(heights >= RIDGE, by, axis) for by in (1, -1) for axis in (0, 1)]
    heights[ridge & ~np.all(neighbours, 0)] /= 2
    heights += ridge * np.random.default_rng(0).uniform(0, 0.5, heights.shape)
    land = Terrain(heights, CELL, origin=(CELL / 2, CELL / 2))
    land.set_layer("friction", friction[:-1, :-1])
    return land
