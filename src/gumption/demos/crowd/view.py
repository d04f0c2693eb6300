"""The main loop, and what it draws: the field from above, the guards and the frame times."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gumption.demos.crowd.field import DEPTH, RELIEF, WIDTH, extent_of
from gumption.demos.crowd.guards import EYE_HEIGHT, REACH, Guards
from gumption.demos.hot_reload import HotReloader
from gumption.demos.screen import (
    BACKGROUND,
    COLOURS,
    FAINT,
    INK,
    PANEL,
    Colour,
    Screen,
    printable,
    pygame,
)
from gumption.terrain import Terrain

FPS = 60

_MAX_DT = 0.1  # seconds; after a stall the guards lose time and do not leap

SIZE = (1280, 720)

_SCALE = SIZE[1] / DEPTH  # pixels a metre
_FIELD = pygame.Rect(0, 0, round(WIDTH * _SCALE), SIZE[1])
_LEFT, _RIGHT = _FIELD.right + 24, SIZE[0] - 24
_MOODS = [COLOURS[name] for name in ("sky", "yellow", "red", "green", "pink", "orange", "blue")]
_VALLEY, _SUMMIT = (16, 24, 36), (62, 78, 92)
_SEEN = (42, 24, 0)  # added to ground from which the intruder can be seen
_CONTOURS = 10
_MANY = 3000  # beyond this, dots are small
_FRAME_MILLISECONDS = 1000 / 60


def play(
    screen: Screen,
    guards: Guards,
    reloader: HotReloader,
    seconds: float,
    on_select: Callable[[int], None] | None = None,
) -> None:
    """Run until the window closes or `seconds` have passed. A click calls `on_select(guard)`."""
    view, last = View(screen, guards, reloader), time.monotonic()

    def choose(place: complex) -> None:
        if on_select:
            view.watched = int(np.abs(guards.places - place).argmin())
            on_select(view.watched)

    choose(guards.intruder)
    try:
        while screen.is_open and guards.time < seconds - 1e-9:
            for event in screen.events():
                if event.type == pygame.MOUSEBUTTONDOWN and (place := view.place_at(event.pos)):
                    choose(place)
            if reloader.poll():
                print(reloader.error or f"Reloaded {reloader.path}", file=sys.stderr)
            now = time.monotonic()
            is_fixed_step = screen.headless or screen.is_recording
            dt, last = 1 / FPS if is_fixed_step else min(now - last, _MAX_DT), now
            if not screen.paused:
                is_pointing = not screen.headless and pygame.mouse.get_focused()
                guards.step(view.place_at(pygame.mouse.get_pos()) if is_pointing else None, dt)
                reloader.reject_unfit()
            if screen.needs_frames:
                view.draw()
                screen.show()
            elif on_select:  # someone is watching, so keep to real time
                time.sleep(max(0, now + dt - time.monotonic()))
    except KeyboardInterrupt:
        pass
    view.draw()


class View:
    def __init__(self, screen: Screen, guards: Guards, reloader: HotReloader) -> None:
        self.watched: int | None = None  # the guard that the studio shows
        self._screen, self._guards, self._reloader = screen, guards, reloader
        size = extent_of(guards.land) * _SCALE
        self._map = pygame.Rect(0, 0, max(round(size.real), 1), max(round(size.imag), 1))
        self._map.center = _FIELD.center
        self._corner = complex(*self._map.topleft)
        self._relief = _relief(guards.land, self._map.size).convert(screen.surface)

    def place_at(self, pixel: tuple[int, int]) -> complex | None:
        return (complex(*pixel) - self._corner) / _SCALE if self._map.collidepoint(pixel) else None

    def draw(self) -> None:
        moods = moods_of(self._guards)
        self._screen.surface.fill(BACKGROUND)
        self._draw_ground()
        self._draw_guards(moods)
        self._draw_markers()
        self._draw_panel(moods)
        if self._reloader.error:
            self._screen.error(self._reloader.heading, self._reloader.error, _FIELD)

    def _draw_ground(self) -> None:
        seen = self._guards.land.viewshed(self._guards.intruder_eye, EYE_HEIGHT)
        light = pygame.surfarray.make_surface(seen.T[..., None] * np.array(_SEEN, np.uint8))
        light = pygame.transform.smoothscale(light.convert(self._relief), self._map.size)
        self._screen.surface.blit(self._relief, self._map)
        self._screen.surface.blit(light, self._map, special_flags=pygame.BLEND_RGB_ADD)

    def _draw_guards(self, moods: dict[str, NDArray[Any]]) -> None:
        """A guard's colour is its moods' colours, mixed by their degrees."""
        degrees = np.column_stack(list(moods.values())) * 1.0
        colours = degrees @ np.resize(_MOODS, (len(moods), 3))
        colours = (colours / np.maximum(degrees.sum(axis=1, keepdims=True), 1)).astype(np.uint8)
        spots = self._guards.places * _SCALE + self._corner
        xs = spots.real.astype(int).clip(1, _FIELD.right - 4)
        ys = spots.imag.astype(int).clip(1, _FIELD.bottom - 4)
        pixels, least = pygame.surfarray.pixels3d(self._screen.surface), 2 + (len(xs) <= _MANY)
        moods_shown = degrees.argmax(axis=1).clip(max=2)
        for growth in range(3):  # later moods are rarer, so their dots are larger
            chosen, side = np.flatnonzero(moods_shown == growth), least + growth
            for dx, dy in product(range(side), repeat=2):
                if side < 4 or not {dx, dy} <= {0, side - 1}:
                    pixels[xs[chosen] + dx - 1, ys[chosen] + dy - 1] = colours[chosen]

    def _draw_markers(self) -> None:
        surface, centre = self._screen.surface, self._pixel(self._guards.intruder)
        pygame.draw.aacircle(surface, INK, centre, REACH * _SCALE, 1)
        pygame.draw.aacircle(surface, BACKGROUND, centre, 10)
        pygame.draw.aacircle(surface, INK, centre, 7)
        if self.watched is not None:
            watched = self._pixel(self._guards.places[self.watched])
            pygame.draw.aacircle(surface, INK, watched, 8, 2)

    def _pixel(self, place: complex) -> tuple[float, float]:
        spot = place * _SCALE + self._corner
        return spot.real, spot.imag

    def _draw_panel(self, moods: dict[str, NDArray[Any]]) -> None:
        screen, guards, count = self._screen, self._guards, len(self._guards.crowd)
        screen.surface.fill(PANEL, (_FIELD.right, 0, SIZE[0], SIZE[1]))
        noun = "guards" if count > 1 else "guard"
        screen.text(f"{count:,} {noun}", (_LEFT, 24), size=40)
        self._note(f"{guards.sees.sum():,} can see the intruder", 62)
        self._note("Cost of a frame, out of 16.7 ms", top := 112)
        for name, cost in zip(("senses", "thought"), guards.milliseconds, strict=True):
            self._bar(name, f"{cost:.2f} ms", cost / _FRAME_MILLISECONDS, INK, top := top + 38)
        self._note("Moods", top := top + 58)
        strongest = np.bincount(np.argmax(list(moods.values()), axis=0), minlength=len(moods))
        for name, number, colour in zip(moods, strongest, _MOODS, strict=False):
            self._bar(name, f"{number:,}", number / count, colour, top := top + 38)
        hints = ["Move the pointer to intrude.", "Lit ground is in its sight.", "Space pauses."]
        hints += ["Click a guard to study it."] if self.watched is not None else []
        for index, hint in enumerate(hints):
            self._note(hint, SIZE[1] - 96 - 20 * (len(hints) - index))
        reloads = self._reloader.reloads
        status = f"Changed live {reloads}×" if reloads else "Save to change them live:"
        self._note(status, SIZE[1] - 66)
        screen.text(self._reloader.path.name[-26:], (_LEFT, SIZE[1] - 44), size=24)

    def _note(self, words: str, top: int) -> None:
        self._screen.text(words, (_LEFT, top), size=21, colour=FAINT)

    def _bar(self, name: str, figure: str, share: float, colour: Colour, bottom: int) -> None:
        screen, width = self._screen, _RIGHT - _LEFT
        screen.text(printable(name[:16]), (_LEFT, bottom + 6), size=25, anchor="bottomleft")
        screen.text(figure, (_RIGHT, bottom + 6), size=25, anchor="bottomright")
        screen.surface.fill(BACKGROUND, (_LEFT, bottom + 9, width, 6))
        screen.surface.fill(colour, (_LEFT, bottom + 9, np.ceil(min(share, 1) * width), 6))


def moods_of(guards: Guards) -> dict[str, NDArray[Any]]:
    """The degrees of the states of `mood`; or, for a brain with none, who makes each move."""
    crowd = guards.crowd
    states = {name[5:]: row for name, row in crowd.memory.items() if name.startswith("mood.")}
    moves = crowd.brain.choices["move"]
    return states or {move: guards.moves == index for index, move in enumerate(moves)}


def _relief(land: Terrain, size: tuple[int, int]) -> pygame.Surface:
    """Shaded ground with contours, lit from the top left."""
    xs, ys = ((np.arange(pixels) + 0.5) / _SCALE for pixels in size)
    heights = land.height(xs[:, None], ys)  # by x and then y, as pygame has it
    level = np.nan_to_num(heights / RELIEF)
    across, down = (np.diff(level, axis=axis, append=level.take([-1], axis)) for axis in (0, 1))
    shade = 1 + 0.5 * np.tanh((across + down) / (3 * np.median(np.abs(across + down)) or 1))
    steps = level * _CONTOURS
    pixels_off = np.abs(steps - steps.round()) / (np.hypot(across, down) * _CONTOURS + 1e-9)
    shade += 0.3 * np.clip(1 - pixels_off, 0, 1) * (level > 0)
    colours = (_VALLEY + level[..., None] * np.subtract(_SUMMIT, _VALLEY)) * shade[..., None]
    colours[np.isnan(heights)] = BACKGROUND
    return pygame.surfarray.make_surface(colours.astype(np.uint8))
