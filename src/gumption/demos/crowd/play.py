"""The demo's main loop."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable

import numpy as np

from gumption.demos.crowd.garrison import Garrison
from gumption.demos.crowd.live import LiveBrain
from gumption.demos.crowd.view import View
from gumption.demos.screen import Screen, pygame

FPS = 60

_LONGEST_STEP = 0.1  # seconds; after a stall the guards lose time and do not leap


def play(
    screen: Screen,
    garrison: Garrison,
    live: LiveBrain,
    seconds: float,
    study: Callable[[int], None] | None = None,
) -> None:
    """Run until the window closes or `seconds` have passed. `study` is told of a clicked guard."""
    view, last = View(screen, garrison, live), time.monotonic()

    def choose(place: complex) -> None:
        if study:
            view.watched = int(np.abs(garrison.places - place).argmin())
            study(view.watched)

    choose(garrison.intruder)
    try:
        while screen.is_open and garrison.time < seconds - 1e-9:
            for event in screen.events():
                if event.type == pygame.MOUSEBUTTONDOWN and (place := view.place_at(event.pos)):
                    choose(place)
            if live.poll():
                print(live.error or f"Reloaded {live.path}", file=sys.stderr)
            now = time.monotonic()
            is_timeless = screen.headless or screen.is_recording
            dt, last = 1 / FPS if is_timeless else min(now - last, _LONGEST_STEP), now
            if not screen.paused:
                is_pointing = not screen.headless and pygame.mouse.get_focused()
                garrison.step(view.place_at(pygame.mouse.get_pos()) if is_pointing else None, dt)
                live.vet()
            if not screen.headless or screen.is_recording:
                view.draw()
                screen.show()
            elif study:  # someone is watching, so keep to real time
                time.sleep(max(0, now + dt - time.monotonic()))
    except KeyboardInterrupt:
        pass
    view.draw()
