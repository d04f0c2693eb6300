"""Walkers as plain data, to be saved with a game."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from gumption.navigation.flow import FlowField
from gumption.navigation.kernels.walker import FIELD, WALKER
from gumption.navigation.routes import Routes
from gumption.navigation.simulation import Simulation
from gumption.navigation.space import MAX_RADIUS, MAX_SPEED, MIN_RADIUS, Space, pairs
from gumption.support import arguments
from gumption.support.arguments import MAX_COORDINATE
from gumption.support.arrays import Array

_FORMAT, _VERSION = "gumption-walkers", 1
_WORDS = {
    "mode": ("idle", "path", "field", "seek", "flee", "wander", "steer"),
    "request": ("none", "soon", "now"),
}
_COLUMNS = [name for name in WALKER.names or () if name not in ("next", "stop")]


def to_snapshot(simulation: Simulation) -> dict[str, Any]:
    walkers = simulation.walkers
    columns = {}
    for name in _COLUMNS:
        column = walkers[name]
        if name in _WORDS:
            column = np.array(_WORDS[name])[column]
        columns[name] = (pairs(column) if column.dtype.kind == "c" else column).tolist()
    corners, counts = simulation.routes.ahead(walkers)
    return {
        "format": _FORMAT,
        "version": _VERSION,
        "seed": simulation.seed,
        "next_id": simulation.next_id,
        "steps": simulation.steps,
        "clock": simulation.clock,
        "usual_radius": simulation.usual_radius,
        "usual_speed": simulation.usual_speed,
        "walkers": columns,
        "corners": pairs(corners).tolist(),
        "corner_counts": counts.tolist(),
        "fields": [
            {"number": number, "goals": pairs(field._goals).tolist(), "limit": repr(field._limit)}
            for number, field in simulation.fields.items()
        ],
        "edits": pairs(np.ravel(simulation.edits)).tolist(),
        "edits_are_cheaper": simulation.is_cheaper,
    }


def from_snapshot(space: Space, snapshot: Mapping[str, Any]) -> Simulation:
    if not isinstance(snapshot, Mapping) or snapshot.get("format") != _FORMAT:
        raise ValueError("this is not a snapshot of walkers; pass what Walkers.snapshot() gave")
    if snapshot.get("version") != _VERSION:
        raise ValueError(
            f"the snapshot is in version {snapshot.get('version')!r:.20} of the format, but this "
            f"release reads version {_VERSION}; upgrade Gumption"
        )
    try:
        return _read(space, snapshot)
    except (KeyError, OverflowError, TypeError, ValueError) as error:
        problem = f"{error} is missing" if isinstance(error, KeyError) else error
        raise ValueError(f"the snapshot cannot be restored: {problem}") from None


def _read(space: Space, snapshot: Mapping[str, Any]) -> Simulation:
    simulation = Simulation(space, int(_whole("seed", snapshot["seed"])))
    simulation.next_id, simulation.steps = (
        int(_whole(n, snapshot[n])) for n in ("next_id", "steps")
    )
    simulation.clock = arguments.number("clock", snapshot["clock"], 0, MAX_COORDINATE)
    simulation.usual_radius = arguments.number(
        "radius", snapshot["usual_radius"], MIN_RADIUS, MAX_RADIUS
    )
    simulation.usual_speed = arguments.number("speed", snapshot["usual_speed"], 0, MAX_SPEED)

    counts = _whole("corner_counts", snapshot["corner_counts"])
    walkers = np.zeros(len(counts), WALKER)
    for name in _COLUMNS:
        values, kind = snapshot["walkers"][name], WALKER[name].kind
        if name in _WORDS:
            if unknown := set(values) - set(_WORDS[name]):
                raise ValueError(f"{unknown.pop()!r:.20} is not a {name}")
            column = np.array([_WORDS[name].index(word) for word in values])
        elif kind == "c":
            column = space.points(name, values)
        elif kind == "i":
            column = _whole(name, values)
        else:
            column = arguments.numbers(name, values)
            arguments.between(name, column, -MAX_COORDINATE, MAX_COORDINATE)
        if column.shape != walkers.shape:
            raise ValueError(f"'{name}' does not have one value for each walker")
        walkers[name] = column
    if np.any(np.diff(walkers["id"], append=simulation.next_id) <= 0):
        raise ValueError("its ids are out of order")
    arguments.between("radius", walkers["radius"], MIN_RADIUS, MAX_RADIUS)
    arguments.between("speed", walkers["speed"], 0, MAX_SPEED)
    arguments.between("hindrance", walkers["hindrance"], 0, 1)
    space.check_on_map("position", walkers["position"])

    corners = space.points("corners", snapshot["corners"]).ravel()
    if sum(counts.tolist()) != len(corners):
        raise ValueError("its corners do not match their counts")
    walkers["stop"] = np.cumsum(counts)
    walkers["next"] = walkers["stop"] - counts
    simulation.routes = Routes(corners)
    for field in snapshot["fields"]:
        limit = arguments.number("limit", float(field["limit"]), 0, np.inf)
        goals = space.points("goals", field["goals"]).ravel()
        simulation.fields[int(_whole("number", field["number"]))] = FlowField(space, goals, limit)
    if not np.isin(walkers["field"][walkers["mode"] == FIELD], list(simulation.fields)).all():
        raise ValueError("a walker follows a field that it does not hold")

    boxes = space.points("edits", snapshot["edits"]).reshape(-1, 2).tolist()
    simulation.edits = [(low, high) for low, high in boxes]
    simulation.is_cheaper = bool(snapshot["edits_are_cheaper"])
    if not boxes:  # the grid may not be as it was
        walkers["position"] = space.out_of_walls(walkers["position"])
    simulation.set_walkers(walkers)
    return simulation


def _whole(name: str, values: Any) -> Array:
    array = arguments.numbers(name, values)
    if array.size and (array.dtype.kind not in "iu" or array.min() < 0 or array.max() >= 2**63):
        raise ValueError(f"'{name}' must hold whole numbers, from 0 up")
    return array.astype(np.int64)
