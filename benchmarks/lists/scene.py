"""The brain, and enemies that come in and out of view."""

from typing import Any

import numpy as np

Frame = dict[str, Any]

DT = 0.125  # exact, so that every way of adding up times agrees


def brain_text(capacity: int) -> str:
    return f"""
input me point
each enemy up to {capacity} remembered for 1
  input position point
  input health 0..100
    low ramp 50 20
  memory suspicion = 0
  chunk noticing
    if enemy.present then enemy.suspicion += dt
  let threat = 40 * (enemy.health is low) - distance(me, enemy.position)

pick target from enemy where enemy.suspicion > 0.3 by enemy.threat margin 8
output aim = target.id
output outnumbered flag = count(enemy where enemy.present) > 2
"""


def frames(
    agents: int, enemies: int, seen: float, *, is_shuffled: bool, count: int = 20
) -> list[Frame]:
    """Each agent has its own enemies. Whether it sees one is drawn again in one step in five."""
    rng, shape = np.random.default_rng(0), (agents, enemies)
    ids = rng.integers(1, 100, shape).cumsum(axis=1)
    if is_shuffled:
        ids = rng.permuted(ids, axis=1)
    me, places = rng.uniform(0, 50, (agents, 2)), rng.uniform(0, 50, (*shape, 2))
    health, is_seen, scene = rng.uniform(0, 100, shape), rng.random(shape) < seen, []
    for _ in range(count):
        is_seen = np.where(rng.random(shape) < 0.2, rng.random(shape) < seen, is_seen)
        places += rng.normal(size=places.shape)
        columns = {"id": ids[is_seen], "position": places[is_seen], "health": health[is_seen]}
        scene.append({"me": me, "enemy": {"agent": is_seen.nonzero()[0].copy(), **columns}})
    return scene


def as_dicts(frame: Frame) -> Frame:
    """A frame for one agent, as a game written in plain Python would hold it."""
    rows = zip(
        *(frame["enemy"][name].tolist() for name in ("id", "position", "health")), strict=True
    )
    enemies = [{"id": id, "position": tuple(at), "health": health} for id, at, health in rows]
    return {"me": tuple(frame["me"][0].tolist()), "enemy": enemies}
