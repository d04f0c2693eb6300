"""A brain's genes: the places in its text where evolution may write, and the values to write."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import assert_never

import numpy as np

from gumption import Brain
from gumption.evolve.checks import Floats
from gumption.evolve.genes import weight_spread
from gumption.lower.validation import check_points
from gumption.model import (
    Argument,
    Call,
    Cell,
    Define,
    Each,
    Expression,
    Function,
    FunctionCall,
    FuzzyOutput,
    Input,
    Model,
    Name,
    Network,
    Number,
    Param,
    Part,
    Point,
    RuleBlock,
    Term,
    Termed,
    Variable,
    terms_of,
    vocabulary,
)
from gumption.model.expressions import is_draw
from gumption.support.errors import BrainError, Place, suggest

KINDS = ("params", "weights", "terms", "tables")
DEFAULT_KINDS = ("params", "weights")

Evolvable = Param | Network | RuleBlock | Termed
_WIDTHS_AND_SLOPES = ("deviation", "width", "slope", "gain")
_MOST_HALVINGS = 8


@dataclass(frozen=True)
class GeneSite:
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
    order_group: str | None = None  # sites in one group keep their order


def chosen_parts(model: Model, wanted: Sequence[str]) -> list[Evolvable]:
    """The parts that `wanted` names, by name or by kind. Those of used files are left alone."""
    parts = [
        ((kind, model.point_of.get(part.name, part.name), *lists), part)
        for whole in model.parts
        for lists in [[whole.name] if isinstance(whole, Each) else []]
        for part in (whole.parts if isinstance(whole, Each) else [whole])
        if isinstance(part, Evolvable) and (kind := _kind_of(part))
        if part.place and part.place.source == model.source
    ]
    known = list(dict.fromkeys([*KINDS, "all", *(word for words, _ in parts for word in words)]))
    for word in wanted:
        if word not in known:
            fix = suggest(str(word), known)
            raise BrainError(f"the file has nothing called '{word}' to evolve", fix=fix)
    return [part for words, part in parts if {*words, "all"} & set(wanted)]


def _kind_of(part: Evolvable) -> str | None:
    if isinstance(part, Termed):
        return "terms" if part.terms else None
    if isinstance(part, RuleBlock):
        return "tables" if part.table else None
    return {Param: "params", Network: "weights"}[type(part)]


def sites_of(model: Model, wanted: Sequence[str]) -> list[GeneSite]:
    sites: list[GeneSite] = []
    for part in chosen_parts(model, wanted):
        match part:
            case Param():
                sites += _param_sites(part)
            case Network():
                sites += _weight_sites(part)
            case RuleBlock():
                sites += _cell_sites(part, model)
            case Input() | Variable() | FuzzyOutput() | Define():
                sites += _term_sites(part)
            case _:
                assert_never(part)
    return sites


def _places(*parts: Part) -> tuple[Place, ...]:
    return tuple(part.place for part in parts if part.place)


def _decimals(scale: float, digits: int) -> int:
    return min(300, digits - 1 - math.floor(math.log10(scale)))


def _number_site(
    name: str, kind: str, number: Number, low: float, high: float, digits: int
) -> Iterator[GeneSite]:
    value = number.value
    if low < high and math.isfinite(value):
        spread = (high - low) / 4 if math.isfinite(high - low) else max(abs(value) / 2, 0.5)
        low, high = min(low, value), max(high, value)
        yield GeneSite(
            name, kind, _places(number), value, spread, low, high, _decimals(spread, digits)
        )


def _param_sites(param: Param) -> Iterator[GeneSite]:
    if isinstance(param.value, Number):
        yield from _number_site(param.name, "params", param.value, param.low, param.high, 5)


def _weight_sites(network: Network) -> Iterator[GeneSite]:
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
                    yield GeneSite(
                        name, "weights", _places(weight), weight.value, spread, decimals=4
                    )


def _term_sites(owner: Termed) -> Iterator[GeneSite]:
    """Points that coincide move as one, and no point passes another.

    So terms overlap as their author made them, no gap opens, and `near` stays nearer than `far`.
    Points at or beyond the ends of the range stay where they are.
    """
    points: dict[float, list[Number]] = {}
    for term in owner.terms:
        for role, number in movable(term):
            if role.endswith(_WIDTHS_AND_SLOPES):
                low, high = sorted((number.value / 4, number.value * 4))
                name = f"{owner.name} {term.name} {role}"
                yield from _number_site(name, "terms", number, low, high, 3)
            elif is_position(role) and owner.low < number.value < owner.high:
                points.setdefault(number.value, []).append(number)
    if not points:
        return
    values = sorted(points)
    margin = values[-1] - values[0] or max(1.0, abs(values[0]))
    low = owner.low if math.isfinite(owner.low) else values[0] - margin
    high = owner.high if math.isfinite(owner.high) else values[-1] + margin
    ordered = [low, *values, high]
    closest = min(above - below for below, above in pairwise(ordered))
    # Fine enough to tell the author's points apart, but no finer than float64 can count.
    decimals = max(_decimals(high - low, 3), _decimals(closest / 2, 1))
    decimals = min(decimals, _decimals(max(abs(low), abs(high)), 14))
    for below, value, above in zip(ordered, values, ordered[2:], strict=False):
        name, places = f"{owner.name} point {value:g}", _places(*points[value])
        spread = (above - below) / 6
        yield GeneSite(
            name, "terms", places, value, spread, low, high, decimals, order_group=owner.name
        )


def is_position(role: str) -> bool:
    return role != "degree" and not role.endswith(_WIDTHS_AND_SLOPES)


def movable(term: Term) -> list[tuple[str, Number]]:
    """The numbers of a term that may be genes, each with its role."""
    numbers = [number for number in term.parameters if isinstance(number, Number) and number.place]
    if term.shape in ("function", "spline") or len(numbers) < len(term.parameters):
        return []
    roles = vocabulary.SHAPES[term.shape]
    if term.shape == "points":
        roles = roles[:2] * (len(numbers) // 2)
    return list(zip(roles, numbers, strict=True))


def _cell_sites(block: RuleBlock, model: Model) -> Iterator[GeneSite]:
    """A cell may come to name any term or option. Only one that began empty may be empty."""
    assert block.table
    output = model.named.get(block.table.output)
    if not isinstance(output, Variable | FuzzyOutput):
        return
    labels = _labels(output, block)
    for cell in block.table.cells:
        name = f"{block.name} cell {' '.join(cell.terms)}"
        conclusion = None if cell.rule is None else block.rules[cell.rule].conclusions[0]
        if conclusion and isinstance(conclusion.weight, Number):
            yield from _number_site(name, "tables", conclusion.weight, 0, 1, 2)
        elif conclusion and isinstance(conclusion.term, Number):
            yield from _number_site(name, "tables", conclusion.term, output.low, output.high, 3)
        elif output.name in model.flags:
            yield from _option_site(name, cell, "yes" if conclusion else None, [None, "yes"])
        elif conclusion is None:
            yield from _option_site(name, cell, None, [None, *labels])
        elif isinstance(conclusion.term, str):
            yield from _option_site(name, cell, conclusion.term, [*labels, conclusion.term])


def _labels(output: Variable | FuzzyOutput, block: RuleBlock) -> list[str]:
    if isinstance(output, Variable) and output.options:
        return list(output.options)
    # Constants have no area, so they cannot share a table with shapes.
    is_constant = {term.name: term.shape == "singleton" for term in output.terms}
    terms = [rule.conclusions[0].term for rule in block.rules]
    in_use = {is_constant[term] if isinstance(term, str) else True for term in terms} or {False}
    return [name for name, constant in is_constant.items() if constant in in_use]


def _option_site(
    name: str, cell: Cell, start: str | None, labels: list[str | None]
) -> Iterator[GeneSite]:
    options = tuple(dict.fromkeys(labels))
    if len(options) > 1:
        index, last = options.index(start), len(options) - 1
        yield GeneSite(name, "tables", _places(cell), index, 0.4, 0, last, options=options)


class Decoder:
    """From any genome to values that make a valid brain. The same are scored and written."""

    def __init__(self, model: Model, sites: Sequence[GeneSite]) -> None:
        self._start, self._low, self._high, decimals = np.array(
            [(site.start, site.low, site.high, site.decimals) for site in sites]
        ).T
        # Powers of ten are exact and their reciprocals are not, so always use a whole one.
        self._finer, self._coarser = 10 ** decimals.clip(min=0), 10 ** (-decimals).clip(min=0)
        self._order_groups: dict[str, list[int]] = {}
        for index, site in enumerate(sites):
            if site.order_group is not None:
                self._order_groups.setdefault(site.order_group, []).append(index)
        self._dependent = DependentTerms(model, sites)

    def __call__(self, genomes: Floats) -> Floats:
        values = self._rounded(genomes)
        # Params that would put a term's points out of order move back towards the author's values.
        columns = self._dependent.columns
        for share in [0.5] * _MOST_HALVINGS + [0.0] if columns else ():
            if not (broken := self._dependent.broken(values)):
                break
            at, start = np.ix_(broken, columns), self._start[columns]
            values[at] = start + share * (values[at] - start)
            values = self._rounded(values)
        return values

    def _rounded(self, genomes: Floats) -> Floats:
        ticks = np.rint(self._ticks(genomes.clip(self._low, self._high)))
        lowest, highest = np.floor(self._ticks(self._low)) + 1, np.ceil(self._ticks(self._high)) - 1
        for ordered in self._order_groups.values():
            # Point k must be k ticks or more above point 0, so that no two points meet.
            rise = np.arange(len(ordered))
            level = np.maximum.accumulate(np.sort(ticks[:, ordered]) - rise, axis=1)
            ticks[:, ordered] = level.clip(lowest[ordered], highest[ordered] - rise[-1]) + rise
        values: Floats = (ticks / self._finer * self._coarser + 0.0).clip(self._low, self._high)
        is_unmoved = ticks == np.rint(self._ticks(self._start))
        np.copyto(values, self._start, where=is_unmoved)
        return values

    def _ticks(self, values: Floats) -> Floats:
        ticks: Floats = values * self._finer / self._coarser
        return ticks


class DependentTerms:
    """The terms whose points are worked out from evolving params."""

    def __init__(self, model: Model, sites: Sequence[GeneSite]) -> None:
        evolving = {site.name: index for index, site in enumerate(sites) if site.kind == "params"}
        self._sources = {param.name: {param.name} for param in model.params}
        parts: list[Input | Param | Define | Point | Function] = [
            Input(param.name) if param.name in evolving else param for param in model.params
        ]
        parts += model.functions.values()
        self._model = model
        for part in model.all_parts:
            if isinstance(part, Point):
                sources = self._params_in(
                    part.value or Call("point", tuple(map(Name, part.coordinates)))
                )
                if sources is not None:
                    self._sources[part.name] = sources
                    parts.append(part)
            if isinstance(part, Define) and (sources := self._params_in(part.value)) is not None:
                self._sources[part.name] = sources
                parts.append(replace(part, is_output=False, terms=()))

        self._terms: list[tuple[Term, list[str]]] = []
        self._inputs: dict[str, int] = dict(evolving)
        involved: set[str] = set()
        for term in (term for part in model.all_parts for term in terms_of(part)):
            found = [self._params_in(point) for point in term.parameters]
            if genes := {name for names in found for name in names or () if name in evolving}:
                involved |= genes
                labels = [f"(term {len(self._terms)} point {k})" for k in range(len(found))]
                self._terms.append((term, labels))
                parts += [
                    Define(label, point, is_output=True)
                    for label, point, names in zip(labels, term.parameters, found, strict=True)
                    if names is not None
                ]
        self.columns = sorted(evolving[name] for name in involved)
        self._points = Brain(Model("points", tuple(parts))) if involved else None

    def _params_in(self, expression: Expression) -> set[str] | None:
        """None if it depends on anything else, in which case any value is legal."""
        names: set[str] = set()
        for part in self._model.reach(expression):
            if isinstance(part, Name) and part.name in self._sources:
                names |= self._sources[part.name]
            elif is_draw(part) or not (
                isinstance(part, Number | Call | FunctionCall)
                or (isinstance(part, Argument) and part.name)
            ):
                return None
        return names

    def broken(self, values: Floats) -> list[int]:
        """The rows in which some term would be refused."""
        assert self._points
        points = self._points.evaluate({name: values[:, k] for name, k in self._inputs.items()})
        rows = []
        for row in range(len(values)):
            try:
                for term, labels in self._terms:
                    check_points(term, [points[x][row] if x in points else None for x in labels])
            except BrainError:
                rows.append(row)
        return rows
