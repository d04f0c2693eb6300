"""Watching a match, and playing in one."""

from __future__ import annotations

import math
from collections.abc import Container
from pathlib import Path

from gumption.demos.arena.fighter import DT, Fighter
from gumption.demos.arena.layout import layout_of
from gumption.demos.arena.match import Match
from gumption.demos.arena.view import View, window_size
from gumption.demos.deathmatch.body import (
    HEIGHT,
    MUZZLE,
    WEAPONS,
    Controls,
    direction,
    distance,
    wrapped,
)
from gumption.demos.screen import Screen, pygame

_WATCHING = "Space: pause     N: one step     Tab or click: select a bot     Esc: leave"
_PLAYING = "WASD: run     Mouse: aim and fire     1-4: weapon     Tab: select     Space: pause"
_RESULT_TIME = 3.0  # seconds for which a finished match stays up


class Window:
    def __init__(self, *, headless: bool, playing: bool, record: Path | None) -> None:
        self._frames_a_tick = 1 if headless else 3
        size, fps = window_size(layout_of()), self._frames_a_tick / DT
        self.screen = Screen("Gumption arena", size, headless=headless, fps=fps, record=record)
        self._view = View(self.screen, layout_of(), _PLAYING if playing else _WATCHING)
        self._selected = 0
        self._held: set[int] = set()  # keys and mouse buttons
        self._pointer = (0.0, 0.0)
        self._weapon: str | None = None

    def show(self, match: Match) -> None:
        """Play the match until it ends, the window is closed or a headless recording is full."""
        screen, frames_left = self.screen, 0
        person = next((fighter for fighter in match.fighters if fighter not in match.bots), None)
        while screen.is_open and not match.is_over and (screen.is_recording or not screen.headless):
            stepping = self._listen(match, person is not None)
            if stepping or not (screen.paused or frames_left):
                match.step(self._controls(person) if person else None)
                frames_left = self._frames_a_tick
            frames_left = 0 if screen.paused else frames_left - 1
            self._draw(match, frames_left / self._frames_a_tick)
        for _ in range(0 if screen.headless else round(_RESULT_TIME * self._frames_a_tick / DT)):
            if screen.is_open:
                self._listen(match, person is not None)
                self._draw(match, 0)

    def _draw(self, match: Match, lag: float) -> None:
        self._view.draw(match, match.fighters[self._selected % len(match.fighters)], lag)
        self.screen.show()

    def _listen(self, match: Match, playing: bool) -> bool:
        """Take in the keys and the mouse. True if one step was asked for."""
        stepping = False
        for event in self.screen.events():
            if event.type == pygame.KEYDOWN:
                self._held.add(event.key)
                if event.key == pygame.K_n:
                    stepping = self.screen.paused = True
                elif event.key == pygame.K_TAB:
                    self._selected += 1
                elif pygame.K_1 <= event.key <= pygame.K_4:
                    self._weapon = WEAPONS[event.key - pygame.K_1]
            elif event.type == pygame.KEYUP:
                self._held.discard(event.key)
            elif event.type == pygame.MOUSEMOTION:
                self._pointer = self._view.place_of(event.pos)
            elif event.type == pygame.MOUSEBUTTONUP:
                self._held.discard(event.button)
            elif event.type == pygame.MOUSEBUTTONDOWN and playing:
                self._held.add(event.button)
            elif event.type == pygame.MOUSEBUTTONDOWN:
                place = self._view.place_of(event.pos)
                gaps = [math.dist(place, (fighter.x, fighter.y)) for fighter in match.fighters]
                self._selected = gaps.index(min(gaps))
        return stepping

    def _controls(self, person: Fighter) -> Controls:
        """The pointer has no height, so a person's shots rise or dip to the nearest enemy."""
        east = _axis(self._held, (pygame.K_d, pygame.K_RIGHT), (pygame.K_a, pygame.K_LEFT))
        north = _axis(self._held, (pygame.K_w, pygame.K_UP), (pygame.K_s, pygame.K_DOWN))
        aim = direction(self._pointer[0] - person.x, self._pointer[1] - person.y)
        pitch = 0.0
        if enemy := min(person.enemies(), key=lambda e: distance(person, e), default=None):
            pitch = direction(distance(person, enemy), enemy.z + HEIGHT / 2 - person.z - MUZZLE)
        if not person.rounds.get(self._weapon or ""):
            loaded = (name for name in (person.weapon, *person.rounds) if person.rounds[name])
            self._weapon = next(loaded, None)
        return Controls(
            course=direction(east, north),
            pace=float(bool(east or north)),
            turn=wrapped(aim - person.facing),
            pitch=pitch,
            weapon=self._weapon,
            fire=pygame.BUTTON_LEFT in self._held,
        )


def _axis(held: Container[int], more: tuple[int, ...], less: tuple[int, ...]) -> int:
    return any(key in held for key in more) - any(key in held for key in less)
