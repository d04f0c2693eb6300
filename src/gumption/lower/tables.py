"""Large tables of rules as look-ups, so that their cost stops growing with the number of rules.

An input's terms fall into a few groups within which none overlap: two, when each term overlaps
only its neighbours. At most one term of a group is above 0, so a table over n inputs has at most
2ⁿ active cells, and a flat array says what each of those concludes.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from math import inf, prod

import numpy as np

from gumption.lower.accumulation import Accumulator, Consequent
from gumption.lower.norms import NORMS
from gumption.lower.scope import Scope
from gumption.lower.sets import FuzzySet
from gumption.lower.terms import degree_in, fuzzy_set
from gumption.lower.variables import read
from gumption.model import (
    And,
    Conclusion,
    Define,
    Expression,
    Input,
    Is,
    Number,
    RuleBlock,
    Term,
)
from gumption.tape import Value

Destination = Callable[[Conclusion], tuple[Accumulator, Consequent] | None]

_FEWEST_RULES = 48
_LOOKUP_COST = 8  # in plain operations, roughly
_MOST_CELLS_A_RULE = 64  # an emptier table is not worth its array


@dataclass
class _Lookup:
    """Rules that test the same inputs in the same order, and conclude the same variable."""

    axes: list[Input | Define]
    cells: dict[tuple[str, ...], tuple[Conclusion, float]] = field(default_factory=dict)
    members: list[tuple[int, int]] = field(default_factory=list)


def look_up(scope: Scope, block: RuleBlock, destination: Destination) -> set[tuple[int, int]]:
    """Accumulate what can be looked up, and return those (rule, conclusion) indexes."""
    if scope.explained or block.activation or len(block.rules) < _FEWEST_RULES:
        return set()
    done = set()
    for table in _tables(scope, block):
        if _lower_table(scope, block, table, destination):
            done.update(table.members)
    return done


def _tables(scope: Scope, block: RuleBlock) -> list[_Lookup]:
    known = {
        (part.name, term.name): part
        for part in scope.model.named.values()
        if isinstance(part, Input | Define)
        for term in part.terms
    }
    concluded = {conclusion.variable for rule in block.rules for conclusion in rule.conclusions}
    tables: dict[tuple[str, ...], _Lookup] = {}
    for index, rule in enumerate(block.rules):
        operands = rule.condition.operands if isinstance(rule.condition, And) else ()
        tests = [(t.variable, t.term) for t in operands if isinstance(t, Is) and not t.hedges]
        weight = _fixed_weight(rule.weight)
        if (
            not tests
            or len(tests) < len(operands)
            or weight is None
            or not known.keys() >= {*tests}
        ):
            if not concluded.isdisjoint(scope.model.numbers_in(rule, "reads")):
                return []  # the order of the rules matters
            continue
        names, terms = zip(*tests, strict=True)
        for position, conclusion in enumerate(rule.conclusions):
            is_plain = not conclusion.hedges and conclusion.weight is None
            if is_plain and isinstance(conclusion.term, str | Number):
                if (key := (conclusion.variable, *names)) not in tables:
                    tables[key] = _Lookup([known[test] for test in tests])
                if terms not in tables[key].cells:
                    tables[key].cells[terms] = conclusion, weight
                    tables[key].members.append((index, position))
            elif not concluded.isdisjoint(scope.model.numbers_in(rule, "reads")):
                return []
    return list(tables.values())


def _fixed_weight(weight: Expression | None) -> float | None:
    if weight is None:
        return 1.0
    return weight.value if isinstance(weight, Number) and 0 <= weight.value < inf else None


def _lower_table(scope: Scope, block: RuleBlock, table: _Lookup, destination: Destination) -> bool:
    tape = scope.tape
    shape = [len(axis.terms) for axis in table.axes]
    if len(table.cells) < _FEWEST_RULES or prod(shape) > _MOST_CELLS_A_RULE * len(table.cells):
        return False
    kinds = {(c.term, c.shape_hedges): c for c, _ in table.cells.values()}
    groups = [
        _disjoint_groups([fuzzy_set(scope, axis, term) for term in axis.terms])
        for axis in table.axes
    ]
    if prod(map(len, groups)) * (_LOOKUP_COST + 2 * len(kinds)) > 2 * len(table.cells):
        return False
    destinations = [found for found in map(destination, kinds.values()) if found]
    norms = {accumulator.norm_for(consequent) for accumulator, consequent in destinations}
    if len(destinations) < len(kinds) or norms not in ({"max"}, {"sum"}):
        return False
    norm = destinations[0][0].norm_for(destinations[0][1])
    if norm is None or (
        isinstance(destinations[0][1].what, Term) and norm != destinations[0][0].term_norm
    ):
        return False
    points = (p for axis in table.axes for term in axis.terms for p in term.parameters)
    if norm == "sum" and not all(isinstance(point, Number) for point in points):
        return False  # an agent that moves a point would add the rules up in another order

    codes, weights = np.full(shape, -1.0), np.ones(shape)
    code_of = {kind: code for code, kind in enumerate(kinds)}
    positions = [{term.name: k for k, term in enumerate(axis.terms)} for axis in table.axes]
    for terms, (conclusion, weight) in table.cells.items():
        cell = tuple(position[term] for position, term in zip(positions, terms, strict=True))
        codes[cell], weights[cell] = code_of[conclusion.term, conclusion.shape_hedges], weight

    active = [
        [_active_term(scope, axis, group, prod(shape[depth + 1 :])) for group in groups[depth]]
        for depth, axis in enumerate(table.axes)
    ]
    strengths = [tape.constant(0.0)] * len(kinds)

    def visit(depth: int, degree: Value, index: Value) -> None:
        if depth < len(active):
            for group_degree, offset in active[depth]:
                visit(depth + 1, NORMS[block.conjunction](degree, group_degree), index + offset)
            return
        code = tape.lookup(codes.ravel(), index)
        strength = tape.max(degree * tape.lookup(weights.ravel(), index), 0)
        for kind, so_far in enumerate(strengths):
            strengths[kind] = tape.select(code.equals(kind), NORMS[norm](strength, so_far), so_far)

    for degree, offset in active[0]:
        visit(1, degree, offset)
    for (accumulator, consequent), strength in zip(destinations, strengths, strict=True):
        accumulator.add(consequent, strength)
    return True


def _active_term(
    scope: Scope, axis: Input | Define, group: list[int], stride: int
) -> tuple[Value, Value]:
    """The degree of whichever term of a group is above 0, and that term's offset in the table."""
    tape, value = scope.tape, read(scope, axis.name, axis)
    degrees = [degree_in(scope, axis, axis.terms[position], value) for position in group]
    offset = tape.value(group[0] * stride)
    for position, degree in zip(group[1:], degrees[1:], strict=True):
        offset = tape.select(degree > 0, position * stride, offset)
    return tape.max(*degrees), offset


def _disjoint_groups(sets: list[FuzzySet]) -> list[list[int]]:
    """Indexes of sets, in as few groups as possible such that no two of a group overlap."""
    groups: dict[int, list[int]] = defaultdict(list)
    supports = [_support(fuzzy) for fuzzy in sets]
    for position in sorted(range(len(sets)), key=supports.__getitem__):
        free = (k for k, group in groups.items() if supports[group[-1]][1] < supports[position][0])
        groups[next(free, len(groups))].append(position)
    return list(groups.values())


def _support(fuzzy: FuzzySet) -> tuple[float, float]:
    """The least and greatest numbers whose degree may be above 0."""
    points = fuzzy.points
    raised = [k for k, (_, y) in enumerate(points or ()) if y > 0]
    if not points or not raised:
        return -inf, inf
    first, last = raised[0], raised[-1]
    left = min(np.nextafter(points[first - 1][0], inf), points[first][0]) if first else -inf
    is_open = last == len(points) - 1
    right = inf if is_open else max(np.nextafter(points[last + 1][0], -inf), points[last][0])
    return left, right
