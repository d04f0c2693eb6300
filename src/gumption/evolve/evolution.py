"""A run of evolution: ask for genomes, tell their scores, and save or resume at any point."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gumption.evolve import checkpoint as checkpoint_file
from gumption.evolve import checks
from gumption.evolve.checks import MAX_GENES, Floats, whole
from gumption.evolve.cma import Cma
from gumption.evolve.generation import Arrays, Generation, Method, Result, Scored, summarise
from gumption.evolve.genes import Genes, Subject, Vector, from_table, table_of
from gumption.evolve.genetic import Genetic
from gumption.evolve.network import Network, NetworkSubject
from gumption.evolve.scoring import Fitness, Scorer
from gumption.evolve.stopping import StoppingRules
from gumption.support.errors import BrainError, describe, suggest, warn
from gumption.support.extras import require
from gumption.support.files import StrPath, check_not_input

if TYPE_CHECKING:
    from concurrent.futures import Executor

_METHODS = ("ga", "cma")


@dataclass
class _RunState:
    """All that a generation changes. One assignment replaces it, so Ctrl-C leaves it whole."""

    generation: int
    state: Arrays
    last: Generation | None = None
    proposal: tuple[Floats, Arrays] | None = None
    was_asked: bool = False
    # The ids of agents that have come to a step that a game could not take.
    crowd_faults: list[tuple[Collection[int], int]] = field(default_factory=list)  # with its size
    candidate_faults: dict[int, set[int]] = field(default_factory=dict)  # by the genome's row

    def faulted_rows(self, population: int) -> list[int]:
        rows = [row for row, ids in self.candidate_faults.items() if ids]
        for ids, size in self.crowd_faults:
            rows += [member % population for member in ids if member < size]
        return rows


class Evolution:
    """Search for the genome with the highest score.

    `subject` is a `Brain`, a `Network`, `Genes`, a list of starting values or your own `Subject`.
    With none, `genes` counts plain numbers. For a brain, `genes` says what may change: any of
    "params", "weights", "terms", "tables" and "all", or the names of single parts.

    `method` is "ga" or "cma". The genetic algorithm has two settings. Rank r becomes a parent with
    probability p(1 − p)^r, where p is `selection`, and `mutation` is the mean number of genes
    changed in a child.
    """

    _now: _RunState

    def __init__(
        self,
        subject: Any = None,
        *,
        genes: int | str | Sequence[str] | None = None,
        population: int | None = None,
        method: str = "ga",
        seed: int = 0,
        selection: float | None = None,
        mutation: float | None = None,
    ) -> None:
        self._subject = _subject_for(subject, genes)
        self._seed = whole("seed", seed, 0)
        self._method_name = method
        given = {"selection": selection, "mutation": mutation}
        settings = {name: value for name, value in given.items() if value is not None}
        self._method = _method(method, self.genes, population, settings)
        self._history: list[Result] = []
        self.reset()

    def __repr__(self) -> str:
        return (
            f"<Evolution of {len(self.genes)} genes by {self._method_name}, "
            f"population {self.population}, generation {self.generation}>"
        )

    @property
    def genes(self) -> Genes:
        """What may change: each gene's name, start, spread and bounds."""
        return self._subject.genes

    @property
    def population(self) -> int:
        """How many genomes are scored in each generation."""
        return self._method.population

    @property
    def settings(self) -> dict[str, Any]:
        """The options that it was made with, and the defaults that it chose."""
        chosen = {"method": self._method_name, "population": self.population, "seed": self._seed}
        return chosen | self._method.settings

    @property
    def generation(self) -> int:
        """How many generations have been scored."""
        return self._now.generation

    @property
    def history(self) -> tuple[Result, ...]:
        """The best, mean and worst score of each generation so far."""
        return tuple(self._history[: self.generation])

    @property
    def best(self) -> Scored:
        """The fittest of the last generation. The next scores it again, in case it was lucky."""
        return self.ranked(0)

    @property
    def winner(self) -> Any:
        """The best genome, built: a `Brain`, a `Network` or an array, like the subject."""
        return self.build(self.best.genome)

    def ranked(self, rank: int) -> Scored:
        """A genome of the last generation, where 0 is the fittest."""
        last = self._now.last
        if last is None:
            raise ValueError("Nothing has been scored yet. Call run(), or ask() and tell(), first.")
        row = last.order[whole("rank", rank, -self.population, self.population - 1)]
        return Scored(last.genomes[row].copy(), float(last.scores[row]))

    def build(self, genome: Iterable[float]) -> Any:
        """The brain, network or array that a genome describes."""
        values = np.array(genome, dtype=np.float64)
        if values.shape != (len(self.genes),) or not np.isfinite(values).all():
            raise ValueError(f"A genome must be {len(self.genes)} finite numbers.")
        return self._subject.build(values)

    def ask(self) -> Floats:
        """The genomes to score, one in each row. They stay the same until `tell`."""
        self._now.was_asked = True
        return self._proposal()[0].copy()

    def candidates(self) -> list[Any]:
        """What `ask` gives, as brains or networks that share one piece of compiled code."""
        return [self._candidate(row, genome) for row, genome in enumerate(self.ask())]

    def _candidate(self, row: int, genome: Floats) -> Any:
        return self._subject._forgiving(genome, self._now.candidate_faults.setdefault(row, set()))

    def crowd(self, *, copies: int = 1, seed: int = 0) -> Any:
        """What `ask` gives, as one crowd in which member k has genome k % population.

        The copies of a brain's genome are one team.
        """
        crowd, faulted = self._subject._copies(self.ask(), whole("copies", copies, 1), seed)
        self._now.crowd_faults.append((faulted, copies * self.population))
        return crowd

    def tell(self, scores: Iterable[float]) -> Result:
        """End a generation with a score for each genome. Higher is better, and NaN is worst."""
        now = self._now
        if not now.was_asked:
            raise ValueError("These genomes have not been asked for. Call ask() before tell().")
        values = checks.as_scores(scores, self.population)
        values[now.faulted_rows(self.population)] = np.nan
        known = [score for score in values.tolist() if score == score]
        fix = (
            "Return a low number for a genome that fails. A brain also scores NaN if it uses a "
            "value that no rule gave, so give such values a default."
        )
        if not known:
            cause = "every genome scored NaN, so there is nothing to choose between them"
            raise BrainError(cause, fix=fix)
        if len(known) < self.population:
            warn("some genomes scored NaN, so they rank last", fix=fix)
        genomes, notes = self._proposal()
        state = self._method.learn(now.state, notes, values)
        result = summarise(now.generation + 1, known)
        self._history[now.generation :] = [result]
        self._now = _RunState(result.generation, state, Generation(genomes, values))
        return result

    def run(
        self,
        fitness: Fitness,
        *,
        generations: int | None = None,
        target: float | None = None,
        patience: int | None = None,
        seconds: float | None = None,
        crowd: bool = False,
        executor: Executor | None = None,
        chunk: int | None = None,
        checkpoint: StrPath | None = None,
        progress: bool = True,
    ) -> Any:
        """Evolve until a rule says to stop, and return the `winner`.

        `fitness` takes one brain, network or array and returns its score. With `crowd`, it takes
        many as one crowd and returns a score for each. If it has a parameter called `generation`,
        it is also told how many are done, to seed a fresh challenge that is the same for all.

        The rules are `generations` more (100 if no rule is given), a best score of `target`,
        `patience` generations with no new record, and `seconds`. An `executor` or Dask client is
        sent `chunk` genomes a task. `checkpoint` is a file to save after every generation.
        """
        chunk = None if chunk is None else whole("chunk", chunk, 1)
        score = Scorer(self._subject, fitness, crowd=crowd, executor=executor, chunk=chunk)
        stopping = StoppingRules(self.generation, generations, target, patience, seconds)
        del self._history[self.generation :]
        saved = None
        if checkpoint is not None:
            self._check_nothing_is_lost(checkpoint)

        def keep() -> None:
            nonlocal saved
            if checkpoint is not None and saved != self.generation:
                self.save(checkpoint)
                saved = self.generation

        keep()  # a bad path should fail before the work, not after it
        display = reason = None
        if progress:
            from gumption.evolve.progress import Progress

            display = Progress(self._history, stopping.last)
        try:
            while not (reason := stopping.reason(self._history)):
                self.tell(score(self.ask(), self.generation))
                try:
                    keep()
                except OSError as error:  # a long run should outlast a backup that holds the file
                    fix = "The run goes on, and tries again after the next generation."
                    warn(f"the checkpoint was not saved: {describe(error)}", fix=fix)
                if display:
                    display.update()
            keep()
        except KeyboardInterrupt:
            keep()  # it may have come during the save
            raise
        finally:
            if display:
                display.finish(reason)
        return self.winner

    def _check_nothing_is_lost(self, path: StrPath) -> None:
        """A run may replace only an earlier point of itself, or a run that never began."""
        check_not_input(path, self._subject._source_paths())
        if not (Path(path).is_file() and Path(path).stat().st_size):
            return
        with checkpoint_file.reading(path) as saved:
            done = whole("generation", saved.header["generation"], 0)
            theirs = saved.array("history", (done, 3), finite=False)
            is_alike = saved.header["settings"] == self.settings and saved.header["genes"] == len(
                self.genes
            )
        ours = [result[1:] for result in self.history[:done]]
        if done and not (is_alike and np.array_equal(theirs, ours, equal_nan=True)):
            raise BrainError(
                f"{path} holds a run at generation {done}, which this one would replace",
                fix=f"To resume it, call run() on Evolution.load({os.fspath(path)!r}). "
                "To start afresh, name another file or delete that one.",
            )

    def reset(self) -> None:
        """Forget every score, and begin the same run again."""
        self._now = _RunState(0, self._method.begin())
        self._history.clear()

    def plot(self, path: StrPath) -> None:
        """Draw the history as a picture. Needs the `plot` extra."""
        require("plot", "matplotlib")
        from gumption.evolve.chart import draw

        draw(self.history, path)

    def save(self, path: StrPath) -> None:
        """Write a checkpoint, from which `load` goes on exactly as this run would."""
        check_not_input(path, self._subject._source_paths())
        now = self._now
        header = {
            "genes": len(self.genes),
            "settings": self.settings,
            "generation": now.generation,
            "subject": self._subject._recipe(),
        }
        arrays = {
            "genes": table_of(self.genes),
            "history": np.array([result[1:] for result in self.history]),
            **{f"state/{name}": array for name, array in now.state.items()},
        }
        if now.last is not None:
            arrays |= {"genomes": now.last.genomes, "scores": now.last.scores}
        checkpoint_file.write(path, header, arrays)

    @classmethod
    def load(cls, path: StrPath, subject: Any = None) -> Evolution:
        """Resume from a checkpoint.

        A checkpoint holds its brain or network. Give `subject` to use yours instead, which may
        differ in anything but its genes, or if it is a `Subject` of your own.
        """
        with checkpoint_file.reading(path) as saved:
            header = saved.header
            size = whole("genes", header["genes"], 1, checks.MAX_GENES)
            genes = from_table(saved.array("genes", (5, size), finite=False))
            restored = _subject_from(header["subject"], genes, subject)
            if restored.genes != genes:
                raise BrainError(
                    f"{path}: this checkpoint was made from other genes ({size} of them, against "
                    f"{len(restored.genes)}), or their starting values or ranges have changed",
                    fix="Resume with the original, or start a new run.",
                )
            evolution = cls(restored, **header["settings"])
            evolution._restore(saved)
        return evolution

    def _restore(self, saved: checkpoint_file.Reader) -> None:
        generation = whole("generation", saved.header["generation"], 0)
        rows = saved.array("history", (generation, 3), finite=False).tolist()
        self._history = [Result(index + 1, *row) for index, row in enumerate(rows)]
        state = {
            name: saved.array(f"state/{name}", array.shape)
            for name, array in self._now.state.items()
        }
        # The genomes may have been asked for before the save, and be out being scored.
        self._now = _RunState(generation, state, was_asked=True)
        if generation:
            self._now.last = Generation(
                saved.array("genomes", (self.population, len(self.genes))),
                saved.array("scores", (self.population,), finite=False),
            )

    def _proposal(self) -> tuple[Floats, Arrays]:
        now = self._now
        if now.proposal is None:
            random = self._random(now.generation)
            now.proposal = self._method.propose(now.state, now.last, random)
        return now.proposal

    def _random(self, generation: int) -> np.random.Generator:
        """Each generation has its own stream, so a checkpoint needs no generator's state."""
        streams = self._streams
        if generation not in streams:  # several at once are quicker: breeding empties the cache
            for number in range(generation, generation + 16):
                seed = np.random.SeedSequence(self._seed, spawn_key=(number,))
                streams[number] = np.random.Generator(np.random.PCG64(seed))
        return streams.pop(generation)

    @cached_property
    def _streams(self) -> dict[int, np.random.Generator]:
        return {}


def _method(name: str, genes: Genes, population: int | None, settings: dict[str, float]) -> Method:
    if name not in _METHODS:
        raise ValueError(f"There is no method called {name!r}. {suggest(str(name), _METHODS)}")
    if population is not None:
        population = whole("population", population, 2, checks.MAX_POPULATION)
        if population * len(genes) > checks.MAX_VALUES:
            raise ValueError(f"population × genes is over the limit of {checks.MAX_VALUES:,}")
    if name == "ga":
        return Genetic(genes, population, **settings)
    if settings:
        raise ValueError(f"CMA-ES tunes itself, so leave out {' and '.join(settings)}.")
    return Cma(genes, population)


def _subject_for(thing: Any, genes: object) -> Subject:
    """Brains are imported only when one is met, so that plain vectors load no engine."""
    if thing is None:
        if genes is None:
            raise ValueError("Give a subject to evolve, such as a brain, or a number of genes.")
        return Vector(Genes(np.zeros(whole("genes", genes, 1, MAX_GENES))))
    if isinstance(thing, str | os.PathLike):
        raise ValueError(f"Load the brain first: Evolution(gumption.load({str(thing)!r})).")
    if hasattr(thing, "model") and not isinstance(thing, Subject):
        from gumption.evolve.brains.subject import BrainSubject

        return BrainSubject.of(thing, genes)
    if genes is not None:
        raise ValueError("This subject has its own genes, so leave out genes.")
    if isinstance(thing, Network):
        return NetworkSubject(thing)
    if isinstance(thing, Subject):
        return thing
    if isinstance(thing, int):
        raise ValueError(f"To evolve {thing} plain numbers, write Evolution(genes={thing}).")
    return Vector(thing if isinstance(thing, Genes) else Genes(thing))


def _subject_from(recipe: dict[str, Any], genes: Genes, given: Any) -> Subject:
    kind = recipe["kind"]
    if given is not None:
        is_brain = kind == "brain" and hasattr(given, "model")
        return _subject_for(given, recipe["genes"] if is_brain else None)
    if kind == "vector":
        return Vector(genes)
    if kind == "network":
        return NetworkSubject(Network(**recipe["shape"], weights=genes.start))
    if kind == "brain":
        from gumption.evolve.brains.subject import BrainSubject

        return BrainSubject.from_recipe(recipe)
    raise BrainError(
        f"this checkpoint's subject is a {recipe['class']}, which a file cannot hold",
        fix="Pass it too: Evolution.load(path, subject).",
    )
