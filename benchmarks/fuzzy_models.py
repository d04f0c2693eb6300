"""The benchmark's fuzzy models, as FLL text that every peer can read."""

import re
from itertools import product

import numpy as np

import gumption
from benchmarks.harness import SHARED


def named(name: str) -> str:
    """The published benchmark file if it is at hand, or else a model of the same form."""
    path = SHARED / "fuzzy" / "bench" / f"{name}.fll"
    if path.exists():
        return path.read_text()
    return table(4) if name == "grid625" else gumption.load(gumption.example(name)).dumps("fll")


def gaussian() -> str:
    """The thrust model with every term a Gaussian of about the same width."""

    def rounded(match: re.Match[str]) -> str:
        left, peak, right = map(float, match.groups())
        return f"Gaussian {peak} {(right - left) / 4}"

    return re.sub(r"Triangle (\S+) (\S+) (\S+)", rounded, named("thrust"))


def larsen() -> str:
    """The thrust model with its terms scaled instead of clipped, which has no closed form."""
    return named("thrust").replace("implication: Minimum", "implication: AlgebraicProduct")


def shipped_game() -> str | None:
    """How VCMI's computer players rank places on the map, if the file is at hand."""
    path = SHARED / "fuzzy" / "corpus" / "vcmi_object_priorities.fll"
    return path.read_text() if path.exists() else None


def table(inputs: int) -> str:
    """A full table over inputs of five terms each, with seeded random conclusions."""
    lines = ["Engine: table"]
    for axis in range(inputs):
        lines += [f"InputVariable: x{axis}", "range: 0 1"]
        lines += [f"term: t{k} Triangle {(k - 1) / 4} {k / 4} {(k + 1) / 4}" for k in range(5)]
    lines += ["OutputVariable: y", "range: 0 1", "aggregation: Maximum"]
    lines += ["defuzzifier: Centroid 100", "default: nan"]
    lines += [f"term: o{k} Triangle {k / 6} {(k + 1) / 6} {(k + 2) / 6}" for k in range(5)]
    lines += ["RuleBlock: rules", "conjunction: Minimum", "disjunction: Maximum"]
    lines += ["implication: Minimum", "activation: General"]
    results = iter(np.random.default_rng(0).integers(0, 5, 5**inputs))
    for cell in product(range(5), repeat=inputs):
        condition = " and ".join(f"x{axis} is t{k}" for axis, k in enumerate(cell))
        lines.append(f"rule: if {condition} then y is o{next(results)}")
    return "\n".join(lines) + "\n"


def random_columns(brain: gumption.Brain, rows: int) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(1)
    return {
        part.name: rng.random(rows) < 0.5
        if part.kind == "flag"
        else rng.uniform(part.low, part.high, rows)
        for part in brain.model.inputs
    }
