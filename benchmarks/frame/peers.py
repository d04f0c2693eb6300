"""The game on py_trees, tcod and w9-pathfinding, as quick as we could make it.

Trees are ticked directly, with attributes in place of the slower blackboard. Range and cone come
first, so tcod draws lines only to the nearest enemies, which is quicker than a field of view.
Paths are kept by the walkers' own rule. Characters pass through each other, which saves avoidance.
"""

import math

import numpy as np
from py_trees.behaviour import Behaviour
from py_trees.common import Status
from py_trees.composites import Selector, Sequence
from tcod.los import bresenham
from w9_pathfinding.envs import DiagonalMovement, Grid
from w9_pathfinding.pf import AStar

from benchmarks.frame.world import DT, FOV, RANGE

RUNNING, SUCCESS, FAILURE = Status.RUNNING, Status.SUCCESS, Status.FAILURE
_COSINE = math.cos(math.radians(FOV / 2))


class Leaf(Behaviour):
    def __init__(self, me):
        super().__init__(type(self).__name__)
        self.me = me


class IsEmpty(Leaf):
    def update(self):
        return FAILURE if self.me.ammo else SUCCESS


class Reload(Leaf):
    def update(self):
        self.me.ammo = 3
        return SUCCESS


class Fight(Leaf):
    """A check, a wait and a shot in one node, since each node that is ticked costs time."""

    def update(self):
        me = self.me
        if not (me.seen and me.distance < 5):
            return FAILURE
        self.waited = self.waited + DT if self.status == RUNNING else 0.0
        if self.waited < 0.5 - 1e-9:
            me.goal = me.enemy
            return RUNNING
        me.fire, me.ammo = True, me.ammo - 1
        return SUCCESS


class Chase(Leaf):
    def update(self):
        me = self.me
        if not me.seen:
            return FAILURE
        me.goal, me.pace = me.enemy, 3
        return RUNNING


class Walk(Leaf):
    def __init__(self, me, place, pace):
        super().__init__(me)
        self.place, self.pace = place, pace

    def update(self):
        me = self.me
        if self.status == RUNNING and me.arrived:
            return SUCCESS
        me.goal, me.pace = self.place, self.pace
        return RUNNING


class Wait(Leaf):
    def __init__(self, me, seconds):
        super().__init__(me)
        self.seconds = seconds

    def update(self):
        self.waited = self.waited + DT if self.status == RUNNING else 0.0
        return SUCCESS if self.waited >= self.seconds - 1e-9 else RUNNING


class Character:
    """Points are complex numbers, which are Python's quickest."""

    def __init__(self, home, post):
        self.position = self.home = self.goal = self.planned = home
        self.facing, self.way, self.arrived = 1 + 0j, [], True
        self.ammo, self.pace, self.fire = 3, 0, False
        self.seen, self.distance, self.enemy = False, math.inf, 0j
        trip = [IsEmpty(self), Walk(self, home, 4), Wait(self, 3), Reload(self)]
        rounds = [Walk(self, post, 2), Wait(self, 1), Walk(self, home, 2), Wait(self, 1)]
        reloading, patrolling = Sequence("reload", True, trip), Sequence("patrol", True, rounds)
        duties = [reloading, Fight(self), Chase(self), patrolling]
        self.tree = Selector("duty", False, duties)

    def decide(self):
        self.pace, self.fire = 0, False
        self.tree.tick_once()
        if self.tree.status != RUNNING:  # the next round starts at once
            self.tree.tick_once()

    def move(self):
        stride, way = self.pace * DT, self.way
        while stride and way:
            ahead = way[-1] - self.position
            if length := abs(ahead):
                self.facing = ahead / length
            if length > stride:
                self.position += self.facing * stride
                break
            self.position, stride = way.pop(), stride - length
        self.arrived = not way


class Game:
    def __init__(self, world):
        self.floor, self.shots = world.floor, 0
        places = (points.view(complex).ravel().tolist() for points in (world.home, world.post))
        self.characters = list(map(Character, *places))
        self.teams = [[self.characters[k] for k in np.flatnonzero(world.team == n)] for n in (0, 1)]
        self.grid = Grid(
            np.where(world.floor, 1, -1).tolist(),
            diagonal_movement=DiagonalMovement.only_when_no_obstacle,
            diagonal_movement_cost_multiplier=math.sqrt(2),
        )
        self.finder = AStar(self.grid)

    @property
    def positions(self):
        return np.array([each.position for each in self.characters])[:, None].view(float)

    def move(self):
        for each in self.characters:
            each.move()

    def sense(self):
        for each in self.characters:
            each.seen, each.distance = False, math.inf
        red, blue = self.teams
        a, b = (np.array([each.position for each in team], np.complex64) for team in self.teams)
        lengths = np.abs(a[:, None] - b).ravel()
        near = np.flatnonzero(lengths <= RANGE)
        for pair in near[lengths[near].argsort()].tolist():
            one, other = red[pair // len(blue)], blue[pair % len(blue)]
            self._look(one, other)
            self._look(other, one)

    def _look(self, me, other):
        if me.seen:
            return
        here, there = me.position, other.position
        distance = abs(there - here)
        if ((there - here) * me.facing.conjugate()).real >= _COSINE * distance:
            line = bresenham((int(here.imag), int(here.real)), (int(there.imag), int(there.real)))
            if np.count_nonzero(self.floor[line[:, 0], line[:, 1]]) == len(line):
                me.seen, me.distance, me.enemy = True, distance, there

    def decide(self):
        for each in self.characters:
            each.decide()

    def act(self):
        for each in self.characters:
            self.shots += each.fire
            if abs(each.goal - each.planned) > 0.1 * abs(each.planned - each.position):
                here, goal = each.position, each.goal
                ends = (int(here.real), int(here.imag)), (int(goal.real), int(goal.imag))
                cells = self.finder.find_path(*ends)[-2:0:-1]
                each.way = [goal, *(complex(x + 0.5, y + 0.5) for x, y in cells)]
                each.planned = goal
