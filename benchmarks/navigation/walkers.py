"""10,000 walkers who cross an open square, at 0.25 to a unit of area."""

import numpy as np
import pyrvo
from scipy.spatial import KDTree

from benchmarks.harness import duration, ratio, report, report_versions, require
from benchmarks.navigation.common import megabytes, timed
from gumption.navigation import NavGrid

_SIDE, _RADIUS, _SPEED, _DT = 200, 0.5, 1.5, 0.1
_REACH, _NEIGHBOURS, _HORIZON = 3.0, 10, 2.0  # what Gumption uses at this radius and speed


def run(quick):
    rng, steps = np.random.default_rng(0), 20 if quick else 100
    lattice = np.stack(np.indices((100, 100)), -1).reshape(-1, 2) * 2 + 1
    starts = rng.permutation(lattice + rng.uniform(-0.45, 0.45, lattice.shape))
    goals = rng.permutation(starts)
    grid = NavGrid(np.ones((_SIDE, _SIDE)))
    walkers = grid.walkers(starts, radius=_RADIUS, speed=_SPEED)
    peer = pyrvo.RVOSimulator(_DT, _REACH, _NEIGHBOURS, _HORIZON, _HORIZON, _RADIUS, _SPEED)
    for start in starts.tolist():
        peer.add_agent(tuple(start))

    def our_step():
        walkers.go_to(goals)
        walkers.step(_DT, threads=1)

    def their_positions():
        points = map(peer.get_agent_position, range(len(starts)))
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
        closest = KDTree(points).query(points, 2)[0][:, 1].min()
        return gained.mean() / (steps * _DT * _SPEED), max(1 - closest / (2 * _RADIUS), 0)

    outcomes = outcome(their_positions()), outcome(walkers.position)
    require(outcomes[1][0] > 0.9 * outcomes[0][0], "our walkers get as far as RVO2's")
    require(outcomes[1][1] < 0.2, "our walkers keep apart")
    shares = [[f"{share:.0%}" for share in each] for each in outcomes]
    memory = megabytes(lambda: grid.walkers(starts))
    report(
        "A step of 10,000 walkers",
        ["", "Time", "Speed-up", "Progress / free walking", "Deepest overlap", "Memory"],
        [
            ("RVO2, its C++ step alone", duration(theirs), "", *shares[0], ""),
            ("Gumption, go_to and step", duration(ours), ratio(theirs / ours), *shares[1], memory),
        ],
    )
    report_versions("pyrvo")
