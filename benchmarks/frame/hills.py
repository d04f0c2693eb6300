"""The senses and cover of a dozen characters on hills, beside other calls of our own."""

import statistics

import numpy as np

from benchmarks.harness import best_times, duration, ratio, report, require
from gumption.navigation import NavGrid
from gumption.terrain import Terrain

_COUNT, _SCENES, _WITHIN = 12, 5, 30


def run():
    header = ["Job", "Time", "Against", "Its time", "Ratio", "Range"]
    jobs = [("`above`, `perceive` and `nearest`", "A step of their walkers", _senses)]
    jobs += [
        (f"`cover` for {body}", "Flooding the same ground", lambda seed, r=radius: _cover(seed, r))
        for body, radius in (("points", 0), ("bodies", 0.4))
    ]
    report(f"{_COUNT} characters on hills, over {_SCENES} scenes", header, map(_row, jobs))


def _row(job):
    name, against, measure = job
    ours, others = np.transpose([measure(seed) for seed in range(_SCENES)])
    own, other = map(statistics.geometric_mean, (ours, others))
    spread = f"{ratio(min(ours / others))} to {ratio(max(ours / others))}"
    return name, duration(own), against, duration(other), ratio(own / other), spread


def _scene(seed, radius):
    """Hills, and open places on them for the characters and then for two others."""
    land = Terrain.generate(129, relief=25, seed=seed)
    grid = NavGrid.from_terrain(land, radius=radius)
    cells = np.random.default_rng(seed).permutation(np.argwhere(np.isfinite(grid.costs)))
    return land, grid, *np.split(cells[: _COUNT + 2, ::-1] + 0.5, [_COUNT])


def _senses(seed):
    land, grid, places, others = _scene(seed, 0.4)
    bodies = grid.walkers(places, radius=0.4)
    bodies.go_to(others[0])
    facing = bodies.facing

    def sense():
        return land.perceive(grid.above(places, 1.7), within=60, facing=facing, fov=180).nearest()

    eyes = grid.above(places, 1.7)
    for eye, count in zip(eyes, sense()["count"], strict=True):
        is_ahead = (eyes[:, 0] >= eye[0]) & (np.linalg.norm(eyes - eye, axis=1) <= 60)
        require(count == (is_ahead & land.visible(eye, eyes)).sum() - 1, "who is seen")
    return best_times(sense, lambda: bodies.step(1e-5))  # so short that they are still on their way


def _cover(seed, radius):
    _, grid, places, threats = _scene(seed, radius)

    def cover():
        return grid.cover(places, threats=threats, within=_WITHIN, spacing=0)

    spots, cheapest = grid.spots(places, threats=threats, within=_WITHIN), np.full(_COUNT, np.inf)
    np.minimum.at(cheapest, spots.agent, np.where(spots.exposure == 0, spots.cost, np.inf))
    costs = cover()["cost"]
    is_cheapest = costs == cheapest  # unless another took that cell first
    require((costs >= cheapest).all() and is_cheapest.sum() >= _COUNT - 2, "cover's costs")
    return best_times(cover, lambda: [grid.flow_field(place, limit=_WITHIN) for place in places])
