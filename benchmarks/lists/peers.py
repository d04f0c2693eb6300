"""The same brain by hand. None checks its input, or makes room in a full list."""

import ctypes
from collections.abc import Callable
from math import hypot, inf
from pathlib import Path

import numpy as np

from benchmarks.harness import compiled_c
from benchmarks.lists.scene import DT, Frame


class InPython:
    def __init__(self) -> None:
        self.known: dict[int, list] = {}  # by id: its position, health, suspicion and last sighting
        self.now, self.target = 0.0, -1

    def step(self, inputs: Frame, dt: float) -> tuple[int, bool]:
        self.now = now = self.now + dt
        known, (my_x, my_y) = self.known, inputs["me"]
        for item in inputs["enemy"]:
            old = known.get(item["id"])
            known[item["id"]] = [item["position"], item["health"], old[2] + dt if old else dt, now]
        best, best_threat, held_threat = -1, -inf, -inf
        for id, ((x, y), health, suspicion, last_seen) in list(known.items()):
            if now - last_seen >= 1:
                del known[id]
            elif suspicion > 0.3:
                threat = 40 * min(max((50 - health) / 30, 0), 1) - hypot(x - my_x, y - my_y)
                if threat > best_threat:
                    best, best_threat = id, threat
                if id == self.target:
                    held_threat = threat
        if not held_threat + 8 > best_threat:
            self.target = best
        return self.target, len(inputs["enemy"]) > 2


class InNumPy:
    """Each table has a row for each place and a column for each agent. A free place's id is −1."""

    def __init__(self, agents: int) -> None:
        self.ids, self.target = np.full((8, agents), -1), np.full(agents, -1)
        self.x, self.y, self.health, self.suspicion, self.age = np.zeros((5, 8, agents))
        self.columns = np.arange(agents)

    def __call__(self, frame: Frame) -> tuple[np.ndarray, np.ndarray]:
        given, ids, agents = frame["enemy"], self.ids, len(self.target)
        owners, places = given["agent"], np.full(len(given["id"]), -1)
        for place in range(8):
            places[ids[place].take(owners) == given["id"]] = place
        new = np.flatnonzero(places < 0)
        rank = np.arange(len(new)) - np.searchsorted(owners[new], owners[new])
        places[new] = ((ids[:, owners[new]] < 0).cumsum(axis=0) > rank).argmax(axis=0)
        cells = places * agents + owners
        ids.flat[cells[new]], self.suspicion.flat[cells[new]] = given["id"][new], 0
        self.age += DT
        self.age.ravel()[cells] = 0
        self.suspicion.ravel()[cells] += DT
        self.x.ravel()[cells], self.y.ravel()[cells] = given["position"].T
        self.health.ravel()[cells] = given["health"]
        np.putmask(ids, self.age >= 1, -1)

        threat = np.clip((50 - self.health) * (40 / 30), 0, 40)
        threat -= np.sqrt((self.x - frame["me"][:, 0]) ** 2 + (self.y - frame["me"][:, 1]) ** 2)
        np.add(threat, 8, out=threat, where=ids == self.target)
        np.putmask(threat, (ids < 0) | (self.suspicion <= 0.3), -inf)
        best = threat.argmax(axis=0), self.columns
        self.target = np.where(threat[best] > -inf, ids[best], -1)
        return self.target, np.bincount(owners, minlength=agents) > 2


def in_c(agents: int) -> Callable[[Frame], tuple[np.ndarray, np.ndarray]]:
    library = compiled_c(Path(__file__).with_name("soldiers.c"))
    memory = ctypes.create_string_buffer(agents * library.soldier_size())
    library.step.argtypes = [ctypes.c_long] * 2 + [ctypes.c_double] + [ctypes.c_void_p] * 8

    def step(frame: Frame) -> tuple[np.ndarray, np.ndarray]:
        given, results = frame["enemy"], (np.empty(agents), np.empty(agents, bool))
        columns = (given[name] for name in ("agent", "id", "position", "health"))
        arrays = (each.ctypes.data for each in (frame["me"], *columns, *results))
        library.step(agents, len(given["id"]), DT, memory, *arrays)
        return results

    return step
