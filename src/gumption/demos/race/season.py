"""Teaching a brain to drive: each generation is a heat on new tracks, which grow harder."""

from __future__ import annotations

from gumption import Brain, BrainError
from gumption.demos.race.heat import CONTROLS, SENSES, Heat
from gumption.demos.race.tracks import TOP_DIFFICULTY, generate
from gumption.evolve import Evolution

EXAM_TRACKS = 20

_TRACKS_A_HEAT = 6
_TRACKS_IN_THE_FINAL = 30  # so that the winner is sound, and not just lucky
_TRAINING, _EXAM = 0, 1  # the first part of a track's seed, which keeps the two sets apart


class Season:
    def __init__(self, brain: Brain, *, generations: int, population: int, seed: int) -> None:
        self.evolution = Evolution(brain, genes="all", population=population, seed=seed)
        self.generations = generations
        self.difficulty = 1
        self.difficulties: list[int] = []  # of each generation so far
        self._seed = seed

    @property
    def is_over(self) -> bool:
        return self.evolution.generation >= self.generations

    def next_heat(self) -> Heat:
        """The whole population on every track, as one crowd."""
        generation = self.evolution.generation
        count = _TRACKS_IN_THE_FINAL if generation == self.generations - 1 else _TRACKS_A_HEAT
        tracks = [
            generate(self.difficulty, _TRAINING, self._seed, generation, index)
            for index in range(count)
        ]
        return Heat(tracks, self.evolution.crowd(copies=count))

    def score(self, heat: Heat) -> None:
        fitness = heat.run().fitness()
        self.evolution.tell(fitness)
        self.difficulties.append(self.difficulty)
        if heat.finished()[:, fitness.argmax()].all():
            self.difficulty = min(self.difficulty + 1, TOP_DIFFICULTY)


def exam(brain: Brain, first: int = 0, count: int = EXAM_TRACKS) -> Heat:
    """One brain on tracks of the top difficulty that no season trains on."""
    tracks = [generate(TOP_DIFFICULTY, _EXAM, first + index) for index in range(count)]
    return Heat(tracks, brain.crowd(count))


def check_driver(brain: Brain) -> None:
    problems = [f"a car has no sense '{name}'" for name in brain.inputs if name not in SENSES]
    problems += [f"it has no output '{name}'" for name in CONTROLS if name not in brain.outputs]
    if problems:
        raise BrainError(
            f"'{brain.name}' cannot drive: {problems[0]}",
            fix=f"Take inputs from {', '.join(SENSES)}, and give {' and '.join(CONTROLS)}.",
        )
