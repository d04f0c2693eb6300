"""Running the Doom engine, and reading its maps as a `Terrain` for the feelers."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import vizdoom

from gumption.demos.deathmatch.body import HEIGHT
from gumption.demos.deathmatch.feelers import Feelers
from gumption.terrain import Terrain

TICS_PER_SECOND = 35
UNITS_PER_STEP = 32.0

#: In the order in which `Marine.buttons` gives their values.
_BUTTONS = (
    "MOVE_FORWARD_BACKWARD_DELTA",
    "MOVE_LEFT_RIGHT_DELTA",
    "TURN_LEFT_RIGHT_DELTA",
    "LOOK_UP_DOWN_DELTA",
    "ATTACK",
    *(f"SELECT_WEAPON{slot}" for slot in range(1, 8)),
)
# `-host 1` is a game with one seat, which opens no port. A higher number would listen on every
# interface. `+viz_nocheat` is absent because it blanks the labels that say what is in view.
_RULES = (
    "-host 1 -deathmatch +sv_forcerespawn 1 +sv_noautoaim 1 +sv_respawnprotect 1 "
    "+sv_spawnfarthest 1 +sv_nocrouch 1 +sv_nojump 1 +viz_respawn_delay 0 +name Gumption"
)
_FAILURES = (vizdoom.ViZDoomErrorException, vizdoom.ViZDoomUnexpectedExitException)

_CELL = 0.5
_FRICTION = 0.35  # Doom's floors take 0.29 s to slow a body by 1/e, and the arena's 0.1 s


@contextlib.contextmanager
def running(
    level: int, *, seed: int = 0, pictures: bool = False, geometry: bool = False
) -> Iterator[Any]:
    """A `vizdoom.DoomGame` on one of cig.wad's maps, which waits for each action."""
    game = vizdoom.DoomGame()
    game.set_doom_scenario_path(str(Path(vizdoom.scenarios_path) / "cig.wad"))
    game.set_doom_map(f"map{level:02}")
    game.add_game_args(_RULES)
    game.set_mode(vizdoom.Mode.PLAYER)
    game.set_seed(seed)
    game.set_available_buttons([getattr(vizdoom.Button, name) for name in _BUTTONS])
    game.set_window_visible(False)
    game.set_labels_buffer_enabled(True)
    game.set_sectors_info_enabled(geometry)
    sizes, formats = vizdoom.ScreenResolution, vizdoom.ScreenFormat
    game.set_screen_resolution(sizes.RES_800X600 if pictures else sizes.RES_160X120)
    game.set_screen_format(formats.RGB24 if pictures else formats.DOOM_256_COLORS8)
    # The engine writes its settings into the folder in which it starts.
    with tempfile.TemporaryDirectory(prefix="gumption-doom-") as folder:
        try:
            with contextlib.chdir(folder):
                game.init()
            yield game
        except _FAILURES as error:
            raise OSError(f"Doom stopped: {error}") from None
        finally:
            game.close()


@cache
def feelers_of(level: int) -> Feelers:
    # A run of its own, because the engine would otherwise copy out the map in every tic.
    with running(level, geometry=True) as game:
        return Feelers(terrain_of(game.get_state().sectors))


def terrain_of(sectors: Sequence[Any]) -> Terrain:
    """Each sector is a floor inside some lines. All else is wall, as is any gap too low to pass."""
    outlines = [
        np.array([(line.x1, line.y1, line.x2, line.y2) for line in sector.lines]) / UNITS_PER_STEP
        for sector in sectors
    ]
    corners = np.concatenate(outlines).reshape(-1, 2)
    origin = np.floor(corners.min(0)) - 1.5 * _CELL  # so that few vertices lie on a line
    xs, ys = (np.arange(origin[k], corners[:, k].max() + 2 * _CELL, _CELL) for k in (0, 1))
    top = max(sector.ceiling_height for sector in sectors) / UNITS_PER_STEP
    heights = np.full((len(ys), len(xs)), top)
    for sector, outline in zip(sectors, outlines, strict=True):
        if sector.ceiling_height - sector.floor_height < HEIGHT * UNITS_PER_STEP:
            continue
        inside = np.zeros(heights.shape, bool)
        for x1, y1, x2, y2 in outline[outline[:, 1] != outline[:, 3]]:  # the even-odd rule
            crossings = x1 + (ys - y1) * (x2 - x1) / (y2 - y1)
            inside ^= ((y1 > ys) != (y2 > ys))[:, None] & (xs < crossings[:, None])
        heights[inside] = sector.floor_height / UNITS_PER_STEP
    land = Terrain(heights, _CELL, origin=origin)
    land.set_layer("friction", _FRICTION)
    return land
