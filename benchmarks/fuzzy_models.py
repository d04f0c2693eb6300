"""The benchmark's fuzzy models, as FLL text that every peer can read."""

import re
from collections.abc import Iterable
from itertools import product

import numpy as np

import gumption
from benchmarks.harness import SHARED


def thrust() -> str:
    """The shipped example with fuzzylite's defaults: 100 samples, no clamping and no fallback."""
    fll = gumption.load(gumption.example("thrust")).dumps("fll")
    defaults = {"defuzzifier": "Centroid 100", "lock-range": "false", "default": "nan"}
    for key, value in defaults.items():
        fll = re.sub(rf"{key}: .*", f"{key}: {value}", fll)
    return fll


def grid625() -> str:
    """The rule for terms a, b, c and d of four inputs concludes term (a + 2b + 3c + 4d) mod 5."""
    return table(4, [np.dot(cell, (1, 2, 3, 4)) % 5 for cell in product(range(5), repeat=4)])


def gaussian() -> str:
    """The thrust model with every term a Gaussian of about the same width."""

    def rounded(match: re.Match[str]) -> str:
        left, peak, right = map(float, match.groups())
        return f"Gaussian {peak} {(right - left) / 4}"

    return re.sub(r"Triangle (\S+) (\S+) (\S+)", rounded, thrust())


def larsen() -> str:
    """The thrust model with its terms scaled instead of clipped."""
    return thrust().replace("implication: Minimum", "implication: AlgebraicProduct")


def real_file(name: str) -> str | None:
    """One of other people's FLL files, if it is at hand."""
    path = SHARED / "fuzzy" / "corpus" / f"{name}.fll"
    return path.read_text() if path.exists() else None


def table(inputs: int, conclusions: Iterable[int] | None = None) -> str:
    """A full table over inputs of five terms each, by default with random conclusions."""
    lines = ["Engine: table"]
    for axis in range(inputs):
        lines += [f"InputVariable: x{axis}", "range: 0 1"]
        lines += [f"term: t{k} Triangle {(k - 1) / 4} {k / 4} {(k + 1) / 4}" for k in range(5)]
    lines += ["OutputVariable: y", "range: 0 1", "aggregation: Maximum"]
    lines += ["defuzzifier: Centroid 100", "default: nan"]
    sixths = [str(round(k / 6, 6)) for k in range(7)]
    lines += [f"term: o{k} Triangle {' '.join(sixths[k : k + 3])}" for k in range(5)]
    lines += ["RuleBlock: rules", "conjunction: Minimum", "disjunction: Maximum"]
    lines += ["implication: Minimum", "activation: General"]
    if conclusions is None:
        conclusions = np.random.default_rng(0).integers(0, 5, 5**inputs)
    for cell, conclusion in zip(product(range(5), repeat=inputs), conclusions, strict=True):
        condition = " and ".join(f"x{axis} is t{k}" for axis, k in enumerate(cell))
        lines.append(f"rule: if {condition} then y is o{conclusion}")
    return "\n".join(lines) + "\n"


def random_columns(brain: gumption.Brain, rows: int) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(1)
    return {
        part.name: rng.random(rows) < 0.5
        if part.kind == "flag"
        else rng.uniform(part.low, part.high, rows)
        for part in brain.model.inputs
    }
