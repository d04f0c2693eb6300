"""Terrain against Embree (pip install embreex) and GDAL (its C library must be installed)."""

import statistics
import tracemalloc
from functools import partial

import numpy as np

from benchmarks.harness import best_times, duration, ratio, report, report_versions, require
from benchmarks.terrain.peers import Embree, Gdal, mesh
from benchmarks.terrain.scenes import RAYS, WORKLOADS, above, extent, maps, segments
from gumption.terrain import Terrain

_COLUMNS = ["Terrain", "Rays", "Embree", "Gumption", "Speed-up"]
_SINGLE_CALLS = 5000
# Embree works in float32, so it misjudges a few rays that graze the ground.
_MOST_DISAGREEMENT = 2e-4


def run():
    lands = maps()
    sight, hits, singles, builds = [], [], [], []
    for name, land in lands.items():
        vertices, triangles = mesh(land)
        builds.append(_build(name, land, vertices, triangles))
        embree = Embree(vertices, triangles)
        for workload in WORKLOADS:
            a, b = segments(land, workload)
            sight.append((name, workload, *_sight(land, embree, a, b)))
            hits.append((name, workload, *_first_hits(land, embree, a, b)))
        singles.extend(_single_calls(name, land, embree))

    _report_sight(sight)
    report("First hit, per ray, one thread", _COLUMNS, _with_mean(hits))
    report("One short ray a call", ["Terrain", "Call", *_COLUMNS[2:]], singles)
    report("Building", ["Terrain", *_COLUMNS[2:], "Peak memory / heights"], builds)
    report(
        "A crowd's perception, one thread", ["Observers", "Sightings", "Time", "Each"], _crowds()
    )
    report_versions("embreex")
    if not Gdal.available():
        print("\nViewsheds were left out: GDAL is not installed.")
        return
    header = ["Terrain", "Observer", "Visible", "GDAL", "Gumption", "Speed-up", "GDAL agrees"]
    rows = [row for name in ("jacksboro", "rough") for row in _viewsheds(name, lands[name])]
    report("Viewshed, eye and target at 2 m, one thread", header, rows)
    print(f"\nPeers: GDAL {Gdal(lands['jacksboro']).version}")


def run_sight():
    """The first table alone."""
    rows = []
    for name, land in maps().items():
        embree = Embree(*mesh(land))
        rows += [(name, rays, *_sight(land, embree, *segments(land, rays))) for rays in WORKLOADS]
    _report_sight(rows)


def _report_sight(rows):
    header = [*_COLUMNS, "Two threads", "Visible", "Answers that differ"]
    report("Line of sight, per ray, one thread", header, _with_mean(rows))


def _with_mean(rows):
    for name, workload, theirs, ours, *rest in rows:
        yield name, workload, duration(theirs), duration(ours), ratio(theirs / ours), *rest
    mean = statistics.geometric_mean(row[2] / row[3] for row in rows)
    yield "geometric mean", "", "", "", ratio(mean), *[""] * len(rest)


def _sight(land, embree, a, b):
    theirs = partial(embree.visible, *embree.rays(a, b))
    ours, both = (partial(land.visible, a, b, threads=threads) for threads in (1, 2))
    seen = ours()
    differ = np.count_nonzero(seen != theirs())
    require(differ <= _MOST_DISAGREEMENT * RAYS, f"{differ} lines of sight")
    require(np.array_equal(seen, both()), "one thread and two")
    peer, one, two = (seconds / RAYS for seconds in best_times(theirs, ours, both))
    return peer, one, duration(two), f"{seen.mean():.0%}", differ


def _first_hits(land, embree, a, b):
    rays = embree.rays(a, b)
    theirs, ours = partial(embree.distances, *rays), partial(land.raycast, a, b, threads=1)
    apart = np.abs(np.minimum(ours().fraction, 1) * rays[2] - theirs()) > land.cell_size[0] / 4
    require(apart.mean() <= 10 * _MOST_DISAGREEMENT, f"{apart.sum()} first hits")
    return [seconds / RAYS for seconds in best_times(theirs, ours, rounds=3)]


def _single_calls(name, land, embree):
    a, b = (ends[:_SINGLE_CALLS] for ends in segments(land, "short"))
    points = list(zip(a.tolist(), b.tolist(), strict=True))
    rays = list(zip(*(each[:, None] for each in embree.rays(a, b)), strict=True))
    require([land.visible(*ray) for ray in points] == land.visible(a, b).tolist(), "single rays")
    for ours, theirs in ((land.visible, embree.visible), (land.raycast, embree.distances)):
        peer, own = best_times(partial(_call_each, theirs, rays), partial(_call_each, ours, points))
        times = (duration(seconds / _SINGLE_CALLS) for seconds in (peer, own))
        yield name, ours.__name__, *times, ratio(peer / own)


def _call_each(function, calls):
    for arguments in calls:
        function(*arguments)


def _build(name, land, vertices, triangles):
    """Both sides go as far as a first answer, and take the same number of turns."""
    a, b = (ends[:1] for ends in segments(land, "short"))
    ray = Embree.rays(a, b)

    def theirs():
        return Embree(vertices, triangles).visible(*ray)

    def build():
        return Terrain(land.heights, land.cell_size).visible(a, b)

    require(np.array_equal(theirs(), build()), "a first line of sight")
    embree_seconds, seconds = best_times(theirs, build, rounds=3)
    tracemalloc.start()
    build()
    memory = tracemalloc.get_traced_memory()[1] / land.heights.nbytes
    tracemalloc.stop()
    speed_up = ratio(embree_seconds / seconds)
    return name, duration(embree_seconds), duration(seconds), speed_up, ratio(memory)


def _crowds():
    """The same density at each size, so the time for each observer should hold steady."""
    for count in (1000, 10_000, 100_000):
        land = Terrain.generate(int((count * 25) ** 0.5), relief=count**0.5, cell_size=2)
        rng = np.random.default_rng(0)
        eyes = above(land, rng.random((count, 2)) * extent(land), 2)
        facing = rng.normal(size=(count, 2))
        look = partial(land.perceive, eyes, within=40, facing=facing, fov=120, threads=1)
        sightings = look()
        offsets = eyes[1:] - eyes[0]
        cosines = offsets[:, :2] @ facing[0] / np.hypot(*offsets.T[:2]) / np.hypot(*facing[0])
        seen = (np.linalg.norm(offsets, axis=1) <= 40) & (cosines >= 0.5)
        expected = 1 + np.flatnonzero(seen & land.visible(eyes[0], eyes[1:]))
        require(np.array_equal(sightings.target[sightings.observer == 0], expected), "sightings")
        (seconds,) = best_times(look, rounds=3)
        yield f"{count:,}", f"{len(sightings):,}", duration(seconds), duration(seconds / count)


def _viewsheds(name, land):
    gdal, shape = Gdal(land), land.heights.shape
    plan = np.indices(shape).reshape(2, -1).T[:, ::-1] * land.cell_size
    targets = np.column_stack([plan, land.heights.ravel().astype(float) + 2])

    def measure(vertex):
        eye = targets[vertex]
        theirs = partial(gdal.viewshed, *eye[:2], 2, 2)
        ours = partial(land.viewshed, eye, 2, threads=1)
        seen = ours()
        require(np.array_equal(seen.ravel(), land.visible(eye, targets)), "viewshed and visible")
        return seen.mean(), *best_times(theirs, ours), (seen == theirs()).mean()

    observers = np.random.default_rng(0).integers(len(targets), size=5)
    for label, vertices in (("median of five", observers), ("summit", [land.heights.argmax()])):
        share, peer, own, agreed = np.median([measure(vertex) for vertex in vertices], axis=0)
        times = duration(peer), duration(own), ratio(peer / own)
        yield name, label, f"{share:.1%}", *times, f"{agreed:.1%}"
