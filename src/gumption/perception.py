"""Who in a crowd sees whom, and which target each observer should attend to."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from gumption.kernels import arguments, neighbours
from gumption.kernels.simd import LANES
from gumption.support.arrays import Array
from gumption.support.errors import suggest
from gumption.support.threads import spread

_OBSERVER_GRAIN = 512
_PAIRS_AT_ONCE = 1 << 15
_MEASURES = ("distance", "bearing", "visibility")
_ALONG_X = np.array([1.0, 0.0])
_NO_TEAMS = np.array([0]), np.array([1])  # for every observer, and for every target

#: How clear the view is along some lines, from rows of their starts and ends, and their count.
Visibility = Callable[[Array, Array, int], Array]
#: The first arguments of `find_pairs`.
_Scene = tuple[Array, Array, neighbours.Layout, Array, Array, Array, Array, float, Array, Array]


class Scorer(Protocol):
    """What `score_rows` needs of a brain."""

    @property
    def inputs(self) -> Sequence[str]: ...
    @property
    def outputs(self) -> Sequence[str]: ...
    def evaluate(self, columns: Any, /, *, outputs: Any) -> Any: ...


class Sightings:
    """Every pair in which an observer sees a target, ordered by observer and then by target.

    Made by `perceive`, on a terrain or a grid. Each attribute has an entry for each pair.
    """

    observer: Array
    target: Array
    #: The target's entry in `ids`, or without those the same as `target`.
    id: Array
    distance: Array
    #: Degrees in plan from the observer's facing to the target, from −180 to 180.
    bearing: Array
    #: Above 0, and 1 unless an opacity layer is in the way.
    visibility: Array
    #: The target's, as it was given.
    position: Array

    def __init__(
        self,
        observers: int,
        columns: Sequence[Array],
        targets: Array,
        ids: Array | None,
        plan_axes: list[int],
    ) -> None:
        self._observers, self._columns = observers, columns
        self._ids, self._plan_axes = ids, plan_axes
        self.observer, self.target, self.distance, self.bearing, self.visibility = columns
        self.position = targets.take(self.target, 0)
        self.id = self.target if ids is None else ids[self.target]

    def __len__(self) -> int:
        return len(self.observer)

    def __repr__(self) -> str:
        return f"<Sightings: {len(self):,} by {self._observers:,} observers>"

    def nearest(self) -> dict[str, Array]:
        """Each observer's nearest target, as columns with a row for each observer.

        They are `seen`, `count`, `target`, `distance`, `bearing` and `visibility`. An observer
        who sees nothing has target −1 and an infinite distance. Ties go to the lowest target.
        If `perceive` had `ids`, there is also the target's `id`, or −1.
        """
        return self._highest(-self._columns[2])

    def best(
        self,
        brain: Scorer,
        columns: Mapping[str, ArrayLike] | None = None,
        *,
        output: str | None = None,
    ) -> dict[str, Array]:
        """Each observer's highest-scoring target: the columns of `nearest`, and `score`.

        The brain scores every pair. Its inputs may be `distance`, `bearing`, `visibility` and
        any of `columns`, which have a row for each pair, such as `health[sightings.target]`.
        `output` names the score if the brain has several outputs. A target whose score is −inf or
        NaN is never chosen, and an observer with no others has `seen` false.
        """
        known = {name: getattr(self, name) for name in _MEASURES} | dict(columns or {})
        scores = score_rows(brain, known, output, len(self), "sightings", ".target or .observer")
        highest = np.full(self._observers, -np.inf)
        np.maximum.at(highest, self.observer, scores)
        return self._highest(scores) | {"score": highest}

    def _highest(self, scores: Array) -> dict[str, Array]:
        """The columns of each observer's first pair with its highest score."""
        count = self._observers
        seen, counts = np.empty(count, np.bool_), np.empty(count, np.int64)
        chosen = np.empty(count, np.int64), np.empty(count), np.empty(count), np.empty(count)
        observer, *pairs = self._columns
        neighbours.choose(observer, scores, tuple(pairs), seen, counts, chosen)
        columns = {
            "seen": seen,
            "count": counts,
            "target": chosen[0],
            "distance": chosen[1],
            "bearing": chosen[2],
            "visibility": chosen[3],
        }
        if self._ids is not None:
            columns["id"] = np.append(self._ids, -1)[chosen[0]]
        return columns


def score_rows(
    brain: Scorer,
    columns: Mapping[str, ArrayLike],
    output: str | None,
    count: int,
    noun: str,
    indexes: str,
) -> Array:
    """A brain's score for each of `count` rows, with −∞ for NaN. The last two are for messages."""
    if output is None and len(brain.outputs) != 1:
        raise ValueError(f"give output, the score, as one of: {', '.join(brain.outputs)}")
    output = brain.outputs[0] if output is None else output
    if output not in brain.outputs:
        raise ValueError(f"the brain has no output '{output}'. {suggest(output, brain.outputs)}")
    inputs = {}
    for name in brain.inputs:
        if name not in columns:
            raise ValueError(f"the brain's input '{name}' has no column. {suggest(name, columns)}")
        shape = np.shape(columns[name])
        if shape not in ((), (2,), (3,), (count,), (count, 2), (count, 3)):
            raise ValueError(
                f"'{name}' needs a row for each of the {count} {noun}, not shape {shape}; "
                f"index it by their {indexes}"
            )
        inputs[name] = np.asarray(columns[name]) if shape else np.full(count, columns[name])
    scores = np.asarray(brain.evaluate(inputs, outputs=[output])[output], np.float64)
    return np.fmax(scores, -np.inf, out=np.empty(count))


def perceive(
    visibility: Visibility,
    up: int | None,
    eyes: ArrayLike,
    targets: ArrayLike | None,
    within: ArrayLike,
    facing: ArrayLike | None,
    fov: ArrayLike,
    teams: ArrayLike | None,
    ids: ArrayLike | None,
    threads: int | None,
) -> Sightings:
    """See `Terrain.perceive`. `up` is where a point has its height, or None if it has none."""
    width = 3 if up else 2
    starts = ends = arguments.point_rows("eyes", eyes, width)
    if targets is not None:
        ends = arguments.point_rows("targets", targets, width)
    count, total = len(starts), len(ends)
    ranges = arguments.one_or_each("within", within, count, 0, np.inf)
    angles = arguments.one_or_each("fov", fov, count, 0, 360)
    if facing is None and count and angles.min() < 360:
        raise ValueError("a fov under 360 needs facing, the direction in which each observer looks")
    facings = _ALONG_X if facing is None else _facings(facing, count, width)
    sides = _teams(teams, count, None if targets is None else total)
    names = None if ids is None else _ids(ids, total)
    layout = width, facings.shape[-1], up or 0

    ordered = np.sort(ranges) if len(ranges) > 1 else ranges
    size = min(max(ordered.item(len(ranges) // 2), 1e-9), 1e60) if count else 1.0
    firsts = np.zeros((2 << total.bit_length()) + 1, np.int64)
    table = np.empty((neighbours.FIELDS, total + LANES))
    neighbours.sort_targets(ends, layout, size, firsts, table)
    scene = starts, facings.ravel(), layout, ranges, angles, *sides, size, firsts, table
    look = partial(_look, visibility, ends, scene)
    batches = [*chain(*spread(look, count, threads=threads, grain=_OBSERVER_GRAIN))]
    columns: Sequence[Array] = batches[0]
    if len(batches) > 1:
        columns = [np.concatenate(parts) for parts in zip(*batches, strict=True)]
    return Sightings(count, columns, ends, names, [0, 2 if up == 1 else 1])


def _look(
    visibility: Visibility, targets: Array, scene: _Scene, start: int, stop: int
) -> list[tuple[Array, ...]]:
    """The columns of `Sightings` for some observers, in batches that keep memory small."""
    (eyes, facings, layout), (total, width) = scene[:3], targets.shape
    room = np.empty(min(len(eyes) * total, _PAIRS_AT_ONCE) + total + 1, np.int64)
    batches: list[tuple[Array, ...]] = []
    while start < stop or not batches:
        start, count = neighbours.find_pairs(*scene, start, stop, room)
        if count < 0:
            raise ValueError(f"facing[{start}] is zero, so it has no direction")
        pairs, a, b = room[:count], np.empty((count, width)), np.empty((count, width))
        pairs.sort()
        neighbours.lines_between(eyes, targets, pairs, a, b)
        degrees = visibility(a, b, count)
        seen, degrees = np.count_nonzero(degrees), np.asarray(degrees, np.float64)
        who, whom = np.empty(seen, np.int64), np.empty(seen, np.int64)
        columns = who, whom, np.empty(seen), np.empty(seen), np.empty(seen)
        neighbours.measure(eyes, targets, facings, layout, pairs, degrees, *columns)
        batches.append(columns)
    return batches


def _facings(facing: ArrayLike, count: int, width: int) -> Array:
    given = arguments.numbers("facing", facing)
    if given.shape not in ((count, 2), (count, width), (2,), (width,)):
        sizes = "2" if width == 2 else "2 or 3"
        raise ValueError(
            f"facing must be one direction or {count}, each of {sizes} numbers, "
            f"not of shape {given.shape}"
        )
    return arguments.coordinates("facing", given)


def _ids(ids: ArrayLike, targets: int) -> Array:
    given = np.atleast_1d(arguments.numbers("ids", ids))
    if given.shape != (targets,):
        raise ValueError(
            f"ids must have shape {(targets,)}, one for each target, not {given.shape}"
        )
    if given.size and given.dtype.kind not in "iu":
        raise ValueError(f"ids must be whole numbers, not {given.dtype.name}")
    return arguments.between("ids", given, 0, 2**53 - 1).astype(np.int64)


def _teams(teams: ArrayLike | None, observers: int, targets: int | None) -> tuple[Array, Array]:
    """Numbers for observers and for targets, equal where the observer ignores the target."""
    if teams is None:
        own = np.arange(observers)
        return (own, own) if targets is None else _NO_TEAMS
    if targets is not None and targets != observers:
        raise ValueError("with teams, targets must be the observers themselves: one for each eye")
    labels = np.asarray(teams)
    if labels.shape != (observers,):
        raise ValueError(f"teams must have shape {(observers,)}, not {labels.shape}")
    if labels.dtype.kind not in "biu":
        labels = np.unique(labels, return_inverse=True)[1]
    own = labels.astype(np.int64)
    return own, own
