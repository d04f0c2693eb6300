"""Double pole balancing: two poles of different lengths on one cart.

A state is (x, ẋ, θ₁, ω₁, θ₂, ω₂) in metres, radians and seconds.
"""

import math

import numba
import numpy as np

CART = 1.0
POLES = ((0.1, 0.5), (0.01, 0.05))  # mass, half-length
GRAVITY = -9.8
FRICTION = 2e-6
TICK = 0.01  # of RK4; an action lasts two
FORCE = 10.0
TRACK = 2.4
FALLEN = math.radians(36)
START = (0.0, 0.0, math.radians(4), 0.0, 0.0, 0.0)
SCALES = (4.8, 2.0, 0.52, 2.0, 0.52, 2.0)
GOAL = 100_000
HIDDEN = 6
GENES = 6 * HIDDEN + HIDDEN


@numba.njit
def pole(mass, length, angle, spin):
    sin, cos = math.sin(angle), math.cos(angle)
    q = FRICTION * spin / (mass * length) + GRAVITY * sin
    push = mass * length * spin * spin * sin + 0.75 * mass * q * cos
    return q, cos, push, mass * (1 - 0.75 * cos * cos)


@numba.njit
def _rates(s, force):
    (mass1, length1), (mass2, length2) = POLES
    q1, cos1, push1, weight1 = pole(mass1, length1, s[2], s[3])
    q2, cos2, push2, weight2 = pole(mass2, length2, s[4], s[5])
    a = (force + push1 + push2) / (CART + weight1 + weight2)
    turn1, turn2 = -0.75 * (a * cos1 + q1) / length1, -0.75 * (a * cos2 + q2) / length2
    return s[1], a, s[3], turn1, s[5], turn2


@numba.njit
def ahead(s, r, h):
    return (
        s[0] + h * r[0], s[1] + h * r[1], s[2] + h * r[2],
        s[3] + h * r[3], s[4] + h * r[4], s[5] + h * r[5],
    )  # fmt: skip


@numba.njit
def act(state, force):
    """Push for two ticks, changing `state` in place. False once the cart or a pole is lost."""
    s = (state[0], state[1], state[2], state[3], state[4], state[5])
    for _ in range(2):
        k1 = _rates(s, force)
        k2 = _rates(ahead(s, k1, TICK / 2), force)
        k3 = _rates(ahead(s, k2, TICK / 2), force)
        k4 = _rates(ahead(s, k3, TICK), force)
        s = ahead(s, ahead(ahead(ahead(k1, k2, 2.0), k3, 2.0), k4, 1.0), TICK / 6)
    for index in range(6):
        state[index] = s[index]
    return abs(s[0]) <= TRACK and abs(s[2]) <= FALLEN and abs(s[4]) <= FALLEN


@numba.njit
def balance(genome):
    """The actions that a 6-6-1 tanh network survives, with the whole episode compiled."""
    state = np.array(START)
    for actions in range(GOAL):
        total = 0.0
        for neuron in range(HIDDEN):
            stimulus = 0.0
            for index in range(6):
                stimulus += genome[6 * neuron + index] * (state[index] / SCALES[index])
            total += genome[6 * HIDDEN + neuron] * math.tanh(stimulus)
        if not act(state, FORCE * math.tanh(total)):
            return actions
    return GOAL
