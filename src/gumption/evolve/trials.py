"""Evolution inside a running game: one genome at a time, answered whenever the game is ready."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from gumption.evolve.checks import Floats, as_score
from gumption.evolve.evolution import Evolution
from gumption.evolve.generation import Result


class Trials:
    """Run an `Evolution` inside a game, one genome at a time, as pcEvolve does.

    `generate()` loads a generation's first genome into `subject`, and each `answer(fitness)` loads
    the next. Watch `waiting`, or pass `on_trial(subject)` to hear of each genome and
    `on_result(result)` of each generation. Both may call back in, to any depth.
    """

    def __init__(
        self,
        evolution: Evolution,
        *,
        on_trial: Callable[[Any], object] | None = None,
        on_result: Callable[[Result], object] | None = None,
    ) -> None:
        self.evolution = evolution
        self._on_trial = on_trial
        self._on_result = on_result
        self._genomes: list[Floats] = []  # of the generation under way
        self._scores: list[float] = []
        self._generation = evolution.generation
        self._messages: deque[Callable[[], object]] = deque()
        self._is_delivering = False
        self.subject: Any = self._own()

    @property
    def waiting(self) -> bool:
        """Whether the genome in `subject` awaits its fitness."""
        return bool(self._genomes)

    @property
    def index(self) -> int | None:
        """The place in its generation of the genome on trial."""
        return len(self._scores) if self.waiting else None

    def generate(self) -> None:
        """Start a generation."""
        self._refuse_during_trial("start another")
        self._genomes, self._scores = list(self.evolution.ask()), []
        self._generation = self.evolution.generation
        self._load_next()

    def answer(self, fitness: float) -> Result | None:
        """Score the genome on trial. The last answer returns the result and loads the fittest."""
        if not self.waiting:
            raise ValueError("No genome is on trial. Call generate() first.")
        if self._generation != self.evolution.generation:
            self._genomes = []
            raise ValueError("The evolution has moved on since this trial began. Call generate().")
        scores = [*self._scores, as_score(fitness)]
        if len(scores) < len(self._genomes):
            self._scores = scores
            self._load_next()
            return None
        result = self.evolution.tell(scores)
        self._genomes = []
        self.select(0)
        self._deliver(self._on_result, result)
        return result

    def fitness(self, rank: int) -> float:
        """A score from the last whole generation, where 0 is the fittest."""
        return self.evolution.ranked(rank).fitness

    def select(self, rank: int) -> Any:
        """Load a genome of the last whole generation into `subject`, and return that."""
        self._refuse_during_trial("select a genome")
        self.subject = self._unscored(self.evolution.ranked(rank).genome)
        return self.subject

    def reset(self) -> None:
        """Drop any trial and every score, and load the subject's own genome again."""
        self.evolution.reset()
        self._genomes = []
        self._messages.clear()
        self.subject = self._own()

    def _own(self) -> Any:
        evolution = self.evolution
        return self._unscored(
            evolution.best.genome if evolution.generation else evolution.genes.start.copy()
        )

    def _unscored(self, genome: Floats) -> Any:
        return self.evolution._subject._forgiving(genome, set())

    def _refuse_during_trial(self, action: str) -> None:
        if self.waiting:
            left = len(self._genomes) - len(self._scores)
            raise ValueError(
                f"A generation is under way, with {left} genomes to go. "
                f"Answer for them, or reset(), before you {action}."
            )

    def _load_next(self) -> None:
        row = len(self._scores)
        self.subject = self.evolution._candidate(row, self._genomes[row])
        self._deliver(self._on_trial, self.subject)

    def _deliver(self, hook: Callable[[Any], object] | None, message: Any) -> None:
        """Call hooks from one loop, so that a game that answers at once cannot fill the stack."""
        if hook is not None:
            self._messages.append(partial(hook, message))
        if self._is_delivering:
            return
        self._is_delivering = True
        try:
            while self._messages:
                self._messages.popleft()()
        finally:
            self._is_delivering = False
            self._messages.clear()
