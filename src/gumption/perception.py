"""Who in a crowd sees whom, and which target each observer should attend to."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from gumption.kernels import neighbours
from gumption.support import arguments
from gumption.support.arrays import Array
from gumption.support.errors import suggest
from gumption.support.threads import spread

_OBSERVER_GRAIN = 512
_PAIRS_AT_ONCE = 1 << 15
_MEASURES = ("distance", "bearing", "visibility")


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
    distance: Array
    #: Degrees in plan from the observer's facing to the target, from −180 to 180.
    bearing: Array
    #: Above 0, and 1 unless an opacity layer is in the way.
    visibility: Array
    #: The target's, as it was given.
    position: Array

    def __init__(
        self, observers: int, columns: Sequence[Array], targets: Array, plan_axes: list[int]
    ) -> None:
        self._observers, self._plan_axes = observers, plan_axes
        self.observer, self.target, self.distance, self.bearing, self.visibility = columns
        self.position = targets.take(self.target, 0)

    def __len__(self) -> int:
        return len(self.observer)

    def __repr__(self) -> str:
        return f"<Sightings: {len(self):,} by {self._observers:,} observers>"

    def nearest(self) -> dict[str, Array]:
        """Each observer's nearest target, as columns with a row for each observer.

        They are `seen`, `count`, `target`, `distance`, `bearing` and `visibility`. An observer
        who sees nothing has target −1 and an infinite distance. Ties go to the lowest target.
        """
        return self._columns(self._highest(-self.distance))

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
        chosen = self._highest(scores)
        chosen = chosen[scores[chosen] > -np.inf]
        return self._columns(chosen) | {"score": self._by_observer(scores, chosen, -np.inf)}

    def _highest(self, scores: Array) -> Array:
        """The first pair with the highest score, for each observer who has any."""
        if not len(self):
            return np.empty(0, np.intp)
        firsts = np.flatnonzero(np.diff(self.observer, prepend=-1))
        peaks = np.repeat(np.maximum.reduceat(scores, firsts), np.diff(firsts, append=len(self)))
        winners = np.flatnonzero(scores == peaks)
        return winners[np.searchsorted(winners, firsts)]

    def _by_observer(self, values: Array, chosen: Array, otherwise: float) -> Array:
        column = np.full(self._observers, otherwise, values.dtype)
        column[self.observer[chosen]] = values[chosen]
        return column

    def _columns(self, chosen: Array) -> dict[str, Array]:
        count = np.bincount(self.observer, minlength=self._observers)
        target = self._by_observer(self.target, chosen, -1)
        return {
            "seen": target >= 0,
            "count": count,
            "target": target,
            "distance": self._by_observer(self.distance, chosen, np.inf),
            "bearing": self._by_observer(self.bearing, chosen, 0),
            "visibility": self._by_observer(self.visibility, chosen, 0),
        }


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
        inputs[name] = np.broadcast_to(columns[name], shape or count)
    scores = np.asarray(brain.evaluate(inputs, outputs=[output])[output], np.float64)
    return np.broadcast_to(np.where(np.isnan(scores), -np.inf, scores), count)


def perceive(
    visibility: Callable[[Array, Array], Array],
    axes: list[int],
    eyes: ArrayLike,
    targets: ArrayLike | None,
    within: ArrayLike,
    facing: ArrayLike | None,
    fov: ArrayLike,
    teams: ArrayLike | None,
    threads: int | None,
) -> Sightings:
    """See `Terrain.perceive`.

    `visibility` gives how clear the view is along each of some lines, from rows of their starts
    and ends. `axes` turns the user's points into points with z up, and has two entries if they
    have no height.
    """
    starts = arguments.points("eyes", eyes, len(axes)).reshape(-1, len(axes))
    ends = starts
    if targets is not None:
        ends = arguments.points("targets", targets, len(axes)).reshape(-1, len(axes))
    arguments.check_coordinates(eyes=starts, targets=ends)
    count = len(starts)
    ranges = arguments.broadcast("within", within, count, 0, np.inf)
    angles = arguments.broadcast("fov", fov, count, 0, 360)
    if facing is None and (angles < 360).any():
        raise ValueError("a fov under 360 needs facing, the direction in which each observer looks")
    facings, flat = _facings((1, 0) if facing is None else facing, count, axes)
    own_teams, target_teams = _teams(teams, count, None if targets is None else len(ends))

    observers, places = _upright(starts, axes), _upright(ends, axes)
    size = float(np.clip(np.median(ranges) / 2, 1e-9, 1e60)) if count else 1.0
    keys = np.empty(len(places), np.int64)
    neighbours.bucket_keys(places, size, keys)
    order = np.argsort(keys)
    looking = observers, ranges, facings, np.cos(np.radians(angles / 2)), flat, own_teams
    grid = places[order], target_teams[order], order, keys[order], size

    def cast(pairs: Array) -> list[Array]:
        who, whom = pairs >> neighbours.PAIR_BITS, pairs & (1 << neighbours.PAIR_BITS) - 1
        a, b = arguments.read_only(starts.take(who, 0)), arguments.read_only(ends.take(whom, 0))
        degrees = visibility(a, b)
        kept = np.flatnonzero(degrees)
        who, whom = who[kept], whom[kept]
        x, y, z = (places.take(whom, 0) - observers.take(who, 0)).T
        ahead_x, ahead_y, _ = facings.take(who, 0).T
        bearing = np.degrees(np.arctan2(ahead_x * y - ahead_y * x, ahead_x * x + ahead_y * y + 0.0))
        return [
            who,
            whom,
            np.sqrt(x * x + y * y + z * z),
            bearing,
            degrees[kept].astype(np.float64),
        ]

    def work(start: int, stop: int) -> list[list[Array]]:
        pairs = np.empty(_PAIRS_AT_ONCE + len(places), np.int64)
        batches: list[list[Array]] = []
        while start < stop or not batches:
            start, found = neighbours.find_pairs(*looking, *grid, start, stop, pairs)
            batches.append(cast(np.sort(pairs[:found])))
        return batches

    slices = spread(work, count, threads=threads, grain=_OBSERVER_GRAIN)
    columns = zip(*(batch for batches in slices for batch in batches), strict=True)
    return Sightings(count, [np.concatenate(column) for column in columns], ends, axes[:2])


def _upright(points: Array, axes: list[int]) -> Array:
    """Rows of x, y and a height, which is 0 if there is none."""
    upright = np.zeros((len(points), 3))
    upright[:, : len(axes)] = points[:, axes]
    return upright


def _facings(facing: ArrayLike, count: int, axes: list[int]) -> tuple[Array, bool]:
    """Unit vectors with z up, and whether they were given in plan."""
    given = arguments.numbers("facing", facing).astype(np.float64)
    if given.shape not in ((2,), (len(axes),), (count, 2), (count, len(axes))):
        sizes = "2" if len(axes) == 2 else "2 or 3"
        raise ValueError(
            f"facing must be one direction or {count}, each of {sizes} numbers, "
            f"not of shape {given.shape}"
        )
    arguments.check_coordinates(facing=np.atleast_2d(given))
    flat = given.shape[-1] == 2
    vectors = np.zeros((count, 3))
    vectors[:, : given.shape[-1]] = given if flat else given[..., axes]
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    if not lengths.all():
        raise ValueError(f"facing[{lengths.argmin()}] is zero, so it has no direction")
    return vectors / lengths[:, None], flat


def _teams(teams: ArrayLike | None, observers: int, targets: int | None) -> tuple[Array, Array]:
    """Numbers for observers and for targets, equal where the observer ignores the target."""
    if teams is None:
        own = np.arange(observers)
        return own, own if targets is None else np.full(targets, -1)
    if targets is not None and targets != observers:
        raise ValueError("with teams, targets must be the observers themselves: one for each eye")
    if np.shape(teams) != (observers,):
        raise ValueError(f"teams must have shape {(observers,)}, not {np.shape(teams)}")
    own = np.unique(np.asarray(teams), return_inverse=True)[1]
    return own, own
