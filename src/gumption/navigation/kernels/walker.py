"""What is known about each walker, and the arithmetic of points."""

from __future__ import annotations

from typing import Any

import numpy as np

from gumption.kernels.simd import Complex, floor, sqrt, table, traced

#: Modes. Those from ROUTE to SEEK lead to a place.
IDLE, ROUTE, FIELD, SEEK, FLEE, WANDER, STEER = range(7)
#: Requests for a path. With `SOON` it has one that will do. With `NOW` it has none, and tries a
#: straight line. If that fails it is `WAITING` for a search, and `PLANNING` while that runs.
NONE, SOON, NOW, WAITING, PLANNING = range(5)

#: What a step reads comes first, so that it lies in few cache lines.
WALKER = np.dtype(
    [
        ("position", "c16"),
        ("velocity", "c16"),
        ("target", "c16"),  # where it is heading now
        ("end", "c16"),  # where it will stop
        ("radius", "f8"),
        ("speed", "f8"),
        ("arrived", "?"),
        ("stuck", "?"),
        ("cut_off", "?"),  # `end` is only the nearest that it can get to the goal
        ("settled", "?"),  # it has reached its end, and makes way for those who have not
        ("is_apart", "?"),  # from its end, by a wall or a passage
        ("has_been_there", "?"),  # since its order
        ("is_buried", "?"),  # under a wall that shut on it
        ("mode", "u1"),
        ("request", "u1"),
        ("waited", "f8"),  # the radii that it has failed to walk since its anchor
        ("hindrance", "f8"),  # lately, from 0 for walking freely to 1 for getting nowhere
        ("id", "i8"),
        ("anchor", "c16"),  # where it was when it last got on
        ("haunt", "c16"),  # where it was when it last went far
        ("lingered", "f8"),  # the radii that it has failed to walk since then
        ("room", "f8"),  # the radius of a round crowd of those who have settled on its end
        ("facing", "c16"),
        ("goal", "c16"),  # as it was given; a velocity for STEER, and a direction for WANDER
        ("planned_goal", "c16"),
        ("planned_at", "f8"),  # in seconds
        ("field", "i8"),
        ("next", "i8"),  # its corners are corners[next:stop], and then comes `end`
        ("stop", "i8"),
    ],
    align=True,
)

# Others read a walker through these copies, so the order in which walkers move cannot matter.
#: One cache line. A settled walker's radius is negated.
MOTION = np.dtype(
    [
        ("position", "c16"),
        ("velocity", "c16"),
        ("heading", "c16"),
        ("radius", "f8"),
        ("speed", "f8"),
    ]
)
#: `stage` is 0 with no order, 1 on the way and 2 at its end.
AIM = np.dtype([("end", "c16"), ("hindrance", "f8"), ("stage", "f8")])

#: The fields that a step changes, and those that it only reads.
CHANGED: tuple[str, ...] = ("position", "velocity", "facing", "hindrance", "anchor", "waited")
CHANGED += ("haunt", "lingered", "settled", "arrived", "stuck")
READ = ("target", "end", "radius", "speed", "room", "mode", "cut_off", "is_apart", "is_buried")
_WORKED_OUT = [
    ("number", "i4"),  # in the copies
    ("per_radius", "f8"),
    ("per_horizon", "f8"),
    ("drift", "c16"),  # the way to go to let more of its crowd through a door, or zero
    ("phase", "f8"),  # of its casting about, in radians
    ("heading", "c16"),  # the unit vector to its target, or zero
    ("distance", "f8"),  # to its target
    ("left", "f8"),  # the distance to its end
    ("may_settle", "?"),  # if it meets the crowd round its end
    ("is_stacked", "?"),  # on top of another
    ("is_resigned", "?"),
    ("is_behind", "?"),  # another, in a line for one place
    ("is_opposed", "?"),
    ("is_beside_rival", "?"),
    ("is_crowded_out", "?"),
    ("aside", "c16"),  # the way to step for those who need its place
    ("wanted", "f8"),  # speed
    ("preferred", "c16"),  # velocity
    ("chosen", "c16"),
]
#: As many walkers as a vector holds, with a column for each field. They take their step together.
GROUP = table([(name, WALKER[name]) for name in CHANGED + READ] + _WORKED_OUT)
Group = Any  # one record of GROUP


def has_end(walker: Any) -> Any:
    return (walker.mode >= ROUTE) & (walker.mode <= SEEK)


@traced
def dot(a: Any, b: Any) -> Any:
    return a.real * b.real + a.imag * b.imag


@traced
def length(a: Any) -> Any:
    """Quicker than `abs`, which guards against overflow."""
    return sqrt(dot(a, a))


@traced
def scaled(a: Any, factor: Any) -> Any:
    """In a kernel, `*` would make the factor complex, which is slow to run and to compile."""
    return a * factor


def turned_left(a: Any) -> Any:
    return Complex(-a.imag, a.real)


def fraction(x: Any) -> Any:
    return x - floor(x)


def unit_vector(angle: Any) -> Any:
    """Of length 1, and within 0.04 radians of the angle."""
    quarter = (fraction(angle * (0.5 / np.pi) + 0.5) - 0.5) * (np.pi / 2)
    square = quarter * quarter
    tangent = Complex(1.0, quarter * (1 + square * (1 / 3 + square * (2 / 15))))
    half = tangent * tangent * (1 / dot(tangent, tangent))
    return half * half
