"""Random numbers from L'Ecuyer's combined generator (1988), with a period of about 2⁶¹.

Its products stay under 2⁴⁷, so plain float64 arithmetic repeats it exactly in any language.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from gumption.tape import Value

_MULTIPLIERS = (40014, 40692)
_MODULI = (2147483563, 2147483399)


def seeded_states(seeds: NDArray[np.uint64]) -> NDArray[np.float64]:
    """Two rows of starting states. SplitMix64 scrambles seeds, so neighbours are unrelated."""
    mixed = (seeds + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> 27)) * np.uint64(0x94D049BB133111EB)
    mixed ^= mixed >> 31
    halves = (mixed >> 32, mixed & 0xFFFFFFFF)
    states = [1 + half % (modulus - 1) for half, modulus in zip(halves, _MODULI, strict=True)]
    return np.array(states, dtype=np.float64)


def draw(states: list[Value]) -> tuple[Value, list[Value]]:
    """A number strictly between 0 and 1, and the states that follow."""
    tape, following = states[0].tape, []
    for state, multiplier, modulus in zip(states, _MULTIPLIERS, _MODULI, strict=True):
        product = state * multiplier
        following.append(product - tape.floor(product / modulus) * modulus)
    gap = following[0] - following[1]
    return tape.select(gap < 1, gap + (_MODULI[0] - 1), gap) / _MODULI[0], following
