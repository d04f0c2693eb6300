"""The demo from start to end: the season's heats, then the winner on tracks it has never seen."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count

from gumption import Brain
from gumption.demos.race.heat import DT, Heat
from gumption.demos.race.season import Season, exam
from gumption.demos.race.view import View
from gumption.demos.screen import Screen, pygame
from gumption.evolve import Result

FPS = 60

_FASTEST = 96  # times real time


class Show:
    def __init__(self, screen: Screen, season: Season | None) -> None:
        self._screen = screen
        self._view = View(screen, season)
        self._pace = 6.0

    def train(self, season: Season) -> Iterator[Result]:
        """Each generation's result, until the season ends or the window is closed."""
        screen = self._screen
        while not season.is_over:
            heat = season.next_heat()
            if screen.is_recording or not screen.headless:
                self._watch(heat, f"Generation {season.evolution.generation + 1}")
            if not screen.is_open:
                return
            season.score(heat)
            yield season.evolution.history[-1]

    def parade(self, brain: Brain, results: Heat) -> None:
        """Lap unseen tracks until the window is closed, or one of them if there is no window."""
        self._view.exam = results
        self._pace = min(self._pace, 3.0)
        for number in count():
            self._watch(exam(brain, number, 1), f"Unseen track {number + 1}")
            if self._screen.headless or not self._screen.is_open:
                return

    def _watch(self, heat: Heat, title: str) -> None:
        """Show a heat until its first track is decided."""
        screen, view = self._screen, self._view
        view.begin(heat, title)
        due = 0.0  # steps that are owed to the clock
        while heat.running[: heat.entrants].any() and screen.is_open:
            keys = [event.key for event in screen.events() if event.type == pygame.KEYDOWN]
            faster = keys.count(pygame.K_UP) - keys.count(pygame.K_DOWN)
            self._pace = min(max(self._pace * 2.0**faster, 0.75), _FASTEST)
            if pygame.K_RETURN in keys:
                return
            due += 0 if screen.paused else self._pace / FPS / DT
            while due >= 1 and not heat.is_over:
                heat.step()
                view.follow()
                due -= 1
            if screen.is_recording or not screen.headless:
                view.draw("" if screen.headless else self._hint())
                screen.show()
        view.draw("")

    def _hint(self) -> str:
        pace = "paused" if self._screen.paused else f"{self._pace:g}× speed"
        return f"{pace}     Up, Down: pace     Space: pause     Enter: skip     Esc: quit"
