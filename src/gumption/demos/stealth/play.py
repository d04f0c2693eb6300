"""The main loop, and the player's controls."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable

import numpy as np

from gumption.demos.hot_reload import HotReloader
from gumption.demos.screen import Screen, pygame
from gumption.demos.stealth.game import RUN, SNEAK, Game, scripted
from gumption.demos.stealth.view import FIELD, SCALE, View

FPS = 40

_MAX_DT = 0.05  # seconds; after a stall the game loses time and does not leap
_LAST_LOOK = 1.5  # seconds for which the end of a scripted game is shown
_KEYS = {
    (1, 0): (pygame.K_d, pygame.K_RIGHT),
    (-1, 0): (pygame.K_a, pygame.K_LEFT),
    (0, 1): (pygame.K_s, pygame.K_DOWN),
    (0, -1): (pygame.K_w, pygame.K_UP),
}


def play(
    screen: Screen,
    game: Game,
    reloader: HotReloader,
    seconds: float,
    on_select: Callable[[int], None] | None = None,
) -> None:
    """Run until the window closes, `seconds` have passed, or the script's game is over.

    With `on_select`, someone is watching in the studio: Tab picks a watchman, and the script
    plays again and again.
    """
    view, played, ended, last = View(screen, game, reloader), 0.0, 0.0, time.monotonic()
    script = scripted(game) if screen.headless or screen.record else None
    if on_select:
        on_select(view.watch_next())
    try:
        while screen.is_open and played < seconds - 1e-9:
            now, is_restart = time.monotonic(), ended > _LAST_LOOK
            dt, last = 1 / FPS if script else min(now - last, _MAX_DT), now
            if is_restart and not on_select:
                break
            for event in screen.events():
                key = event.key if event.type == pygame.KEYDOWN else None
                is_restart |= key == pygame.K_r
                if key == pygame.K_TAB and on_select:
                    on_select(view.watch_next())
                is_click = event.type == pygame.MOUSEBUTTONDOWN and event.button == 1
                if is_click and not (script or screen.paused) and FIELD.collidepoint(event.pos):
                    game.throw(np.divide(event.pos, SCALE))
            if is_restart:
                game.restart()
                script, ended = script and scripted(game), 0.0
            if reloader.poll():
                print(reloader.error or f"Reloaded {reloader.path}", file=sys.stderr)
            reloader.reject_unfit()
            if not screen.paused:
                if script:
                    next(script, None)
                    ended += dt * bool(game.outcome)
                else:
                    _steer(game)
                fault = _step(game, dt, can_be_mended=bool(on_select) or not screen.headless)
                if fault and fault != view.fault:
                    print(fault, file=sys.stderr)
                view.fault = fault
                played += dt
            if screen.needs_frames:
                view.draw()
                screen.show()
            elif on_select:  # keep to real time
                time.sleep(max(0, now + dt - time.monotonic()))
    except KeyboardInterrupt:
        pass
    view.draw()


def _step(game: Game, dt: float, *, can_be_mended: bool) -> str | None:
    """What is wrong with the brain's orders, such as a goal that is NaN, if anything is."""
    try:
        game.step(dt)
    except ValueError as error:
        if not can_be_mended:
            raise
        game.watchmen.bodies.stop()
        return str(error)
    return None


def _steer(game: Game) -> None:
    pressed = pygame.key.get_pressed()
    ways = [way for way, keys in _KEYS.items() if any(pressed[key] for key in keys)]
    speed = RUN if pressed[pygame.K_LSHIFT] or pressed[pygame.K_RSHIFT] else SNEAK
    game.body.steer(speed * np.sum([(0, 0), *ways], axis=0), speed)  # which caps a diagonal
