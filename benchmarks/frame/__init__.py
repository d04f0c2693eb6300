"""A whole frame of one game, against py_trees, tcod and w9-pathfinding, on one thread."""

import time

import numpy as np

from benchmarks.frame import hills, ours, peers
from benchmarks.frame.world import World
from benchmarks.harness import duration, ratio, report, report_versions, require

#: Characters, and the frames that they play.
GAMES = ((12, 3600), (1000, 450))
_PARTS = ("move", "sense", "decide", "act")
_PLAYS = 3
_FOLLOWED = 50  # characters whose every decision is checked


def run():
    header = ["Characters", "Played on", "Move", "Sense", "Decide", "Give orders", "Mean frame"]
    header += ["Speed-up", "Longest frame", "Walked, each", "Shots"]
    report("A whole frame", header, (row for game in GAMES for row in _rows(*game)))
    report_versions("py_trees", "tcod", "w9-pathfinding")
    hills.run()


def _rows(count, frames):
    world = World(count)
    _check_in_step(world, frames)
    plays = [[play(side.Game(world), frames) for side in (peers, ours)] for _ in range(_PLAYS)]
    means, outcomes = [], []
    for name, own in zip(("the peers", "Gumption"), zip(*plays, strict=True), strict=True):
        require(len({outcome for _, outcome in own}) == 1, f"each play on {name} is the same")
        # Every play does the same work in each frame, so the least of its times is free of noise.
        times, (walked, shots) = np.min([times for times, _ in own], axis=0), own[0][1]
        means.append(times.sum(1).mean())
        outcomes.append((walked, shots))
        spent = map(duration, (*times.mean(0), means[-1]))
        rest = duration(times.sum(1).max()), f"{walked / count:.0f}", f"{shots:,}"
        yield f"{count:,}", name, *spent, ratio(means[0] / means[-1]), *rest
    walked, shots = np.divide(*outcomes)
    require(
        0.85 < walked < 1.15 and 0.6 < shots < 1.6, "how far they walk, and how much they shoot"
    )


def play(game, frames):
    """The time of each part of each frame, and then the distance walked and the shots fired."""
    parts, clock = [getattr(game, name) for name in _PARTS], time.perf_counter
    times, places = [], [game.positions]
    for frame in range(1, frames + 1):
        for part in parts:
            start = clock()
            part()
            times.append(clock() - start)
        if frame % 10 == 0:
            places.append(game.positions)
    walked = np.linalg.norm(np.diff(places, axis=0), axis=2).sum()
    return np.reshape(times, (frames, -1)), (walked, game.shots)


def _check_in_step(world, frames):
    """The two games drift apart, so here the peers are shown each frame of ours.

    py_trees must give the same orders. tcod's lines run between cells, so they only mostly agree.
    """
    game, shadow, agreed = ours.Game(world), peers.Game(world), []
    for frame in range(frames):
        game.move()
        game.sense()
        game.decide()
        view, orders = game.view, game.orders
        if frame % 10 == 0:
            facings = game.bodies.facing
            for each, place, facing in zip(shadow.characters, game.positions, facings, strict=True):
                each.position, each.facing = complex(*place), complex(*facing)
            shadow.sense()
            theirs = np.array([each.seen for each in shadow.characters])
            agreed += (theirs == view["seen"])[theirs | view["seen"]].tolist()
        for k, each in enumerate(shadow.characters[:_FOLLOWED]):
            each.arrived = game.moved["arrived"][k]
            each.seen, each.distance = view["seen"][k], view["distance"][k]
            each.enemy = complex(*view["enemy"][k])
            each.decide()
            wanted = complex(*orders["goal"][k]), orders["pace"][k], orders["fire"][k]
            require((each.goal, each.pace, each.fire) == wanted, f"orders in frame {frame}")
        game.act()
    require(np.mean(agreed) > 0.7, "who sees an enemy")
