"""Starting and stopping the Doom engine."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import vizdoom

TICS_A_SECOND = 35
UNITS_A_STEP = 32.0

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
