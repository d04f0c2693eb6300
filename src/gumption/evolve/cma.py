"""CMA-ES with active covariance updates, after Hansen's "The CMA Evolution Strategy: A Tutorial".

The libraries keep their state in private objects that only pickle can save, so this is our own.
The search runs in units of each gene's spread, with no bounds; `_Box` maps it onto the genes.

With many genes the tutorial's cumulative step-size adaptation takes thousands of generations, so
the step size follows two-point adaptation (Hansen, 2008): one sample goes on along the last move
of the mean and one goes back, and the step grows if the first ranks the higher.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

from gumption.evolve.checks import Floats
from gumption.evolve.generation import Arrays, Generation
from gumption.evolve.genes import Genes, nearest, reflect

_ORTHOGONAL_GENES = 100  # above this, random directions are nearly at right angles anyway
_TWO_POINT_GENES = 300  # and more
_FULL_COVARIANCE_GENES = 1_000  # above this only variances adapt, in linear time and memory


class Cma:
    """Row 0 scores the champion again and plays no part in the update; the rest are samples."""

    def __init__(self, genes: Genes, population: int | None = None) -> None:
        n = self._n = len(genes)
        self.population = population or 4 + int(3 * math.log(n))
        if self.population < 4:
            raise ValueError(f"CMA-ES needs a population of 4 or more, not {self.population}")
        self.settings: dict[str, float] = {}
        self._genes = genes
        self._box = _Box(genes)
        self._is_full = n <= _FULL_COVARIANCE_GENES

        samples = self.population - 1
        raw = math.log((samples + 1) / 2) - np.log(np.arange(1, samples + 1))
        self._parents = samples // 2
        good, bad = raw[: self._parents], raw[self._parents :]
        mu = self._mu_eff = good.sum() ** 2 / (good**2).sum()
        self._c_sigma = (mu + 2) / (n + mu + 3)
        self._damping = 1 + 2 * max(0, math.sqrt((mu - 1) / (n + 1)) - 1) + self._c_sigma
        self._c_path = (4 + mu / n) / (n + 4 + 2 * mu / n)
        haste = 1 if self._is_full else (n + 2) / 3  # n variances are learnt sooner than n² terms
        self._c_one = haste * 2 / ((n + 1.3) ** 2 + mu)
        self._c_mu = min(1 - self._c_one, haste * 2 * (mu - 1.75 + 1 / mu) / ((n + 2) ** 2 + mu))
        blame = min(
            1 + self._c_one / self._c_mu,
            1 + 2 * bad.sum() ** 2 / (bad**2).sum() / (mu + 2),
            (1 - self._c_one - self._c_mu) / (n * self._c_mu),  # keeps the covariance positive
        )
        self._weights = np.concatenate([good / good.sum(), blame * bad / -bad.sum()])
        self._usual_length = math.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n**2))  # E‖N(0, I)‖
        self._root_interval = max(1, int(1 / (10 * n * (self._c_one + self._c_mu))))
        self._patience = 10 + 30 * n // samples

    @property
    def _is_two_point(self) -> bool:
        return self._n >= _TWO_POINT_GENES and self.population > 6

    def begin(self) -> Arrays:
        identity = np.eye(self._n) if self._is_full else np.ones(self._n)
        return {
            "mean": self._box.origin,
            "sigma": np.array(1.0),
            "sigma_path": np.zeros(self._n),
            "path": np.zeros(self._n),
            "covariance": identity,
            "root": identity,  # the covariance's symmetric square root, as last worked out
            "age": np.array(0.0),
            "restarts": np.array(0.0),
            "top": np.array(0.0),  # the last generation's best sample
            "stalled": np.array(0.0),  # generations in a row with that same top
        }

    def propose(
        self, state: Arrays, last: Generation | None, random: np.random.Generator
    ) -> tuple[Floats, Arrays]:
        noise = self._noise(random)
        if self._is_two_point and (length := np.linalg.norm(state["sigma_path"])):
            noise[:2] = np.outer([1, -1], state["sigma_path"] * (np.linalg.norm(noise[0]) / length))
        steps = noise @ state["root"] if self._is_full else noise * state["root"]
        champion = self._genes.start if last is None else last.genomes[last.order[0]]
        samples = self._box.genomes(state["mean"] + state["sigma"] * steps)
        return np.vstack([champion, samples]), {"noise": noise, "steps": steps}

    def _noise(self, random: np.random.Generator) -> Floats:
        """Standard normal rows, turned to right angles so that no two probe one direction."""
        noise = random.standard_normal((self.population - 1, self._n))
        if self._n > _ORTHOGONAL_GENES:
            return noise
        block = noise[: self._n]
        directions, triangle = np.linalg.qr(block.T)
        lengths = np.copysign(np.linalg.norm(block, axis=1), np.diag(triangle))
        block[:] = (directions * lengths).T
        return noise

    def learn(self, state: Arrays, notes: Arrays, scores: Floats) -> Arrays:
        order = np.argsort(-scores[1:], kind="stable")
        noise, steps = notes["noise"][order], notes["steps"][order]
        parents, age = self._parents, state["age"] + 1
        step = self._weights[:parents] @ steps[:parents]

        move = self._weights[:parents] @ noise[:parents]
        if self._is_two_point:
            sigma_path, growth, steady = move, self._two_point(state, order, scores[1:]), True
        else:
            sigma_path = self._follow(state["sigma_path"], move, self._c_sigma)
            length = np.linalg.norm(sigma_path) / self._usual_length
            growth = min(1.0, self._c_sigma / self._damping * (length - 1))
            warmed_up = math.sqrt(1 - (1 - self._c_sigma) ** (2 * age))
            steady = bool(length / warmed_up < 1.4 + 2 / (self._n + 1))
        sigma = state["sigma"] * math.exp(growth)
        path = self._follow(state["path"], steady * step, self._c_path)
        covariance = self._adapt(state["covariance"], path, noise, steps, steady)

        top, bottom = np.nan_to_num(scores[1:][order[[0, -1]]], nan=np.finfo(float).min).tolist()
        if top == bottom:  # on a plateau, look further afield
            sigma = state["sigma"] * 1.2
        stalled = state["stalled"] + 1 if math.isclose(top, state["top"], rel_tol=1e-12) else 0.0
        root = self._root(covariance) if age % self._root_interval == 0 else state["root"]
        mean = state["mean"] + state["sigma"] * step
        if root is None or stalled > self._patience or not 1e-14 < sigma * root.max() < 1e12:
            # This search is spent, so begin another of a new width. The champion keeps row 0.
            restarts = state["restarts"] + 1
            width = 2 ** (restarts % 3)
            return self.begin() | {"restarts": np.array(restarts), "sigma": np.array(width)}
        return {
            "mean": mean,
            "sigma": np.array(sigma),
            "sigma_path": sigma_path,
            "path": path,
            "covariance": covariance,
            "root": root,
            "age": np.array(age),
            "restarts": state["restarts"],
            "top": np.array(top),
            "stalled": np.array(stalled),
        }

    def _two_point(self, state: Arrays, order: NDArray[np.intp], scores: Floats) -> float:
        """The logarithm of the step size's growth. Here `sigma_path` is the mean's last move."""
        if not state["sigma_path"].any() or scores[0] == scores[1]:
            return 0.0
        onward, back = np.argsort(order)[:2].tolist()
        return float(back - onward) / (len(order) - 1) / math.log(self._n)

    def _follow(self, path: Floats, step: Floats, rate: float) -> Floats:
        """A fading sum of steps that stays standard normal when selection is blind."""
        return (1 - rate) * path + math.sqrt(rate * (2 - rate) * self._mu_eff) * step

    def _adapt(
        self, covariance: Floats, path: Floats, noise: Floats, steps: Floats, steady: bool
    ) -> Floats:
        """Stretch along the path and the good steps, and shrink along the bad ones."""
        weights = self._weights.copy()
        weights[self._parents :] *= self._n / (noise[self._parents :] ** 2).sum(axis=1)
        lost = 0.0 if steady else self._c_path * (2 - self._c_path)
        kept: float = 1 - self._c_one * (1 - lost) - self._c_mu * self._weights.sum()
        vectors = np.vstack([path, steps])
        rates = np.concatenate([[self._c_one], self._c_mu * weights])
        change: Floats = (vectors.T * rates) @ vectors if self._is_full else rates @ vectors**2
        return kept * covariance + change

    def _root(self, covariance: Floats) -> Floats | None:
        """None if the distribution has grown too thin for float64."""
        variances, axes = np.linalg.eigh(covariance) if self._is_full else (covariance, None)
        if not variances.min() > 1e-15 * variances.max():
            return None
        deviations: Floats = np.sqrt(variances)
        return deviations if axes is None else (axes * deviations) @ axes.T


class _Box:
    """A smooth map from anywhere into the genes' bounds.

    It is the identity well inside, and a parabola that turns back at each bound, so that a best
    value on a bound is an ordinary summit and not a sharp ridge.
    """

    def __init__(self, genes: Genes) -> None:
        self._genes = genes
        self._low, self._high = genes.low - genes.discrete / 2, genes.high + genes.discrete / 2
        self._bend = np.minimum(genes.spread, self._high - self._low) / 4
        start = genes.start.copy()
        for bound, inwards in ((self._low, 1), (self._high, -1)):
            depth = np.minimum(inwards * (genes.start - bound), self._bend)
            start += inwards * (2 * np.sqrt(self._bend * depth) - self._bend - depth)
        self.origin: Floats = (start - genes.start) / genes.spread

    def genomes(self, points: Floats) -> Floats:
        genes, bend = self._genes, self._bend
        values = reflect(genes.start + genes.spread * points, self._low - bend, self._high + bend)
        below = np.maximum(self._low + bend - values, 0)
        above = np.maximum(values - self._high + bend, 0)
        values = values + (below**2 - above**2) / (4 * bend)
        return nearest(genes, values)
