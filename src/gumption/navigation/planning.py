"""Planning walkers' paths, a budget of work in each step.

Work is counted in cells and depends only on the costs, so every machine plans the same paths in
the same steps. That is why landmarks and stale regions, which have a history, play no part here.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from gumption.navigation.kernels.following import foothold
from gumption.navigation.kernels.routing import plan_short_routes
from gumption.navigation.kernels.walker import PLANNING, ROUTE, SOON, WAITING
from gumption.navigation.paths import end_of_way, smoothed
from gumption.navigation.routes import Routes
from gumption.navigation.searches import JumpSearch, Search
from gumption.navigation.space import Body, Space
from gumption.support.arrays import Array

#: In cells, for a step of a tenth of a second or less.
BUDGET = 2**17
_MOST_WORK = 2**50

# What takes about as long as searching so many cells:
_A_PATH, _A_CELL_OF_IT, _A_LOOK_FOR_THE_NEAREST = 3000, 6, 1 / 8
_BATCH, _LONGEST_SHORT = 16, 1024  # short paths to a call, and the most cells of one
_NO_CELL = 0  # in the border, so no search ever knows the way from it


@dataclass
class Job:
    """A search that may last several steps, for the walkers whose request is `PLANNING`."""

    goal: complex
    #: Where the first of them stood when it began.
    origin: complex
    #: The centre of the goal's cell, or else of the nearest one.
    end: complex
    work: int = 0


class Planner:
    """Everything here but `_search` is saved. That is made again by repeating the job's work."""

    def __init__(self, space: Space, routes: Routes) -> None:
        self.space, self.routes = space, routes
        self.job: Job | None = None
        #: Whether a search has failed since the last edit, so that regions are worth finding.
        self.has_failed = False
        #: The searches in a row that edits have spoilt.
        self.restarts = 0
        self._search: Search | None = None
        self._scratch = np.empty(_LONGEST_SHORT, np.complex128), np.empty(_LONGEST_SHORT)

    def budget(self, dt: float) -> int:
        """It grows while edits keep spoiling a long search, which would otherwise never end."""
        work = BUDGET * 10 * dt if dt > 0.1 else BUDGET
        if self.restarts > 2:
            work *= 2 ** (self.restarts - 2)
        return int(work) if work < _MOST_WORK else _MOST_WORK

    def notice_edits(self, walkers: Array) -> None:
        self.restarts = self.restarts + 1 if self.job else 0
        self.has_failed = False
        self._drop(walkers)

    def plan(
        self, walkers: Array, bodies: list[Body], kinds: Array, clock: float, work: int
    ) -> int:
        """Gives what is left of `work`. Each walker's body is `bodies[kinds[row]]`."""
        rows = walkers["request"].nonzero()[0]
        requests = walkers["request"][rows] * (walkers["mode"][rows] == ROUTE)
        members = rows[requests == PLANNING]
        if self.job and len(members):
            members = members[kinds[members] == kinds[members[0]]]
            work = self._carry_on(walkers, members, bodies[kinds[members[0]]], clock, work)
        elif self.job or len(members):
            self._drop(walkers)
        if work <= 0:
            return work

        # First come those who cannot move, then those with no path, then the oldest paths.
        is_soon = requests == SOON
        queue = rows[is_queued := (requests == WAITING) | is_soon]
        if len(queue) > 1:
            is_moving = walkers["target"][queue] != walkers["position"][queue]
            queue = queue[np.lexsort((walkers["planned_at"][queue], is_moving, is_soon[is_queued]))]
        goals, kinds, is_due = walkers["goal"][queue], kinds[queue], np.ones(len(queue), bool)
        place = 0
        while place < len(queue) and work > 0:
            body = bodies[kinds.item(place)]
            if body.graph.can_jump:
                alike = takewhile(kinds.item(place).__eq__, kinds[place : place + _BATCH].tolist())
                batch = queue[place : place + len(list(alike))]
                done, work = self._plan_short(walkers, batch, body, clock, work)
                place += done
                if done == len(batch) or work <= 0:
                    continue
            if is_due[place]:
                members = queue[place : place + 1]
                work -= self._begin(walkers, members.item(), body, clock)
                if self.job and self._search:
                    if self._search.SERVES_MANY:
                        is_member = is_due & (goals == goals[place]) & (kinds == kinds[place])
                        members, is_due[is_member] = np.sort(queue[is_member]), False
                    walkers["request"][members] = PLANNING
                    walkers["planned_goal"][members] = self.job.goal
                    work = self._carry_on(walkers, members, body, clock, work)
                is_due[place] = False
            place += 1
        return work

    def _plan_short(
        self, walkers: Array, rows: Array, body: Body, clock: float, work: int
    ) -> tuple[int, int]:
        """Serve the first few who need no job. Gives how many, and what is left of `work`."""
        cells: list[int] = []
        ways = walkers["position"][rows].tolist(), walkers["goal"][rows].tolist()
        for here, goal in zip(*ways, strict=True):
            start, end = body.cell(here), body.cell(goal)
            if start < 0 or end < 0:
                break
            cells += start, end
        if not cells:
            return 0, work
        routes, shape = self.routes, (body.graph.costs, body.frame, body.epsilon, body.nudge)
        with body.graph.route(cells[0], cells[1], body.corner, guided=False) as search:
            assert isinstance(search, JumpSearch)
            done, routes.used, work = plan_short_routes(
                *(walkers, rows, np.array(cells, np.int64), search.for_kernels(), shape),
                *(self._scratch, routes.corners, routes.used, clock, work),
                (_A_PATH, _A_CELL_OF_IT),
            )
        if done:
            self.restarts = 0
        return done, work

    def _begin(self, walkers: Array, row: int, body: Body, clock: float) -> int:
        """Start a job for one walker, unless it has nowhere to start from. Gives the work done."""
        here, goal = walkers["position"].item(row), walkers["goal"].item(row)
        origin, start = self._footing(body, here)
        if start < 0:
            self.routes.give(walkers, row, np.array([here]), goal, clock, is_cut_off=True)
            return _A_PATH
        graph, wanted = body.graph, body.cell(goal)
        end = end_of_way(
            body, start, goal, wanted, graph.exact_regions() if self.has_failed else None
        )
        self.job = Job(goal, origin, body.centre(end))
        self._search = graph.route(start, end, body.corner, guided=False)
        if end == wanted:
            return 0
        looked_at = 4 * abs(self.job.end - goal) ** 2 / math.prod(graph.cell_size)
        return int(min(looked_at, graph.costs.size) * _A_LOOK_FOR_THE_NEAREST)

    def _carry_on(self, walkers: Array, members: Array, body: Body, clock: float, work: int) -> int:
        """Give the job's members their paths, nearest first, while there is work left."""
        job, search = self.job, self._search or self._repeat(body)
        if job and search:
            positions = walkers["position"]
            if len(members) > 1:
                members = members[np.abs(positions[members] - job.end).argsort(kind="stable")]
            for row in members.tolist():
                if work <= 0:
                    return work
                here = positions.item(row)
                origin, start = self._footing(body, here if search.SERVES_MANY else job.origin)
                route = None
                if start >= 0:
                    is_known = search.run(start, job.work + work)
                    before, job.work = job.work, search.work
                    work -= job.work - before
                    if not is_known:
                        return min(work, 0)
                    route = search.route(start)
                    self.has_failed |= route is None
                work, self.restarts = work - _A_PATH, 0
                if route is None:
                    walkers["request"][row] = WAITING
                else:
                    work -= len(route[0]) * _A_CELL_OF_IT
                    points, is_cut_off = self._way(body, job, here, origin, route[0])
                    self.routes.give(walkers, row, points, job.goal, clock, is_cut_off)
            self._end_job()
        else:
            self._drop(walkers)
        return work

    def _repeat(self, body: Body) -> Search | None:
        """The search of a restored job, as it stood, unless the grid is not what it was."""
        assert self.job
        start, end = body.cell(self.job.origin), body.cell(self.job.end)
        if start >= 0 and end >= 0:
            self._search = body.graph.route(start, end, body.corner, guided=False)
            self._search.run(_NO_CELL, self.job.work)
        return self._search

    def _way(
        self, body: Body, job: Job, here: complex, origin: complex, trail: Array
    ) -> tuple[Array, bool]:
        """The points to walk to along a trail from `origin`, and whether its end falls short."""
        if here != origin and (cell := body.cell(here)) >= 0:  # it has walked on meanwhile
            nearest = int(np.abs(trail["point"][1:-1] - here).argmin())
            is_clear = body.line_cost(body.fit(here, cell), trail["point"][nearest + 1]) < math.inf
            if is_clear and body.graph.diagonals:
                origin, trail = here, trail[nearest:]
        found = body.cell(job.goal) == body.cell(job.end)
        points = smoothed(body, origin, job.goal, found, trail)[0]
        is_cut_off = not found
        if is_cut_off and self.space.point.cell(job.goal) < 0:
            # Nobody can stand in a wall, so the place beside it counts as the goal.
            beside = body.centre(body.graph.nearest(*body.in_cells(job.goal)))
            slack = max(self.space.cell_size)
            is_cut_off = abs(job.end - job.goal) > abs(beside - job.goal) + slack
        return (points[1:] if origin == here and len(points) > 1 else points), is_cut_off

    def _footing(self, body: Body, point: complex) -> tuple[complex, int]:
        """A point and its cell, or else the way out of a place too narrow to plan in, or −1."""
        if (cell := body.cell(point)) < 0:
            sight = self.space.walls.costs, self.space.point.frame
            y, x = foothold(body.graph.costs, body.frame, *sight, point, body.reach)
            if y >= 0:
                cell = y * body.graph.width + x
                point = body.centre(cell)
        return point, cell

    def _drop(self, walkers: Array) -> None:
        walkers["request"][walkers["request"] == PLANNING] = WAITING
        self._end_job()

    def _end_job(self) -> None:
        if self._search:
            self._search.give_back()
        self.job = self._search = None
