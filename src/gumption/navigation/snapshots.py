"""Walkers as plain data, to be saved with a game."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from gumption.kernels import arguments
from gumption.kernels.arguments import MAX_COORDINATE
from gumption.navigation.flow import FlowField
from gumption.navigation.kernels.walker import FIELD, WALKER
from gumption.navigation.planning import Job, Planner
from gumption.navigation.routes import Routes
from gumption.navigation.simulation import Simulation
from gumption.navigation.space import MAX_RADIUS, MAX_SPEED, MIN_RADIUS, Space, pairs
from gumption.support.arrays import Array

_FORMAT, _VERSION = "gumption-walkers", 2
_WORDS = {
    "mode": ("idle", "path", "field", "seek", "flee", "wander", "steer"),
    "request": ("none", "soon", "now", "waiting", "planning"),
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
    planner, job = simulation.planner, simulation.planner.job
    points = pairs(np.array([job.goal, job.origin, job.end] if job else [])).tolist()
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
        "search": {
            "points": points,
            "work": job.work if job else 0,
            "has_failed": planner.has_failed,
            "restarts": planner.restarts,
        },
    }


def from_snapshot(space: Space, snapshot: Mapping[str, Any]) -> Simulation:
    if not isinstance(snapshot, Mapping) or snapshot.get("format") != _FORMAT:
        raise ValueError("this is not a snapshot of walkers; pass what Walkers.snapshot() gave")
    if snapshot.get("version") not in (1, _VERSION):
        raise ValueError(
            f"the snapshot is in version {snapshot.get('version')!r:.20} of the format, but this "
            f"release reads up to version {_VERSION}; upgrade Gumption"
        )
    try:
        return _read(space, _from_version_1(snapshot) if snapshot["version"] == 1 else snapshot)
    except (KeyError, OverflowError, TypeError, ValueError) as error:
        problem = f"{error} is missing" if isinstance(error, KeyError) else error
        raise ValueError(f"the snapshot cannot be restored: {problem}") from None


def _from_version_1(snapshot: Mapping[str, Any]) -> Mapping[str, Any]:
    """It planned at once, timed waits in seconds, and gave no room to one who was apart."""
    old = snapshot["walkers"]
    waited, speed, radius, room = (
        arguments.numbers(name, old[name]) for name in ("waited", "speed", "radius", "room")
    )
    arguments.between("radius", radius, MIN_RADIUS, MAX_RADIUS)
    walkers = {**old, "waited": waited * speed / radius, "anchor": old["position"]}
    walkers |= {"is_apart": room == 0, "is_buried": np.zeros(room.shape, bool)}
    walkers |= {"haunt": old["position"], "lingered": np.zeros(room.shape)}
    walkers["has_been_there"] = old["settled"]
    search = {"points": [], "work": 0, "has_failed": False, "restarts": 0}
    return {**snapshot, "walkers": walkers, "search": search}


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
    simulation.planner = _planner(space, simulation.routes, snapshot["search"])
    for field in snapshot["fields"]:
        limit = arguments.number("limit", float(field["limit"]), 0, np.inf)
        goals = space.points("goals", field["goals"]).ravel()
        simulation.fields[int(_whole("number", field["number"]))] = FlowField(space, goals, limit)
    if not np.isin(walkers["field"][walkers["mode"] == FIELD], list(simulation.fields)).all():
        raise ValueError("a walker follows a field that it does not hold")

    boxes = space.points("edits", snapshot["edits"]).reshape(-1, 2).tolist()
    simulation.edits = [(low, high) for low, high in boxes]
    simulation.is_cheaper = bool(snapshot["edits_are_cheaper"])
    _check_the_grid(simulation, walkers)
    simulation.set_walkers(walkers)
    return simulation


def _check_the_grid(simulation: Simulation, walkers: Array) -> None:
    """It may not be as it was. Where the snapshot knows of edits, the next step takes them in."""
    places, is_known = walkers["position"], walkers["is_buried"].copy()
    for low, high in simulation.edits:
        is_known |= ((pairs(places - low) >= 0) & (pairs(high - places) >= 0)).all(-1)
    moved, is_deep = simulation.way_out(places, walkers["radius"])
    for row in np.flatnonzero(is_deep & ~is_known)[:1]:
        raise ValueError(
            f"the walker with the id {walkers['id'][row]} is at ({places[row].real:g}, "
            f"{places[row].imag:g}), deep in a wall; restore it onto the grid that it was saved on"
        )
    if not simulation.edits:
        walkers["position"], walkers["is_buried"] = moved, is_deep


def _planner(space: Space, routes: Routes, search: Mapping[str, Any]) -> Planner:
    planner = Planner(space, routes)
    planner.has_failed = bool(search["has_failed"])
    planner.restarts = int(arguments.number("restarts", search["restarts"], 0, 40))
    if points := space.points("points", search["points"]).tolist():
        goal, origin, end = points
        planner.job = Job(
            goal, origin, end, int(arguments.number("work", search["work"], 0, 2**50))
        )
    return planner


def _whole(name: str, values: Any) -> Array:
    array = arguments.numbers(name, values)
    if array.size and (array.dtype.kind not in "iu" or array.min() < 0 or array.max() >= 2**63):
        raise ValueError(f"'{name}' must hold whole numbers, from 0 up")
    return array.astype(np.int64)
