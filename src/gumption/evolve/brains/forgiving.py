"""Candidates for a program's own loop, which a gap that a mutation opens must not bring down.

Where the written brain would raise a fault, they note it, so that their genome ranks last, and
carry on leniently.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from numpy.typing import ArrayLike, NDArray

from gumption import Agent, Brain, BrainError, Crowd, Decision
from gumption.evolve.brains.candidate import BrainTemplate, Candidate, note_faults
from gumption.evolve.checks import Floats
from gumption.runtime.arguments import Seed
from gumption.runtime.rows import RowStepper


class ForgivingCandidate(Candidate):
    """`faulted` gathers the ids of its agents that have come to a fault."""

    def __init__(
        self, template: BrainTemplate, values: Floats, build: Callable[[], Brain], faulted: set[int]
    ) -> None:
        super().__init__(template, values, build)
        self._values, self._faulted = values, faulted

    def __call__(self, /, *values: Any, **named: Any) -> Decision:
        try:
            return self._decide(*values, **named)
        except BrainError as error:
            self._forgive(error)
        return self._lenient(*values, **named)

    def evaluate(self, columns: Any, **options: Any) -> dict[str, NDArray[Any]]:
        try:
            return super().evaluate(columns, **options)
        except BrainError as error:
            self._forgive(error)
        return self._lenient.evaluate(columns, **options)

    def crowd(self, size: int, **options: Any) -> Crowd:
        crowd = super().crowd(size, **options)
        note_faults(crowd, self._faulted)
        return crowd

    def _new_agent(self, seed: Seed, params: Mapping[str, ArrayLike]) -> Agent:
        return _ForgivingAgent(self._template, self._forgive, seed, params)

    def _forgive(self, error: BrainError) -> None:
        if not self._template.is_fault(error):
            raise error
        self._faulted.add(0)

    @cached_property
    def _lenient(self) -> Candidate:
        def build() -> Brain:
            return Brain(replace(self._brain.model, lenient=True))

        return Candidate(self._template.lenient, self._values, build)


class _ForgivingAgent(Agent):
    """A step that raises changes nothing, so it is taken again with the lenient brain."""

    __slots__ = ("_forgive", "_template")

    def __init__(
        self,
        template: BrainTemplate,
        forgive: Callable[[BrainError], None],
        seed: Seed,
        params: Mapping[str, ArrayLike],
    ) -> None:
        self._template, self._forgive = template, forgive
        super().__init__(template.brain, seed=seed, params=params)

    def _bind(self, stepper: RowStepper) -> None:
        super()._bind(stepper)
        strict_step = self.step

        def step(*values: Any, **named: Any) -> Decision:
            try:
                return strict_step(*values, **named)
            except BrainError as error:
                if self.brain is not self._template.brain:  # the game has loaded another
                    raise
                self._forgive(error)
            self._load(self._template.lenient.brain, self._snapshot())
            return self.step(*values, **named)

        self.step = step  # type: ignore[method-assign]
