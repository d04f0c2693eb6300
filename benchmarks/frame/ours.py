"""The game on Gumption."""

import numpy as np

import gumption
from benchmarks.frame.world import BRAIN, DT, FOV, RADIUS, RANGE
from gumption.navigation import NavGrid

_BRAIN = gumption.loads(BRAIN)


class Game:
    def __init__(self, world):
        self.world, count = world, len(world.home)
        self.grid = NavGrid(world.floor)
        self.bodies = self.grid.walkers(world.home, radius=RADIUS)
        self.minds = _BRAIN.crowd(count)
        self.known, self.shots = {"home": world.home, "post": world.post}, 0

    @property
    def positions(self):
        return self.bodies.position

    def move(self):
        self.moved = self.bodies.step(DT, threads=1)

    def sense(self):
        eyes, facing, teams = self.moved["position"], self.bodies.facing, self.world.team
        self.view = self.grid.perceive(
            eyes, within=RANGE, facing=facing, fov=FOV, teams=teams, threads=1
        ).nearest()
        self.view["enemy"] = eyes.take(self.view["target"], 0)

    def decide(self):
        self.orders = self.minds.step(self.known | self.moved | self.view, DT, threads=1)

    def act(self):
        self.bodies.go_to(self.orders["goal"], self.orders["pace"])
        self.shots += np.count_nonzero(self.orders["fire"])
