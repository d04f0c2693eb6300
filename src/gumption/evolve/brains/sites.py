"""Finding a brain's genes: the places in its text where evolution may write another value."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from gumption.evolve.genes import weight_spread
from gumption.model import (
    Cell,
    Define,
    FuzzyOutput,
    Input,
    Model,
    Network,
    Number,
    Param,
    Part,
    RuleBlock,
    Term,
    Variable,
    vocabulary,
)
from gumption.support.errors import BrainError, Place, suggest

KINDS = ("params", "weights", "terms", "tables")
USUAL_KINDS = ("params", "weights")

HasTerms = Input | Variable | FuzzyOutput | Define
_SIZES = ("deviation", "width", "slope", "gain")  # the shape parameters that are not positions


@dataclass(frozen=True)
class Site:
    """One gene. Its value is rounded to `decimals`, so that the file is as readable as it was."""

    name: str
    kind: str
    places: tuple[Place, ...]
    start: float
    spread: float
    low: float = -math.inf
    high: float = math.inf
    decimals: int = 0
    options: tuple[str | None, ...] = ()  # what a cell may say; None is no rule
    ladder: str | None = None  # sites with the same ladder keep their order


def chosen_parts(model: Model, wanted: Sequence[str]) -> list[tuple[str, Part]]:
    """The parts that `wanted` names, each with its kind. Those of used files are left alone."""
    parts = [
        (kind, part.name, part)
        for part in model.parts
        if (kind := _kind_of(part)) and part.place and part.place.source == model.source
    ]
    known = list(dict.fromkeys([*KINDS, "all", *(name for _, name, _ in parts)]))
    for word in wanted:
        if word not in known:
            fix = suggest(str(word), known)
            raise BrainError(f"the file has nothing called '{word}' to evolve", fix=fix)
    return [(kind, part) for kind, name, part in parts if {kind, name, "all"} & set(wanted)]


def _kind_of(part: Part) -> str | None:
    if isinstance(part, HasTerms):
        return "terms" if part.terms else None
    if isinstance(part, RuleBlock):
        return "tables" if part.table else None
    return {Param: "params", Network: "weights"}.get(type(part))


def sites_of(model: Model, wanted: Sequence[str]) -> list[Site]:
    sites: list[Site] = []
    for _, part in chosen_parts(model, wanted):
        match part:
            case Param():
                sites += _param_sites(part)
            case Network():
                sites += _weight_sites(part)
            case RuleBlock():
                sites += _cell_sites(part, model)
            case Input() | Variable() | FuzzyOutput() | Define():
                sites += _term_sites(part)
    return sites


def _places(*parts: Part) -> tuple[Place, ...]:
    return tuple(part.place for part in parts if part.place)


def _decimals(scale: float, digits: int) -> int:
    return min(300, digits - 1 - math.floor(math.log10(scale)))


def _number_site(
    name: str, kind: str, number: Number, low: float, high: float, digits: int
) -> Iterator[Site]:
    value = number.value
    if low < high and math.isfinite(value):
        spread = (high - low) / 4 if math.isfinite(high - low) else max(abs(value) / 2, 0.5)
        low, high = min(low, value), max(high, value)
        yield Site(name, kind, _places(number), value, spread, low, high, _decimals(spread, digits))


def _param_sites(param: Param) -> Iterator[Site]:
    if isinstance(param.value, Number):
        yield from _number_site(param.name, "params", param.value, param.low, param.high, 5)


def _weight_sites(network: Network) -> Iterator[Site]:
    """A neuron's weights and bias stand together, so that crossover tends to keep it whole."""
    for depth, layer in enumerate(network.layers, 1):
        spread = float(weight_spread(len(layer.weights[0])))
        for neuron, weights in enumerate(layer.weights):
            row = {f"weight {index}": weight for index, weight in enumerate(weights, 1)}
            if layer.biases is not None:
                row["bias"] = layer.biases[neuron]
            for label, weight in row.items():
                if isinstance(weight, Number):
                    name = f"{network.name} layer {depth} neuron {neuron + 1} {label}"
                    yield Site(name, "weights", _places(weight), weight.value, spread, decimals=4)


def _term_sites(owner: HasTerms) -> Iterator[Site]:
    """Points that coincide move as one, and no point passes another.

    So terms overlap as their author made them, no gap opens, and `near` stays nearer than `far`.
    Points at or beyond the ends of the range stay where they are.
    """
    points: dict[float, list[Number]] = {}
    for term in owner.terms:
        for role, number in _movable(term):
            if role.endswith(_SIZES):
                low, high = sorted((number.value / 4, number.value * 4))
                name = f"{owner.name} {term.name} {role}"
                yield from _number_site(name, "terms", number, low, high, 3)
            elif role != "degree" and owner.low < number.value < owner.high:
                points.setdefault(number.value, []).append(number)
    if not points:
        return
    values = sorted(points)
    margin = values[-1] - values[0] or max(1.0, abs(values[0]))
    low = owner.low if math.isfinite(owner.low) else values[0] - margin
    high = owner.high if math.isfinite(owner.high) else values[-1] + margin
    rungs = [low, *values, high]
    closest = min(above - below for below, above in pairwise(rungs))
    # Fine enough to tell the author's points apart, but no finer than float64 can count.
    decimals = max(_decimals(high - low, 3), _decimals(closest / 2, 1))
    decimals = min(decimals, _decimals(max(abs(low), abs(high)), 14))
    for below, value, above in zip(rungs, values, rungs[2:], strict=False):
        name, places = f"{owner.name} point {value:g}", _places(*points[value])
        spread = (above - below) / 6
        yield Site(name, "terms", places, value, spread, low, high, decimals, ladder=owner.name)


def _movable(term: Term) -> list[tuple[str, Number]]:
    numbers = [number for number in term.parameters if isinstance(number, Number) and number.place]
    if term.shape in ("function", "spline") or len(numbers) < len(term.parameters):
        return []
    roles = vocabulary.SHAPES[term.shape]
    if term.shape == "points":
        roles = roles[:2] * (len(numbers) // 2)
    return list(zip(roles, numbers, strict=True))


def _cell_sites(block: RuleBlock, model: Model) -> Iterator[Site]:
    """A cell may come to name any term or option. Only one that began empty may be empty."""
    assert block.table
    output = model.named[block.table.output]
    if not isinstance(output, Variable | FuzzyOutput):
        return
    is_flag = isinstance(output, Variable) and output.kind == "flag"
    labels = _labels(output, block)
    for cell in block.table.cells:
        name = f"{block.name} cell {' '.join(cell.terms)}"
        said = None if cell.rule is None else block.rules[cell.rule].conclusions[0]
        if said and isinstance(said.weight, Number):
            yield from _number_site(name, "tables", said.weight, 0, 1, 2)
        elif said and isinstance(said.term, Number):
            yield from _number_site(name, "tables", said.term, output.low, output.high, 3)
        elif is_flag:
            yield from _option_site(name, cell, "yes" if said else None, [None, "yes"])
        elif said is None:
            yield from _option_site(name, cell, None, [None, *labels])
        elif isinstance(said.term, str):
            yield from _option_site(name, cell, said.term, [*labels, said.term])


def _labels(output: Variable | FuzzyOutput, block: RuleBlock) -> list[str]:
    if isinstance(output, Variable) and output.options:
        return list(output.options)
    # Constants have no area, so they cannot share a table with shapes.
    is_constant = {term.name: term.shape == "singleton" for term in output.terms}
    said = [rule.conclusions[0].term for rule in block.rules]
    in_use = {is_constant[term] if isinstance(term, str) else True for term in said} or {False}
    return [name for name, constant in is_constant.items() if constant in in_use]


def _option_site(
    name: str, cell: Cell, start: str | None, labels: list[str | None]
) -> Iterator[Site]:
    options = tuple(dict.fromkeys(labels))
    if len(options) > 1:
        index, last = options.index(start), len(options) - 1
        yield Site(name, "tables", _places(cell), index, 0.4, 0, last, options=options)
