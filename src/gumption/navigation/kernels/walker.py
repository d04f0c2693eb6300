"""What is known about each walker, and the arithmetic of vectors."""

from __future__ import annotations

import math

import numpy as np

from gumption.terrain.kernels.jit import inlined

#: Modes. Those from ROUTE to SEEK lead to a place.
IDLE, ROUTE, FIELD, SEEK, FLEE, WANDER, STEER = range(7)
#: Requests for a new path: none, when there is time, and before the walker moves again.
NONE, SOON, NOW = range(3)

WALKER = np.dtype(
    [
        ("position", "c16"),
        ("velocity", "c16"),
        ("radius", "f8"),
        ("speed", "f8"),
        ("arrived", "?"),
        ("stuck", "?"),
        ("cut_off", "?"),  # `end` is only the nearest that it can get to the goal
        ("settled", "?"),  # it has reached its end, and makes way for those who have not
        ("mode", "u1"),
        ("request", "u1"),
        ("id", "i8"),
        ("end", "c16"),  # where it will stop
        ("target", "c16"),  # where it is heading now
        ("heading", "c16"),  # the unit vector to its target, or zero; worked out in each step
        ("facing", "c16"),
        ("goal", "c16"),  # as it was given; a velocity for STEER, and a direction for WANDER
        ("planned_goal", "c16"),
        ("planned_at", "f8"),  # in seconds
        ("field", "i8"),
        ("next", "i8"),  # its corners are corners[next:stop], and then comes `end`
        ("stop", "i8"),
        ("progress", "f8"),  # towards its targets, since `waited` began
        ("waited", "f8"),  # seconds
        ("room", "f8"),  # the radius of a round crowd of all who have settled on its end
        ("hindrance", "f8"),  # lately, from 0 for walking freely to 1 for getting nowhere
    ],
    align=True,
)


@inlined
def dot(a: complex, b: complex) -> float:
    return a.real * b.real + a.imag * b.imag


@inlined
def length(a: complex) -> float:
    """Quicker than `abs`, which guards against overflow."""
    return math.sqrt(a.real * a.real + a.imag * a.imag)


@inlined
def scaled(a: complex, factor: float) -> complex:
    """Quicker than `*`, which makes the factor complex."""
    return complex(a.real * factor, a.imag * factor)
