"""Giving each agent a place of its own."""

from __future__ import annotations

from gumption.kernels.jit import kernel
from gumption.support.arrays import Array


@kernel
def assign(
    order: Array,
    agents: Array,
    places: Array,
    points: Array,
    spacing: float,
    chosen: Array,
    taken: Array,
) -> None:
    """Go through candidates in `order`, and choose each whose agent and place are both free.

    `places` index `points`, which are distinct and sorted by their real part. `chosen` starts at
    −1 for each agent, and `taken` false for each point.
    """
    for candidate in order:
        agent, place = agents[candidate], places[candidate]
        if chosen[agent] < 0 and not taken[place]:
            chosen[agent], taken[place] = candidate, True
            for step in range(-1, 2, 2):
                other = place + step
                while 0 <= other < len(points):
                    apart = points[other] - points[place]
                    if abs(apart.real) >= spacing:
                        break
                    if apart.real * apart.real + apart.imag * apart.imag < spacing * spacing:
                        taken[other] = True
                    other += step
