"""What an agent's own step cannot tell of its team: who holds what, and who wrote what."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gumption.model import Model, is_flag, options_of
from gumption.runtime.points import joined


class Holders(NamedTuple):
    """The agents that hold a slot's places or a list's items, with the bids that won them."""

    ids: NDArray[np.int64]
    bids: NDArray[np.float64]
    items: NDArray[np.float64] | None = None  # their ids


class TeamView(NamedTuple):
    """One agent's team, once a step has been settled."""

    id: int  # of that agent
    label: str
    size: int
    holders: dict[str, Holders]  # by slot or list
    writers: dict[str, int | None]  # who last wrote each shared number
    values: dict[str, float]  # of those


class Holder(NamedTuple):
    id: int
    bid: float
    item: int | None


def foremost_holders(
    team: TeamView, name: str, items: Collection[float], most: int
) -> Iterator[Holder]:
    """The agent itself first, and then whoever holds one of these items."""
    ids, bids, held = team.holders[name]
    is_wanted = np.zeros(len(ids), bool) if held is None else np.isin(held, list(items))
    for k in np.lexsort((ids, ~is_wanted, ids != team.id))[:most]:
        yield Holder(int(ids[k]), float(bids[k]), None if held is None else int(held[k]))


def shared_values(team: TeamView, model: Model) -> Iterator[tuple[str, Any, int | None]]:
    """Each shared memory's name, its value as a program would read it, and its last writer."""
    values: dict[str, Any] = dict(team.values)
    for name, number in team.values.items():
        if options := options_of(model.named[name]):
            values[name] = options[int(number)]
        elif is_flag(model.named[name]):
            values[name] = number >= 0.5
    for name, value in joined(model, values).items():
        writers = (team.writers[number] for number in model.coordinates(name))
        yield name, value, next((id for id in writers if id is not None), None)
