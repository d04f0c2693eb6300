"""How a car moves and what its rays see, compiled by Numba. Units are metres, seconds and radians.

The road is a ring of convex quadrilaterals, one between each two gates. A ray walks from each to
the next until it leaves through a wall, so its cost does not depend on the track's length.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TypeVar

import numba
import numpy as np
from numpy.typing import NDArray

from gumption.demos.race.tracks import Floats, Track

Integers = NDArray[np.int64]
F = TypeVar("F", bound=Callable[..., object])

RAYS = (1.2, 0.45, 0.0, -0.45, -1.2)  # from straight ahead, the leftmost first
SIGHT = 60.0
TOP_SPEED = 40.0
ENGINE, BRAKES, GRIP = 12.0, 24.0, 26.0  # m/s² forwards, backwards and sideways
TIGHTEST_TURN = 4.0  # radius

X, Y, HEADING, SPEED = range(4)  # the rows of the cars' array
_BEHIND, _AHEAD = 0, 2  # the sides of a quadrilateral that are gates


def _compiled(function: F) -> F:
    """Not cached on disk, since Numba raises if its cache is damaged or cannot be written."""
    compiled: F = numba.njit(nogil=True)(function)
    return compiled


def sides_of(track: Track) -> Floats:
    """For each quadrilateral's four sides, (nx, ny, c) such that nx·x + ny·y ≤ c inside it."""
    left, right = track.left, track.right
    corners = np.stack([left, right, np.roll(right, -1, axis=0), np.roll(left, -1, axis=0)], axis=1)
    normals = (np.roll(corners, -1, axis=1) - corners)[..., ::-1] * [1, -1]
    normals /= np.linalg.norm(normals, axis=2, keepdims=True)
    return np.concatenate([normals, (normals * corners).sum(axis=2, keepdims=True)], axis=2)


@_compiled
def _cast(
    ring: Floats, quad: int, x: float, y: float, angle: float, reach: float
) -> tuple[float, int]:
    """How far a ray goes, up to `reach`, and the quadrilateral it ends in, counting on by laps."""
    dx, dy = math.cos(angle), math.sin(angle)
    while True:
        here = quad % len(ring)
        nearest, way_out = reach, -1
        for side in range(4):
            closing = ring[here, side, 0] * dx + ring[here, side, 1] * dy
            gap = ring[here, side, 2] - ring[here, side, 0] * x - ring[here, side, 1] * y
            if closing > 1e-12 and gap < nearest * closing:
                nearest, way_out = gap / closing, side
        if way_out == _AHEAD:
            quad += 1
        elif way_out == _BEHIND:
            quad -= 1
        else:
            return max(nearest, 0.0), quad


@_compiled
def look(
    sides: Floats,
    spans: Integers,
    cars: Floats,
    quads: Integers,
    running: NDArray[np.bool_],
    rays: Floats,
) -> None:
    """Fill in `rays`. Car k is on the track whose rows of `sides` are spans[k]."""
    for car in range(len(quads)):
        if running[car]:
            ring = sides[spans[car, 0] : spans[car, 1]]
            x, y = cars[X, car], cars[Y, car]
            for ray in range(len(RAYS)):
                angle = cars[HEADING, car] + RAYS[ray]
                rays[ray, car] = _cast(ring, quads[car], x, y, angle, SIGHT)[0]


@_compiled
def move(
    sides: Floats,
    spans: Integers,
    cars: Floats,
    quads: Integers,
    running: NDArray[np.bool_],
    progress: Floats,
    controls: Floats,
    dt: float,
) -> None:
    """Drive for `dt`, and update `progress` as a share of the lap. A wall ends a car's run."""
    for car in range(len(quads)):
        if not running[car]:
            continue
        steer, throttle = controls[0, car], controls[1, car]
        speed = cars[SPEED, car] + throttle * (ENGINE if throttle > 0 else BRAKES) * dt
        speed = cars[SPEED, car] = min(max(speed, 0.0), TOP_SPEED)
        # The tyres give v × turning rate ≤ GRIP, so a fast car runs wide.
        cars[HEADING, car] -= steer * min(speed / TIGHTEST_TURN, GRIP / max(speed, 1e-9)) * dt

        ring = sides[spans[car, 0] : spans[car, 1]]
        x, y, heading = cars[X, car], cars[Y, car], cars[HEADING, car]
        gone, quads[car] = _cast(ring, quads[car], x, y, heading, speed * dt)
        x = cars[X, car] = x + gone * math.cos(heading)
        y = cars[Y, car] = y + gone * math.sin(heading)
        running[car] = gone == speed * dt

        gates = ring[quads[car] % len(ring)]
        past = gates[_BEHIND, 2] - gates[_BEHIND, 0] * x - gates[_BEHIND, 1] * y
        short = gates[_AHEAD, 2] - gates[_AHEAD, 0] * x - gates[_AHEAD, 1] * y
        progress[car] = (quads[car] + past / (past + short)) / len(ring)
