"""The simulator of `poles` as it is usually written: a Python loop for each genome."""

import math

import numpy as np

from benchmarks.evolution import poles
from benchmarks.evolution.poles import CART, FRICTION, GRAVITY, POLES, TICK

_MASS, _LENGTH = np.array(POLES).T
_MOMENT = _MASS * _LENGTH
_DRAG, _THREE_QUARTERS, _TURN = FRICTION / _MOMENT, 0.75 * _MASS, -0.75 / _LENGTH


def in_numpy(genome):
    return _episode(genome, _tick_in_numpy)


def in_floats(genome):
    return _episode(genome, _tick_in_floats)


def _episode(genome, tick):
    hidden, output = genome[: -poles.HIDDEN].reshape(-1, 6) / poles.SCALES, genome[-poles.HIDDEN :]
    state = poles.START if tick is _tick_in_floats else np.array(poles.START)
    for actions in range(poles.GOAL):
        force = poles.FORCE * math.tanh(output @ np.tanh(hidden @ state))
        state = tick(tick(state, force), force)
        if abs(state[0]) > poles.TRACK or max(abs(state[2]), abs(state[4])) > poles.FALLEN:
            return actions
    return poles.GOAL


def _tick_in_numpy(state, force):
    k1 = _rates_in_numpy(state, force)
    k2 = _rates_in_numpy(state + TICK / 2 * k1, force)
    k3 = _rates_in_numpy(state + TICK / 2 * k2, force)
    k4 = _rates_in_numpy(state + TICK * k3, force)
    return state + TICK / 6 * (k1 + 2 * (k2 + k3) + k4)


def _rates_in_numpy(state, force):
    angle, spin = state[2::2], state[3::2]
    sin, cos = np.sin(angle), np.cos(angle)
    q, lean = _DRAG * spin + GRAVITY * sin, _THREE_QUARTERS * cos
    a = (force + (_MOMENT * sin) @ spin**2 + lean @ q) / (CART + _MASS[0] + _MASS[1] - lean @ cos)
    rates = np.empty(6)
    rates[::2], rates[1], rates[3::2] = state[1::2], a, _TURN * (a * cos + q)
    return rates


def _tick_in_floats(s, force):
    k1 = _rates_in_floats(s, force)
    k2 = _rates_in_floats(_ahead(s, k1, TICK / 2), force)
    k3 = _rates_in_floats(_ahead(s, k2, TICK / 2), force)
    k4 = _rates_in_floats(_ahead(s, k3, TICK), force)
    return _ahead(s, _ahead(_ahead(_ahead(k1, k2, 2), k3, 2), k4, 1), TICK / 6)


_ahead, _pole = poles.ahead.py_func, poles.pole.py_func


def _rates_in_floats(s, force):
    q1, cos1, push1, weight1 = _pole(*POLES[0], s[2], s[3])
    q2, cos2, push2, weight2 = _pole(*POLES[1], s[4], s[5])
    a = (force + push1 + push2) / (CART + weight1 + weight2)
    turn1, turn2 = -0.75 * (a * cos1 + q1) / POLES[0][1], -0.75 * (a * cos2 + q2) / POLES[1][1]
    return s[1], a, s[3], turn1, s[5], turn2
