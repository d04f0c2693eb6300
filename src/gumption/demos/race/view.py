"""Playing races on the screen: the first track with its cars, and the progress of training."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count, pairwise

import numpy as np

from gumption import Brain
from gumption.demos.race import physics
from gumption.demos.race.tracks import MAX_DIFFICULTY, Floats
from gumption.demos.race.training import DT, Race, Training, validation_race
from gumption.demos.screen import BACKGROUND, COLOURS, FAINT, INK, PANEL, Colour, Screen, pygame
from gumption.evolve import Result

FPS = 60

_FASTEST = 96  # times real time

SIZE = (1040, 640)

_FIELD = pygame.Rect(0, 0, 760, SIZE[1])
_LEFT, _RIGHT = _FIELD.right + 24, SIZE[0] - 24  # of the panel's contents
_CHART = pygame.Rect(_LEFT, 206, _RIGHT - _LEFT, 170)
_TOP_FITNESS = 2.0
_ROAD: Colour = (58, 65, 78)
_DIFFICULTY: Colour = (104, 78, 24)  # along the chart's top
_WRECK: Colour = (150, 84, 50)
_CAR = np.array([(2.6, 0.0), (-1.8, 1.3), (-1.0, 0.0), (-1.8, -1.3)])
_CLEARANCE = 1.3  # the walls stand half a car outside where its centre may go
_FAST = 30.0  # m/s, the top of the colour scale
_SPEED_COLOURS = np.array([COLOURS["blue"], COLOURS["sky"], COLOURS["yellow"], COLOURS["orange"]])


class Playback:
    def __init__(self, screen: Screen, training: Training | None) -> None:
        self._screen = screen
        self._view = View(screen, training)
        self._pace = 6.0

    def train(self, training: Training) -> Iterator[Result]:
        """Each generation's result, until training ends or the window is closed."""
        screen = self._screen
        while not training.is_over:
            race = training.next_race()
            if screen.needs_frames:
                self._watch(race, f"Generation {training.evolution.generation + 1}")
            if not screen.is_open:
                return
            training.score(race)
            yield training.evolution.history[-1]

    def show_winner(self, brain: Brain, results: Race) -> None:
        """Lap unseen tracks until the window is closed, or one of them if there is no window."""
        self._view.validation = results
        self._pace = min(self._pace, 3.0)
        for number in count():
            self._watch(validation_race(brain, number, 1), f"Unseen track {number + 1}")
            if self._screen.headless or not self._screen.is_open:
                return

    def _watch(self, race: Race, title: str) -> None:
        """Show a race until its first track is decided."""
        screen, view = self._screen, self._view
        view.begin(race, title)
        due = 0.0  # steps that are owed to the clock
        while race.running[: race.entrants].any() and screen.is_open:
            keys = [event.key for event in screen.events() if event.type == pygame.KEYDOWN]
            faster = keys.count(pygame.K_UP) - keys.count(pygame.K_DOWN)
            self._pace = min(max(self._pace * 2.0**faster, 0.75), _FASTEST)
            if pygame.K_RETURN in keys:
                return
            due += 0 if screen.paused else self._pace / FPS / DT
            while due >= 1 and not race.is_over:
                race.step()
                view.follow()
                due -= 1
            if screen.needs_frames:
                view.draw("" if screen.headless else self._hint())
                screen.show()
        view.draw("")

    def _hint(self) -> str:
        pace = "paused" if self._screen.paused else f"{self._pace:g}× speed"
        return f"{pace}     Up, Down: pace     Space: pause     Enter: skip     Esc: quit"


class View:
    def __init__(self, screen: Screen, training: Training | None) -> None:
        self._screen = screen
        self._training = training
        self.validation: Race | None = None

    def begin(self, race: Race, title: str) -> None:
        self._race, self._title = race, title
        track = race.tracks[0]
        low, high = track.middle.min(axis=0) - 16, track.middle.max(axis=0) + 16
        self._scale = float(min((_FIELD.width, _FIELD.height - 60) / (high - low)))
        self._centre = (low + high) / 2
        self._trail: list[tuple[list[float], float]] = []

        outwards = track.left - track.right
        outwards *= _CLEARANCE / np.linalg.norm(outwards, axis=1, keepdims=True)
        left, right = (
            (2 * self._pixels(wall)).tolist()
            for wall in (track.left + outwards, track.right - outwards)
        )
        large = pygame.Surface((2 * _FIELD.width, 2 * _FIELD.height))  # shrinking smooths the edges
        large.fill(BACKGROUND)
        for gate in range(len(left)):
            corners = [left[gate - 1], left[gate], right[gate], right[gate - 1]]
            pygame.draw.polygon(large, _ROAD, corners)
        for wall in (left, right):
            pygame.draw.lines(large, FAINT, True, wall, 3)
        pygame.draw.line(large, INK, left[0], right[0], 7)
        self._ground = pygame.transform.smoothscale(large, _FIELD.size)

    def follow(self) -> None:
        """Extend the line of the first car, which is the champion."""
        x, y, _, speed = self._race.cars[:, 0]
        self._trail.append((self._pixels(np.array([x, y])).tolist(), speed))

    def draw(self, hint: str) -> None:
        surface = self._screen.surface
        surface.fill(PANEL)
        for (start, _), (end, speed) in pairwise(self._trail):
            pygame.draw.aaline(self._ground, _colour_of(speed), start, end)
            pygame.draw.line(self._ground, _colour_of(speed), start, end, 2)
        del self._trail[:-1]
        surface.blit(self._ground, _FIELD)
        self._draw_cars()
        self._draw_legend()
        self._screen.text(
            hint, (_FIELD.right - 20, SIZE[1] - 28), size=18, colour=FAINT, anchor="topright"
        )
        self._draw_panel()

    def _pixels(self, points: Floats) -> Floats:
        pixels: Floats = (points - self._centre) * [self._scale, -self._scale] + _FIELD.center
        return pixels

    def _draw_cars(self) -> None:
        race, surface = self._race, self._screen.surface
        for car in reversed(range(race.entrants)):
            x, y, heading, _ = race.cars[:, car]
            if car == 0 and race.running[0]:
                angles = heading + np.array(physics.RAYS)
                reach = race.rays[:, :1] * np.column_stack([np.cos(angles), np.sin(angles)])
                origin, *ends = self._pixels(np.vstack([(0, 0), reach]) + np.array([x, y])).tolist()
                for end in ends:
                    pygame.draw.aaline(surface, COLOURS["green"], origin, end)
                    pygame.draw.circle(surface, COLOURS["green"], end, 2)
            cos, sin = np.cos(heading), np.sin(heading)
            outline = self._pixels(_CAR @ [[cos, sin], [-sin, cos]] + (x, y)).tolist()
            is_out = not race.running[car] and race.progress[car] < 1
            colour = _WRECK if is_out else COLOURS["sky"] if car else INK
            pygame.draw.polygon(surface, colour, outline)
            pygame.draw.aalines(surface, colour, True, outline)

    def _draw_legend(self) -> None:
        screen, top = self._screen, SIZE[1] - 28
        left = screen.text("0", (20, top), size=18, colour=FAINT).right + 8
        for x in range(100):
            screen.surface.fill(_colour_of(_FAST * x / 99), (left + x, top + 3, 1, 6))
        screen.text(f"{_FAST:g} m/s", (left + 108, top), size=18, colour=FAINT)

    def _draw_panel(self) -> None:
        screen, race, training = self._screen, self._race, self._training
        screen.text(self._title, (_LEFT, 26), size=30)
        difficulty = training.difficulty if training and not self.validation else MAX_DIFFICULTY
        self._row("difficulty", "", 72)
        for level in range(MAX_DIFFICULTY):
            colour = COLOURS["orange"] if level < difficulty else _ROAD
            screen.surface.fill(colour, (_RIGHT - 20 * (MAX_DIFFICULTY - level) + 4, 74, 16, 10))
        if race.entrants > 1:
            self._row("driving", f"{race.running[: race.entrants].sum()} of {race.entrants}", 98)
        else:
            self._row("track", f"{race.tracks[0].length:.0f} m", 98)
        self._row("clock", f"{race.clock:.1f} s", 124)
        if training:
            self._draw_chart(training)
        if self.validation:
            self._draw_validation(
                self.validation, _CHART.bottom + 62 if training else _CHART.top - 28
            )

    def _row(self, label: str, value: str, top: int) -> None:
        self._screen.text(label, (_LEFT, top), colour=FAINT)
        self._screen.text(value, (_RIGHT, top), anchor="topright")

    def _draw_chart(self, training: Training) -> None:
        screen, history = self._screen, training.evolution.history
        screen.text("fitness (1 is a whole lap)", (_LEFT, _CHART.top - 28), colour=FAINT)
        screen.surface.fill(BACKGROUND, _CHART)
        xs = np.linspace(_CHART.left, _CHART.right - 1, max(2, training.generations))
        for (start, end), level in zip(pairwise(xs.round()), training.difficulties, strict=False):
            screen.surface.fill(_DIFFICULTY, (start, _CHART.top, end - start + 1, 3 * level))
        lap = _CHART.bottom - _CHART.height / _TOP_FITNESS
        screen.surface.fill(_ROAD, (_LEFT, lap, _CHART.width, 1))
        left = _LEFT
        for name, colour in (("best", "green"), ("mean", "sky"), ("worst", "pink")):
            values = [getattr(result, name) for result in history]
            label = f"{name} {max(values[-1], 0):.2f}" if values else name
            top = _CHART.bottom + 10
            left = screen.text(label, (left, top), size=18, colour=COLOURS[colour]).right + 14
            ys = _CHART.bottom - 1 - np.clip(values, 0, None) / _TOP_FITNESS * _CHART.height
            if len(values) > 1:
                points = np.column_stack([xs[: len(ys)], ys]).tolist()
                pygame.draw.aalines(screen.surface, COLOURS[colour], False, points)

    def _draw_validation(self, race: Race, top: int) -> None:
        finished = race.finished()[:, 0]
        self._row("unseen tracks lapped", f"{finished.sum()} of {len(finished)}", top)
        size = (_RIGHT - _LEFT) / 7
        for index, track in enumerate(race.tracks):
            corner = np.array([_LEFT + index % 7 * size, top + 28 + index // 7 * size])
            shape = (track.middle - track.middle.min(axis=0)) * [1, -1]
            shape *= (size - 7) / abs(shape).max()
            colour = COLOURS["green" if finished[index] else "red"]
            points = (corner + shape - shape.min(axis=0))[::3].tolist()
            pygame.draw.aalines(self._screen.surface, colour, True, points)


def _colour_of(speed: float) -> list[int]:
    stops = np.linspace(0, _FAST, len(_SPEED_COLOURS))
    return [round(np.interp(speed, stops, channel)) for channel in _SPEED_COLOURS.T]
