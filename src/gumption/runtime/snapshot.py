"""Memory and params apart from any one brain: what is saved with a game, and kept over a reload."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from math import isfinite
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gumption.lower import Program
from gumption.model import Model, States
from gumption.runtime.arguments import param_called, whole
from gumption.support.errors import BrainError, warn

Floats = NDArray[np.float64]
Ids = NDArray[np.int64]

_FORMAT, _VERSION = "gumption-memory", 1


@dataclass(frozen=True)
class Snapshot:
    """Each array has an entry for each id. A choice's numbers are indexes into its `options`."""

    seed: int
    ids: Ids
    next_id: int
    memory: dict[str, Floats]
    options: dict[str, tuple[str, ...]]
    params: dict[str, Floats]

    @staticmethod
    def of(
        program: Program, seed: int, ids: Ids, next_id: int, params: Floats, memory: Floats
    ) -> Snapshot:
        return Snapshot(
            seed,
            ids,
            next_id,
            {slot.name: row for slot, row in zip(program.memory, memory, strict=True)},
            {slot.name: slot.options for slot in program.memory if slot.options},
            dict(zip(program.params, params, strict=True)),
        )

    def params_in(self, model: Model) -> dict[str, Floats]:
        """The params that this model still has, in its order, and kept to their ranges there."""
        kept = (param for param in model.params if param.name in self.params)
        return {p.name: np.clip(self.params[p.name], p.low, p.high) for p in kept}

    def memory_in(self, program: Program) -> Floats:
        """This memory, matched to a program by name. Whatever is new to it starts afresh."""
        fresh = program.fresh_memory(seeds_of(self.seed, self.ids))
        rows = {slot.name: row for slot, row in zip(program.memory, fresh, strict=True)}
        for slot in program.memory:
            old_options = self.options.get(slot.name, ())
            if slot.name not in self.memory or bool(old_options) != bool(slot.options):
                continue
            values = self.memory[slot.name]
            if slot.options:
                index = {option: position for position, option in enumerate(slot.options)}
                moved = [*(index.get(option, slot.initial) for option in old_options), slot.initial]
                values = np.array(moved)[values.astype(np.intp)]  # −1, for none yet, takes the last
            rows[slot.name][:] = values
        for machine in program.model.parts:
            if isinstance(machine, States):
                self._mend(machine, rows)
        return fresh

    def _mend(self, machine: States, rows: dict[str, Floats]) -> None:
        """After states were added or removed, make the degrees add up to 1 again."""
        initial = {
            f"{machine.name}.{s.name}": s.initial for s in machine.states if s.degree is None
        }
        before = {name for name in self.memory if name.rpartition(".")[0] == machine.name}
        if not before or before == initial.keys():
            return
        total = sum(
            (self.memory[name] for name in before & initial.keys()), np.zeros(len(self.ids))
        )
        scale = 1.0 if machine.max_min else np.where(total > 0, total, 1)
        for name, start in initial.items():
            rows[name][:] = np.where(total > 0, self.memory.get(name, 0.0) / scale, start)

    def warn_of_losses(self, program: Program) -> None:
        kept = {slot.name for slot in program.memory} | {p.name for p in program.model.params}
        if lost := [name for name in (*self.memory, *self.params) if name not in kept]:
            warn(f"the snapshot holds {', '.join(lost)}, which this brain does not have")

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": _FORMAT,
            "version": _VERSION,
            "seed": self.seed,
            "ids": self.ids.tolist(),
            "next_id": self.next_id,
            "memory": {name: _plain(row) for name, row in self.memory.items()},
            "options": {name: list(options) for name, options in self.options.items()},
            "params": {name: _plain(row) for name, row in self.params.items()},
        }

    @staticmethod
    def from_dict(snapshot: Mapping[str, Any]) -> Snapshot:
        if not isinstance(snapshot, Mapping) or snapshot.get("format") != _FORMAT:
            raise BrainError("this is not a snapshot of memory", fix="Pass what snapshot() gave.")
        if snapshot.get("version") != _VERSION:
            cause = f"the snapshot is in version {snapshot.get('version')!r:.20} of the format"
            raise BrainError(cause, fix=f"This release reads version {_VERSION}; upgrade Gumption.")
        try:
            saved = Snapshot(
                whole(snapshot["seed"], "its seed"),
                np.array([whole(n, "an id") for n in snapshot["ids"]], dtype=np.int64),
                whole(snapshot["next_id"], "its next id"),
                {str(name): np.array(row, dtype=float) for name, row in snapshot["memory"].items()},
                {name: tuple(map(str, names)) for name, names in snapshot["options"].items()},
                {name: np.array(row, dtype=float) for name, row in snapshot["params"].items()},
            )
            saved._check()
        except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
            problem = f"{error} is missing" if isinstance(error, KeyError) else error
            raise BrainError(f"the snapshot is damaged: {problem}") from None
        return saved

    def _check(self) -> None:
        if np.any(np.diff(self.ids, append=self.next_id) <= 0):
            raise ValueError("its ids are out of order")
        for name, row in (*self.memory.items(), *self.params.items()):
            if row.shape != self.ids.shape:
                raise ValueError(f"'{name}' does not have one number for each agent")
        for name, options in self.options.items():
            if not np.isin(self.memory[name], np.arange(-1, len(options))).all():
                raise ValueError(f"'{name}' holds a number that is none of its options")
        if any(np.isnan(row).any() for row in self.params.values()):
            raise ValueError("a param is NaN")


def _plain(row: Floats) -> list[Any]:
    """JSON has no NaN or infinity, so those go as text."""
    return [number if isfinite(number) else repr(number) for number in row.tolist()]


def seeds_of(seed: int, ids: Ids) -> NDArray[np.uint64]:
    return ids.astype(np.uint64) + np.uint64(seed)


def checked_params(model: Model, given: Mapping[str, ArrayLike], count: int) -> dict[str, Floats]:
    """Values for some params: for each, one number or `count` of them, inside its range."""
    checked = {}
    for name, values in given.items():
        param = param_called(model, name)
        numbers = np.asarray(values)
        if numbers.dtype.kind not in "biuf" or numbers.shape not in ((), (count,)):
            wanted = "a number" if count == 1 else f"a number, or {count:,} of them"
            raise BrainError(f"the param '{name}' takes {wanted}")
        is_inside = (numbers >= param.low) & (numbers <= param.high)
        if not is_inside.all():
            cause = f"the param '{name}' cannot be {numbers[~is_inside].flat[0]:g}"
            raise BrainError(cause, fix=f"Keep it from {param.low:g} to {param.high:g}.")
        checked[name] = numbers.astype(float)
    return checked
