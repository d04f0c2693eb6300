"""10,000 walkers who cross an open square, at 0.25 to a unit of area."""

import numpy as np
import pyrvo
from scipy.spatial import KDTree

from benchmarks.harness import duration, ratio, report, report_versions, require
from benchmarks.navigation.common import megabytes, timed
from gumption.navigation import NavGrid

_SIDE, _COUNT, _SPEED, _DT = 200, 10_000, 1.5, 0.1
_NEIGHBOURS, _HORIZON = 10, 2.0  # what Gumption uses at a radius of 0.5 and this speed


def run(quick):
    rng = np.random.default_rng(0)
    crowds = {
        "Of radius 0.5": (np.full(_COUNT, 0.5), None),
        "Of radii from 0.2 to 0.7": (rng.uniform(0.2, 0.7, _COUNT), None),
        "Of radius 0.5, and a giant of 30": (np.full(_COUNT, 0.5), 30.0),
    }
    header = ["Walkers", "RVO2's C++ step alone", "Gumption's go_to and step", "Speed-up"]
    header += ["Progress / free walking: RVO2", "Gumption", "Deepest overlap: RVO2", "Gumption"]
    rows = ((name, *_measure(*crowd, 20 if quick else 100)) for name, crowd in crowds.items())
    report("A step of 10,000 walkers", [*header, "Memory"], rows)
    report_versions("pyrvo")


def _measure(radii, giant, steps):
    rng = np.random.default_rng(0)
    lattice = np.stack(np.indices((100, 100)), -1).reshape(-1, 2) * 2 + 1
    starts = rng.permutation(lattice + rng.uniform(-0.25, 0.25, lattice.shape))
    goals = rng.permutation(starts)
    grid = NavGrid(np.ones((_SIDE, _SIDE + 200 * bool(giant))))
    walkers = grid.walkers(starts, radius=radii, speed=_SPEED)
    peer = pyrvo.RVOSimulator(_DT, 3.0, _NEIGHBOURS, _HORIZON, _HORIZON, 0.5, _SPEED)
    for start, radius in zip(starts.tolist(), radii.tolist(), strict=True):
        agent = peer.add_agent(tuple(start))
        peer.set_agent_radius(agent, radius)
        peer.set_agent_neighbor_dist(agent, 4 * radius + 2 * radii.mean())  # as far as ours look
    if giant:
        walkers.add((350, 100), radius=giant)
        peer.set_agent_radius(peer.add_agent((350, 100)), giant)
    all_goals = np.concatenate([goals, walkers.position[_COUNT:]])

    def our_step():
        walkers.go_to(all_goals)
        walkers.step(_DT, threads=1)

    def their_positions():
        points = map(peer.get_agent_position, range(_COUNT))
        return np.array([(point.x, point.y) for point in points])

    times = []
    for _ in range(steps):
        ahead = goals - their_positions()
        ahead *= _SPEED / np.maximum(np.linalg.norm(ahead, axis=1, keepdims=True), _SPEED * _DT)
        for agent, velocity in enumerate(ahead.tolist()):
            peer.set_agent_pref_velocity(agent, tuple(velocity))
        times.append((timed(peer.do_step)[1], timed(our_step)[1]))
    theirs, ours = np.median(times, axis=0)

    def outcome(points):
        gained = np.linalg.norm(goals - starts, axis=1) - np.linalg.norm(goals - points, axis=1)
        a, b = KDTree(points).query_pairs(2 * radii.max(), output_type="ndarray").T
        closest = (np.linalg.norm(points[a] - points[b], axis=1) / (radii[a] + radii[b])).min(
            initial=1
        )
        return gained.mean() / (steps * _DT * _SPEED), 1 - closest

    progress, overlap = zip(
        outcome(their_positions()), outcome(walkers.position[:_COUNT]), strict=True
    )
    require(progress[1] > 0.9 * progress[0], "our walkers get as far as RVO2's")
    require(overlap[1] < 0.2, "our walkers keep apart")
    shares = [f"{share:.0%}" for share in (*progress, *overlap)]
    memory = megabytes(lambda: grid.walkers(starts, radius=radii))
    return duration(theirs), duration(ours), ratio(theirs / ours), *shares, memory
